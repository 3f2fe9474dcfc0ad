package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/lab"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

func TestAPatchMustNameARealProgramAndAFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "a=b,c.patch")
	if err := os.WriteFile(file, []byte("--- a/x.go\n+++ b/x.go\n@@ -1 +1 @@\n-a\n+b\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	options := lab.Options{Platform: "aws", Real: []component.Name{component.MCO}}
	for _, name := range []string{"mco", "machine-config-operator", "machine-config-daemon"} {
		patches, err := readPatches(options, []string{name + "=" + file})
		if err != nil || len(patches) != 1 || patches[0].Module != upstream.MachineConfigDaemon.Path {
			t.Errorf("%s: got %+v: %v", name, patches, err)
		}
	}
	for argument, says := range map[string]string{
		"mco":                      "takes PROGRAM=FILE",
		"cloud-controller=" + file: `"cloud-controller" is not among this lab's real programs (machine-config-controller,`,
		"mco=" + file + ".absent":  "no such file",
		"mco=" + t.TempDir():       "is a directory",
	} {
		if _, err := readPatches(options, []string{argument}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", argument, err, says)
		}
	}
}
