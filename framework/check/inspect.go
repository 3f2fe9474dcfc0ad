package check

import (
	"fmt"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/state"
)

const (
	getPods      = "oc get pods -A --field-selector spec.nodeName=%s"
	getDaemonPod = "oc -n " + state.MCONamespace + " get pods -l k8s-app=" + state.DaemonName + " --field-selector spec.nodeName=%s"
)

// Command returns the stage's Inspect command for a host, or a general one if the stage has none for that host.
func (d Definition) Command(host state.Host) string {
	var own string
	if d.Inspect != nil {
		own = d.Inspect(host)
	}
	switch {
	case own != "":
		return own
	case host.Node == nil:
		return "journalctl -b -u kubelet   # on the host's console"
	}
	return "oc describe node " + text.ShellWord(host.Name)
}

// command fills the host's name into a command line.
func command(format string) func(state.Host) string {
	return func(host state.Host) string { return fmt.Sprintf(format, text.ShellWord(host.Name)) }
}

func describeMachine(host state.Host) string {
	if host.MachineName == "" {
		return ""
	}
	return "oc -n " + state.MachineNamespace + " describe machines.machine.openshift.io " + text.ShellWord(host.MachineName)
}

func inspectApproval(host state.Host) string {
	if host.MachineName == "" {
		return "oc get csr --sort-by=.metadata.creationTimestamp"
	}
	return "oc -n " + facts.ApproverNamespace + " logs deploy/machine-approver -c machine-approver-controller"
}
