package baremetal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/redfish"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/instance"
	"github.com/nodelife/nodelife/platforms/internal/setting"
)

// CheckAccess asks the first spare's BMC, or any listed host's. With no hosts file, it is
// enough that the cluster has BareMetalHosts to read.
func (a *adapter) CheckAccess(ctx context.Context) error {
	if a.cluster.Getenv(envHosts) == "" {
		if managed, err := a.listBareMetalHosts(ctx); err != nil || len(managed) > 0 {
			return err
		}
	}
	hosts, err := a.loadHosts()
	if err != nil {
		return err
	}
	hosts = slices.DeleteFunc(hosts, func(h host) bool { return !h.bmc.speaksRedfish() })
	if len(hosts) == 0 {
		return setting.Missing(envHosts, "no host has a Redfish address")
	}
	first := hosts[max(0, slices.IndexFunc(hosts, func(h host) bool { return h.spare }))]
	return a.withSystem(ctx, first.bmc, func(*redfish.ComputerSystem) error { return nil })
}

func (a *adapter) Instance(ctx context.Context, ref platform.Ref) (platform.Instance, error) {
	listed, managed, err := a.resolve(ctx, ref)
	switch {
	case err != nil:
		return platform.Instance{}, err
	case managed != nil:
		return managed.describe(), nil
	case listed == nil:
		return instance.NotFound(ref), nil
	case !listed.bmc.speaksRedfish():
		return platform.Instance{}, setting.Missing(listed.bmc.source, "host %s has no Redfish address", listed.name)
	}
	out := platform.Instance{
		ID:         listed.name,
		Name:       listed.nodeName,
		State:      platform.Pending,
		PrivateIPs: listed.ips,
		DNSNames:   []string{listed.nodeName},
	}
	err = a.withSystem(ctx, listed.bmc, func(system *redfish.ComputerSystem) error {
		out.Detail = "power " + string(system.PowerState)
		if progress := system.BootProgress.LastState; progress != "" {
			out.Detail += ", boot progress " + string(progress)
		}
		switch system.PowerState {
		case redfish.OnPowerState:
			out.State = platform.Running
		case redfish.OffPowerState:
			out.State = platform.Stopped
		}
		return nil
	})
	if err != nil {
		return platform.Instance{}, err
	}
	return out, nil
}

// PowerObject needs no route to the BMC, and works for whatever protocol Metal3 speaks to it.
func (a *adapter) PowerObject(ctx context.Context, ref platform.Ref) (*unstructured.Unstructured, error) {
	_, managed, err := a.resolve(ctx, ref)
	if err != nil || managed == nil || !managed.inUse() {
		return nil, err
	}
	object, err := a.cluster.Dynamic.Resource(hostResource).Namespace(managed.Namespace).Get(ctx, managed.Name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading BareMetalHost %s: %w", managed.Name, err)
	}
	return object, nil
}

// Stop cuts the power. Metal3 restores it to a host whose spec.online is true.
func (a *adapter) Stop(ctx context.Context, ref platform.Ref) error {
	return a.power(ctx, ref, redfish.OffPowerState)
}

func (a *adapter) Start(ctx context.Context, ref platform.Ref) error {
	return a.power(ctx, ref, redfish.OnPowerState)
}

func (a *adapter) power(ctx context.Context, ref platform.Ref, want redfish.PowerState) error {
	listed, managed, err := a.resolve(ctx, ref)
	var b bmc
	switch {
	case err != nil:
	case listed != nil:
		b = listed.bmc
	case managed != nil && managed.inUse():
		b, err = a.bmcOf(ctx, *managed)
	default:
		err = fmt.Errorf("no host is in use as %s", instance.Label(ref))
	}
	if err != nil {
		return err
	}
	return a.withSystem(ctx, b, func(system *redfish.ComputerSystem) error { return setPower(ctx, system, want) })
}

// resolve finds a host in the hosts file or among the BareMetalHosts. It returns neither
// for a BareMetalHost, or a Machine's claim on one, that no longer exists.
func (a *adapter) resolve(ctx context.Context, ref platform.Ref) (*host, *bareMetalHost, error) {
	if ref == (platform.Ref{}) {
		return nil, nil, instance.ErrEmptyRef
	}
	var managed []bareMetalHost
	label := instance.Label(ref)
	byProviderID := strings.HasPrefix(label, providerScheme)
	if ref.ID == "" || byProviderID {
		var err error
		if managed, err = a.listBareMetalHosts(ctx); err != nil {
			return nil, nil, err
		}
	}
	for _, h := range managed {
		if byProviderID && (label == h.id() || label == h.id()+"/"+string(h.UID)) || !byProviderID && h.serves(ref.Name) {
			return nil, &h, nil
		}
	}
	if byProviderID || len(managed) > 0 && a.cluster.Getenv(envHosts) == "" {
		return nil, nil, nil
	}

	hosts, err := a.loadHosts()
	if err != nil {
		return nil, nil, err
	}
	// On platform External a providerID is some other provider's, so the name decides.
	name := cmp.Or(strings.TrimSuffix(ref.ID, commandSuffix), ref.Name)
	listed, err := pick(hosts, name)
	if listed == nil && err == nil && len(managed) == 0 {
		// A physical host that is not listed is unknown, not gone.
		err = setting.Missing(envHosts, "the hosts file does not list %s", label)
	}
	return listed, nil, err
}

// serves reports whether the host is in use by the Machine or Node of that name.
func (h bareMetalHost) serves(name string) bool {
	if name == "" || !h.inUse() || h.Namespace != machineNamespace {
		return false
	}
	return h.Spec.Consumer != nil && h.Spec.Consumer.Name == name || h.Name == name || strings.EqualFold(h.Status.Hardware.Hostname, name)
}

// pick prefers an exact name, and takes a short one only where it is unambiguous.
func pick(hosts []host, name string) (*host, error) {
	var alike []host
	for _, h := range hosts {
		if strings.EqualFold(h.name, name) || strings.EqualFold(h.nodeName, name) {
			return &h, nil
		}
		if h.answersTo(name) && (!strings.Contains(h.nodeName, ".") || !strings.Contains(name, ".")) {
			alike = append(alike, h)
		}
	}
	switch len(alike) {
	case 0:
		return nil, nil
	case 1:
		return &alike[0], nil
	default:
		return nil, setting.Wrong(envHosts, "%s may mean %s or %s; set node_name", name, alike[0].name, alike[1].name)
	}
}
