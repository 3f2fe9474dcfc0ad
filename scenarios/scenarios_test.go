package scenarios

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nodelife/nodelife/framework/scenario"
)

// A disruptive scenario that declared no workers could not take any.
func TestOnlyDisruptiveScenariosHaveWorkers(t *testing.T) {
	for _, each := range All() {
		if each.Disruptive() != (each.Workers.AtOnce > 0) {
			t.Errorf("%s is %s, and declares %d workers", each.ID, each.Impact, each.Workers.AtOnce)
		}
	}
}

// Each scenario that runs alone adds all of its time to a parallel run.
func TestAScenarioWithAPoolOfItsOwnRunsBesideOthers(t *testing.T) {
	for _, each := range All() {
		if each.HasOwnPool() && (each.NeedsAlone() != scenario.Nothing || each.AtRest()) {
			t.Errorf("%s runs alone: with scenario.OwnPool() it needs neither Alone nor scenario.SettledPool", each.ID)
		}
	}
}

// A scenario that asked which kind of cluster it is on would need a change for each new kind. It says what it needs instead.
func TestNoScenarioAsksForTheAPITheTopologyOrThePlatform(t *testing.T) {
	asks := regexp.MustCompile(`^Platform$|PlatformType$|Topology(Mode)?$|^(By|Has)ClusterAPI$|^ClusterAPINamespace$|^NamespaceOfAPI$`)
	paths, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	files := token.NewFileSet()
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(files, path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if use, ok := node.(*ast.SelectorExpr); ok && asks.MatchString(use.Sel.Name) {
				t.Errorf("%s uses %s: declare a need, or let the framework answer", files.Position(use.Pos()), use.Sel.Name)
			}
		}
	}
}
