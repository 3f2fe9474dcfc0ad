package baremetal

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	configv1 "github.com/openshift/api/config/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/endpoint"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

const (
	isoPort = 8080
	isoPath = "/worker.iso"
)

type upi struct{ room }

// NewUPI returns platform None: no Machine API, a hosts file, an ISO and one spare server.
func NewUPI() provider.Platform { return &upi{} }

func (p *upi) Start(ctx context.Context, s provider.Site, infra *configv1.Infrastructure) error {
	infra.Spec.PlatformSpec = configv1.PlatformSpec{Type: configv1.NonePlatformType}
	infra.Status.PlatformStatus = &configv1.PlatformStatus{Type: configv1.NonePlatformType}
	return p.open(ctx, s)
}

func (p *upi) Install(ctx context.Context, workers int) error {
	stub, err := install.UserData(ctx, p.client, install.WorkerUserData)
	if err != nil {
		return err
	}
	if err := endpoint.Serve(ctx, isoPort, isoHandler(isoPath, stub)); err != nil {
		return err
	}
	if err := install.Create(ctx, p.client, install.UPI.Records()...); err != nil {
		return err
	}
	if _, err := p.addInstalled(ctx, "master-0", install.MasterUserData); err != nil {
		return err
	}
	for n := range workers {
		if _, err := p.addInstalled(ctx, workerName(n), install.WorkerUserData); err != nil {
			return err
		}
	}
	// CI puts "-a-" in the names of the hosts that it keeps for day two.
	spare, err := p.rack.add("worker-a-0")
	if err != nil {
		return err
	}
	return p.writeHostsFile(spare)
}

// writeHostsFile lists every server in the format of CI's hosts.yaml, live members included.
func (p *upi) writeHostsFile(spare *server) error {
	var entries []object
	for _, s := range p.rack.all() {
		entry := object{
			"name":             s.name,
			"ip":               s.address.String(),
			"mac":              s.mac,
			"bmc_address":      provider.Gateway.String(),
			"bmc_user":         bmcUser,
			"bmc_pass":         bmcPassword,
			"redfish_scheme":   "redfish-virtualmedia",
			"redfish_base_uri": s.systemPath(),
			"root_device":      "/dev/sda",
		}
		if s.family.HasV6() {
			entry["ipv6"] = provider.Twin(s.address).String()
		}
		if s == spare {
			entry["spare"] = true
		}
		entries = append(entries, entry)
	}
	text, err := yaml.Marshal(entries)
	if err != nil {
		return fmt.Errorf("encoding the hosts file: %w", err)
	}
	if err := os.WriteFile(p.hostsFile(), text, 0o600); err != nil {
		return fmt.Errorf("saving the hosts file: %w", err)
	}
	return nil
}

func (p *upi) hostsFile() string { return filepath.Join(p.site.Dir, "hosts.yaml") }

func (p *upi) Env() []string {
	return append(p.room.Env(),
		"NODELIFE_BAREMETAL_HOSTS="+p.hostsFile(),
		fmt.Sprintf("NODELIFE_BAREMETAL_ISO=http://%s:%d%s", provider.Gateway, isoPort, isoPath))
}
