package ci

import (
	"errors"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestUnitTestsLeaveTheLabOutOnMacOS(t *testing.T) {
	for system, wantLab := range map[string]bool{"Linux": true, "Darwin": false} {
		j := newJob(t, map[string]string{"bin/uname": "#!/bin/sh\necho " + system})
		cmd := exec.CommandContext(t.Context(), "make", "--directory=..", "--dry-run", "test-unit")
		cmd.Env = []string{"PATH=" + j.path("bin") + ":" + os.Getenv("PATH")}
		commands, err := cmd.CombinedOutput()
		if err != nil || !strings.Contains(string(commands), "go test") || strings.Contains(string(commands), "-C hack/lab") != wantLab {
			t.Errorf("on %s, make test-unit runs (%v):\n%s", system, err, commands)
		}
	}
}

// systemPackages are those whose names differ between Linux and macOS.
var systemPackages = []string{"syscall", "golang.org/x/sys/unix"}

// aboutSystem matches the type checker's errors for a name that one of those lacks.
var aboutSystem = regexp.MustCompile(`(undefined|unknown field).*\b(syscall|unix)\.\w|could not import (syscall|golang.org/x/sys/unix) `)

// systemOnly imports systemPackages, and no other.
type systemOnly struct{ types.Importer }

func (s systemOnly) Import(path string) (*types.Package, error) {
	if !slices.Contains(systemPackages, path) {
		return nil, errors.New("left out")
	}
	return s.Importer.Import(path)
}

// TestSystemCallsExistOnMacOS finds in seconds the usual reason why this module would not compile there.
// The whole proof compiles every dependency again, so only the lint of make test-long has it.
func TestSystemCallsExistOnMacOS(t *testing.T) {
	const format = `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{range .TestGoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}` +
		`{{range .XTestGoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`
	list := exec.CommandContext(t.Context(), "go", "list", "-f", format, "../...")
	list.Env, list.Stderr = append(os.Environ(), "GOOS=darwin"), t.Output()
	paths, err := list.Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}

	// The importer of source files knows no other context than the default one.
	usual := build.Default
	t.Cleanup(func() { build.Default = usual })
	build.Default.GOOS, build.Default.CgoEnabled = "darwin", false
	files := token.NewFileSet()
	system := systemOnly{importer.ForCompiler(files, "source", nil)}

	const linuxOnly = `package p; import "syscall"; var _ = syscall.SysProcAttr{Pdeathsig: syscall.SIGPWR, Setpgid: true}`
	if missing := missingNames(t, files, system, "linux-only.go", linuxOnly); len(missing) != 2 {
		t.Fatalf("a field and a constant of Linux alone gave %v", missing)
	}
	for path := range strings.Lines(string(paths)) {
		path = strings.TrimSuffix(path, "\n")
		for _, missing := range missingNames(t, files, system, path, read(t, path)) {
			t.Errorf("on macOS: %v", missing)
		}
	}
}

// missingNames checks one file by itself. Of the many errors that this gives, it returns those about systemPackages.
func missingNames(t *testing.T, files *token.FileSet, system types.Importer, path, source string) (missing []error) {
	t.Helper()
	file, err := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	config := types.Config{Importer: system, Error: func(err error) {
		if aboutSystem.MatchString(err.Error()) {
			missing = append(missing, err)
		}
	}}
	_, _ = config.Check(path, files, []*ast.File{file}, nil) // Error has had each error
	return missing
}
