package report

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestEveryCaseOfAnInformingRunSaysSo(t *testing.T) {
	g := NewWithT(t)
	for lifecycle, marked := range map[Lifecycle]int{"": 0, Blocking: 0, Informing: 4} {
		var junit strings.Builder
		g.Expect(JUnit(&junit, stuckRun(), Options{Lifecycle: lifecycle})).To(Succeed())
		g.Expect(strings.Count(junit.String(), "<testcase ")).To(Equal(4))
		g.Expect(strings.Count(junit.String(), ` lifecycle="`)).To(Equal(marked))
	}
	g.Expect(new(Lifecycle).Set("optional")).To(MatchError(ContainSubstring("neither")))
}

func TestStageTimesFitTheLoader(t *testing.T) {
	g := NewWithT(t)
	var table struct {
		Schema map[string]string
		Rows   []map[string]string
	}
	g.Expect(json.Unmarshal([]byte(written(t, stuckRun(), autodlFile)), &table)).To(Succeed())
	g.Expect(table.Rows).To(HaveLen(3))
	g.Expect(table.Rows[0]).To(HaveLen(len(table.Schema)))
	g.Expect(table.Rows[0]).To(And(
		HaveKeyWithValue("Stage", "serving-csr"),
		HaveKeyWithValue("Seconds", "300.0"),
		HaveKeyWithValue("Met", "false"),
	))
	for column := range table.Rows[0] {
		g.Expect(table.Schema).To(HaveKey(column))
	}
}

func TestOnlyTheRecord(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(Write(dir, stuckRun(), Options{OnlyRecord: true})).To(Succeed())
	g.Expect(os.ReadDir(dir)).To(ConsistOf(HaveField("Name()", "result.json")))
}
