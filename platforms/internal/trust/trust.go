// Package trust decides which certificate authorities a provider's endpoint may use.
package trust

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/internal/userfile"
	"github.com/nodelife/nodelife/platforms/internal/setting"
)

// clusterBundles are where the installer keeps the CAs that its user added.
var clusterBundles = []struct{ namespace, name, key string }{
	{"openshift-config-managed", "kube-cloud-config", "ca-bundle.pem"},
	{"openshift-config", "user-ca-bundle", "ca-bundle.crt"},
	{"openshift-machine-api", "bmc-verify-ca", "verify_ca.crt"},
}

// Config trusts the system's roots, the cluster's additional ones, and the PEM files
// that the variable fileSetting lists in the manner of PATH.
func Config(ctx context.Context, cluster platform.Cluster, fileSetting string) (*tls.Config, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, fmt.Errorf("loading the system's certificate authorities: %w", err)
	}
	for _, bundle := range clusterBundles {
		configMap, err := cluster.Kube.CoreV1().ConfigMaps(bundle.namespace).Get(ctx, bundle.name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("reading the cluster's certificate authorities: %w", err)
		}
		roots.AppendCertsFromPEM([]byte(configMap.Data[bundle.key]))
	}
	for _, path := range filepath.SplitList(cluster.Getenv(fileSetting)) {
		pem, err := userfile.Read(path, userfile.SettingsMiB)
		if err != nil {
			return nil, setting.Wrong(fileSetting, "reading certificate authorities: %w", err)
		}
		if !roots.AppendCertsFromPEM(pem) {
			return nil, setting.Wrong(fileSetting, "%s holds no PEM certificate", path)
		}
	}
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, nil
}

// Transport is Go's default one, with its proxy rules and timeouts, using config.
func Transport(config *tls.Config) *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = config
	return transport
}

// Refused reports whether err comes of a server's certificate that could not be verified.
func Refused(err error) bool {
	var verification *tls.CertificateVerificationError
	return errors.As(err, &verification)
}
