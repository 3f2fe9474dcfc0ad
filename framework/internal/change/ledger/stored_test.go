package ledger_test

import (
	"encoding/json"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/platform"
)

func open(t *testing.T, server *clustertest.Server, dir string) *ledger.Ledger {
	t.Helper()
	l, err := ledger.Open(t.Context(), server.Connect(), dir)
	NewWithT(t).Expect(err).To(Succeed())
	return l
}

func record(t *testing.T, l *ledger.Ledger, entry ledger.Entry) ledger.Entry {
	t.Helper()
	entry, err := l.Record(t.Context(), entry)
	NewWithT(t).Expect(err).To(Succeed())
	return entry
}

func act(what string) ledger.Entry { return ledger.Entry{Act: &ledger.Act{What: what}} }

func TestEveryKindComesBackFromTheClusterAndFromTheCopy(t *testing.T) {
	g, server, dir := NewWithT(t), clustertest.New(t), t.TempDir()
	l := open(t, server, dir)
	g.Expect(server.Writes()).To(BeEmpty(), "opening changes nothing")
	plan := platform.Plan{ID: "vm-1", NodeName: "h", Mark: "m", Addresses: []netip.Addr{netip.MustParseAddr("10.0.0.9")}}
	var want []ledger.Entry
	for _, entry := range []ledger.Entry{
		{Namespace: &ledger.Namespace{Name: "n"}},
		{Scenario: "s", MachineSet: &ledger.MachineSet{Name: "m", Hosts: []ledger.Identity{{ProviderID: "p", Names: []string{"a"}}}}},
		{Host: &ledger.Host{Plan: plan, SANs: []string{"10.0.0.9"}, NodeUID: "u"}},
		{Object: &ledger.Object{Group: "g", Version: "v1", Resource: "things", Namespace: "n", Name: "o"}},
		{Worker: &ledger.Worker{
			Name: "w", Labels: map[string]string{"a": ""}, Annotations: map[string]string{"b": "\"é\"\n"},
			Taints: []corev1.Taint{{Key: "k", Value: "v", Effect: corev1.TaintEffectNoSchedule}},
		}},
		{HealthCheck: &ledger.HealthCheck{Name: "c"}},
		{Restart: &ledger.Restart{Node: "w", UID: "u", Unit: "x", Namespace: "n", Image: "i"}},
		act("a"),
	} {
		stored := record(t, l, entry)
		g.Expect(stored.At).NotTo(BeZero())
		g.Expect(stored.At).To(BeTemporally("<=", time.Now()))
		entry.ID, entry.Run, entry.At = len(want)+1, l.Mark(), stored.At
		want = append(want, entry)
	}
	header := And(HaveField("ClusterID", clustertest.ClusterID),
		HaveField("InfraID", clustertest.InfraID), HaveField("Platform", configv1.AWSPlatformType))
	g.Expect(ledger.Read(t.Context(), server.Connect())).To(And(header, HaveField("Entries", want)))
	want[4].Worker = &ledger.Worker{Name: "w"}
	g.Expect(ledger.ReadCopy(dir)).To(And(header, HaveField("Entries", want)))
}

func TestTheCopyHoldsNoValueOfOtherPeoplesObjects(t *testing.T) {
	g, server, dir := NewWithT(t), clustertest.New(t), t.TempDir()
	l := open(t, server, dir)
	worker := record(t, l, ledger.Entry{Worker: &ledger.Worker{
		Name: "w", Labels: map[string]string{"join-token": "made-up"}, Annotations: map[string]string{"agent": `{"apiToken":"made-up"}`},
		Taints: []corev1.Taint{{Key: "password", Value: "made-up", Effect: corev1.TaintEffectNoSchedule}},
	}})
	patch := record(t, l, ledger.Entry{Patch: &ledger.Patch{Fields: []ledger.Field{{Path: []string{"spec"}, Before: "made-up"}}}})
	g.Expect(os.ReadFile(filepath.Join(dir, ledger.FileName))).To(And(ContainSubstring(`"w"`), Not(ContainSubstring("made-up"))))
	g.Expect(server.Entries()).To(Equal([]ledger.Entry{worker, patch}), "the cluster's ledger is what restores them")
	g.Expect(l.Entries()).To(Equal(server.Entries()))
}

func TestALaterRunKeepsAnEarlierOnesEntries(t *testing.T) {
	g, server := NewWithT(t), clustertest.New(t)
	earlier := open(t, server, "")
	closed, left := record(t, earlier, act("closed")), record(t, earlier, act("left"))
	g.Expect(earlier.Close(t.Context(), closed.ID)).To(Succeed())

	later := open(t, server, "")
	added := record(t, later, act("added"))
	g.Expect(server.Entries()).To(Equal([]ledger.Entry{left, added}))
	g.Expect(added.ID).To(BeNumerically(">", left.ID))
	g.Expect(added.Run).NotTo(Equal(left.Run))
}

// Cleanup does this with what only a copy lists. The mark and the time say what is the entry's to delete.
func TestAnAdoptedEntryKeepsItsMarkAndTime(t *testing.T) {
	g, server, entry := NewWithT(t), clustertest.New(t), act("a")
	entry.Run, entry.At = "other", time.Date(2025, time.March, 4, 12, 0, 0, 0, time.UTC)
	record(t, open(t, server, ""), entry)
	g.Expect(server.Entries()).To(HaveExactElements(And(HaveField("Run", "other"), HaveField("At", entry.At))))
}

func TestAnAmendmentIsStoredForItsEntryAlone(t *testing.T) {
	g, server, dir := NewWithT(t), clustertest.New(t), t.TempDir()
	l := open(t, server, dir)
	first, second := record(t, l, act("a")), record(t, l, act("b"))
	second.Act = &ledger.Act{What: "c"}
	g.Expect(l.Amend(t.Context(), second.ID, func(entry *ledger.Entry) { entry.Act = second.Act })).To(Succeed())
	g.Expect(server.Entries()).To(Equal([]ledger.Entry{first, second}))
	g.Expect(ledger.ReadCopy(dir)).To(HaveField("Entries", server.Entries()))
}

func TestBothCopiesGoWithTheLastEntry(t *testing.T) {
	g, server, dir := NewWithT(t), clustertest.New(t), t.TempDir()
	l := open(t, server, dir)
	first, second := record(t, l, act("a")), record(t, l, act("b"))
	g.Expect(l.Close(t.Context(), first.ID)).To(Succeed())
	g.Expect(server.Entries()).To(Equal([]ledger.Entry{second}))
	g.Expect(ledger.ReadCopy(dir)).To(HaveField("Entries", server.Entries()))
	for range 2 {
		g.Expect(l.Close(t.Context(), second.ID)).To(Succeed())
		g.Expect(server.Names("configmaps")).To(BeEmpty())
		g.Expect(os.ReadDir(dir)).To(BeEmpty())
	}
	third := record(t, l, act("c"))
	g.Expect(server.Entries()).To(Equal([]ledger.Entry{third}))
}

func TestAWriteThatIsRepeatedCountsOnce(t *testing.T) {
	g, server := NewWithT(t), clustertest.New(t)
	server.Repeat(clustertest.LedgerWrite)
	l := open(t, server, "")
	first, second := record(t, l, act("a")), record(t, l, act("b"))
	g.Expect(server.Entries()).To(Equal([]ledger.Entry{first, second}))
	g.Expect(l.Close(t.Context(), first.ID, second.ID)).To(Succeed())
	g.Expect(server.Names("configmaps")).To(BeEmpty())
}

func TestAnEntryStaysOpenUntilItsClosingIsStored(t *testing.T) {
	g, server := NewWithT(t), clustertest.New(t)
	l := open(t, server, "")
	entry := record(t, l, act("a"))
	server.Refuse(clustertest.LedgerWrite)
	g.Expect(l.Close(t.Context(), entry.ID)).To(MatchError(ContainSubstring(clustertest.Refused)))
	g.Expect(l.Entries()).To(Equal([]ledger.Entry{entry}))
}

func TestALedgerThatIsNotOursToReadIsRefusedAndKept(t *testing.T) {
	document := func(schema int, clusterID string) string {
		data, err := json.Marshal(ledger.Document{Schema: schema, ClusterID: clusterID, Entries: []ledger.Entry{act("a")}})
		NewWithT(t).Expect(err).To(Succeed())
		return string(data)
	}
	for want, content := range map[string]string{
		"written for cluster other": document(1, "other"),
		"use a newer nodelife":      document(99, clustertest.ClusterID),
		"damaged":                   `{"schema": 1, "entr`,
	} {
		t.Run(want, func(t *testing.T) {
			stored := clustertest.LedgerMap()
			stored.Data = map[string]string{"ledger.json": content}
			g, server := NewWithT(t), clustertest.New(t, stored)
			g.Expect(ledger.Open(t.Context(), server.Connect(), "")).Error().To(MatchError(ContainSubstring(want)))
			g.Expect(server.Writes()).To(BeEmpty())
		})
	}
}

func TestACopyOfANewerSchemaIsRefused(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, ledger.FileName), []byte(`{"schema": 99}`), 0o600)).To(Succeed())
	g.Expect(ledger.ReadCopy(dir)).Error().To(MatchError(ContainSubstring("use a newer nodelife")))
}

func TestALedgerThatCannotBeReadIsNotTakenForEmpty(t *testing.T) {
	g, server := NewWithT(t), clustertest.New(t)
	server.Refuse("get configmaps")
	g.Expect(ledger.Open(t.Context(), server.Connect(), "")).Error().To(MatchError(ContainSubstring(clustertest.Refused)))
}
