package main

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"golang.org/x/sync/errgroup"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/nodelife/nodelife/framework/state"
	st "github.com/nodelife/nodelife/framework/state/statetest"
)

// fleet fills a lab's API server with healthy hosts that have no kubelet.
type fleet struct {
	clients
	// size counts the Nodes, the lab's own included.
	size int
	// config names the worker pool's rendered config.
	config      string
	certificate []byte
}

func newFleet(ctx context.Context, config *rest.Config) (*fleet, error) {
	c, err := connect(config)
	if err != nil {
		return nil, err
	}
	nodes, err := c.Kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	pool, err := c.MCO.MachineConfigPools().Get(ctx, "worker", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	// The long DNS name makes the certificate as large as a kubelet's.
	template := &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: []string{strings.Repeat("node.", 100) + "example"}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	return &fleet{c, len(nodes.Items), state.PoolTarget(pool), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})}, err
}

// grow adds hosts until the cluster has that many Nodes.
func (f *fleet) grow(ctx context.Context, size int) error {
	say("loading hosts, up to %d", size)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for ; f.size < size; f.size++ {
		i := f.size
		group.Go(func() error { return f.add(ctx, i) })
	}
	return group.Wait()
}

func (f *fleet) add(ctx context.Context, i int) error {
	machines, machine := f.MachineAPI.Machines(state.MachineNamespace), paddedMachine(i)
	stored, err := machines.Create(ctx, machine, metav1.CreateOptions{})
	if err == nil {
		stored.Status = machine.Status
		_, err = machines.UpdateStatus(ctx, stored, metav1.UpdateOptions{})
	}
	if err == nil {
		err = f.addCSRs(ctx, i)
	}
	if err == nil {
		err = f.addNode(ctx, i)
	}
	if err != nil {
		return fmt.Errorf("adding host %d: %w", i, err)
	}
	return nil
}

// node is the Node of host i, as a member of the lab's worker pool.
func (f *fleet) node(i int) *corev1.Node {
	node := fullSizeNode(i)
	node.Status.Conditions[0].LastHeartbeatTime.Reset() // With no kubelet to renew it, an audit would find it stale.
	node.Annotations[state.CurrentConfig], node.Annotations[state.DesiredConfig] = f.config, f.config
	return node
}

func (f *fleet) addNode(ctx context.Context, i int) error {
	node, err := f.Kube.CoreV1().Nodes().Create(ctx, f.node(i), metav1.CreateOptions{})
	if err == nil {
		node.Spec.Taints = nil // The API server taints a new Node, and the controller that would undo that is off.
		_, err = f.Kube.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
	}
	return err
}

// addCSRs files and issues both of a host's requests, as in a cluster that is less than an hour old.
func (f *fleet) addCSRs(ctx context.Context, i int) error {
	node := fullSizeNode(i)
	name, ip := node.Name, state.Addresses(node.Status.Addresses, corev1.NodeInternalIP)[0]
	admin := f.Kube.CertificatesV1().CertificateSigningRequests()
	for _, csr := range []*certificatesv1.CertificateSigningRequest{
		st.Request(fmt.Sprint("client-", i), name, 0), st.Request(fmt.Sprint("serving-", i), name, 0, name, ip),
	} {
		config := rest.CopyConfig(f.Config)
		config.Impersonate = rest.ImpersonationConfig{UserName: csr.Spec.Username, Groups: []string{"system:masters"}}
		requester, err := kubernetes.NewForConfig(config)
		if err == nil {
			csr, err = requester.CertificatesV1().CertificateSigningRequests().Create(ctx, csr, metav1.CreateOptions{})
		}
		if err == nil {
			csr.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{
				{Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue, Reason: state.AutomaticApproval},
			}
			csr, err = admin.UpdateApproval(ctx, csr.Name, csr, metav1.UpdateOptions{})
		}
		if err == nil {
			csr.Status.Certificate = f.certificate
			_, err = admin.UpdateStatus(ctx, csr, metav1.UpdateOptions{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// paddedMachine has a provider spec and status of a real one's size.
func paddedMachine(i int) *machinev1.Machine {
	fields := func(count int) *runtime.RawExtension {
		var items []string
		for n := range count {
			items = append(items, fmt.Sprintf(`"field%d":{"name":"tag:Name","value":"cluster-abcde-%d-%d"}`, n, i, n))
		}
		return &runtime.RawExtension{Raw: []byte("{" + strings.Join(items, ",") + "}")}
	}
	machine := st.Machine(i)
	moveOffTheLab(machine.Status.Addresses, i)
	machine.Spec.ProviderSpec.Value, machine.Status.ProviderStatus = fields(20), fields(6)
	return machine
}

// fullSizeNode is the Node of host i, with the list of images that makes up most of a real one's 20 kB.
func fullSizeNode(i int) *corev1.Node {
	node := st.Node(i)
	moveOffTheLab(node.Status.Addresses, i)
	for image := range 50 {
		name := fmt.Sprintf("registry.example/release/component@sha256:%064d", image)
		names := []string{name, name + "-a", name + "-b"}
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: names, SizeBytes: 1 << 28})
	}
	return node
}

// moveOffTheLab gives host i an address in the range that is reserved for benchmarks.
// The addresses of statetest are in the lab's own network, and an audit rightly finds two nodes that have one address.
func moveOffTheLab(addresses []corev1.NodeAddress, i int) {
	for n, address := range addresses {
		if address.Type == corev1.NodeInternalIP {
			addresses[n].Address = fmt.Sprintf("198.18.%d.%d", i/250, i%250+1)
		}
	}
}
