package baremetal

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/setting"
)

// runCommand runs the command that the variable name holds. The host's data goes in the
// environment, so nothing in the hosts file is ever read as shell.
func (a *adapter) runCommand(ctx context.Context, name string, h host, plan platform.Plan, ignition []byte) error {
	script := a.cluster.Getenv(name)
	if script == "" {
		return setting.Missing(name, "host %s needs the user's own command", h.name)
	}
	dir, err := os.MkdirTemp("", "nodelife-host-")
	if err != nil {
		return fmt.Errorf("preparing to run %s: %w", name, err)
	}
	defer os.RemoveAll(dir)

	command := exec.CommandContext(ctx, "sh", "-c", script)
	command.Env = append(os.Environ(), hostEnvironment(h, plan)...)
	if ignition != nil {
		path := filepath.Join(dir, "worker.ign")
		if err := os.WriteFile(path, ignition, 0o600); err != nil {
			return fmt.Errorf("preparing to run %s: %w", name, err)
		}
		command.Env = append(command.Env, "NODELIFE_HOST_IGNITION_FILE="+path)
	}
	// Nobody can know what secrets the command prints, so its output stays in a private file.
	output, err := os.CreateTemp("", "nodelife-command-*.log")
	if err != nil {
		return fmt.Errorf("preparing to run %s: %w", name, err)
	}
	defer output.Close()
	command.Stdout, command.Stderr = output, output
	endWithChildren(command)

	if err := command.Run(); err != nil {
		if ctx.Err() != nil {
			return fmt.Errorf("%s was stopped for host %s: %w; its output is in %s", name, h.name, ctx.Err(), output.Name())
		}
		return setting.Wrong(name, "the command failed for host %s: %w; its output is in %s", h.name, err, output.Name())
	}
	_ = os.Remove(output.Name()) // The command did its work, whatever becomes of its log.
	return nil
}

func hostEnvironment(h host, plan platform.Plan) []string {
	var ip, mac, provisioningMAC string
	if len(h.ips) > 0 {
		ip = h.ips[0].String()
	}
	if len(h.macs) > 0 {
		mac, provisioningMAC = h.macs[0], h.macs[len(h.macs)-1]
	}
	return []string{
		"NODELIFE_HOST_NAME=" + h.name,
		"NODELIFE_HOST_NODE_NAME=" + cmp.Or(plan.NodeName, h.nodeName),
		"NODELIFE_HOST_IP=" + ip,
		"NODELIFE_HOST_MAC=" + mac,
		"NODELIFE_HOST_PROVISIONING_MAC=" + provisioningMAC,
		"NODELIFE_HOST_ROOT_DEVICE=" + h.rootDevice,
		"NODELIFE_HOST_BMC_ADDRESS=" + h.bmcAddress,
		"NODELIFE_HOST_BMC_USER=" + h.bmc.user,
		"NODELIFE_HOST_BMC_PASSWORD=" + h.bmc.password,
	}
}
