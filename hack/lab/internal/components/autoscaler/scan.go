package autoscaler

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// scaleDownDisabled, with the value "true" and no other, keeps a node from being removed.
const scaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled"

// scan is one round of the autoscaler, which runs only while the ClusterAutoscaler named default exists.
// It leaves alone a MachineSet that has limits and no MachineAutoscaler, because a busy lab's neighbours play the autoscaler of theirs.
func (s *standIn) scan(ctx context.Context) error {
	var sets machinev1.MachineSetList
	err := s.Cache.List(ctx, &sets)
	groups := slices.DeleteFunc(sets.Items, func(set machinev1.MachineSet) bool { return set.Annotations[ownerAnnotation] == "" })
	if len(groups) == 0 {
		return err
	}
	settings := ofKind("v1", "ClusterAutoscaler")
	if err := s.Client.Get(ctx, client.ObjectKey{Name: "default"}, settings); err != nil {
		return client.IgnoreNotFound(err)
	}
	var pods corev1.PodList
	if err := s.Client.List(ctx, &pods); err != nil {
		return err
	}
	for _, set := range groups {
		err = errors.Join(err, s.scaleUp(ctx, &set, pods.Items), s.scaleDown(ctx, &set, pods.Items, settings))
	}
	return err
}

func limit(set *machinev1.MachineSet, annotation string) int32 {
	value, _ := strconv.ParseInt(set.Annotations[annotation], 10, 32)
	return int32(value)
}

func (s *standIn) scaleUp(ctx context.Context, set *machinev1.MachineSet, pods []corev1.Pod) error {
	replicas := *set.Spec.Replicas
	isWaiting := func(pod corev1.Pod) bool { return isUnschedulable(pod) && fitsTemplate(pod, set.Spec.Template.Spec) }
	// A worker that is on its way counts as room. With no Node and no capacity, the original cannot tell what would fit.
	if replicas >= limit(set, maxAnnotation) || set.Status.ReadyReplicas < replicas ||
		(replicas == 0 && set.Annotations[cpuAnnotation] == "") || !slices.ContainsFunc(pods, isWaiting) {
		return nil
	}
	s.lastScaleUp = time.Now()
	return s.setReplicas(ctx, set, replicas+1)
}

func isUnschedulable(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable
	})
}

// fitsTemplate knows node selectors and taints, and no affinities or requests.
func fitsTemplate(pod corev1.Pod, template machinev1.MachineSpec) bool {
	repels := func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule &&
			!slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(&taint) })
	}
	selected := labels.SelectorFromSet(pod.Spec.NodeSelector).Matches(labels.Set(template.Labels))
	return selected && !slices.ContainsFunc(template.Taints, repels)
}

// scaleDown removes a worker that has had only DaemonSets' pods for long enough. The original also removes one whose pods fit elsewhere.
func (s *standIn) scaleDown(ctx context.Context, set *machinev1.MachineSet, pods []corev1.Pod, settings *unstructured.Unstructured) error {
	if enabled, said, _ := unstructured.NestedBool(settings.Object, "spec", "scaleDown", "enabled"); said && !enabled {
		return nil
	}
	var machines machinev1.MachineList
	if err := s.Cache.List(ctx, &machines, client.MatchingLabels(set.Spec.Selector.MatchLabels)); err != nil {
		return err
	}
	for _, machine := range machines.Items {
		if machine.Status.NodeRef == nil || machine.DeletionTimestamp != nil {
			continue
		}
		node := machine.Status.NodeRef.Name
		current := &corev1.Node{}
		if err := s.Cache.Get(ctx, client.ObjectKey{Name: node}, current); client.IgnoreNotFound(err) != nil {
			return err
		}
		// The original leaves such a node out of its candidates, so its unneeded time starts afresh when the annotation goes.
		if current.Annotations[scaleDownDisabled] == "true" {
			delete(s.unneededSince, node)
			continue
		}
		needsIt := func(pod corev1.Pod) bool {
			return keeps(pod, node) || isUnschedulable(pod) && fitsTemplate(pod, set.Spec.Template.Spec)
		}
		if _, noted := s.unneededSince[node]; !noted || slices.ContainsFunc(pods, needsIt) {
			s.unneededSince[node] = time.Now()
		} else if *set.Spec.Replicas > limit(set, minAnnotation) &&
			time.Since(s.unneededSince[node]) > delay(settings, "unneededTime") &&
			time.Since(s.lastScaleUp) > delay(settings, "delayAfterAdd") {
			delete(s.unneededSince, node)
			return s.remove(ctx, set, &machine)
		}
	}
	return nil
}

func keeps(pod corev1.Pod, node string) bool {
	owner := metav1.GetControllerOf(&pod)
	ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	return pod.Spec.NodeName == node && !ended && (owner == nil || owner.Kind != "DaemonSet")
}

func delay(settings *unstructured.Unstructured, name string) time.Duration {
	text, _, _ := unstructured.NestedString(settings.Object, "spec", "scaleDown", name)
	if delay, err := time.ParseDuration(text); err == nil {
		return delay
	}
	return 10 * time.Minute
}

// remove goes in the original's order: it taints the Node, marks the Machine, and scales the set down.
func (s *standIn) remove(ctx context.Context, set *machinev1.MachineSet, machine *machinev1.Machine) error {
	node, now := &corev1.Node{}, time.Now()
	if err := s.scaler.Get(ctx, client.ObjectKey{Name: machine.Status.NodeRef.Name}, node); err != nil {
		return err
	}
	taint := corev1.Taint{
		Key:    "ToBeDeletedByClusterAutoscaler",
		Value:  strconv.FormatInt(now.Unix(), 10),
		Effect: corev1.TaintEffectNoSchedule,
	}
	node.Spec.Taints = append(slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }), taint)
	if err := s.scaler.Update(ctx, node); err != nil {
		return err
	}
	before := machine.DeepCopy()
	metav1.SetMetaDataAnnotation(&machine.ObjectMeta, "machine.openshift.io/delete-machine", now.String())
	if err := s.scaler.Patch(ctx, machine, client.MergeFrom(before)); err != nil {
		return err
	}
	return s.setReplicas(ctx, set, *set.Spec.Replicas-1)
}

func (s *standIn) setReplicas(ctx context.Context, set *machinev1.MachineSet, replicas int32) error {
	scale := &autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: replicas}}
	return s.scaler.SubResource("scale").Update(ctx, set, client.WithSubResourceBody(scale))
}
