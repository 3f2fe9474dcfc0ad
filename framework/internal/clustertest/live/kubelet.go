package live

import (
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

// kubeletProcess is one run of kubelet.service.
type kubeletProcess struct {
	invocationID string
	// registered stays true when the Node is deleted: a kubelet registers only once.
	registered bool
}

var uninitialized = corev1.Taint{Key: facts.UninitializedTaint, Value: "true", Effect: corev1.TaintEffectNoSchedule}

func (c *Cluster) restartKubelet(h *host) {
	h.kubelet = &kubeletProcess{invocationID: strings.ReplaceAll(string(uuid.NewUUID()), "-", "")}
	h.startsAt = time.Time{}
	c.roundIn(0)
}

func (c *Cluster) runKubelets() {
	for _, h := range c.hosts {
		maps.DeleteFunc(h.units, func(_ string, act func() bool) bool { return act() })
		if !h.startsAt.IsZero() && !time.Now().Before(h.startsAt) {
			c.restartKubelet(h)
		}
		if h.kubelet != nil && c.obtain(&h.client, h) {
			c.serveNode(h)
		}
	}
}

func (c *Cluster) serveNode(h *host) {
	node := c.Node(h.name)
	switch {
	case node != nil:
		edit(c, Kubelet, node, h.postStatus)
		if len(node.Status.Addresses) > 0 {
			c.obtain(&h.serving, h, h.name, h.ip)
		}
	case !h.kubelet.registered:
		c.As(Kubelet).Add(h.newNode())
	}
	h.kubelet.registered = true
}

func (h *host) newNode() *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: h.name, Labels: map[string]string{
		state.RolePrefix + h.role: "", corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64", corev1.LabelHostname: h.name,
	}}}
	if h.role == master {
		node.Spec.Taints = []corev1.Taint{{Key: state.RolePrefix + master, Effect: corev1.TaintEffectNoSchedule}}
	}
	if h.providerID == "" {
		node.Status.Addresses = h.addresses()
	} else {
		setTaint(node, uninitialized, true)
	}
	node.Status.Capacity = corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("4"),
		corev1.ResourceMemory: resource.MustParse("16Gi"),
		corev1.ResourcePods:   resource.MustParse("250"),
	}
	node.Status.Allocatable = node.Status.Capacity
	node.Status.NodeInfo = corev1.NodeSystemInfo{
		OperatingSystem: "linux", Architecture: "amd64", OSImage: "Red Hat Enterprise Linux CoreOS",
	}
	h.postStatus(node)
	return node
}

// postStatus reports a new boot as not Ready, as the network plugin starts after the kubelet, and as Ready from then on.
func (h *host) postStatus(node *corev1.Node) {
	if node.Status.NodeInfo.BootID != h.bootID || facts.HasTaint(node, uninitialized.Key) {
		setReady(node, corev1.ConditionFalse, "KubeletNotReady", "container runtime network not ready: NetworkReady=false")
	} else {
		setReady(node, corev1.ConditionTrue, "KubeletReady", "kubelet is posting ready status")
	}
	node.Status.NodeInfo.BootID = h.bootID
}

// statusPeriod is how often a kubelet posts a status that has not changed.
const statusPeriod = 5 * time.Minute

// setReady is also the node lifecycle controller's, for the status Unknown, which is no heartbeat.
func setReady(node *corev1.Node, status corev1.ConditionStatus, reason, message string) {
	was := state.ReadyCondition(node)
	now := was
	if was.Status != status {
		now.Type = corev1.NodeReady
		now.Status = status
		now.Reason = reason
		now.Message = message
		now.LastTransitionTime = metav1.Now()
	}
	if status != corev1.ConditionUnknown && (was.Status != status || time.Since(was.LastHeartbeatTime.Time) > statusPeriod) {
		now.LastHeartbeatTime = metav1.Now()
	}
	node.Status.Conditions = put(node.Status.Conditions, now, func(other corev1.NodeCondition) bool { return other.Type == now.Type })
}
