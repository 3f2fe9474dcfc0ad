package change

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/state"
)

// safeToEvict is how a pod's owner tells the cluster autoscaler that the pod must not be moved.
const safeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict"

// lossOf says what a pod's owner would lose for good if the pod were removed, or returns "".
func lossOf(pod corev1.Pod) string {
	_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
	controller := metav1.GetControllerOf(&pod)
	switch {
	case static, HasFinished(pod), pod.DeletionTimestamp != nil:
		return ""
	// Every upgrade evicts OpenShift's own pods. OLM's catalog pods have an owner but no controller, and come back.
	// A pod with no owner at all is a person's in any namespace, as those of oc debug and oc adm must-gather are.
	case isPlatformNamespace(pod.Namespace) && len(pod.OwnerReferences) > 0:
		return ""
	case controller == nil:
		return "has no controller to re-create it"
	case controller.Kind == "Job":
		return "is a running Job"
	case pod.Spec.RestartPolicy == corev1.RestartPolicyNever, pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure:
		return "runs once, for a " + controller.Kind // Such are builds, pipeline tasks and virtual machines.
	case pod.Annotations[safeToEvict] == "false":
		return "is marked safe-to-evict: false"
	}
	for _, volume := range pod.Spec.Volumes {
		switch {
		case volume.EmptyDir != nil:
			return "keeps data in the emptyDir " + volume.Name
		case volume.Ephemeral != nil:
			return "keeps data in the ephemeral volume " + volume.Name
		}
	}
	return ""
}

// isPlatformNamespace goes by the prefixes that OpenShift refuses for a user's project.
func isPlatformNamespace(name string) bool {
	return name == "openshift" || strings.HasPrefix(name, "openshift-") || strings.HasPrefix(name, "kube-")
}

// Losses describes each of other people's pods whose removal would lose data or work.
func (c *Client) Losses(pods []corev1.Pod) (losses []string) {
	for _, pod := range pods {
		if loss := lossOf(pod); loss != "" && !c.OwnsPod(pod) {
			losses = append(losses, fmt.Sprintf("pod %s/%s %s", pod.Namespace, pod.Name, loss))
		}
	}
	return losses
}

// lossError is the refusal to remove pods whose owners would lose data or work.
type lossError struct {
	node   string
	losses []string
}

func (e *lossError) Error() string {
	const cause = "somebody else's pod would lose data or work, so its worker is left alone"
	return fmt.Sprintf("%s\n\n  on %s, %s", cause, e.node, strings.Join(e.losses, "; "))
}

func (c *Client) refuseLoss(node string, pods []corev1.Pod) error {
	if losses := c.Losses(pods); len(losses) > 0 {
		return &lossError{node, losses}
	}
	return nil
}

// NothingToLose returns an error if draining a node would lose somebody's data or work.
// It accepts a node that is not Ready, since the control plane removes that node's pods whatever the suite does.
func (c *Client) NothingToLose(ctx context.Context, name string) error {
	if node := c.Timeline.Find(state.Named(name)).Node; node == nil || !state.IsReady(node) {
		return nil
	}
	pods, err := c.OthersPods(ctx, name)
	if err != nil {
		return err
	}
	return c.refuseLoss(name, pods)
}

// awaitNothingToLose waits for the pods that would lose data or work to finish, for up to the timeout of the removed stage.
func (c *Client) awaitNothingToLose(ctx context.Context, node string) error {
	limited, cancel := c.bounded(ctx)
	defer cancel()
	for {
		err := c.NothingToLose(ctx, node)
		refusal, refused := errors.AsType[*lossError](err)
		if !refused {
			return err
		}
		if cluster.Sleep(limited, time.Second) != nil {
			return fmt.Errorf("%s is left running: %s", node, strings.Join(refusal.losses, "; "))
		}
	}
}
