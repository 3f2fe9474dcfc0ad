package approver

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// join is a request that would be approved, and the cluster around it, for a test to spoil.
type join struct {
	cluster
	csr     certificatesv1.CertificateSigningRequest
	request x509.CertificateRequest
}

func clientJoin() *join {
	now := metav1.Now()
	j := &join{request: x509.CertificateRequest{Subject: pkix.Name{CommonName: "system:node:a", Organization: []string{"system:nodes"}}}}
	j.machines = []machinev1.Machine{{
		ObjectMeta: metav1.ObjectMeta{CreationTimestamp: now},
		Status: machinev1.MachineStatus{Addresses: []corev1.NodeAddress{
			{Type: corev1.NodeInternalDNS, Address: "a"}, {Type: corev1.NodeInternalIP, Address: "10.0.0.11"},
		}},
	}}
	j.servingCert = func(*corev1.Node) (*x509.Certificate, error) { return nil, errors.New("tls: internal error") }
	j.csr.CreationTimestamp = now
	j.csr.Spec = certificatesv1.CertificateSigningRequestSpec{
		SignerName: certificatesv1.KubeAPIServerClientKubeletSignerName, Username: bootstrapper, Groups: sets.List(bootstrapperGroups),
		Usages: []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth},
	}
	return j
}

func servingJoin() *join {
	j := clientJoin()
	j.nodes = []corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "a"}}}
	j.machines[0].Status.NodeRef = &corev1.ObjectReference{Name: "a"}
	j.request.DNSNames, j.request.IPAddresses = []string{"a"}, []net.IP{net.IPv4(10, 0, 0, 11)}
	j.csr.Spec = certificatesv1.CertificateSigningRequestSpec{
		SignerName: certificatesv1.KubeletServingSignerName,
		Username:   "system:node:a",
		Groups:     []string{"system:nodes", "system:authenticated"},
		Usages:     []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageServerAuth},
	}
	return j
}

// serving makes the kubelet serve a certificate for the request as it stands.
func (j *join) serving() {
	cert := &x509.Certificate{Subject: j.request.Subject, DNSNames: j.request.DNSNames, IPAddresses: j.request.IPAddresses}
	j.servingCert = func(*corev1.Node) (*x509.Certificate, error) { return cert, nil }
}

func TestAuthorize(t *testing.T) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	// The original tries a request that it does not take for a client's as a serving request.
	const notAClient = "does not appear to be a node serving cert"
	for _, test := range []struct {
		name    string
		start   func() *join
		change  func(*join)
		refusal string
		retried bool
	}{
		{"a first client CSR", clientJoin, func(*join) {}, "", false},
		{"upper case and a trailing dot", clientJoin, func(j *join) { j.machines[0].Status.Addresses[0].Address = "A." }, "", false},
		{"only a Hostname address", clientJoin, func(j *join) {
			j.machines[0].Status.Addresses[0].Type = corev1.NodeHostName
		}, "failed to find machine", true},
		{"the Node exists", clientJoin, func(j *join) { j.nodes = servingJoin().nodes }, "already exists, cannot approve", false},
		{"the Machine has a Node", clientJoin, func(j *join) { j.machines = servingJoin().machines }, "already has node ref", false},
		{"too early", clientJoin, func(j *join) { j.csr.CreationTimestamp.Time = time.Now().Add(-time.Minute) }, "not in range", false},
		{"too late", clientJoin, func(j *join) { j.csr.CreationTimestamp.Time = time.Now().Add(121 * time.Minute) }, "not in range", false},
		{"a client SAN", clientJoin, func(j *join) { j.request.DNSNames = []string{"a"} }, notAClient, false},
		{"another group", clientJoin, func(j *join) {
			j.csr.Spec.Groups = append(j.csr.Spec.Groups, "x")
		}, "valid node bootstrapper", false},
		{"another usage", clientJoin, func(j *join) {
			j.csr.Spec.Usages = append(j.csr.Spec.Usages, certificatesv1.UsageServerAuth)
		}, notAClient, false},
		{"the flow is disabled", clientJoin, func(j *join) { j.clientFlowDisabled = true }, "as the flow is disabled", true},

		{"a dot, with its fix reverted", clientJoin, func(j *join) {
			j.reverted.trailingDot = true
			j.machines[0].Status.Addresses[0].Address = "a."
		}, "failed to find machine", true},
		{"upper case, with its fix reverted", clientJoin, func(j *join) {
			j.reverted.letterCase = true
			j.machines[0].Status.Addresses[0].Address = "A"
		}, "failed to find machine", true},
		{"today's usages, with their fix reverted", clientJoin, func(j *join) { j.reverted.usages = true }, notAClient, false},
		{"no link yet, with its fix reverted", servingJoin, func(j *join) {
			j.reverted.linkRace = true
			j.machines = nil
		}, "No target machine for node", false},

		{"a first serving CSR", servingJoin, func(*join) {}, "", false},
		{"a name that the Machine lacks", servingJoin, func(j *join) {
			j.request.DNSNames = []string{"a", "public"}
		}, "'public' not in machine names", true},
		{"an address that the Machine lacks", servingJoin, func(j *join) {
			j.request.IPAddresses[0] = net.IPv4(10, 0, 0, 12)
		}, "not in machine addresses", true},
		{"no Machine", servingJoin, func(j *join) { j.machines = nil }, "No target machine for node", true},
		{"another node's name", servingJoin, func(j *join) {
			j.csr.Spec.Username = "system:node:b"
		}, "Unrecoverable serving cert error", false},
		{"a renewal needs no Machine", servingJoin, func(j *join) {
			j.machines = nil
			j.serving()
		}, "", false},
		{"a renewal with other names", servingJoin, func(j *join) {
			j.machines = nil
			j.serving()
			j.request.DNSNames = nil
		}, "exhausted all", true},
	} {
		t.Run(test.name, func(t *testing.T) {
			j := test.start()
			test.change(j)
			der, err := x509.CreateCertificateRequest(rand.Reader, &j.request, key)
			if err != nil {
				t.Fatal(err)
			}
			j.csr.Spec.Request = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der})
			switch err := j.authorize(&j.csr); {
			case err == nil && test.refusal == "":
			case err == nil || test.refusal == "" || !strings.Contains(err.Error(), test.refusal):
				t.Errorf("got %v, want refusal %q", err, test.refusal)
			case errors.As(err, new(final)) == test.retried:
				t.Errorf("%v: want retried = %t", err, test.retried)
			}
		})
	}
}

func TestClientRenewalsAreLeftAlone(t *testing.T) {
	csr := clientJoin().csr
	csr.Spec.Username = "system:node:a"
	if Concerns(&csr) {
		t.Error("the approver took up a client renewal")
	}
}

func TestFlood(t *testing.T) {
	j := clientJoin()
	csrs := slices.Repeat([]certificatesv1.CertificateSigningRequest{j.csr}, 102)
	if now := time.Now(); j.flooded(csrs[:101], now) || !j.flooded(csrs, now) || j.flooded(csrs, now.Add(time.Hour)) {
		t.Error("with one Machine the limit must be 101 pending CSRs of the last hour")
	}
}
