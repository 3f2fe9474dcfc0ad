// Package pods runs the suite's pods, in a namespace that SCC and Pod Security let them into.
package pods

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/state"
)

const uidRangeAnnotation = "openshift.io/sa.scc.uid-range"

// Space is a namespace that is ready for pods, and the image that they run.
type Space struct {
	Cluster   *cluster.Connection
	Namespace string
	Image     string
	// uid is the first user ID that SCC allows an unprivileged pod here.
	uid int64
}

// DaemonImage returns the image of a daemon that every Linux node already runs.
func DaemonImage(ctx context.Context, c *cluster.Connection) (string, error) {
	for _, daemon := range []struct{ namespace, name, container string }{
		{state.MCONamespace, state.DaemonName, state.DaemonName},
		// A hosted cluster has no machine-config daemon. This one runs a bash script in the CLI's image.
		{"openshift-dns", "node-resolver", "dns-node-resolver"},
	} {
		set, err := c.Kube.AppsV1().DaemonSets(daemon.namespace).Get(ctx, daemon.name, metav1.GetOptions{})
		if cluster.IgnoreNotFound(err) != nil {
			return "", fmt.Errorf("finding an image for probe pods (see --image): %w", err)
		} else if err != nil {
			continue
		}
		for _, container := range set.Spec.Template.Spec.Containers {
			if container.Name == daemon.container {
				return container.Image, nil
			}
		}
	}
	return "", errors.New("the cluster has no machine-config daemon to take an image from: " +
		"pass --image with one that has bash, curl and chroot")
}

// Prepare creates the namespace, which must be in the ledger already, and waits until OpenShift admits pods to it.
func Prepare(ctx context.Context, c *cluster.Connection, name, mark, image string) (*Space, error) {
	namespaces := c.Kube.CoreV1().Namespaces()
	accounts := c.Kube.CoreV1().ServiceAccounts(name)
	err := cluster.IgnoreExists(namespaces.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: name,
		Labels: map[string]string{
			state.MarkLabel:                                  mark,
			"pod-security.kubernetes.io/enforce":             "privileged",
			"pod-security.kubernetes.io/audit":               "privileged",
			"pod-security.kubernetes.io/warn":                "privileged",
			"security.openshift.io/scc.podSecurityLabelSync": "false",
		},
		// This cancels the cluster's default node selector, which would keep pods off some nodes.
		Annotations: map[string]string{"openshift.io/node-selector": ""},
	}}, metav1.CreateOptions{}))
	if err != nil {
		return nil, fmt.Errorf("creating namespace %s: %w", name, err)
	}

	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	space := &Space{Cluster: c, Namespace: name, Image: image}
	var deleted bool
	err = cluster.Until(ctx, namespaces, name, func(namespace *corev1.Namespace) bool {
		deleted = namespace == nil || namespace.DeletionTimestamp != nil
		if deleted {
			return true
		}
		// The range is written as first/count or first-last.
		first, _, _ := strings.Cut(strings.ReplaceAll(namespace.Annotations[uidRangeAnnotation], "-", "/"), "/")
		space.uid, _ = strconv.ParseInt(first, 10, 64)
		return space.uid > 0
	})
	if deleted {
		return nil, fmt.Errorf("somebody else deleted the run's namespace as soon as it was made\n\n  namespace %s", name)
	}
	if err == nil {
		err = cluster.Until(ctx, accounts, "default", func(account *corev1.ServiceAccount) bool { return account != nil })
	}
	if err != nil {
		return nil, fmt.Errorf("waiting for namespace %s to get its %s and service account: %w", name, uidRangeAnnotation, err)
	}
	return space, nil
}

// Deleted reports whether the namespace is gone or going.
func (s *Space) Deleted(ctx context.Context) (bool, error) {
	namespace, err := s.Cluster.Kube.CoreV1().Namespaces().Get(ctx, s.Namespace, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return true, nil
	}
	if err != nil {
		return false, fmt.Errorf("reading namespace %s: %w", s.Namespace, err)
	}
	return namespace.DeletionTimestamp != nil, nil
}
