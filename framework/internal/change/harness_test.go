package change_test

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/statetest"
)

const (
	scenario = "a-scenario"
	// briefly is the budget for something that the test never lets happen.
	briefly = 50 * time.Millisecond
)

// world is a healthy cluster of hosts 0 to 2, and a run that has changed nothing yet.
type world struct {
	*WithT
	*clustertest.Server
	t        *testing.T
	provider *clustertest.Provider
	run      *change.Client
}

func newWorld(t *testing.T) *world {
	t.Helper()
	server := clustertest.New(t, clustertest.Healthy(3)...)
	server.PlayNamespaces()
	server.PlayMachineDeletion()
	provider := server.Provider()
	return &world{WithT: NewWithT(t), Server: server, t: t, provider: provider, run: server.Client(provider)}
}

func (w *world) record(entry ledger.Entry) ledger.Entry {
	w.t.Helper()
	entry, err := w.run.Ledger.Record(w.t.Context(), entry)
	w.Expect(err).To(Succeed())
	return entry
}

// cleanup undoes the ledger as a later process does, which has another mark and knows only what was stored.
// Afterwards the log holds that process's writes alone.
func (w *world) cleanup(adjust ...func(*change.Client)) error {
	later := w.Client(w.provider)
	for _, change := range adjust {
		change(later)
	}
	w.ClearWrites()
	return later.UndoAll(w.t.Context(), later.Ledger.Entries(), func(ledger.Entry) {})
}

// cleansUp expects cleanup to close every entry, and returns what it changed.
func (w *world) cleansUp() []string {
	w.t.Helper()
	w.Expect(w.cleanup()).To(Succeed())
	w.Expect(w.Entries()).To(BeEmpty())
	return w.Changes()
}

// request is a CSR that host i files now. It is a serving one if it has SANs.
func request(name string, i int, sans ...string) clustertest.Object {
	return clustertest.Fresh(statetest.Request(name, statetest.NodeName(i), 0, sans...))
}

// contents lists the names of all that a run could leave behind.
func (w *world) contents() map[string][]string {
	all := map[string][]string{}
	for _, resource := range []string{
		"nodes", "machines", "machinesets", "certificatesigningrequests", "namespaces", "pods", "machineconfigs", "configmaps",
	} {
		all[resource] = w.Names(resource)
	}
	for _, instance := range w.provider.Instances() {
		all["instances"] = append(all["instances"], instance.Name)
	}
	slices.Sort(all["instances"])
	return all
}
