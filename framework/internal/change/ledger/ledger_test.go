package ledger

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/nodelife/nodelife/framework/internal/cluster"
)

// The fixture is what a released version wrote. It never changes; a new schema gets a new one.
func TestSchema1OpensWhole(t *testing.T) {
	g := NewWithT(t)
	stored, err := os.ReadFile("testdata/schema-1.json")
	g.Expect(err).To(Succeed())
	doc, err := decode(stored, "the fixture")
	g.Expect(err).To(Succeed())
	g.Expect(json.Marshal(doc)).To(MatchJSON(stored))
}

func TestWhatIsNotALedgerIsNamed(t *testing.T) {
	for content, want := range map[string]string{
		`{"schema": 1, "entr`: "damaged", `{}`: "not a nodelife ledger", `{"schema": 4, "entries": {}}`: "newer nodelife",
	} {
		if _, err := decode([]byte(content), "here"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", content, err)
		}
	}
}

func TestAnotherProcessSeesWhatIsOpen(t *testing.T) {
	g, kube, dir := NewWithT(t), fake.NewClientset(), t.TempDir()
	c := &cluster.Connection{
		Kube:           kube,
		Infrastructure: &configv1.Infrastructure{},
		Version:        &configv1.ClusterVersion{Spec: configv1.ClusterVersionSpec{ClusterID: "one"}},
	}
	stored := func() []string {
		inCluster, err := Read(t.Context(), c)
		g.Expect(err).To(Succeed())
		inCopy, err := ReadCopy(dir)
		g.Expect(err).To(Succeed())
		g.Expect(Describe(inCopy.Entries)).To(Equal(Describe(inCluster.Entries)))
		return Describe(inCluster.Entries)
	}
	l, err := Open(t.Context(), c, dir)
	g.Expect(err).To(Succeed())
	first, err := l.Record(t.Context(), Entry{Namespace: &Namespace{Name: "a"}})
	g.Expect(err).To(Succeed())
	second, err := l.Record(t.Context(), Entry{HealthCheck: &HealthCheck{Name: "b"}})
	g.Expect(err).To(Succeed())
	g.Expect(stored()).To(Equal([]string{"namespace a", "paused MachineHealthCheck b"}))

	other := &cluster.Connection{Kube: kube, Version: &configv1.ClusterVersion{Spec: configv1.ClusterVersionSpec{ClusterID: "two"}}}
	g.Expect(Read(t.Context(), other)).Error().To(MatchError(ContainSubstring("was written for cluster one")))

	working := slices.Clone(kube.ReactionChain)
	kube.PrependReactor("update", "*", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, errors.New("down") })
	g.Expect(l.Close(t.Context(), first.ID)).NotTo(Succeed())
	g.Expect(l.Entries()).To(HaveLen(2), "an entry stays open until its closing is stored")
	kube.ReactionChain = working

	g.Expect(l.Close(t.Context(), first.ID, second.ID)).To(Succeed())
	g.Expect(stored()).To(BeEmpty())
	g.Expect(os.ReadDir(dir)).To(BeEmpty())
}

func TestNoNameIsGivenTwice(t *testing.T) {
	l, given := &Ledger{mark: "abcde"}, map[string]bool{}
	for range 2000 {
		given[l.NewName()] = true
	}
	NewWithT(t).Expect(len(given)).To(Equal(2000))
}
