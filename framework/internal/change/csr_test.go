package change

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/store"
)

type draft struct {
	object     certificatesv1.CertificateSigningRequest
	request    x509.CertificateRequest
	nodeExists bool
	forged     bool
}

var newHost = approvableHost{Name: "new-0", Since: time.Unix(1000, 0), SANs: []string{"192.0.2.7"}}

func kubelets(serving bool) draft {
	subject := pkix.Name{CommonName: "system:node:new-0", Organization: []string{"system:nodes"}}
	d := draft{request: x509.CertificateRequest{Subject: subject}}
	d.object.CreationTimestamp = metav1.Unix(1000, 0)
	d.object.Spec = certificatesv1.CertificateSigningRequestSpec{
		SignerName: certificatesv1.KubeAPIServerClientKubeletSignerName, Username: store.Bootstrapper,
		Groups: []string{"system:serviceaccounts", "system:serviceaccounts:openshift-machine-config-operator", "system:authenticated"},
		Usages: []certificatesv1.KeyUsage{"digital signature", "client auth"},
	}
	if serving {
		d.nodeExists = true
		d.request.DNSNames = []string{"new-0"}
		d.request.IPAddresses = []net.IP{net.ParseIP("192.0.2.7")}
		d.object.Spec = certificatesv1.CertificateSigningRequestSpec{
			SignerName: certificatesv1.KubeletServingSignerName,
			Username:   "system:node:new-0",
			Groups:     []string{"system:nodes", "system:authenticated"},
			Usages:     []certificatesv1.KeyUsage{"digital signature", "key encipherment", "server auth"},
		}
	}
	return d
}

func (d draft) vet(t *testing.T) error {
	der, err := x509.CreateCertificateRequest(rand.Reader, &d.request, ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	if err != nil {
		t.Fatal(err)
	}
	if d.forged {
		der[len(der)-1] ^= 1
	}
	d.object.Spec.Request = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der})
	return newHost.Vet(&d.object, d.nodeExists)
}

func TestOnlyTheHostsOwnRequestsPass(t *testing.T) {
	for _, serving := range []bool{false, true} {
		if err := kubelets(serving).vet(t); err != nil {
			t.Errorf("serving=%t: the kubelet's own request was refused: %v", serving, err)
		}
		for name, spoil := range map[string]func(*draft){
			"another node":       func(d *draft) { d.request.Subject.CommonName = "system:node:new-1" },
			"another requestor":  func(d *draft) { d.object.Spec.Username = "system:node:other" },
			"another signer":     func(d *draft) { d.object.Spec.SignerName = certificatesv1.KubeAPIServerClientSignerName },
			"a foreign name":     func(d *draft) { d.request.DNSNames = append(d.request.DNSNames, "api.example.com") },
			"a foreign address":  func(d *draft) { d.request.IPAddresses = append(d.request.IPAddresses, net.ParseIP("192.0.2.8")) },
			"an email address":   func(d *draft) { d.request.EmailAddresses = []string{"a@example.com"} },
			"another group":      func(d *draft) { d.request.Subject.Organization = []string{"system:nodes", "system:masters"} },
			"the wrong groups":   func(d *draft) { d.object.Spec.Groups = []string{"system:authenticated"} },
			"another usage":      func(d *draft) { d.object.Spec.Usages = append(d.object.Spec.Usages, "cert sign") },
			"an earlier request": func(d *draft) { d.object.CreationTimestamp = metav1.Unix(999, 0) },
			"a forged signature": func(d *draft) { d.forged = true },
			"a denied request": func(d *draft) {
				d.object.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{
					{Type: certificatesv1.CertificateDenied, Status: "True"},
				}
			},
		} {
			d := kubelets(serving)
			spoil(&d)
			if d.vet(t) == nil {
				t.Errorf("serving=%t: %s passed", serving, name)
			}
		}
	}
	second := kubelets(false)
	second.nodeExists = true
	if second.vet(t) == nil {
		t.Error("a bootstrap request for a Node that exists passed")
	}
}
