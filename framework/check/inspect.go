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
