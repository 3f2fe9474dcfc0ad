package scenarios

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/scenario"
)

var rewrite = flag.Bool("rewrite", false, "write docs/catalogue.md instead of checking it")

const catalogueHead = `# Catalogue

<!-- Written by: go test ./scenarios -run TestTheCatalogue -rewrite -->

These are the %d scenarios, in the order in which they run. [Scenarios](scenarios.md) says what each does, and
[the lab's proofs](lab.md#proofs) under which faults it fails. The minutes are estimates for a real cluster, where none has run yet.
One that is labelled on-request runs [only when you ask for it](running.md#choosing-scenarios).

| Scenario | Claim | Impact | Platforms | Minutes | Bugs | Labels |
|---|---|---|---|---|---|---|
`

func TestTheCatalogueIsCurrent(t *testing.T) {
	const path = "../docs/catalogue.md"
	g, page := NewWithT(t), fmt.Sprintf(catalogueHead, len(All()))
	for _, s := range All() {
		labels := slices.DeleteFunc(s.Labels(), func(label string) bool { return label != scenario.Core && label != "on-request" })
		page += fmt.Sprintf("| `%s` | %s | %s | %s | %.0f | %s | %s |\n", s.ID, s.Claim, s.Impact,
			cmp.Or(strings.Join(s.Platforms(), ", "), "any"), max(1, s.Takes.Minutes()), strings.Join(s.BugIDs(), ", "), strings.Join(labels, ", "))
	}
	if *rewrite {
		g.Expect(os.WriteFile(path, []byte(page), 0o644)).To(Succeed())
	}
	g.Expect(os.ReadFile(path)).To(BeEquivalentTo(page), "run go test ./scenarios -run TestTheCatalogue -rewrite")
}

func TestEveryScenarioHasAProof(t *testing.T) {
	page, err := os.ReadFile("../docs/lab.md")
	NewWithT(t).Expect(err).To(Succeed())
	// The lab's own tests keep its tables equal to its faults.
	_, proofs, _ := strings.Cut(string(page), "<!-- proofs -->")
	for _, s := range All() {
		if !strings.Contains(proofs, "| `"+s.ID+"` |") {
			t.Errorf("docs/lab.md lists no proof for %s", s.ID)
		}
	}
}
