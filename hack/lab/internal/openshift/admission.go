package openshift

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	configv1 "github.com/openshift/api/config/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// admissionHandler does to new pods, as a webhook, what is compiled into OpenShift's API server.
func admissionHandler(c client.Client) http.Handler {
	return &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, request admission.Request) admission.Response {
		pod := &corev1.Pod{}
		if err := json.Unmarshal(request.Object.Raw, pod); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		if err := admit(ctx, c, request, pod); err != nil {
			return admission.Denied(err.Error())
		}
		changed, err := json.Marshal(pod)
		if err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
		return admission.PatchResponseFromRaw(request.Object.Raw, changed)
	})}
}

func admit(ctx context.Context, c client.Client, request admission.Request, pod *corev1.Pod) error {
	var namespace corev1.Namespace
	var scheduler configv1.Scheduler
	err := errors.Join(
		c.Get(ctx, client.ObjectKey{Name: request.Namespace}, &namespace),
		c.Get(ctx, client.ObjectKey{Name: "cluster"}, &scheduler),
	)
	if err != nil {
		return err
	}
	if err := addNodeSelector(pod, &namespace, scheduler.Spec.DefaultNodeSelector); err != nil {
		return err
	}
	account := authenticationv1.UserInfo{
		Username: "system:serviceaccount:" + namespace.Name + ":" + pod.Spec.ServiceAccountName,
		Groups:   []string{"system:serviceaccounts", "system:serviceaccounts:" + namespace.Name, "system:authenticated"},
	}
	return constrain(pod, &namespace, func(scc string) bool {
		return mayUse(ctx, c, request.UserInfo, namespace.Name, scc) || mayUse(ctx, c, account, namespace.Name, scc)
	})
}

func mayUse(ctx context.Context, c client.Client, user authenticationv1.UserInfo, namespace, scc string) bool {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, Groups: user.Groups,
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "use", Group: "security.openshift.io", Resource: "securitycontextconstraints", Name: scc, Namespace: namespace,
		},
	}}
	return c.Create(ctx, review) == nil && review.Status.Allowed
}

// addNodeSelector adds the namespace's selector, or else the cluster's. It does so
// even to a pod that names its node, which that node's kubelet may then reject.
func addNodeSelector(pod *corev1.Pod, namespace *corev1.Namespace, clusterDefault string) error {
	text, ok := namespace.Annotations["openshift.io/node-selector"]
	if !ok {
		text = clusterDefault
	}
	selector, err := labels.ConvertSelectorToLabelsMap(text)
	if err != nil {
		return fmt.Errorf("invalid project node selector: %w", err)
	}
	if labels.Conflicts(selector, pod.Spec.NodeSelector) {
		return errors.New("pod node label selector conflicts with its project node label selector")
	}
	pod.Spec.NodeSelector = labels.Merge(selector, pod.Spec.NodeSelector)
	return nil
}
