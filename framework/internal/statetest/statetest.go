// Package statetest makes the objects of an imaginary healthy cluster on AWS, for tests to break.
package statetest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/state"
)

// Now is when the cluster is looked at.
var Now = time.Date(2025, time.March, 4, 12, 0, 0, 0, time.UTC)

// Installed is the cluster's age.
const Installed = 30 * 24 * time.Hour

const namespace = "openshift-machine-api"

// Ago returns a time before Now.
func Ago(d time.Duration) metav1.Time { return metav1.NewTime(Now.Add(-d)) }

// IP is the address of host i.
func IP(i int) string { return fmt.Sprintf("10.0.%d.%d", i/250, i%250+1) }

// NodeName is the name of host i.
func NodeName(i int) string { return fmt.Sprintf("node-%d.example.internal", i) }

// MachineName is the name of the Machine of host i.
func MachineName(i int) string { return fmt.Sprintf("machine-%d", i) }

func role(i int) string {
	if i == 0 {
		return "master"
	}
	return "worker"
}

func addresses(i int) []corev1.NodeAddress {
	return []corev1.NodeAddress{
		{Type: corev1.NodeInternalIP, Address: IP(i)},
		{Type: corev1.NodeInternalDNS, Address: NodeName(i)},
		{Type: corev1.NodeHostName, Address: NodeName(i)},
	}
}

func providerID(i int) string { return fmt.Sprintf("aws:///zone-a/i-%d", i) }

// Node is the Node of host i. Host 0 is the control plane.
func Node(i int) *corev1.Node {
	config := "rendered-" + role(i) + "-1"
	return &corev1.Node{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		ObjectMeta: metav1.ObjectMeta{
			Name: NodeName(i), UID: types.UID(fmt.Sprint("uid-", i)), CreationTimestamp: Ago(Installed - 5*time.Minute),
			Labels: map[string]string{state.RolePrefix + role(i): "", corev1.LabelOSStable: "linux"},
			Annotations: map[string]string{
				state.MachineAnnotation: namespace + "/" + MachineName(i),
				state.CurrentConfig:     config, state.DesiredConfig: config, state.ConfigState: "Done", state.ConfigReason: "",
			},
		},
		Spec: corev1.NodeSpec{ProviderID: providerID(i)},
		Status: corev1.NodeStatus{
			Addresses: addresses(i), NodeInfo: corev1.NodeSystemInfo{BootID: "boot-1"},
			Conditions: []corev1.NodeCondition{{
				Type: corev1.NodeReady, Status: corev1.ConditionTrue,
				LastHeartbeatTime: Ago(time.Minute), LastTransitionTime: Ago(Installed - 6*time.Minute),
			}},
		},
	}
}

// Machine is the Machine of host i.
func Machine(i int) *machinev1.Machine {
	machine := Joining(i, Installed)
	machine.Status.Phase = new(machinev1.PhaseRunning)
	machine.Status.NodeRef = &corev1.ObjectReference{Name: NodeName(i)}
	return machine
}

// Joining is the Machine of host i, of that age, with an instance and no Node.
func Joining(i int, age time.Duration) *machinev1.Machine {
	return &machinev1.Machine{
		TypeMeta: metav1.TypeMeta{APIVersion: "machine.openshift.io/v1beta1", Kind: "Machine"},
		ObjectMeta: metav1.ObjectMeta{
			Name:              MachineName(i),
			Namespace:         namespace,
			CreationTimestamp: Ago(age),
			Annotations:       map[string]string{},
		},
		Spec:   machinev1.MachineSpec{ProviderID: new(providerID(i))},
		Status: machinev1.MachineStatus{Phase: new(machinev1.PhaseProvisioned), Addresses: addresses(i)},
	}
}

// Pool is a settled pool of that size, which selects the role of its name.
func Pool(name string, size int) *mcfgv1.MachineConfigPool {
	pool := &mcfgv1.MachineConfigPool{
		TypeMeta:   metav1.TypeMeta{APIVersion: "machineconfiguration.openshift.io/v1", Kind: "MachineConfigPool"},
		ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: Ago(Installed)},
	}
	pool.Spec.NodeSelector = &metav1.LabelSelector{MatchLabels: map[string]string{state.RolePrefix + name: ""}}
	pool.Spec.Configuration.Name = "rendered-" + name + "-1"
	pool.Status.Configuration = pool.Spec.Configuration
	pool.Status.MachineCount = int32(size)
	pool.Status.UpdatedMachineCount = int32(size)
	pool.Status.ReadyMachineCount = int32(size)
	Turn(pool, Installed, mcfgv1.MachineConfigPoolUpdated)
	return pool
}

// Turn makes those conditions of a pool the true ones, since that long ago.
func Turn(pool *mcfgv1.MachineConfigPool, ago time.Duration, kinds ...mcfgv1.MachineConfigPoolConditionType) {
	pool.Status.Conditions = nil
	for _, kind := range kinds {
		pool.Status.Conditions = append(pool.Status.Conditions,
			mcfgv1.MachineConfigPoolCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: Ago(ago)})
	}
}

// SetReady changes a node's readiness, that long ago.
func SetReady(node *corev1.Node, status corev1.ConditionStatus, ago time.Duration) {
	node.Status.Conditions[0].Status = status
	node.Status.Conditions[0].LastTransitionTime = Ago(ago)
}

// Cordon cordons a node, that long ago.
func Cordon(node *corev1.Node, ago time.Duration) {
	node.Spec.Unschedulable = true
	node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{
		Key:       corev1.TaintNodeUnschedulable,
		Effect:    corev1.TaintEffectNoSchedule,
		TimeAdded: new(Ago(ago)),
	})
}

// Healthy is a snapshot of hosts 0 to n-1, whose CSRs have been swept.
func Healthy(n int) *state.Cluster {
	c := state.New(configv1.AWSPlatformType)
	c.Taken, c.ServerTime = Now, func() time.Time { return Now }
	for i := range n {
		store.Add(c, Node(i))
		store.Add(c, Machine(i))
	}
	store.Add(c, Pool("master", 1))
	store.Add(c, Pool("worker", n-1))
	return c
}

// Ask files a pending request of that age: a serving one if it has SANs, else a first client one.
func Ask(c *state.Cluster, node string, age time.Duration, sans ...string) *state.CSR {
	csr := &state.CSR{Name: fmt.Sprint("csr-", len(c.CSRs)), Created: Ago(age).Time, Node: node, Serving: len(sans) > 0, SANs: sans}
	c.CSRs[csr.Name] = csr
	return csr
}

// Issue approves and signs a request.
func Issue(csr *state.CSR) { csr.Approved, csr.Issued, csr.Decided = true, true, csr.Created }

// Request is Ask's request as an API object.
func Request(name, node string, age time.Duration, sans ...string) *certificatesv1.CertificateSigningRequest {
	subject := pkix.Name{CommonName: store.NodeUserPrefix + node, Organization: []string{"system:nodes"}}
	template := &x509.CertificateRequest{Subject: subject}
	for _, san := range sans {
		if ip := net.ParseIP(san); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, san)
		}
	}
	der, err := x509.CreateCertificateRequest(rand.Reader, template, ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	if err != nil {
		panic(err)
	}
	spec := certificatesv1.CertificateSigningRequestSpec{
		Request: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der}), Username: store.Bootstrapper,
		SignerName: certificatesv1.KubeAPIServerClientKubeletSignerName, Usages: []certificatesv1.KeyUsage{certificatesv1.UsageClientAuth},
	}
	if len(sans) > 0 {
		spec.Username = template.Subject.CommonName
		spec.SignerName = certificatesv1.KubeletServingSignerName
		spec.Usages[0] = certificatesv1.UsageServerAuth
	}
	return &certificatesv1.CertificateSigningRequest{
		TypeMeta:   metav1.TypeMeta{APIVersion: "certificates.k8s.io/v1", Kind: "CertificateSigningRequest"},
		ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: Ago(age)}, Spec: spec,
	}
}

// Pad gives a Node the list of images that makes up most of a real one's 20 kB.
func Pad(node *corev1.Node) *corev1.Node {
	for i := range 50 {
		name := fmt.Sprintf("registry.example/release/component@sha256:%064d", i)
		image := corev1.ContainerImage{Names: []string{name, name + "-a", name + "-b"}, SizeBytes: 1 << 28}
		node.Status.Images = append(node.Status.Images, image)
	}
	return node
}

// Wrote adds the managed fields by which a program is known to have set the field at that path.
func Wrote(object metav1.Object, program string, path ...string) {
	fields := "{}"
	for _, key := range slices.Backward(path) {
		fields = fmt.Sprintf("{%q:%s}", key, fields)
	}
	object.SetManagedFields(append(object.GetManagedFields(), metav1.ManagedFieldsEntry{
		Manager: program, Operation: metav1.ManagedFieldsOperationUpdate, FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(fields),
	}))
}

// CordonWith cordons a node that long ago, as that program.
func CordonWith(node *corev1.Node, program string, ago time.Duration) {
	Cordon(node, ago)
	Wrote(node, program, "f:spec", "f:unschedulable")
}
