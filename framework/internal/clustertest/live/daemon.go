package live

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

// The daemon's states, and the starts of its two requests to the controller.
const (
	done, working, degraded       = "Done", "Working", "Degraded"
	drainRequest, uncordonRequest = "drain-", "uncordon-"
)

// runDaemons is the machine-config daemon, on each host where its pod runs.
func (c *Cluster) runDaemons() {
	pods := clustertest.List[*corev1.Pod](c.Server)
	for _, h := range c.hosts {
		runs := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Namespace == state.MCONamespace && h.runs(pod) })
		if node := c.Node(h.name); node != nil && h.kubelet != nil && runs {
			c.stepDaemon(h, node)
		}
	}
}

// stepDaemon takes one step of an update: Working, the drain, the reboot, the uncordon, Done.
func (c *Cluster) stepDaemon(h *host, node *corev1.Node) {
	write := func(change func(*corev1.Node)) { edit(c, MachineConfigDaemon, node, change) }
	desired := node.Annotations[state.DesiredConfig]
	asked := node.Annotations[state.DesiredDrain]
	reboots := c.needsReboot(h.config, desired)
	switch {
	case desired == "":
		write(func(node *corev1.Node) {
			annotate(state.CurrentConfig, h.config)(node)
			annotate(state.DesiredConfig, h.config)(node)
			report(done, "")(node)
		})
	case h.faults.Has(DaemonDegraded):
		write(report(degraded, "unexpected on-disk state validating against "+h.config))
	case c.configNamed(desired) == nil:
		write(report(degraded, `machineconfig.machineconfiguration.openshift.io "`+desired+`" not found`))
	case slices.ContainsFunc(c.contentOf(c.configNamed(desired)).Storage.Files, hasUnknownOwner):
		write(report(degraded, "failed to retrieve file ownership: unknown user"))
	case h.faults.Has(DaemonRejectsFiles) && c.quoteFiles(desired) != "":
		write(report(degraded, "content mismatch for "+c.quoteFiles(desired)))
	case asked != node.Annotations[facts.LastAppliedDrain]: // The controller has yet to do that.
	case isDone(node) && asked != "":
	case !isDone(node) && node.Annotations[state.ConfigState] != working:
		write(report(working, ""))
	case reboots && asked != drainRequest+desired && !h.faults.Has(DaemonSkipsDrain):
		write(annotate(state.DesiredDrain, drainRequest+desired))
	case reboots:
		c.writeDisk(h, desired)
		c.boot(h)
	case asked != uncordonRequest+desired:
		write(annotate(state.DesiredDrain, uncordonRequest+desired))
	default:
		c.writeDisk(h, desired)
		write(func(node *corev1.Node) {
			annotate(state.CurrentConfig, desired)(node)
			report(done, "")(node)
		})
	}
}

func hasUnknownOwner(file ignitionFile) bool {
	return !slices.Contains([]string{"", "root", "core"}, file.User.Name)
}

// drainForDaemons is the machine-config controller's drain controller.
func (c *Cluster) drainForDaemons() {
	for _, node := range clustertest.List[*corev1.Node](c.Server) {
		asked := node.Annotations[state.DesiredDrain]
		if asked == node.Annotations[facts.LastAppliedDrain] {
			continue
		}
		if strings.HasPrefix(asked, drainRequest) {
			edit(c, MachineConfigController, node, cordon)
			if !c.evictFrom(node.Name) {
				continue
			}
		} else {
			edit(c, MachineConfigController, node, uncordon)
		}
		edit(c, MachineConfigController, node, annotate(facts.LastAppliedDrain, asked))
	}
}

func annotate(key, value string) func(*corev1.Node) {
	return func(node *corev1.Node) { metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, value) }
}

func report(status, reason string) func(*corev1.Node) {
	return func(node *corev1.Node) {
		annotate(state.ConfigState, status)(node)
		annotate(state.ConfigReason, reason)(node)
	}
}
