package store

import (
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/state"
)

const (
	// Bootstrapper is the account under which a new host asks for its first certificate.
	Bootstrapper = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"
	// NodeUserPrefix starts a kubelet's user name.
	NodeUserPrefix = "system:node:"
)

// ParseRequest decodes a CSR's PEM request, or returns nil.
func ParseRequest(object *certificatesv1.CertificateSigningRequest) *x509.CertificateRequest {
	block, _ := pem.Decode(object.Spec.Request)
	if block == nil {
		return nil
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return nil
	}
	return request
}

// ParseCSR returns nil for anything but a host's first client request or a kubelet's own
// serving request. Client renewals, OVN's and Multus's requests and impostors are not judged.
func ParseCSR(object *certificatesv1.CertificateSigningRequest) *state.CSR {
	signer := signerOf(object)
	serving := signer == certificatesv1.KubeletServingSignerName
	client := signer == certificatesv1.KubeAPIServerClientKubeletSignerName && object.Spec.Username == Bootstrapper
	if !serving && !client {
		return nil
	}
	request := ParseRequest(object)
	if request == nil {
		return nil
	}
	node, ok := strings.CutPrefix(request.Subject.CommonName, NodeUserPrefix)
	if !ok || node == "" || (serving && object.Spec.Username != request.Subject.CommonName) {
		return nil
	}
	csr := &state.CSR{
		Name: object.Name, Created: object.CreationTimestamp.Time,
		Node: node, Serving: serving, Issued: len(object.Status.Certificate) > 0,
	}
	for _, name := range request.DNSNames {
		csr.SANs = append(csr.SANs, state.Canonical(name))
	}
	for _, ip := range request.IPAddresses {
		csr.SANs = append(csr.SANs, state.Canonical(ip.String()))
	}
	if client && len(csr.SANs) > 0 {
		return nil
	}
	for _, condition := range object.Status.Conditions {
		if condition.Status == corev1.ConditionFalse {
			continue
		}
		switch condition.Type {
		case certificatesv1.CertificateApproved:
			csr.Approved = true
			csr.Reason = condition.Reason
			csr.Decided = condition.LastUpdateTime.Time
		case certificatesv1.CertificateDenied, certificatesv1.CertificateFailed:
			csr.Refused = true
			csr.Reason = condition.Reason
			csr.Decided = condition.LastUpdateTime.Time
			return csr
		}
	}
	return csr
}

// signerOf goes by the usages for a request from before OpenShift 4.5, which names no signer.
func signerOf(object *certificatesv1.CertificateSigningRequest) string {
	switch {
	case object.Spec.SignerName != "":
		return object.Spec.SignerName
	case slices.Contains(object.Spec.Usages, certificatesv1.UsageServerAuth):
		return certificatesv1.KubeletServingSignerName
	}
	return certificatesv1.KubeAPIServerClientKubeletSignerName
}
