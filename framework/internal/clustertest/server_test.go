package clustertest_test

import (
	"testing"

	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
)

// Other tests trust these rules, and would pass for the wrong reason without them.
func TestAKindWithNoGoTypeKeepsTheAPIsRules(t *testing.T) {
	resource := schema.GroupVersionResource{Group: "remediation.medik8s.io", Version: "v1alpha1", Resource: "nodehealthchecks"}
	check := clustertest.Untyped(resource.GroupVersion().String(), "NodeHealthCheck", "", "a")
	g, ctx, server := NewWithT(t), t.Context(), clustertest.New(t)
	g.Expect(server.Connect().Serves(resource.Group)).To(BeFalse())
	client := server.Connect().Dynamic.Resource(resource)
	g.Expect(client.List(ctx, metav1.ListOptions{})).Error().To(Satisfy(apierrors.IsNotFound))
	server.Add(check)
	g.Expect(server.Connect().Serves(resource.Group)).To(BeTrue())

	stale := clustertest.Get(server, check)
	patch := func(kind types.PatchType, body string) (*unstructured.Unstructured, error) {
		return client.Patch(ctx, "a", kind, []byte(body), metav1.PatchOptions{})
	}
	g.Expect(patch(types.MergePatchType, `{"metadata":{"finalizers":["x"]}}`)).To(HaveField("GetGeneration()", int64(1)))
	g.Expect(patch(types.JSONPatchType, `[{"op":"add","path":"/spec","value":{"a":1}}]`)).To(HaveField("GetGeneration()", int64(2)))
	g.Expect(patch(types.JSONPatchType, `[{"op":"test","path":"/spec/a","value":2}]`)).Error().To(Satisfy(apierrors.IsInvalid))
	g.Expect(patch(types.MergePatchType, `{"metadata":{"resourceVersion":"1"}}`)).Error().To(Satisfy(apierrors.IsConflict))
	g.Expect(client.Update(ctx, stale, metav1.UpdateOptions{})).Error().To(Satisfy(apierrors.IsConflict))
	g.Expect(client.Delete(ctx, "a", *metav1.NewRVDeletionPrecondition(stale.GetResourceVersion()))).To(Satisfy(apierrors.IsConflict))
	g.Expect(client.Delete(ctx, "a", *metav1.NewPreconditionDeleteOptions("other"))).To(Satisfy(apierrors.IsConflict))

	g.Expect(client.Delete(ctx, "a", *metav1.NewPreconditionDeleteOptions(string(check.GetUID())))).To(Succeed())
	g.Expect(clustertest.Get(server, check).GetDeletionTimestamp()).NotTo(BeNil())
	clustertest.Edit(server, check, func(check *unstructured.Unstructured) { check.SetFinalizers(nil) })
	g.Expect(clustertest.Get(server, check)).To(BeNil())
	g.Expect(server.Writes()).To(Equal([]string{"patch nodehealthchecks a", "patch nodehealthchecks a", "delete nodehealthchecks a"}))
}

func TestEverythingIsAllowedAndAskingIsNoWrite(t *testing.T) {
	g, server := NewWithT(t), clustertest.New(t)
	reviews := server.Connect().Kube.AuthorizationV1().SelfSubjectAccessReviews()
	g.Expect(reviews.Create(t.Context(), &authorizationv1.SelfSubjectAccessReview{}, metav1.CreateOptions{})).
		To(HaveField("Status.Allowed", true))
	g.Expect(server.Writes()).To(BeEmpty())
}
