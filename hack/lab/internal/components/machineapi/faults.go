package machineapi

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/openshift/machine-api-operator/pkg/controller/machine"
	"github.com/openshift/machine-api-operator/pkg/controller/machineset"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// approversTurn is long enough for the approver to have looked at a CSR on a loaded machine.
const approversTurn = 5 * time.Second

// ApproverHasTried reports whether a node's kubelet filed a serving CSR since then, and the
// approver has had its turn. It lets a race be lost every time, however slow the lab is.
func ApproverHasTried(ctx context.Context, c client.Reader, node string, since metav1.Time) bool {
	var csrs certificatesv1.CertificateSigningRequestList
	return c.List(ctx, &csrs) == nil && slices.ContainsFunc(csrs.Items, func(csr certificatesv1.CertificateSigningRequest) bool {
		return csr.Spec.SignerName == certificatesv1.KubeletServingSignerName && csr.Spec.Username == "system:node:"+node &&
			!csr.CreationTimestamp.Before(&since) && time.Since(csr.CreationTimestamp.Time) > approversTurn
	})
}

// distortions holds what each controller sees under the faults that are set.
type distortions struct {
	provider.Faults
	api client.Reader
}

func notFound(node *corev1.Node) error {
	return apierrors.NewNotFound(corev1.Resource("nodes"), node.Name)
}

func (d distortions) ofMachineController(_ context.Context, object runtime.Object) error {
	if m, ok := object.(*machinev1.Machine); ok && m.DeletionTimestamp != nil {
		if d.Active(fault.DrainSkipped) {
			metav1.SetMetaDataAnnotation(&m.ObjectMeta, machine.ExcludeNodeDrainingAnnotation, "")
		}
		if d.Active(fault.DrainIgnoresHook) {
			m.Spec.LifecycleHooks.PreDrain = nil
		}
		if d.Active(fault.TerminateIgnoresHook) {
			m.Spec.LifecycleHooks.PreTerminate = nil
		}
	}
	return nil
}

func (d distortions) ofMachineSetController(_ context.Context, object runtime.Object) error {
	switch o := object.(type) {
	case *machinev1.Machine:
		if d.Active(fault.ScaleDownIgnoresAnnotation) {
			delete(o.Annotations, machineset.DeleteNodeAnnotation)
		}
	case *machinev1.MachineSet:
		// The original broke the tie by name, and so chose wrongly only half of the time.
		if d.Active(fault.ScaleDownIgnoresJoin) && o.Spec.DeletePolicy != string(machinev1.NewestMachineSetDeletePolicy) {
			o.Spec.DeletePolicy = string(machinev1.OldestMachineSetDeletePolicy)
		}
	}
	return nil
}

func (d distortions) ofNodeLink(ctx context.Context, object runtime.Object) error {
	if machine, ok := object.(*machinev1.Machine); ok && d.Active(fault.LinkDropsTaints) {
		machine.Spec.Taints = nil
	}
	node, ok := object.(*corev1.Node)
	switch {
	case !ok:
	case metav1.HasAnnotation(node.ObjectMeta, "machine.openshift.io/machine"):
		if d.Active(fault.LinkReplacesTaints) { // The taints of Kubernetes' own controllers would come straight back.
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
				return !strings.Contains(taint.Key, "kubernetes.io/")
			})
		}
	case d.Active(fault.LinkNeverForms):
		return notFound(node)
	case d.Active(fault.ApproverGivesUpBeforeLink) && !ApproverHasTried(ctx, d.api, node.Name, node.CreationTimestamp):
		return errors.New("the nodelink controller is running late")
	case d.Active(fault.FinalizerPinsNode):
		controllerutil.AddFinalizer(node, fault.PinningFinalizer) // It is stored with the link.
	}
	return nil
}

func (d distortions) ofHealthCheck(_ context.Context, object runtime.Object) error {
	if check, ok := object.(*machinev1.MachineHealthCheck); ok && d.Active(fault.HealthCheckIgnoresLimit) {
		check.Spec.MaxUnhealthy = nil
	}
	node, ok := object.(*corev1.Node)
	switch {
	case !ok:
	case d.Active(fault.HealthCheckLosesNodes):
		err := notFound(node)
		*node = corev1.Node{}
		return err
	case d.Active(fault.HealthCheckIgnoresConditions):
		node.Status.Conditions = nil
	}
	return nil
}

// retrying is an actuator whose errors can lose their type, by which the machine controller knows a permanent one.
type retrying struct {
	machine.Actuator
	faults provider.Faults
}

func (r retrying) Create(ctx context.Context, m *machinev1.Machine) error {
	err := r.Actuator.Create(ctx, m)
	if _, typed := errors.AsType[*machine.MachineError](err); typed && r.faults.Active(fault.PermanentErrorRetried) {
		return errors.New(err.Error())
	}
	return err
}
