package evidence

import (
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/text"
)

// Inspect returns the command most likely to say more about a host that is stuck at a stage.
func Inspect(s stage.Stage, host state.Host) string {
	name := text.ShellWord(host.Name)
	switch s {
	case stage.Instance, stage.Boot, stage.MachineLink, stage.Removed:
		if host.MachineName != "" {
			return "oc -n " + cluster.MachineNamespace + " describe machines.machine.openshift.io " + text.ShellWord(host.MachineName)
		}
	case stage.ClientCSR, stage.ServingCSR:
		if host.MachineName != "" {
			return "oc -n " + cluster.ApproverNamespace + " logs deploy/machine-approver -c machine-approver-controller"
		}
		return "oc get csr --sort-by=.metadata.creationTimestamp"
	case stage.CloudProvider:
		return "oc -n default get events --field-selector involvedObject.name=" + name
	case stage.MachineConfig:
		return "oc -n " + cluster.MCONamespace + " get pods -l k8s-app=" + cluster.DaemonName + " --field-selector spec.nodeName=" + name
	case stage.KubeletService:
		return "oc debug node/" + name + " -- chroot /host systemctl status kubelet"
	case stage.ServiceNetwork:
		return "oc debug node/" + name + " -- chroot /host ip route"
	case stage.Workload, stage.Drain:
		return "oc get pods -A --field-selector spec.nodeName=" + name
	}
	if host.Node == nil {
		return "journalctl -b -u kubelet   # on the host's console"
	}
	return "oc describe node " + name
}
