package suitetest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"regexp"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

func strangersStayPending(l lab) {
	l.awaitFit("vsphere-upi-worker")
	before := l.snapshot()
	run := l.disrupt("vsphere-upi-worker").reach("was created and powered on")
	host := regexp.MustCompile(`VM (\S+) was created`).FindStringSubmatch(run.output())[1]

	bootstrapper := rest.ImpersonationConfig{UserName: "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"}
	kubelet := rest.ImpersonationConfig{UserName: "system:node:" + host, Groups: []string{"system:nodes"}}
	const client, serving = certificatesv1.KubeAPIServerClientKubeletSignerName, certificatesv1.KubeletServingSignerName
	planted := []string{
		l.fileCSR(bootstrapper, client, "stranger"),
		l.fileCSR(bootstrapper, client, host, "foreign.example.com"),
		l.fileCSR(bootstrapper, certificatesv1.KubeAPIServerClientSignerName, host),
		l.fileCSR(kubelet, serving, host, host, "foreign.example.com"),
	}
	run.wait().is(0)

	for _, name := range planted {
		if conditions := l.sh("oc get csr %s -o jsonpath={.status.conditions}; oc delete csr %[1]s >&2", name); conditions != "" {
			l.Errorf("%s is no longer pending: %s", name, conditions)
		}
	}
	l.unchanged(before)
}

// fileCSR files a request that looks like a kubelet's, and returns its name.
func (l lab) fileCSR(as rest.ImpersonationConfig, signer, node string, names ...string) string {
	l.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	l.check(err)
	der, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{
		Subject: pkix.Name{CommonName: "system:node:" + node, Organization: []string{"system:nodes"}}, DNSNames: names,
	}, key)
	l.check(err)
	usage := certificatesv1.UsageClientAuth
	if signer == certificatesv1.KubeletServingSignerName {
		usage = certificatesv1.UsageServerAuth
	}
	config := rest.CopyConfig(l.config)
	config.Impersonate = as
	csrs := kubernetes.NewForConfigOrDie(config).CertificatesV1().CertificateSigningRequests()
	csr, err := csrs.Create(l.Context(), &certificatesv1.CertificateSigningRequest{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "csr-"},
		Spec: certificatesv1.CertificateSigningRequestSpec{
			Request:    pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der}),
			SignerName: signer, Usages: []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, usage},
		},
	}, metav1.CreateOptions{})
	l.check(err)
	return csr.Name
}
