// Package clustertest is an API server in memory, for tests of the code that changes a cluster.
// The real clients reach it over loopback, so a test also covers their transport and watches.
//
// It keeps the rules of an API server that safety rests on: UIDs, resource versions, preconditions
// and finalizers. It validates nothing, and no controller runs unless the test plays one with a hook.
// So a deleted pod goes at once, and a deleted owner leaves its dependents. Package live adds hosts and controllers.
package clustertest

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/nodelife/nodelife/framework/internal/cluster"
)

// What the imaginary cluster says of itself.
const (
	ClusterID = "11111111-2222-3333-4444-555555555555"
	InfraID   = "test-x7k2p"
)

// Server is an OpenShift cluster on AWS. It is safe for concurrent use, from hooks too.
type Server struct {
	*core
	// manager is the field manager under which [Server.Add] and [Edit] write. See [Server.As].
	manager string
}

// core is what a server has in common with those that [Server.As] returns.
type core struct {
	t   testing.TB
	url string

	mu    sync.Mutex
	kinds map[schema.GroupVersionResource]string
	// objects are replaced and never changed, so they may be read without the lock.
	objects map[key]*unstructured.Unstructured
	// events holds every change. The resource version after events[i] is i+1.
	events []event
	// changed is closed at the next event.
	changed chan struct{}
	hooks   []*hook
	writes  []string
	// decoded holds the stored objects that have been read as their Go types.
	decoded map[*unstructured.Unstructured]Object
	// tracksFields is set by [Server.TrackFields], and kubelets by [Server.ReachKubelets].
	tracksFields bool
	kubelets     Kubelets
}

// New starts a server that holds those objects, and stops it when the test ends.
func New(t testing.TB, objects ...Object) *Server {
	t.Helper()
	s := &Server{core: &core{
		t: t, kinds: map[schema.GroupVersionResource]string{}, objects: map[key]*unstructured.Unstructured{}, changed: make(chan struct{}),
		decoded: map[*unstructured.Unstructured]Object{},
	}}
	for kind := range cluster.Scheme.AllKnownTypes() {
		s.Serve(kind)
	}
	s.Add(
		&configv1.Infrastructure{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}, Status: configv1.InfrastructureStatus{
			InfrastructureName: InfraID, ControlPlaneTopology: configv1.HighlyAvailableTopologyMode,
			PlatformStatus: &configv1.PlatformStatus{Type: configv1.AWSPlatformType},
		}},
		&configv1.ClusterVersion{ObjectMeta: metav1.ObjectMeta{Name: "version"}, Spec: configv1.ClusterVersionSpec{ClusterID: ClusterID}},
	)
	s.Add(objects...)
	listener := httptest.NewServer(http.HandlerFunc(s.handle))
	s.url = listener.URL
	t.Cleanup(func() {
		listener.CloseClientConnections() // Close would wait for the watches.
		listener.Close()
	})
	return s
}

// Config leads a client to the server.
func (s *Server) Config() *rest.Config {
	return &rest.Config{Host: s.url, ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON}}
}

// Serve installs a kind that has no Go type, as a CRD does. Adding an object of the kind does so too.
// A client reads the list of API groups only when it connects.
func (s *Server) Serve(kind schema.GroupVersionKind) {
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kinds[resource] = kind.Kind
}

// Withdraw stops serving a kind, as on a release that lacks its CRD.
func (s *Server) Withdraw(kind schema.GroupVersionKind) {
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.kinds, resource)
}

// must does not stop the test, as it may be called from a hook's goroutine.
func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Errorf("clustertest: %v", err)
	}
}
