package ledger_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
)

func TestAWriterThatWasOvertakenChangesNothing(t *testing.T) {
	for name, write := range map[string]func(*ledger.Ledger, ledger.Entry) error{
		"closing its last entry": func(l *ledger.Ledger, entry ledger.Entry) error { return l.Close(t.Context(), entry.ID) },
		"adding one": func(l *ledger.Ledger, _ ledger.Entry) error {
			_, err := l.Record(t.Context(), act("late"))
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, server, dir := NewWithT(t), clustertest.New(t), t.TempDir()
			suspended := open(t, server, dir)
			old := record(t, suspended, act("old"))
			g.Expect(open(t, server, dir).Close(t.Context(), old.ID)).To(Succeed())
			record(t, open(t, server, dir), act("the next run's"))

			g.Expect(write(suspended, old)).To(MatchError(ledger.ErrChanged))
			g.Expect(ledger.Describe(server.Entries())).To(ConsistOf("the next run's"))
			g.Expect(ledger.ReadCopy(dir)).To(HaveField("Entries", server.Entries()))
		})
	}
}

func TestALedgerThatWasOnlyLabelledOrDeletedGoesOn(t *testing.T) {
	g, server := NewWithT(t), clustertest.New(t)
	l := open(t, server, "")
	record(t, l, act("first"))
	clustertest.Edit(server, clustertest.LedgerMap(), func(stored *corev1.ConfigMap) { stored.Labels = map[string]string{"backup": "yes"} })
	record(t, l, act("second"))
	g.Expect(clustertest.Get(server, clustertest.LedgerMap()).Labels).To(HaveKey("backup"))
	server.Remove(clustertest.LedgerMap())
	record(t, l, act("third"))
	g.Expect(ledger.Describe(server.Entries())).To(Equal([]string{"first", "second", "third"}))
}

func TestWithoutTheLeaseNeitherCopyIsWritten(t *testing.T) {
	g, server, dir := NewWithT(t), clustertest.New(t), t.TempDir()
	c, lost := server.Connect(), errors.New("the lease is lost")
	l, err := ledger.Open(t.Context(), c, dir)
	g.Expect(err).To(Succeed())
	c.GuardWrites(func(context.Context) error { return lost })
	_, err = l.Record(t.Context(), act("late"))
	g.Expect(err).To(MatchError(lost))
	g.Expect(server.Writes()).To(BeEmpty())
	g.Expect(os.ReadDir(dir)).To(BeEmpty())
}

func TestACopyThatCannotBeWrittenHindersNothing(t *testing.T) {
	g, server := NewWithT(t), clustertest.New(t)
	file := filepath.Join(t.TempDir(), "a-file")
	g.Expect(os.WriteFile(file, nil, 0o600)).To(Succeed())
	l := open(t, server, filepath.Join(file, "artifacts"))
	var failures []error
	l.CopyFailed = func(err error) { failures = append(failures, err) }
	entry := record(t, l, act("first"))
	g.Expect(server.Entries()).To(HaveLen(1))
	g.Expect(l.Close(t.Context(), entry.ID)).To(Succeed())
	g.Expect(server.Entries()).To(BeEmpty())
	g.Expect(failures).To(ContainElement(MatchError(ContainSubstring("not a directory"))))
}

func storedSchema(t *testing.T, server *clustertest.Server) int {
	t.Helper()
	var doc ledger.Document
	NewWithT(t).Expect(json.Unmarshal([]byte(clustertest.Get(server, clustertest.LedgerMap()).Data["ledger.json"]), &doc)).To(Succeed())
	return doc.Schema
}

func TestSchema2IsWrittenOnlyWhileANewKindIsOpen(t *testing.T) {
	g, server, dir := NewWithT(t), clustertest.New(t), t.TempDir()
	l := open(t, server, dir)
	record(t, l, ledger.Entry{Worker: &ledger.Worker{Name: "w", UID: "u", Machine: "m"}})
	g.Expect(storedSchema(t, server)).To(Equal(1))
	pause := record(t, l, ledger.Entry{NodeHealthCheck: &ledger.HealthCheck{Name: "workers"}})
	g.Expect(storedSchema(t, server)).To(Equal(2))
	g.Expect(ledger.ReadCopy(dir)).To(HaveField("Schema", 2))
	g.Expect(l.Close(t.Context(), pause.ID)).To(Succeed())
	g.Expect(storedSchema(t, server)).To(Equal(1))
}

func TestAnEntryOfALaterReleaseIsKept(t *testing.T) {
	g, server := NewWithT(t), clustertest.New(t)
	const later = `{"id":4,"run":"abcde","at":"2027-01-01T00:00:00Z","later":{"name":"x","fields":[1,2]}}`
	stored := clustertest.LedgerMap()
	stored.Data = map[string]string{"ledger.json": `{"schema":2,"clusterID":"` + server.Connect().ID() + `","entries":[` + later + `]}`}
	server.Add(stored)
	record(t, open(t, server, ""), act("ours"))
	g.Expect(json.Marshal(server.Entries()[0])).To(MatchJSON(later))
	g.Expect(storedSchema(t, server)).To(Equal(2))
}
