package live

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/go-logr/logr"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/state"
)

// This file has Kubernetes' own controllers of pods and Services, and its garbage collector.

// keepDaemonPods gives each Node a machine-config daemon. The pods of other DaemonSets would play no part.
func (c *Cluster) keepDaemonPods() {
	set := clustertest.Get(c.Server, daemonSet(state.MCONamespace, corev1.Container{Name: state.DaemonName}))
	owned := c.podsOf(set)
	for _, name := range c.Names("nodes") {
		if !slices.ContainsFunc(owned, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == name }) {
			pod := newPod(set, "DaemonSet", set.Spec.Template)
			pod.Spec.NodeName = name
			c.As(KubeControllerManager).Add(pod)
		}
	}
}

// keepReplicas replaces the pods that a ReplicaSet has lost.
func (c *Cluster) keepReplicas() {
	for _, set := range clustertest.List[*appsv1.ReplicaSet](c.Server) {
		if len(c.podsOf(set)) < int(*set.Spec.Replicas) {
			c.As(KubeControllerManager).Add(newPod(set, "ReplicaSet", set.Spec.Template))
		}
	}
}

func newPod(owner metav1.Object, kind string, template corev1.PodTemplateSpec) *corev1.Pod {
	return &corev1.Pod{Spec: template.Spec, Status: corev1.PodStatus{Phase: corev1.PodPending}, ObjectMeta: metav1.ObjectMeta{
		Namespace: owner.GetNamespace(), Name: owner.GetName() + "-" + rand.String(5), Labels: template.Labels,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))},
	}}
}

func (c *Cluster) podsWhere(matches func(*corev1.Pod) bool) []*corev1.Pod {
	return slices.DeleteFunc(clustertest.List[*corev1.Pod](c.Server), func(pod *corev1.Pod) bool { return !matches(pod) })
}

func (c *Cluster) podsOf(owner metav1.Object) []*corev1.Pod {
	return c.podsWhere(func(pod *corev1.Pod) bool { return metav1.IsControlledBy(pod, owner) })
}

func (c *Cluster) podsOn(node string) []*corev1.Pod {
	return c.podsWhere(func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node })
}

// schedulePods puts each pod on the emptiest node that its affinity, the taints and a cordon allow.
func (c *Cluster) schedulePods() {
	for _, pod := range c.podsOn("") {
		nodes := clustertest.List[*corev1.Node](c.Server)
		scheduled := corev1.PodCondition{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse,
			Reason: corev1.PodReasonUnschedulable, Message: fmt.Sprintf("0/%d nodes are available", len(nodes)),
		}
		var chosen string
		nodes = slices.DeleteFunc(nodes, func(node *corev1.Node) bool { return !fits(pod, node) })
		if len(nodes) > 0 {
			scheduled = corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}
			chosen = slices.MinFunc(nodes, func(a, b *corev1.Node) int { return len(c.podsOn(a.Name)) - len(c.podsOn(b.Name)) }).Name
		}
		edit(c, Scheduler, pod, func(pod *corev1.Pod) {
			pod.Spec.NodeName = chosen
			pod.Status.Phase = corev1.PodPending
			pod.Status.Conditions = []corev1.PodCondition{scheduled}
		})
	}
}

func fits(pod *corev1.Pod, node *corev1.Node) bool {
	taints := node.Spec.Taints
	if node.Spec.Unschedulable {
		taints = append(taints, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	repels := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	_, repelled := scheduling.FindMatchingUntoleratedTaint(logr.Discard(), taints, pod.Spec.Tolerations, repels, false)
	matches, err := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
	return matches && err == nil && !repelled
}

func serviceIP(i int32) string { return fmt.Sprintf("192.0.2.%d", i) }

// allocateService gives a new Service its address and its NodePorts, as the API server does.
func (c *Cluster) allocateService(r clustertest.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.services++
	edit(c, "", &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: r.Name}}, func(service *corev1.Service) {
		service.Spec.ClusterIP = serviceIP(1 + c.services)
		service.Spec.ClusterIPs = []string{service.Spec.ClusterIP}
		if service.Spec.Type == corev1.ServiceTypeNodePort {
			service.Spec.Ports[0].NodePort = 30000 + c.services
		}
	})
}

// collectGarbage deletes what has lost its owner or its Node.
func (c *Cluster) collectGarbage() {
	deleteOrphans[*machinev1.Machine, *machinev1.MachineSet](c)
	deleteOrphans[*mcfgv1.MachineConfig, *mcfgv1.MachineConfigPool](c)
	for _, pod := range c.podsWhere(func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" }) {
		if c.Node(pod.Spec.NodeName) == nil {
			c.Remove(pod)
		}
	}
}

func deleteOrphans[Dependent, Owner clustertest.Object](c *Cluster) {
	dependents := clustertest.List[Dependent](c.Server)
	owners := clustertest.List[Owner](c.Server)
	for _, dependent := range dependents {
		owned := slices.ContainsFunc(owners, func(owner Owner) bool { return metav1.IsControlledBy(dependent, owner) })
		controller := metav1.GetControllerOf(dependent)
		if controller != nil && controller.Kind == reflect.TypeFor[Owner]().Elem().Name() && !owned {
			c.DeleteIfThere(dependent)
		}
	}
}

// emptyNamespace removes what a deleted namespace held.
func (c *Cluster) emptyNamespace(r clustertest.Request) {
	removeFrom[*corev1.Pod](c, r.Name)
	removeFrom[*corev1.Service](c, r.Name)
	removeFrom[*corev1.ServiceAccount](c, r.Name)
}

func removeFrom[T clustertest.Object](c *Cluster, namespace string) {
	for _, object := range clustertest.List[T](c.Server) {
		if object.GetNamespace() == namespace {
			c.Remove(object)
		}
	}
}
