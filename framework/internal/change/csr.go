package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"

	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/state"
)

// ApprovalReason is what the suite's own approvals carry.
const ApprovalReason = "NodelifeApprove"

// approvableHost is what is known of the one host whose requests may be approved.
type approvableHost struct {
	Name string
	// Since is when it was switched on, by the API server's clock.
	Since time.Time
	// SANs are the host's canonical names and addresses, as the provider or the user gives them. The host's own word never counts.
	SANs []string
	// Rejoins is true if the run has taken the client certificate from a host that has a Node.
	Rejoins bool
}

// Claims reports whether a request is in the host's name and asks for nothing that is not the host's.
func (h approvableHost) Claims(csr *state.CSR) bool {
	return csr.Node == h.Name && !csr.Created.Before(h.Since) &&
		len(state.Missing(csr.SANs, append([]string{state.Canonical(h.Name)}, h.SANs...))) == 0
}

// Vet returns why a request must not be approved, or nil. It is as strict as OpenShift's approver.
func (h approvableHost) Vet(object *certificatesv1.CertificateSigningRequest, nodeExists bool) error {
	csr := store.ParseCSR(object)
	if csr == nil || !h.Claims(csr) {
		return errors.New("it is not this host's")
	}
	request := store.ParseRequest(object)
	groups := sets.New(object.Spec.Groups...)
	usages := sets.New(object.Spec.Usages...).Delete(certificatesv1.UsageKeyEncipherment)
	purpose := certificatesv1.UsageClientAuth
	bootstrapperGroups := sets.New(
		"system:serviceaccounts",
		"system:serviceaccounts:openshift-machine-config-operator",
		"system:authenticated",
	)
	rightGroups := groups.Equal(bootstrapperGroups)
	if csr.Serving {
		purpose = certificatesv1.UsageServerAuth
		rightGroups = groups.HasAll("system:nodes", "system:authenticated")
	}
	switch {
	case csr.Status() != "pending":
		return errors.New("it is already " + csr.Status())
	case request.CheckSignature() != nil:
		return errors.New("its signature is not valid")
	case !slices.Equal(request.Subject.Organization, []string{"system:nodes"}):
		return errors.New("its subject is not in system:nodes alone")
	case len(request.EmailAddresses)+len(request.URIs) > 0:
		return errors.New("it asks for an email or URI name")
	case !rightGroups:
		return errors.New("its requestor is in the wrong groups")
	case !usages.Equal(sets.New(certificatesv1.UsageDigitalSignature, purpose)):
		return errors.New("its usages are not a kubelet's")
	case !csr.Serving && nodeExists && !h.Rejoins:
		return errors.New("a Node of that name already exists")
	}
	return nil
}

// Approve reads a request afresh and approves it if it passes Vet. It reports whether it did.
func (h approvableHost) Approve(ctx context.Context, kube kubernetes.Interface, name string) (bool, error) {
	client := kube.CertificatesV1().CertificateSigningRequests()
	for {
		object, err := client.Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return false, nil
		} else if err != nil {
			return false, fmt.Errorf("reading CSR %s: %w", name, err)
		}
		_, err = kube.CoreV1().Nodes().Get(ctx, h.Name, metav1.GetOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return false, fmt.Errorf("looking for Node %s: %w", h.Name, err)
		}
		if acceptable := h.Vet(object, err == nil) == nil; !acceptable {
			return false, nil
		}
		object.Status.Conditions = append(object.Status.Conditions, certificatesv1.CertificateSigningRequestCondition{
			Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue,
			Reason: ApprovalReason, Message: "Approved by nodelife for the host that it added.",
		})
		if _, err = client.UpdateApproval(ctx, name, object, metav1.UpdateOptions{}); err == nil {
			return true, nil
		} else if !apierrors.IsConflict(err) {
			return false, fmt.Errorf("approving CSR %s: %w", name, err)
		}
	}
}

// ApproveRejoin approves a client CSR of one of the run's own workers, although its Node exists.
// A request that fails [approvableHost.Vet] stays pending.
func (c *Client) ApproveRejoin(ctx context.Context, node *corev1.Node, request string) error {
	host := approvableHost{Name: node.Name, Since: node.CreationTimestamp.Time, Rejoins: true}
	_, err := host.Approve(ctx, c.Cluster.Kube, request)
	return err
}
