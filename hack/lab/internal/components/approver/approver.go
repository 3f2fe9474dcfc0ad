// Package approver stands in for cluster-machine-approver. It never denies: a CSR
// that it refuses stays pending, and the cause is only in its log.
package approver

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// Run is the approver's process, in a pod.
func Run(ctx context.Context, machines Machines) error {
	config, err := rest.InClusterConfig()
	if err != nil {
		return err
	}
	informers, err := cache.New(config, cache.Options{Scheme: kube.Scheme()})
	if err != nil {
		return err
	}
	if err := kube.StartCache(ctx, informers); err != nil {
		return err
	}
	c, err := client.New(kube.As(config, kube.MachineApprover), client.Options{Scheme: kube.Scheme(), Cache: &client.CacheOptions{
		Reader: informers, DisableFor: []client.Object{&corev1.ConfigMap{}},
	}})
	if err != nil {
		return err
	}
	a := &approver{client: c, machines: machines, faults: fault.In(provider.ShareDir), started: time.Now()}
	// Like the real approver, this one watches no Machines: a late address is found by trying again.
	// The real approver's pauses grow to 1000 s. These stay shorter, so that a lab heals when a fault is cleared.
	err = kube.Loop{
		Name: "certificatesigningrequest", Watch: []client.Object{&certificatesv1.CertificateSigningRequest{}},
		PerObject: true, MinBackoff: 5 * time.Millisecond, MaxBackoff: 10 * time.Second, Sync: a.sync,
	}.Start(ctx, informers)
	if err == nil {
		klog.Info("starting the cmd")
		<-ctx.Done()
	}
	return err
}

type approver struct {
	client   client.Client
	machines Machines
	faults   provider.Faults
	started  time.Time
}

func (a *approver) sync(ctx context.Context, name string) error {
	csr := &certificatesv1.CertificateSigningRequest{}
	if err := a.client.Get(ctx, client.ObjectKey{Name: name}, csr); err != nil {
		return client.IgnoreNotFound(err)
	}
	if !Concerns(csr) {
		return nil
	}
	klog.Infof("Reconciling CSR: %s", name)
	var (
		nodes corev1.NodeList
		csrs  certificatesv1.CertificateSigningRequestList
	)
	machines, err := a.machines(ctx, a.client)
	if err := errors.Join(err, a.client.List(ctx, &nodes), a.client.List(ctx, &csrs)); err != nil {
		return err
	}
	if a.faults.Active(fault.ApproverForgetsMachines) {
		machines = slices.DeleteFunc(machines, func(m machinev1.Machine) bool {
			return m.Status.NodeRef == nil && m.CreationTimestamp.Time.Before(a.started)
		})
	}
	known := cluster{
		machines: machines, nodes: nodes.Items, clientFlowDisabled: a.faults.Active(fault.CSRNeverApproved),
		reverted:    revertedBy(a.faults),
		servingCert: func(node *corev1.Node) (*x509.Certificate, error) { return a.servingCert(ctx, node) },
	}
	if known.flooded(csrs.Items, time.Now()) {
		klog.Error("Ignoring all CSRs as too many recent pending CSRs seen")
		return nil
	}
	if err := known.authorize(csr); err != nil {
		klog.Errorf("%s: %v", name, err)
		klog.Infof("%s: CSR not authorized", name)
		if errors.As(err, new(final)) {
			return nil
		}
		return fmt.Errorf("could not reconcile CSR: %w", err)
	}
	const message = "This CSR was approved by the Node CSR Approver (cluster-machine-approver)"
	if err := Approve(ctx, a.client, csr, "NodeCSRApprove", message); err != nil {
		return err
	}
	klog.Infof("CSR %s approved", name)
	return nil
}

// Approve adds the Approved condition.
func Approve(ctx context.Context, c client.Client, csr *certificatesv1.CertificateSigningRequest, reason, message string) error {
	csr.Status.Conditions = append(csr.Status.Conditions, certificatesv1.CertificateSigningRequestCondition{
		Type: certificatesv1.CertificateApproved, Status: corev1.ConditionTrue,
		Reason: reason, Message: message, LastUpdateTime: metav1.Now(),
	})
	if err := c.SubResource("approval").Update(ctx, csr); err != nil {
		return fmt.Errorf("unable to approve CSR %s: %w", csr.Name, err)
	}
	return nil
}

// servingCert returns the certificate that a node's kubelet serves now, if the cluster signed it.
func (a *approver) servingCert(ctx context.Context, node *corev1.Node) (*x509.Certificate, error) {
	var bundle corev1.ConfigMap
	if err := a.client.Get(ctx, client.ObjectKey{Namespace: "openshift-config-managed", Name: "csr-controller-ca"}, &bundle); err != nil {
		return nil, fmt.Errorf("failed to get kubelet CA: %w", err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(bundle.Data["ca-bundle.crt"]))
	for _, address := range node.Status.Addresses {
		if address.Type != corev1.NodeInternalIP {
			continue
		}
		dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: 30 * time.Second}, Config: &tls.Config{RootCAs: roots}}
		port := strconv.Itoa(int(node.Status.DaemonEndpoints.KubeletEndpoint.Port))
		conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(address.Address, port))
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		return conn.(*tls.Conn).ConnectionState().PeerCertificates[0], nil
	}
	return nil, fmt.Errorf("node %s has no internal addresses", node.Name)
}
