// Package clustertest builds the clusters and checks that the adapters' tests share.
package clustertest

import (
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/nodelife/nodelife/framework/platform"
)

const (
	// InfraID is the cluster's infrastructure name.
	InfraID = "demo-x7k2p"
	// Secret stands for every password and token. No error may hold it.
	Secret = "s3cr3t-marker"
)

// New returns a cluster that holds the objects and reads its settings from env.
// Unstructured objects are served by the dynamic client.
func New(env map[string]string, objects ...runtime.Object) platform.Cluster {
	var typed, untyped []runtime.Object
	for _, object := range objects {
		if _, ok := object.(*unstructured.Unstructured); ok {
			untyped = append(untyped, object)
		} else {
			typed = append(typed, object)
		}
	}
	lists := map[schema.GroupVersionResource]string{
		{Group: "metal3.io", Version: "v1alpha1", Resource: "baremetalhosts"}:        "BareMetalHostList",
		{Group: "machine.openshift.io", Version: "v1beta1", Resource: "machinesets"}: "MachineSetList",
	}
	return platform.Cluster{
		Infrastructure: &configv1.Infrastructure{
			Spec:   configv1.InfrastructureSpec{CloudConfig: configv1.ConfigMapFileReference{Name: "cloud-provider-config", Key: "config"}},
			Status: configv1.InfrastructureStatus{InfrastructureName: InfraID, PlatformStatus: &configv1.PlatformStatus{}},
		},
		Kube:    fake.NewSimpleClientset(typed...),
		Dynamic: dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), lists, untyped...),
		Getenv:  func(name string) string { return env[name] },
	}
}

// CloudConfig returns the cloud provider config that [New] points at.
func CloudConfig(text string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-config", Name: "cloud-provider-config"},
		Data:       map[string]string{"config": text},
	}
}

// Serve starts a TLS server on loopback and returns it with its certificate as PEM.
func Serve(t *testing.T, handler http.Handler) (*httptest.Server, string) {
	server := httptest.NewUnstartedServer(handler)
	// Handshakes fail on purpose.
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

// Trusting returns the ConfigMap with which a cluster trusts a private CA.
func Trusting(certificate string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-config-managed", Name: "kube-cloud-config"},
		Data:       map[string]string{"ca-bundle.pem": certificate},
	}
}

// File writes a temporary file and returns its path.
func File(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// WantMissing fails the test unless err says that the setting was not configured.
func WantMissing(t *testing.T, err error, setting string) {
	t.Helper()
	wantSetting(t, err, setting, true)
}

// WantWrong fails the test unless err blames the setting's value, and keeps [Secret] to itself.
func WantWrong(t *testing.T, err error, setting string) {
	t.Helper()
	wantSetting(t, err, setting, false)
}

func wantSetting(t *testing.T, err error, setting string, missing bool) {
	t.Helper()
	var got *platform.SettingError
	if !errors.As(err, &got) {
		t.Fatalf("got %v, want a SettingError for %s", err, setting)
	}
	if !strings.Contains(got.Setting, setting) || got.Missing != missing {
		t.Fatalf("got %v (missing: %t), want setting %s (missing: %t)", got, got.Missing, setting, missing)
	}
	if strings.Contains(err.Error()+got.Error(), Secret) {
		t.Fatalf("a secret leaked: %v", err)
	}
}
