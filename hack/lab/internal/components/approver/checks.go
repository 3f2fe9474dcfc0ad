package approver

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
)

const (
	bootstrapper = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"
	nodePrefix   = "system:node:"
	nodesGroup   = "system:nodes"
)

var bootstrapperGroups = sets.New(
	"system:serviceaccounts",
	"system:serviceaccounts:openshift-machine-config-operator",
	"system:authenticated",
)

// final is a refusal that the approver does not come back to.
type final struct{ error }

func refuse(format string, args ...any) error { return final{fmt.Errorf(format, args...)} }

// cluster is what a decision rests on.
type cluster struct {
	machines           []machinev1.Machine
	nodes              []corev1.Node
	clientFlowDisabled bool
	reverted           fixes
	servingCert        func(*corev1.Node) (*x509.Certificate, error)
}

// Concerns reports whether a CSR is pending, and a kubelet's first client CSR or a serving CSR.
// Client renewals are the controller manager's business.
func Concerns(csr *certificatesv1.CertificateSigningRequest) bool {
	if len(csr.Status.Conditions) > 0 {
		return false
	}
	switch csr.Spec.SignerName {
	case certificatesv1.KubeAPIServerClientKubeletSignerName:
		return csr.Spec.Username == bootstrapper
	case certificatesv1.KubeletServingSignerName:
		return slices.Contains(csr.Spec.Groups, nodesGroup)
	}
	return false
}

func (c cluster) flooded(csrs []certificatesv1.CertificateSigningRequest, now time.Time) bool {
	pending := 0
	for _, csr := range csrs {
		if Concerns(&csr) && now.Sub(csr.CreationTimestamp.Time) < time.Hour {
			pending++
		}
	}
	return pending > max(len(c.machines), len(c.nodes))+100
}

// authorize returns nil if the CSR is to be approved.
func (c cluster) authorize(csr *certificatesv1.CertificateSigningRequest) error {
	block, _ := pem.Decode(csr.Spec.Request)
	if block == nil {
		return refuse("PEM block type must be CERTIFICATE REQUEST")
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return refuse("failed to parse csr: %w", err)
	}
	if csr.Spec.SignerName == certificatesv1.KubeAPIServerClientKubeletSignerName {
		return c.authorizeClient(csr, request)
	}
	klog.Infof("%s: CSR does not appear to be client csr", csr.Name)
	return c.authorizeServing(csr, request)
}

func (c cluster) authorizeClient(csr *certificatesv1.CertificateSigningRequest, request *x509.CertificateRequest) error {
	name, isNode := strings.CutPrefix(request.Subject.CommonName, nodePrefix)
	usages := sets.New(csr.Spec.Usages...).Delete(certificatesv1.UsageKeyEncipherment)
	switch {
	case !isNode || name == "",
		!slices.Equal(request.Subject.Organization, []string{nodesGroup}),
		len(request.DNSNames)+len(request.IPAddresses)+len(request.EmailAddresses) > 0,
		!usages.Equal(sets.New(certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth)),
		c.reverted.usages && !slices.Contains(csr.Spec.Usages, certificatesv1.UsageKeyEncipherment):
		// The original then tries it as a serving request.
		klog.Infof("%s: CSR does not appear to be client csr", csr.Name)
		return refuse("CSR does not appear to be a node serving cert")
	case !bootstrapperGroups.Equal(sets.New(csr.Spec.Groups...)):
		return refuse("CSR does not appear to be a valid node bootstrapper client cert request")
	case c.clientFlowDisabled:
		return fmt.Errorf("CSR %s for node client cert rejected as the flow is disabled", csr.Name)
	case c.node(name) != nil:
		return refuse("node %s already exists, cannot approve", name)
	}
	i := slices.IndexFunc(c.machines, func(m machinev1.Machine) bool {
		return c.hasName(addresses(&m, corev1.NodeInternalDNS), name)
	})
	if i < 0 {
		return fmt.Errorf("failed to find machine for node %s, cannot approve", name)
	}
	machine := c.machines[i]
	if machine.Status.NodeRef != nil {
		return refuse("machine for node %s already has node ref, cannot approve", name)
	}
	from, to := machine.CreationTimestamp.Add(-10*time.Second), machine.CreationTimestamp.Add(c.window())
	if created := csr.CreationTimestamp.Time; created.Before(from) || created.After(to) {
		return refuse("CSR creation time %s not in range (%s, %s)", created, from, to)
	}
	return nil
}

func (c cluster) authorizeServing(csr *certificatesv1.CertificateSigningRequest, request *x509.CertificateRequest) error {
	name, isNode := strings.CutPrefix(csr.Spec.Username, nodePrefix)
	var flaw string
	switch usages := csr.Spec.Usages; {
	case !isNode || name == "" || !sets.New(csr.Spec.Groups...).HasAll(nodesGroup, "system:authenticated"):
		flaw = "the requestor is not a node"
	case len(usages) > 3 || !sets.New(usages...).HasAll(certificatesv1.UsageDigitalSignature, certificatesv1.UsageServerAuth):
		flaw = fmt.Sprintf("unexpected usages %q", usages)
	case request.Subject.CommonName != csr.Spec.Username || !slices.Contains(request.Subject.Organization, nodesGroup):
		flaw = fmt.Sprintf("subject %q is not the requestor", request.Subject)
	}
	if flaw != "" {
		return refuse("Unrecoverable serving cert error, cannot approve: %s", flaw)
	}
	if c.renews(name, request) {
		return nil
	}
	klog.Infof("Falling back to machine-api authorization for %s", name)
	if err := c.matchMachine(name, request); err != nil {
		klog.Errorf("%s: %v", csr.Name, err)
		return fmt.Errorf("could not authorize CSR: exhausted all authorization methods: %w", err)
	}
	return nil
}

// renews reports whether the kubelet already serves a certificate for the very same names.
func (c cluster) renews(name string, request *x509.CertificateRequest) bool {
	node := c.node(name)
	if node == nil {
		return false
	}
	cert, err := c.servingCert(node)
	if err != nil {
		klog.Infof("Failed to retrieve current serving cert: %v", err)
		return false
	}
	same := cert.Subject.CommonName == request.Subject.CommonName &&
		sets.New(cert.DNSNames...).Equal(sets.New(request.DNSNames...)) &&
		sets.New(cert.EmailAddresses...).Equal(sets.New(request.EmailAddresses...)) &&
		stringSet(cert.IPAddresses).Equal(stringSet(request.IPAddresses)) &&
		stringSet(cert.URIs).Equal(stringSet(request.URIs))
	if !same {
		klog.Info("Could not use current serving cert for renewal: CSR Subject Alternate Name values do not match current certificate")
	}
	return same
}

func (c cluster) matchMachine(name string, request *x509.CertificateRequest) error {
	i := slices.IndexFunc(c.machines, func(m machinev1.Machine) bool { return m.Status.NodeRef != nil && m.Status.NodeRef.Name == name })
	if i < 0 {
		return finalIf(c.reverted.linkRace, fmt.Errorf("serving cert: No target machine for node %q", name))
	}
	names := addresses(&c.machines[i], corev1.NodeInternalDNS, corev1.NodeExternalDNS, corev1.NodeHostName)
	for _, san := range request.DNSNames {
		if !c.hasName(names, san) {
			return fmt.Errorf("DNS name '%s' not in machine names: %s", san, strings.Join(names, " "))
		}
	}
	ips := addresses(&c.machines[i], corev1.NodeInternalIP, corev1.NodeExternalIP)
	for _, san := range request.IPAddresses {
		if !slices.Contains(ips, san.String()) {
			return finalIf(c.reverted.addressRace, fmt.Errorf("IP address '%s' not in machine addresses: %s", san, strings.Join(ips, " ")))
		}
	}
	return nil
}

func (c cluster) node(name string) *corev1.Node {
	if i := slices.IndexFunc(c.nodes, func(n corev1.Node) bool { return n.Name == name }); i >= 0 {
		return &c.nodes[i]
	}
	return nil
}

func addresses(machine *machinev1.Machine, kinds ...corev1.NodeAddressType) []string {
	var values []string
	for _, address := range machine.Status.Addresses {
		if slices.Contains(kinds, address.Type) {
			values = append(values, address.Address)
		}
	}
	return values
}

func stringSet[T fmt.Stringer](values []T) sets.Set[string] {
	set := sets.New[string]()
	for _, value := range values {
		set.Insert(value.String())
	}
	return set
}
