package mco

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

const legacyVersion = "2.2.0"

func (s *standIn) serveIgnition(ctx context.Context) error {
	kubeconfig, err := kube.Kubeconfig(provider.APIURL(), s.ca, clientcmdapi.AuthInfo{Token: s.bootstrapToken})
	if err != nil {
		return err
	}
	handler := ignitionHandler(s.client, kubeconfig, s.Faults)
	return errors.Join(
		kube.ServeWith(ctx, "tcp", provider.Endpoint(provider.IgnitionPort), handler, &tls.Config{GetCertificate: s.tlsCertificate}),
		kube.Serve(ctx, "tcp", provider.Endpoint(provider.PlainIgnitionPort), handler))
}

func (s *standIn) tlsCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	certificate, err := s.ignitionCertificate().TLS()
	return &certificate, err
}

func ignitionHandler(c client.Reader, bootstrapKubeconfig []byte, faults provider.Faults) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /config/{pool}", func(w http.ResponseWriter, r *http.Request) {
		version := acceptedVersion(r.Header.Get("Accept"))
		if version != legacyVersion && !ignition.Supported(version) {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		config, err := firstBootConfig(r.Context(), c, r.PathValue("pool"))
		if err != nil {
			klog.ErrorS(err, "Cannot serve Ignition", "path", r.URL.Path)
			w.WriteHeader(http.StatusInternalServerError) // even for an unknown pool
			return
		}
		config.AddFile("/etc/kubernetes/kubeconfig", bootstrapKubeconfig)
		if faults.Active(fault.IgnitionSpecTooNew) {
			version = unsupportedVersion
		}
		config.Ignition.Version = version
		if version == legacyVersion {
			for i := range config.Storage.Files {
				config.Storage.Files[i].Filesystem = "root"
			}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(config) // a host that hangs up asks again
	})
	return mux
}

func acceptedVersion(accept string) string {
	for item := range strings.SplitSeq(accept, ",") {
		if kind, params, err := mime.ParseMediaType(item); err == nil && kind == ignition.MediaType {
			return params["version"]
		}
	}
	return legacyVersion
}

func firstBootConfig(ctx context.Context, c client.Reader, poolName string) (ignition.Config, error) {
	var pool mcfgv1.MachineConfigPool
	if err := c.Get(ctx, client.ObjectKey{Name: poolName}, &pool); err != nil {
		return ignition.Config{}, err
	}
	// A new config goes to new hosts only once some node has survived it.
	name := pool.Status.Configuration.Name
	if name == "" || pool.Status.UpdatedMachineCount > 0 {
		name = pool.Spec.Configuration.Name
	}
	var rendered mcfgv1.MachineConfig
	if err := c.Get(ctx, client.ObjectKey{Name: name}, &rendered); err != nil {
		return ignition.Config{}, err
	}
	config, err := Decode(&rendered)
	if err != nil {
		return config, err
	}
	annotations, err := json.Marshal(map[string]string{
		machineconfig.CurrentConfig: name,
		machineconfig.DesiredConfig: name,
		machineconfig.State:         machineconfig.Done,
	})
	config.AddFile(machineconfig.InitialAnnotationsFile, annotations)
	rendered.Spec.Config.Raw = nil
	encapsulated, encapsulateErr := json.Marshal(rendered)
	config.AddFile(machineconfig.EncapsulatedFile, encapsulated)
	return config, errors.Join(err, encapsulateErr)
}
