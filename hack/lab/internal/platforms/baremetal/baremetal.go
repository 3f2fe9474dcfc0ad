// Package baremetal presents the lab as a cluster on physical servers with Redfish
// BMCs: installer-provisioned, or on platform None.
package baremetal

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/endpoint"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// room is the server room, which IPI and UPI share: the servers and their BMCs.
type room struct {
	// life bounds the power changes that outlast a call.
	life   context.Context
	site   provider.Site
	client client.Client
	rack   *rack
}

func (r *room) open(ctx context.Context, s provider.Site) (err error) {
	r.life, r.site, r.rack = ctx, s, &rack{hardware: s.Hosts, family: s.IPFamily}
	if r.client, err = install.NewClient(s.Admin); err != nil {
		return err
	}
	return endpoint.ServeTLS(ctx, s.ServingCert, redfish{ctx, r.rack}.handler())
}

// addInstalled racks a server and boots it with the stub in the named Secret.
func (r *room) addInstalled(ctx context.Context, name, userData string) (*server, error) {
	stub, err := install.UserData(ctx, r.client, userData)
	if err != nil {
		return nil, err
	}
	s, err := r.rack.add(name)
	if err != nil {
		return nil, err
	}
	return s, s.install(r.life, stub)
}

func workerName(n int) string { return fmt.Sprintf("worker-%d", n) }

func (*room) ExternalCloud() bool { return false }

func (r *room) Env() []string { return []string{"NODELIFE_BAREMETAL_CA_FILE=" + r.site.CAFile} }

// Inventory shows what a run can leave behind on a server: its power and its virtual drive.
func (r *room) Inventory(context.Context) ([]string, error) {
	var lines []string
	for _, s := range r.rack.all() {
		state := s.state()
		lines = append(lines, "server "+s.name+" "+state.power)
		if state.media.url != "" {
			lines = append(lines, "media "+s.name+" "+state.media.url)
		}
	}
	slices.Sort(lines)
	return lines, nil
}
