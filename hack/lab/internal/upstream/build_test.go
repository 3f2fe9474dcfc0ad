package upstream

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

var greeter = Program{Module{Pin: "greeter", Path: "example.invalid/greeter"}, "example.invalid/greeter/cmd/greet"}

const greeterSource = "package main\n\nfunc main() { print(\"fixed\") }\n"

// newStore pins a module that lies in the directory that it also returns.
func newStore(t *testing.T) (store Store, module string) {
	t.Helper()
	t.Setenv("GOPROXY", "off")
	dir := t.TempDir()
	module = filepath.Join(dir, "module")
	err := os.CopyFS(dir, fstest.MapFS{
		"module/go.mod":            {Data: []byte("module example.invalid/greeter\n\ngo 1.21\n")},
		"module/cmd/greet/name.go": {Data: []byte("package main\n\nimport _ \"example.invalid/library/name\"\n")},
		"module/cmd/other/main.go": {Data: []byte(greeterSource)},
		"library/go.mod":           {Data: []byte("module example.invalid/library\n\ngo 1.21\n")},
		"library/name/name.go":     {Data: []byte("package name\n")},
		"module/cmd/greet/main.go": {Data: []byte(greeterSource)},
		"pins/greeter/go.mod": {Data: []byte(
			"module pin\n\ngo 1.21\n\nrequire example.invalid/greeter v1.0.0\n\nreplace example.invalid/greeter => " + module + "\n" +
				"require example.invalid/library v1.0.0\n\nreplace example.invalid/library => " + filepath.Join(dir, "library") + "\n")},
	})
	if err != nil {
		t.Fatal(err)
	}
	return Store{Pins: filepath.Join(dir, "pins"), Dir: filepath.Join(dir, "store")}, module
}

func TestARevertIsABuildOfItsOwn(t *testing.T) {
	store, module := newStore(t)
	unfix := Revert{greeter, "cmd/greet/main.go", `"fixed"`, `"unfixed"`, ""}
	foreign := Revert{MachineConfigDaemon, "elsewhere.go", "a", "b", ""}
	for _, step := range []struct {
		name    string
		reverts []Revert
		builds  bool
		prints  string
	}{
		{"as released", nil, true, "fixed"},
		{"reverted", []Revert{unfix}, true, "unfixed"},
		{"reverted again", []Revert{foreign, unfix}, false, "unfixed"},
		{"with another program's revert", []Revert{foreign}, false, "fixed"},
	} {
		var built bool
		if err := store.Build(t.Context(), greeter, step.reverts, func(string) { built = true }); err != nil {
			t.Fatal(err)
		}
		path, err := store.Path(greeter, step.reverts)
		if err != nil {
			t.Fatal(err)
		}
		out, err := exec.CommandContext(t.Context(), path).CombinedOutput()
		if err != nil || string(out) != step.prints || built != step.builds {
			t.Errorf("%s: built %t, printed %q: %v", step.name, built, out, err)
		}
	}
	if source, err := os.ReadFile(filepath.Join(module, unfix.File)); string(source) != greeterSource {
		t.Errorf("the module itself now has %q: %v", source, err)
	}
}

func TestAFailedBuildLeavesNoProgram(t *testing.T) {
	store, _ := newStore(t)
	for says, revert := range map[string]Revert{
		"0 times, not once": {greeter, "cmd/greet/main.go", "absent", "", ""},
		"2 times, not once": {greeter, "cmd/greet/main.go", "main", "", ""},
		"undefined: typo":   {greeter, "cmd/greet/main.go", `"fixed"`, "typo", ""},
	} {
		err := store.Build(t.Context(), greeter, []Revert{revert}, func(string) {})
		if path, _ := store.Path(greeter, []Revert{revert}); err == nil || !strings.Contains(err.Error(), says) || exists(path) {
			t.Errorf("got %v, want %q and no %s", err, says, path)
		}
	}
}
