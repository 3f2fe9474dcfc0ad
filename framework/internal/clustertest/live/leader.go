package live

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/state"
)

// leader is the pod in which the Machine API's controllers run.
type leader struct {
	set   *appsv1.ReplicaSet
	lease *coordinationv1.Lease
	// holder names the pod that has the Lease. A successor waits until takesOver, which is leaseWait after it was first seen.
	holder    string
	leaseWait time.Duration
	takesOver time.Time
}

// DeployMachineAPI puts the Machine API's controllers in a pod. Once that is deleted, they rest until its successor has waited that long.
func (c *Cluster) DeployMachineAPI(leaseWait time.Duration) {
	labels := map[string]string{"api": "clusterapi", "k8s-app": "controller"}
	set := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: state.MachineNamespace, Name: "machine-api-controllers"}}
	set.Spec = appsv1.ReplicaSetSpec{
		Replicas: new(int32(1)), Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{
			Containers:   []corev1.Container{{Name: "machine-controller", Image: "registry.example/machine-api"}},
			NodeSelector: map[string]string{state.RolePrefix + master: ""},
			Tolerations:  []corev1.Toleration{{Key: state.RolePrefix + master, Operator: corev1.TolerationOpExists}},
		}},
	}
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, Name: "cluster-api-provider-aws-leader"}}
	c.As(installer).Add(set, lease)
	c.AwaitRest()
	c.mu.Lock()
	c.machineAPI = &leader{set: clustertest.Get(c.Server, set), lease: lease, leaseWait: leaseWait}
	c.mu.Unlock()
	c.AwaitRest()
}

// runMachineAPI is its controllers, for as long as they lead.
func (c *Cluster) runMachineAPI(controllers ...func()) func() {
	return func() {
		if c.machineAPI == nil || c.leads(c.machineAPI) {
			for _, controller := range controllers {
				controller()
			}
		}
	}
}

func (c *Cluster) leads(l *leader) bool {
	pods := c.podsOf(l.set)
	switch {
	case len(pods) == 0:
		return false
	case pods[0].Name == l.holder:
		return true
	case l.holder != "" && l.takesOver.IsZero():
		l.takesOver = time.Now().Add(l.leaseWait)
		c.roundIn(l.leaseWait)
		return false
	case time.Now().Before(l.takesOver):
		return false
	}
	l.holder, l.takesOver = pods[0].Name, time.Time{}
	edit(c, MachineController, l.lease, func(lease *coordinationv1.Lease) {
		lease.Spec = coordinationv1.LeaseSpec{
			HolderIdentity: &l.holder, LeaseDurationSeconds: new(int32(120)), RenewTime: new(metav1.NowMicro()),
		}
	})
	return true
}
