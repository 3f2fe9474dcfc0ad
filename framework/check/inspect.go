package check

import (
	"fmt"

	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/state"
)

const getPods = "oc get pods -A --field-selector spec.nodeName=%s"

// command fills the host's name into a command line.
func command(format string) func(state.Host) string {
	return func(host state.Host) string { return fmt.Sprintf(format, text.ShellWord(host.Name)) }
}

func describeMachine(host state.Host) string {
	if host.MachineName == "" {
		return ""
	}
	return clusterapi.DescribeCommand(host.ByClusterAPI(), "machines", host.MachineName)
}

// inspectDaemon gives the log of the host's machine-config daemon. For a daemon that is known not to run, it gives the pod.
func inspectDaemon(host state.Host) string {
	const oc = "oc -n " + state.MCONamespace
	selectors := " -l k8s-app=" + state.DaemonName + " --field-selector spec.nodeName=" + text.ShellWord(host.Name)
	if pod := host.Seen.Daemon; pod != nil && pod.Unavailable == "" && !pod.Value.Running {
		return oc + " get pods -o yaml" + selectors
	}
	// oc logs takes no field selector, so another oc finds the pod.
	return oc + " logs -c " + state.DaemonName + " $(" + oc + " get pods -o name" + selectors + ")"
}

func inspectApproval(host state.Host) string {
	if host.MachineName == "" {
		return "oc get csr --sort-by=.metadata.creationTimestamp"
	}
	deployment := "machine-approver"
	if host.ByClusterAPI() {
		deployment += "-capi"
	}
	return "oc -n " + facts.ApproverNamespace + " logs deploy/" + deployment + " -c machine-approver-controller"
}
