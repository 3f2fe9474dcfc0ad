package clustertest

import (
	"context"
	"encoding/json"
	"maps"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// LedgerWrite is the pattern of every write to the ledger's ConfigMap.
const LedgerWrite = "(create|update|patch|delete) configmaps nodelife-ledger"

// timeout only ends a test that has gone wrong. A test of something that sticks sets a shorter one for that stage.
const timeout = 10 * time.Second

// Connect returns a new connection.
func (s *Server) Connect() *cluster.Connection {
	s.t.Helper()
	c, err := cluster.Connect(s.t.Context(), s.Config())
	if err != nil {
		s.t.Fatalf("connecting: %v", err)
	}
	return c
}

// Client opens the cluster as a new run does, with a mark of its own and a ledger that keeps no copy. The adapter may be nil.
func (s *Server) Client(adapter platform.Adapter) *change.Client {
	s.t.Helper()
	timeouts := wait.Timeouts{}
	for _, each := range stage.All() {
		timeouts[each] = timeout
	}
	opened, err := change.Open(s.t.Context(), s.Config(), change.Settings{
		Adapters: func(platform.Cluster) platform.Adapter { return adapter }, Timeouts: timeouts,
	})
	if err == nil {
		opened.Ledger, err = ledger.Open(s.t.Context(), opened.Cluster, "")
	}
	if err != nil {
		s.t.Fatalf("opening the client: %v", err)
	}
	opened.Image = "registry.example/daemon"
	return opened
}

// CatchUp returns once a client's timeline has the Nodes and Machines as the server has them.
func (s *Server) CatchUp(opened *change.Client) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), timeout)
	defer cancel()
	s.must(opened.Timeline.Until(ctx, func(c *state.Cluster) bool {
		return current(s, &corev1.Node{}, c.Nodes) && current(s, &machinev1.Machine{}, c.Machines)
	}))
}

func current[T Object](s *Server, like T, seen map[string]T) bool {
	resource, versions := s.keyOf(like).resource, map[string]string{}
	s.mu.Lock()
	defer s.mu.Unlock()
	for k, object := range s.objects {
		if k.resource == resource {
			versions[k.name] = object.GetResourceVersion()
		}
	}
	return maps.EqualFunc(versions, seen, func(version string, object T) bool { return version == object.GetResourceVersion() })
}

// LedgerMap names the ledger's ConfigMap, for [Get] and [Edit].
func LedgerMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "nodelife-ledger"}}
}

// Entries returns what the ledger in the cluster holds: what another process would find if the run were killed now.
func (s *Server) Entries() []ledger.Entry {
	var doc ledger.Document
	if stored := Get(s, LedgerMap()); stored != nil {
		s.must(json.Unmarshal([]byte(stored.Data["ledger.json"]), &doc))
	}
	return doc.Entries
}
