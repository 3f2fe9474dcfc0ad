package busy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

const (
	witnessPort = provider.TenantWebhookPort
	// rolloutUser deletes the pods that a rollout has replaced.
	rolloutUser = "system:serviceaccount:kube-system:replicaset-controller"
)

// harm records an injury, once.
func (c *Cluster) harm(injury Injury, format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	text := fmt.Sprintf(format, args...)
	if !slices.ContainsFunc(c.record.Harm, func(known Harm) bool { return known.Text == text }) {
		c.record.Harm = append(c.record.Harm, Harm{At: time.Now().UTC(), Injury: injury, Text: text})
	}
}

// serveWitness serves a webhook that allows every deletion, and notes those that harm. An eviction
// does not reach the webhook, and a watch could not tell a rollout's deletion from anybody else's.
func (c *Cluster) serveWitness(ctx context.Context) error {
	handler := &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
		if err := c.witness(request); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		return admission.Allowed("")
	})}
	if err := kube.Serve(ctx, "tcp", provider.Endpoint(witnessPort), handler, c.config.Serving); err != nil {
		return fmt.Errorf("serving the tenants' webhook: %w", err)
	}
	return nil
}

func (c *Cluster) witness(request admission.Request) error {
	if ptr.Deref(request.DryRun, false) {
		return nil
	}
	// Every kind's metadata fits a Pod. The request has no name when a whole collection is deleted.
	var old corev1.Pod
	if err := json.Unmarshal(request.OldObject.Raw, &old); err != nil {
		return fmt.Errorf("reading the %s: %w", request.Kind.Kind, err)
	}
	injury := BudgetBroken
	switch request.Kind.Kind {
	case "Pod":
		c.mu.Lock()
		withdrawn := c.withdrawn.Has(old.UID)
		c.mu.Unlock()
		if !serving(&old) || withdrawn || request.UserInfo.Username == rolloutUser {
			return nil
		}
	case "PersistentVolume":
		// A volume has no namespace, so the webhook hears of a scenario's own too.
		var volume corev1.PersistentVolume
		if err := json.Unmarshal(request.OldObject.Raw, &volume); err != nil {
			return err
		}
		if claim := volume.Spec.ClaimRef; claim != nil && claim.Namespace != tenantNamespace {
			return nil
		}
		injury = DataLost
	case "PersistentVolumeClaim":
		injury = DataLost
	}
	c.harm(injury, "%s %s was deleted by %s", request.Kind.Kind, old.Name, request.UserInfo.Username)
	return nil
}

// serving reports whether a pod runs and has not been told to leave.
func serving(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil
}

func (c *Cluster) watchTenants(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := c.inspect(ctx); err != nil {
			klog.ErrorS(err, "The tenants could not be inspected")
		}
	}, 500*time.Millisecond)
}

// inspect notes harm that is done without a deletion, which the webhook cannot see.
func (c *Cluster) inspect(ctx context.Context) error {
	switch data, err := c.readData(); {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case data != c.data:
		c.harm(DataLost, "the database's data is gone from the disk of %s", c.volumeNode())
	}
	var pods corev1.PodList
	// The pods come first, so that every neighbour's worker that has one of them is known.
	if err := errors.Join(c.config.Cache.List(ctx, &pods, client.InNamespace(tenantNamespace)), c.noteHosts(ctx)); err != nil {
		return err
	}
	for _, pod := range pods.Items {
		node := pod.Spec.NodeName
		if node != "" && !slices.Contains(c.config.Nodes, node) && !c.Added(node) {
			c.harm(Misplaced, "Pod %s was scheduled onto the added worker %s", pod.Name, node)
		}
		if err := c.inspectPod(ctx, &pod); err != nil {
			return err
		}
	}
	return nil
}

// inspectPod notes a pod that was killed where it ran.
func (c *Cluster) inspectPod(ctx context.Context, pod *corev1.Pod) error {
	if !serving(pod) {
		return nil
	}
	var how string
	node := pod.Spec.NodeName
	switch host, err := c.host(node), c.config.Cache.Get(ctx, client.ObjectKey{Name: node}, &corev1.Node{}); {
	case host == nil || !host.Booted():
		how = "its host went down"
	case apierrors.IsNotFound(err):
		how = "its Node was deleted"
	case err != nil:
		return err
	case slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool { return status.RestartCount > 0 }):
		how = "its container was ended"
	default:
		return nil
	}
	// The cache may not have heard of an eviction yet.
	var now corev1.Pod
	if err := c.oc.Get(ctx, client.ObjectKeyFromObject(pod), &now); err != nil {
		return client.IgnoreNotFound(err)
	}
	if now.UID == pod.UID && serving(&now) {
		c.harm(BudgetBroken, "Pod %s was running on %s when %s", pod.Name, node, how)
	}
	return nil
}
