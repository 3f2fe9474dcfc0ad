package live

import (
	"encoding/pem"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/state"
)

type csr = certificatesv1.CertificateSigningRequest

// certificate is how far a kubelet has got with one of its two.
type certificate struct {
	request string
	issued  bool
}

// obtain takes a kubelet one step towards a certificate, and reports whether it has it. One with SANs is the serving one.
func (c *Cluster) obtain(wanted *certificate, h *host, sans ...string) bool {
	if wanted.request == "" {
		wanted.request = "csr-" + rand.String(5)
		c.As(Kubelet).Add(clustertest.Fresh(statetest.Request(wanted.request, h.name, 0, sans...)))
	}
	if request := c.request(*wanted); request != nil && len(request.Status.Certificate) > 0 {
		wanted.issued = true
	}
	return wanted.issued
}

// request returns the request that a kubelet is waiting for, or nil.
func (c *Cluster) request(wanted certificate) *csr {
	if wanted.issued {
		return nil
	}
	return clustertest.Get(c.Server, &csr{ObjectMeta: named(wanted.request)})
}

// approveRequests is the machine approver, or the administrator who installs a cluster that has no Machines.
func (c *Cluster) approveRequests() {
	for _, h := range c.hosts {
		approver, known, linked := Person, true, true
		if h.machine != "" {
			machine := c.machineNamed(h.machine)
			approver = MachineApprover
			known = machine != nil && len(machine.Status.Addresses) > 0
			linked = known && state.NodeRef(machine) == h.name
		}
		if known && !h.faults.Has(ClientCSRNeverApproved) {
			c.approve(approver, c.request(h.client))
		}
		if linked && !h.faults.Has(ServingCSRNeverApproved) {
			c.approve(approver, c.request(h.serving))
		}
	}
}

func (c *Cluster) approve(approver string, request *csr) {
	if request == nil || len(request.Status.Conditions) > 0 {
		return
	}
	edit(c, approver, request, func(request *csr) {
		request.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{
			Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue, Reason: "NodeCSRApprove", LastUpdateTime: metav1.Now(),
		}}
	})
}

// signRequests issues each approved request. The certificate is only the shell of one.
func (c *Cluster) signRequests() {
	for _, request := range clustertest.List[*csr](c.Server) {
		if conditions := request.Status.Conditions; len(conditions) == 1 && conditions[0].Type == certificatesv1.CertificateApproved {
			edit(c, KubeControllerManager, request, func(request *csr) {
				request.Status.Certificate = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte(request.Name)})
			})
		}
	}
}
