package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/scenario"
)

// missingPermissions returns the permissions that the kubeconfig's user does not have, as "verb resource".
func missingPermissions(ctx context.Context, c *cluster.Connection, permissions []scenario.Permission) ([]string, error) {
	var lacking []string
	for _, permission := range permissions {
		resource, subresource, _ := strings.Cut(permission.Resource, "/")
		resource, group, _ := strings.Cut(resource, ".")
		for verb := range strings.SplitSeq(permission.Verbs, ",") {
			review, err := c.Kube.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
				Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
					Verb: verb, Group: group, Resource: resource, Subresource: subresource,
					Namespace: permission.Namespace, Name: permission.Name,
				}},
			}, metav1.CreateOptions{})
			if err != nil {
				return nil, fmt.Errorf("checking permissions: %w", err)
			}
			missing := verb + " " + permission.Resource
			if permission.Namespace != "" {
				missing += " in " + permission.Namespace
			}
			if !review.Status.Allowed && !slices.Contains(lacking, missing) {
				lacking = append(lacking, missing)
			}
		}
	}
	return lacking, nil
}
