package fault

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodelife/nodelife/hack/lab/internal/tools"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

const checkout = "../../../.."

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// find returns what the first group of a pattern matches in a file.
func find(t *testing.T, pattern string, path ...string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(read(t, path...))
	if match == nil {
		t.Fatalf("%s has no %s", filepath.Join(path...), pattern)
	}
	return match[1]
}

// table returns the cells of a marked table of docs/lab.md, without its head.
func table(t *testing.T, mark string) (rows [][]string) {
	t.Helper()
	lines := strings.Split(find(t, fmt.Sprintf(`(?s)<!-- %s -->\n(.*)\n<!-- /%[1]s -->`, mark), checkout, "docs/lab.md"), "\n")
	for _, line := range lines[2:] {
		rows = append(rows, strings.Split(strings.NewReplacer("`", "").Replace(line[2:len(line)-2]), " | "))
	}
	return rows
}

// versionOf returns the version of a program that a lab runs. It is "" for a package of another distribution than the docs name.
func versionOf(t *testing.T, program string) string {
	t.Helper()
	required := func(module string, dir ...string) string {
		return find(t, `(?m)^\s*`+regexp.QuoteMeta(module)+` (v\S+)`, append(dir, "go.mod")...)
	}
	for _, p := range []upstream.Program{upstream.MachineConfigController, upstream.MachineConfigDaemon, upstream.AWSCloudController, upstream.VSphereCloudController} {
		if p.Name() == program {
			return required(p.Path, checkout, "hack/lab/real", p.Pin)
		}
	}
	switch {
	case strings.HasPrefix(program, "kube"):
		return find(t, `(?m)^kubernetes=(\S+)`, checkout, "hack/tools.sh")
	case strings.Contains(program, "/"):
		return required(program, checkout, "hack/lab")
	}
	cache, err := tools.Find()
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	}
	if err != nil || !strings.HasPrefix(find(t, `(?m)^base-files (\S+)`, cache.Usr, "../packages"), "12.") {
		return ""
	}
	return find(t, `(?m)^`+program+` ([0-9.]+)`, cache.Usr, "../packages") + ", Debian 12"
}

func TestDocsSayWhatEachRealFaultRanOn(t *testing.T) {
	rows := table(t, "real")
	var original, unfixed int
	for _, f := range Catalogue() {
		if (f.Grade == Real) != (f.Origin.Program != "") {
			t.Errorf("%s is %s, and its origin is %+v", f.Name, f.Grade, f.Origin)
		}
		if f.Grade != Real {
			continue
		}
		original++
		if f.Origin.Fix != "" {
			unfixed++
		}
		if !slices.ContainsFunc(f.Proofs, func(p Proof) bool { return f.GradeOf(p) == Real }) {
			t.Errorf("%s has no proof on the real program", f.Name)
		}
		want := []string{f.Name, f.Origin.Program, versionOf(t, f.Origin.Program), strings.TrimSpace(fmt.Sprint(f.Origin.Way, " ", f.Origin.Fix))}
		if !slices.ContainsFunc(rows, func(row []string) bool {
			return slices.EqualFunc(row, want, func(cell, wanted string) bool { return cell == wanted || wanted == "" })
		}) {
			t.Errorf("docs/lab.md lacks the row | `%s` | %s |", want[0], strings.Join(want[1:], " | "))
		}
	}
	if len(rows) != original || original < 18 || unfixed < 3 {
		t.Errorf("docs/lab.md has %d rows for %d real faults, of which %d are without a fix", len(rows), original, unfixed)
	}
}

func TestDocsListEveryProof(t *testing.T) {
	var listed, want []string
	for _, row := range append(table(t, "proofs"), table(t, "real-proofs")...) {
		listed = append(listed, strings.Join(append(row[:1], row[2:7]...), " "))
	}
	var proven int
	grades := map[Grade]int{}
	for _, f := range Catalogue() {
		for _, p := range f.Proofs {
			lab := strings.TrimSuffix(p.Platform+"+"+string(p.Real), "+")
			want = append(want, strings.Join([]string{f.Name, lab, p.Scenario, p.Stage, string(f.GradeOf(p)), "holds"}, " "))
		}
		if len(f.Proofs) > 0 {
			proven++
			grades[f.Grade]++
		}
	}
	for _, row := range want {
		if !slices.Contains(listed, row) {
			t.Errorf("docs/lab.md lacks the proof %s", row)
		}
	}
	if len(listed) != len(want) {
		t.Errorf("docs/lab.md lists %d proofs of %d", len(listed), len(want))
	}
	for file, count := range map[string]string{
		"docs/lab.md": fmt.Sprintf("%d faults, of which %d are real, %d modelled and %d staged", proven, grades[Real], grades[Modelled], grades[Staged]),
		"README.md":   fmt.Sprintf("%d proven faults", proven),
	} {
		if !strings.Contains(read(t, checkout, file), count) {
			t.Errorf("%s does not say %q", file, count)
		}
	}
}
