package audit_test

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/internal/observe/audit"
	"github.com/nodelife/nodelife/framework/internal/observe/dump"
)

// realDumps returns healthy must-gathers of six nodes, such as those of the openshift/must-gather-clean project.
func realDumps(t *testing.T) []string {
	dir := os.Getenv("NODELIFE_TEST_DUMPS")
	if dir == "" {
		t.Skip("NODELIFE_TEST_DUMPS does not name a folder of real dumps")
	}
	paths, err := filepath.Glob(filepath.Join(dir, "*.tar.gz"))
	NewWithT(t).Expect(paths, err).NotTo(BeEmpty())
	return paths
}

func auditDump(t *testing.T, path string) *audit.Report {
	read, err := dump.Read(t.Context(), path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return audit.OfDump(read, audit.Options{})
}

// brokenCopy rewrites the files whose path contains a word. A file that becomes nil is left out.
func brokenCopy(t *testing.T, source, word string, change func([]byte) []byte) string {
	g := NewWithT(t)
	in, err := os.Open(source)
	g.Expect(err).NotTo(HaveOccurred())
	defer in.Close()
	unzipped, err := gzip.NewReader(in)
	g.Expect(err).NotTo(HaveOccurred())
	out, err := os.Create(filepath.Join(t.TempDir(), "broken.tar"))
	g.Expect(err).NotTo(HaveOccurred())
	defer out.Close()
	from, to := tar.NewReader(unzipped), tar.NewWriter(out)
	for {
		header, err := from.Next()
		if errors.Is(err, io.EOF) {
			g.Expect(to.Close()).To(Succeed())
			return out.Name()
		}
		content, readErr := io.ReadAll(from)
		g.Expect(errors.Join(err, readErr)).To(Succeed())
		if header.Typeflag == tar.TypeReg && strings.Contains(header.Name, word) {
			content = change(content)
			if content == nil {
				continue
			}
		}
		header.Size = int64(len(content))
		g.Expect(to.WriteHeader(header)).To(Succeed())
		g.Expect(to.Write(content)).To(Equal(len(content)))
	}
}

func replacing(pattern, replacement string) func([]byte) []byte {
	return func(content []byte) []byte {
		return regexp.MustCompile(pattern).ReplaceAll(content, []byte(replacement))
	}
}

func TestRealDumps(t *testing.T) {
	remove := func([]byte) []byte { return nil }
	for _, path := range realDumps(t) {
		healthy := auditDump(t, path)
		NewWithT(t).Expect(healthy.Summary()).To(Equal("6 nodes: no findings"))
		victim := healthy.Hosts[len(healthy.Hosts)-1]
		node, machine := "core/nodes/"+victim.Name, "machines/"+victim.Machine
		for name, test := range map[string]struct {
			word   string
			change func([]byte) []byte
			stage  string
			exit   int
		}{
			"a Failed Machine":  {machine, replacing("phase: Running", "phase: Failed"), "instance", 10},
			"no provider ID":    {node, replacing("providerID: .*", "{}"), "cloud-provider", 10},
			"a deleted Node":    {node, remove, "machine-link", 10},
			"a deleted Machine": {machine, remove, "machine-link", 10},
			"not Ready":         {node, replacing(`status: "True"`, `status: Unknown`), "ready", 10},
			"an unlisted address": {
				node, replacing("  addresses:\n", "$0  - {address: 192.0.2.9, type: InternalIP}\n"), "serving-csr", 10,
			},
			"a Degraded daemon":    {node, replacing("state: Done", "state: Degraded"), "machine-config", 10},
			"a stuck deletion":     {machine, replacing(`\n  creationTimestamp: (.*)`, "$0\n  deletionTimestamp: $1"), "removed", 10},
			"a corrupt Node":       {node, replacing("kind: Node", "kind: [Node"), "", 2},
			"an empty Machine":     {machine, replacing("(?s).*", "\n"), "", 0},
			"no Machines gathered": {"/machines/", remove, "", 0},
			"no CSRs gathered":     {"/certificatesigningrequests/", remove, "", 0},
			"no pools gathered":    {"/machineconfigpools/", remove, "", 0},
			"no Nodes gathered":    {"/core/nodes/", remove, "", 11},
			"no clock":             {"timestamp", remove, "", 0},
			"Windows line ends":    {"", replacing("\n", "\r\n"), "", 0},
		} {
			t.Run(filepath.Base(path)+"/"+name, func(t *testing.T) {
				g, report := NewWithT(t), auditDump(t, brokenCopy(t, path, test.word, test.change))
				var want []string
				if test.stage != "" {
					want = append(want, test.stage+" "+victim.Name)
				}
				g.Expect(summarise(report.Findings)).To(Equal(want))
				g.Expect(report.ExitCode()).To(Equal(test.exit))
			})
		}
	}
}
