package baremetal

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/redfish"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/setting"
)

const (
	envISO              = "NODELIFE_BAREMETAL_ISO"
	envProvisionCommand = "NODELIFE_BAREMETAL_PROVISION_COMMAND"
	envDestroyCommand   = "NODELIFE_BAREMETAL_DESTROY_COMMAND"

	spareSettings = "spare in " + envHosts + ", or " + envSpares

	// commandSuffix ends the ID of a plan that the user's commands carry out. Cleanup on
	// another machine then asks for the destroy command instead of doing something else.
	commandSuffix = "/command"
)

// PlanHost picks the first spare that is no member of the cluster.
func (a *adapter) PlanHost(ctx context.Context, _, mark string) (platform.Plan, error) {
	hosts, err := a.loadHosts()
	if err != nil {
		return platform.Plan{}, err
	}
	byCommand, err := a.method()
	if err != nil {
		return platform.Plan{}, err
	}
	m, err := a.listMembers(ctx)
	if err != nil {
		return platform.Plan{}, err
	}
	var refusals []string
	for _, h := range hosts {
		if !h.spare {
			continue
		}
		claim, err := a.vet(ctx, h, m, !byCommand)
		if err != nil {
			return platform.Plan{}, err
		}
		if _, spent := a.spent.Load(h.name); spent && claim == "" {
			claim = "its BMC ignores the boot device, so it would boot the system that this run has installed, and not the image"
		}
		if claim != "" {
			refusals = append(refusals, fmt.Sprintf("refusing %s: %s", h.name, claim))
			continue
		}
		plan := platform.Plan{ID: h.name, NodeName: h.nodeName, Mark: mark, Addresses: h.ips}
		if byCommand {
			plan.ID += commandSuffix
		}
		return plan, nil
	}
	if len(refusals) == 0 {
		return platform.Plan{}, setting.Missing(spareSettings, "no host is listed as a spare")
	}
	return platform.Plan{}, setting.Wrong(spareSettings, "there is no spare host: %s", strings.Join(refusals, "; "))
}

// method checks that there is exactly one way to boot a host, and reports whether it is the user's commands.
func (a *adapter) method() (byCommand bool, err error) {
	iso, provision, destroy := a.cluster.Getenv(envISO), a.cluster.Getenv(envProvisionCommand), a.cluster.Getenv(envDestroyCommand)
	switch {
	case iso == "" && provision == "" && destroy == "":
		return false, setting.Missing(envISO+" or "+envProvisionCommand, "no way to boot a host is configured")
	case iso != "" && provision+destroy != "":
		return false, setting.Wrong(envISO+" or "+envProvisionCommand, "both an ISO and commands are set; keep one")
	case iso == "" && provision == "":
		return false, setting.Wrong(envProvisionCommand, "there is a destroy command but no provision command")
	case iso == "" && destroy == "":
		return false, setting.Wrong(envDestroyCommand, "there is a provision command but no destroy command")
	case iso == "":
		return true, nil
	}
	if u, err := url.Parse(iso); err != nil || u.Scheme == "" || u.Host == "" {
		return false, setting.Wrong(envISO, "the value is not a URL that a BMC could fetch")
	}
	return false, nil
}

// vet says which member of the cluster the host is, if any, asking its BMC too where it has one.
func (a *adapter) vet(ctx context.Context, h host, m members, needsDrive bool) (claim string, err error) {
	claim = m.claim(h)
	if claim != "" {
		return claim, nil
	}
	if !h.bmc.speaksRedfish() {
		if needsDrive {
			return "", setting.Wrong(h.bmc.source, "booting an ISO needs a Redfish bmc_address")
		}
		return "", nil
	}
	err = a.withSystem(ctx, h.bmc, func(system *redfish.ComputerSystem) error {
		claim = m.claimSystem(system.UUID)
		if claim != "" || !needsDrive {
			return nil
		}
		_, err := findDrives(system)
		if errors.Is(err, errNoDrive) {
			return setting.Wrong(h.bmc.source, "BMC %s: %w", h.bmc.endpoint, err)
		}
		return err
	})
	return claim, err
}

// Provision passes the Ignition stub to the user's command. An ISO must hold it already.
func (a *adapter) Provision(ctx context.Context, plan platform.Plan, ignition []byte) error {
	byCommand, err := a.method()
	if err != nil {
		return err
	}
	h, err := a.planned(ctx, plan, false)
	if err != nil {
		return err
	}
	if byCommand {
		return a.runCommand(ctx, envProvisionCommand, h, plan, ignition)
	}
	return a.withSystem(ctx, h.bmc, func(system *redfish.ComputerSystem) error {
		firmwareChooses, err := bootISO(ctx, system, a.cluster.Getenv(envISO))
		if firmwareChooses && err == nil {
			a.spent.Store(h.name, true)
		}
		return err
	})
}

func (a *adapter) Destroy(ctx context.Context, plan platform.Plan) error {
	h, err := a.planned(ctx, plan, true)
	if err != nil {
		return err
	}
	if strings.HasSuffix(plan.ID, commandSuffix) {
		return a.runCommand(ctx, envDestroyCommand, h, plan, nil)
	}
	return a.withSystem(ctx, h.bmc, func(system *redfish.ComputerSystem) error {
		if err := setPower(ctx, system, redfish.OffPowerState); err != nil {
			return err
		}
		drives, err := findDrives(system)
		if err != nil {
			return err
		}
		return ejectAll(ctx, drives)
	})
}

// planned returns the plan's host after checking again that it is a spare and no member,
// apart from the worker that it may have become.
func (a *adapter) planned(ctx context.Context, plan platform.Plan, mayHaveJoined bool) (host, error) {
	hosts, err := a.loadHosts()
	if err != nil {
		return host{}, err
	}
	name := strings.TrimSuffix(plan.ID, commandSuffix)
	i := slices.IndexFunc(hosts, func(h host) bool { return h.name == name })
	if i < 0 || !hosts[i].spare {
		return host{}, setting.Wrong(spareSettings, "host %s is not listed as a spare, so %w", name, platform.ErrNotOurs)
	}
	m, err := a.listMembers(ctx)
	if err != nil {
		return host{}, err
	}
	if mayHaveJoined {
		m = m.withoutWorker(plan.NodeName)
	}
	claim, err := a.vet(ctx, hosts[i], m, false)
	if claim != "" {
		return host{}, setting.Wrong(spareSettings, "refusing host %s: %s, so %w", name, claim, platform.ErrNotOurs)
	}
	return hosts[i], err
}
