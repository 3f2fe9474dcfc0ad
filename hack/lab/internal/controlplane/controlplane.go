// Package controlplane runs etcd, the API server and the scheduler, and configures the controller manager.
package controlplane

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/pki"
	"github.com/nodelife/nodelife/hack/lab/internal/process"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
	"github.com/nodelife/nodelife/hack/lab/internal/tools"
)

//go:embed admission.yaml audit.yaml
var configFiles embed.FS

// ownUser is left out of the audit log.
const ownUser = "nodelife-lab"

// Config says where the control plane finds and keeps things.
type Config struct {
	Tools tools.Cache
	// Dir must not exist yet.
	Dir      string
	LogDir   string
	AuditLog string
	IPFamily provider.IPFamily
}

// ControlPlane is a running control plane.
type ControlPlane struct {
	// CA signs everything but the kubelets' certificates, which KubeletCA signs.
	CA, KubeletCA *pki.CA
	// Serving is valid for the gateway, loopback and the kubernetes Service.
	Serving pki.Pair
	// Admin is the lab's own identity, which the audit log leaves out.
	Admin *rest.Config

	config    Config
	apiServer *process.Process
}

// Start returns once the API server is ready. The programs run until ctx ends.
func Start(ctx context.Context, config Config) (*ControlPlane, error) {
	cp := &ControlPlane{config: config}
	if err := os.CopyFS(config.Dir, configFiles); err != nil {
		return nil, fmt.Errorf("writing the API server's configuration: %w", err)
	}
	if err := cp.issueCredentials(); err != nil {
		return nil, fmt.Errorf("issuing the control plane's credentials: %w", err)
	}
	const etcdURL = "http://127.0.0.1:2379"
	etcd := cp.process("etcd", "--data-dir="+cp.path("etcd"), "--unsafe-no-fsync", "--logger=zap",
		"--listen-client-urls="+etcdURL, "--advertise-client-urls="+etcdURL, "--listen-peer-urls=http://127.0.0.1:2380")
	cp.apiServer = cp.process("kube-apiserver",
		"--etcd-servers="+etcdURL,
		"--advertise-address="+config.IPFamily.Addresses(provider.Gateway)[0].String(),
		fmt.Sprint("--secure-port=", provider.APIPort),
		"--service-cluster-ip-range="+provider.List(config.IPFamily.Networks(provider.ServiceNetwork)),
		"--tls-cert-file="+cp.path("serving.crt"), "--tls-private-key-file="+cp.path("serving.key"),
		"--client-ca-file="+cp.path("client-ca.crt"),
		"--authorization-mode=Node,RBAC",
		"--enable-admission-plugins=NodeRestriction",
		"--admission-control-config-file="+cp.path("admission.yaml"),
		"--allow-privileged",
		"--kubelet-certificate-authority="+cp.path("kubelet-ca.crt"),
		"--kubelet-client-certificate="+cp.path("lab.crt"), "--kubelet-client-key="+cp.path("lab.key"),
		"--kubelet-preferred-address-types=InternalIP",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file="+cp.path("tokens.key"), "--service-account-signing-key-file="+cp.path("tokens.key"),
		"--audit-policy-file="+cp.path("audit.yaml"), "--audit-log-path="+config.AuditLog)
	if err := errors.Join(etcd.Start(ctx), cp.apiServer.Start(ctx), cp.awaitReady(ctx)); err != nil {
		return nil, err
	}
	scheduler := cp.process("kube-scheduler",
		"--kubeconfig="+cp.path("kube-scheduler.kubeconfig"), "--leader-elect=false", "--secure-port=0")
	return cp, scheduler.Start(ctx)
}

// Manager returns the controller manager, not yet started.
func (cp *ControlPlane) Manager() *process.Process {
	return cp.process("kube-controller-manager",
		"--kubeconfig="+cp.path("kube-controller-manager.kubeconfig"), "--secure-port=0",
		// As on OpenShift, it ends when it loses the API. One that lived on would judge nodes by the
		// heartbeats in its stale cache, and mark healthy ones Unknown.
		"--leader-elect", "--leader-elect-renew-deadline=12s", "--leader-elect-retry-period=3s",
		"--use-service-account-credentials", "--service-account-private-key-file="+cp.path("tokens.key"),
		"--root-ca-file="+cp.CAFile(), "--kube-api-qps=150", "--kube-api-burst=300",
		// With the usual 5 s, missing a dead node can take the whole of a stage's one-minute budget.
		"--node-monitor-period=2s",
		// The default, which the program would create, is on the user's machine.
		"--flex-volume-plugin-dir="+cp.path("flexvolume"),
		"--cluster-signing-cert-file="+cp.path("kubelet-ca.crt"), "--cluster-signing-key-file="+cp.path("kubelet-ca.key"))
}

// RestartAPI kills the API server, keeps it down for a while, and returns once it is ready again.
// The new process runs until ctx ends.
func (cp *ControlPlane) RestartAPI(ctx context.Context, down time.Duration) error {
	if err := cp.apiServer.Restart(ctx, down); err != nil {
		return err
	}
	return cp.awaitReady(ctx)
}

// CAFile is the path of CA's certificate.
func (cp *ControlPlane) CAFile() string { return cp.path("ca.crt") }

// Kubeconfig returns a kubeconfig file for a user and its groups.
func (cp *ControlPlane) Kubeconfig(user string, groups ...string) ([]byte, error) {
	pair, err := cp.CA.Client(user, groups...)
	if err != nil {
		return nil, err
	}
	return kube.Kubeconfig(provider.APIURL(), cp.CA.Cert, clientcmdapi.AuthInfo{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key})
}

// OwnKubeconfig is the path of a kubeconfig file with the identity of Admin, for the programs that the lab runs.
func (cp *ControlPlane) OwnKubeconfig() string { return cp.path("lab.kubeconfig") }

func (cp *ControlPlane) issueCredentials() (err error) {
	if cp.CA, err = pki.NewCA("lab-root-ca"); err != nil {
		return err
	}
	if cp.KubeletCA, err = pki.NewCA("kube-csr-signer"); err != nil {
		return err
	}
	apiService := cp.config.IPFamily.Addresses(provider.ServiceNetwork.Addr().Next())[0]
	cp.Serving, err = cp.CA.Server("lab", provider.Gateway.String(), "127.0.0.1", "::1", "localhost",
		apiService.String(), "kubernetes", "kubernetes.default", "kubernetes.default.svc")
	if err != nil {
		return err
	}
	lab, err := cp.CA.Client(ownUser, "system:masters")
	if err != nil {
		return err
	}
	cp.Admin = &rest.Config{
		Host: provider.APIURL(), QPS: -1, WarningHandler: rest.NoWarnings{},
		TLSClientConfig: rest.TLSClientConfig{CAData: cp.CA.Cert, CertData: lab.Cert, KeyData: lab.Key},
	}
	files := map[string][]byte{"client-ca.crt": fmt.Appendf(nil, "%s%s", cp.CA.Cert, cp.KubeletCA.Cert)}
	if files["tokens.key"], err = keyutil.MakeEllipticPrivateKeyPEM(); err != nil {
		return err
	}
	if files["lab.kubeconfig"], err = cp.Kubeconfig(ownUser, "system:masters"); err != nil {
		return err
	}
	for _, program := range []string{"kube-controller-manager", "kube-scheduler"} {
		if files[program+".kubeconfig"], err = cp.Kubeconfig("system:" + program); err != nil {
			return err
		}
	}
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(cp.path(name), content, 0o600))
	}
	return errors.Join(err, cp.CA.Write(cp.path("ca")), cp.KubeletCA.Write(cp.path("kubelet-ca")),
		cp.Serving.Write(cp.path("serving")), lab.Write(cp.path("lab")))
}

func (cp *ControlPlane) awaitReady(ctx context.Context) error {
	clientset, err := kubernetes.NewForConfig(cp.Admin)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	err = kube.Await(ctx, func(ctx context.Context) error {
		return clientset.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
	if err != nil {
		return fmt.Errorf("the API server is not ready: %w", err)
	}
	return nil
}

func (cp *ControlPlane) path(name string) string { return filepath.Join(cp.config.Dir, name) }

func (cp *ControlPlane) process(name string, args ...string) *process.Process {
	return &process.Process{Path: cp.config.Tools.Program(name), Args: args, Log: filepath.Join(cp.config.LogDir, name+".log")}
}
