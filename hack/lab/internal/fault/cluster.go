package fault

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
)

// replaceDegradedDaemons does what rolling out a fixed daemon would, and spares the wait for its next attempt.
func replaceDegradedDaemons(ctx context.Context, lab Lab) error {
	var nodes corev1.NodeList
	err := lab.Client.List(ctx, &nodes)
	for _, node := range nodes.Items {
		if node.Annotations[machineconfig.State] == machineconfig.Degraded {
			err = errors.Join(err, lab.Client.DeleteAllOf(ctx, &corev1.Pod{},
				client.InNamespace(machineconfig.Namespace),
				client.MatchingLabels{machineconfig.DaemonLabel: machineconfig.DaemonName},
				client.MatchingFields{"spec.nodeName": node.Name},
			))
		}
	}
	return err
}

func forbidSigning(ctx context.Context, lab Lab) error { return setSigning(ctx, lab, false) }

func allowSigning(ctx context.Context, lab Lab) error {
	var csrs certificatesv1.CertificateSigningRequestList
	err := errors.Join(setSigning(ctx, lab, true), lab.Client.List(ctx, &csrs))
	// By now the signer pauses for minutes between attempts; a change brings it back at once.
	for _, csr := range csrs.Items {
		if len(csr.Status.Certificate) == 0 {
			before := csr.DeepCopy()
			metav1.SetMetaDataAnnotation(&csr.ObjectMeta, "lab.invalid/retry", time.Now().Format(time.RFC3339Nano))
			err = errors.Join(err, client.IgnoreNotFound(lab.Client.Patch(ctx, &csr, client.MergeFrom(before))))
		}
	}
	return err
}

func setSigning(ctx context.Context, lab Lab, allowed bool) error {
	const signer = certificatesv1.KubeAPIServerClientKubeletSignerName
	var role rbacv1.ClusterRole
	if err := lab.Client.Get(ctx, client.ObjectKey{Name: "system:controller:certificate-controller"}, &role); err != nil {
		return err
	}
	i := slices.IndexFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Verbs, "sign") })
	if i < 0 {
		return fmt.Errorf("ClusterRole %s has no rule for signing", role.Name)
	}
	rule := &role.Rules[i]
	rule.ResourceNames = slices.DeleteFunc(rule.ResourceNames, func(name string) bool { return name == signer })
	if allowed {
		rule.ResourceNames = append(rule.ResourceNames, signer)
	}
	// Without this annotation, an API server that restarts would restore the rule.
	metav1.SetMetaDataAnnotation(&role.ObjectMeta, rbacv1.AutoUpdateAnnotationKey, fmt.Sprint(allowed))
	return lab.Client.Update(ctx, &role)
}
