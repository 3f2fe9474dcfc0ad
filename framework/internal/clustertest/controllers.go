package clustertest

import (
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/state"
)

func nodeNamed(name string) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

// PlayNamespaces gives each new namespace its range of user IDs and its service account, as OpenShift does.
func (s *Server) PlayNamespaces() (stop func()) {
	return s.After("create namespaces", func(r Request) {
		Edit(s, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.Name}}, func(namespace *corev1.Namespace) {
			metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, "openshift.io/sa.scc.uid-range", "1000650000/10000")
		})
		s.Add(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: r.Name, Name: "default"}})
	})
}

// PlayMachineDeletion removes a deleted Machine and its linked Node, once no lifecycle hook holds the Machine.
// It leaves a [Provider]'s instances alone.
func (s *Server) PlayMachineDeletion() (stop func()) {
	return s.After("(delete|update|patch) machines", func(r Request) {
		machine := Get(s, &machinev1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: r.Name}})
		if machine == nil || machine.DeletionTimestamp == nil {
			return
		}
		if hooks := machine.Spec.LifecycleHooks; len(hooks.PreDrain)+len(hooks.PreTerminate) == 0 {
			s.Remove(nodeNamed(state.NodeRef(machine)), machine)
		}
	})
}

// Protect refuses a pod's eviction as the API server does for a disruption budget of that name.
func (s *Server) Protect(pod *corev1.Pod, budget string) (stop func()) {
	return s.On("create pods/eviction", func(r Request, serve func() error) error {
		if r.Namespace != pod.Namespace || r.Name != pod.Name {
			return serve()
		}
		return BudgetRefusal(budget)
	})
}

// BudgetRefusal is the API server's answer to an eviction that the disruption budget of that name forbids.
func BudgetRefusal(budget string) error {
	err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{
		Type: policyv1.DisruptionBudgetCause, Message: "The disruption budget " + budget + " needs 1 healthy pods and has 1 currently",
	}}
	return err
}
