package dump

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/state"
)

const whole = "AWS at 12:00:00: 2 nodes, 2 machines, 1 csrs, 2 pools, gaps map[], unreadable []"

func TestEveryWayOfSavingADumpReadsTheSame(t *testing.T) {
	base := mustGather(2)
	contents := func(change func(string) string) files {
		return base.each(func(path, content string) (string, string) { return path, change(content) })
	}
	paths := func(change func(string) string) files {
		return base.each(func(path, content string) (string, string) { return change(path), content })
	}
	withoutNodes := base.each(func(path, content string) (string, string) {
		if strings.HasPrefix(path, nodeDir) {
			return "", ""
		}
		return path, content
	})
	kindless := st.Node(1)
	kindless.Kind, kindless.APIVersion = "", ""
	for name, f := range map[string]files{
		"as gathered":             base,
		"without the top folders": paths(func(p string) string { return strings.TrimPrefix(p, root) }),
		"renamed and nested":      paths(func(p string) string { return "case 0123/namespaces/nodes/" + p }),
		"Windows line ends":       contents(func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }),
		"a byte-order mark":       contents(func(s string) string { return "\ufeff" + s }),
		"UTF-16": contents(func(s string) string {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s))
		}),
		"one typed list": withoutNodes.with(files{
			scoped + "core/nodes.yaml": asYAML(map[string]any{
				"apiVersion": "v1",
				"kind":       "NodeList",
				"items":      []any{st.Node(0), kindless},
			}),
		}),
		"several documents":    withoutNodes.with(files{scoped + "core/nodes.yml": asYAML(st.Node(0)) + asYAML(st.Node(1)) + "---\n"}),
		"a list and its items": base.with(files{scoped + "core/nodes.yaml": asYAML(listOf(st.Node(0), st.Node(1)))}),
		"a nested inspection": base.with(files{
			root + "inspect.local.2/cluster-scoped-resources/core/nodes/0.yaml": base[nodeDir+"0.yaml"],
		}),
		"from a Mac": base.with(files{
			nodeDir + "._0.yaml":             "\x00\x05\x16\x07",
			"__MACOSX/" + nodeDir + "1.yaml": "\x00",
			nodeDir + ".DS_Store":            "\x00",
		}),
		"among namesakes": base.with(files{
			configDir + "nodes.yaml": "apiVersion: config.openshift.io/v1\nkind: Node\nmetadata:\n  name: cluster\n",
			scoped + "apiextensions.k8s.io/customresourcedefinitions/machines.machine.openshift.io.yaml": "{",
			root + "namespaces/openshift-machine-api/cluster.x-k8s.io/machines/0.yaml":                   "{",
			root + "network_logs/nodes.json": "{",
		}),
		"gather-extra": gatherExtra().with(files{"artifacts/machines.cluster.x-k8s.io.json": "{", "artifacts/nodes/a/journal.gz": "x"}),
		"gather-extra, gzipped": gatherExtra().each(func(path, content string) (string, string) {
			return path + ".gz", string(gzipped([]byte("\ufeff" + content)))
		}),
	} {
		backslashed := f.each(func(path, content string) (string, string) { return strings.ReplaceAll(path, "/", `\`), content })
		dotted := f.each(func(path, content string) (string, string) { return "./" + path, content })
		for format, path := range map[string]string{
			"directory": f.directory(t), "tar": saved(t, dotted.tar()), "tar.gz": saved(t, gzipped(f.tar())),
			"zip": saved(t, f.zip()), "Windows zip": saved(t, backslashed.zip()),
		} {
			d, err := Read(t.Context(), path)
			if err != nil {
				t.Errorf("%s, as a %s: %v", name, format, err)
			} else if got := summary(d); got != whole {
				t.Errorf("%s, as a %s: got %s", name, format, got)
			}
		}
	}
}

func TestTheLaterOfTwoCopiesCounts(t *testing.T) {
	older, newer := st.Node(1), st.Node(1)
	older.ResourceVersion, newer.ResourceVersion, newer.Spec.Unschedulable = "99", "100", true
	other := "other/cluster-scoped-resources/core/nodes/1.yaml"
	for _, f := range []files{
		{nodeDir + "1.yaml": asYAML(older), other: asYAML(newer)},
		{nodeDir + "1.yaml": asYAML(newer), other: asYAML(older)},
	} {
		NewWithT(t).Expect(must(Read(t.Context(), f.directory(t))).Cluster.Nodes[newer.Name].Spec.Unschedulable).To(BeTrue())
	}
}

func TestACorruptFileIsNamedAndLeavesAGap(t *testing.T) {
	node := asYAML(st.Node(1))
	for name, content := range map[string]string{
		"bad YAML":              "a: [",
		"bad JSON":              `{"kind": "Node"`,
		"binary":                "\x00\x01\x02",
		"an error message":      "error: the server is busy\nretry\n",
		"cut before its status": node[:strings.Index(node, "status:")],
		"cut before its kind":   "apiVersion: v1\n",
		"a mistyped kind":       strings.Replace(node, "kind: Node", "kind: NODE", 1),
		"a wrong type":          strings.Replace(node, "spec:\n", "spec:\n  unschedulable: [1]\n", 1),
		"swollen by aliases":    node + "x: &x " + strings.Repeat("a", 3000) + "\nz: [" + strings.Repeat("*x,", 900) + "]\n",
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			d := must(Read(t.Context(), mustGather(2).with(files{nodeDir + "1.yaml": content}).directory(t)))
			g.Expect(d.Unreadable).To(ConsistOf(HaveField("Path", nodeDir+"1.yaml")))
			g.Expect(d.Cluster.Gaps).To(Equal(gaps(state.Nodes, state.Partial)))
			g.Expect(d.Cluster.Nodes).To(HaveLen(1))
		})
	}
}

func TestEmptyIsUnknownAndAnEmptyListIsNone(t *testing.T) {
	g := NewWithT(t)
	read := func(f files) *Dump { return must(Read(t.Context(), f.directory(t))) }
	timedOut := read(gatherExtra().with(files{"artifacts/machines.json": ""}))
	g.Expect(timedOut.Cluster.Gaps).To(Equal(gaps(state.Machines, state.Partial)))
	g.Expect(timedOut.Unreadable).To(BeEmpty())
	g.Expect(read(gatherExtra().with(files{"artifacts/machines.json": asJSON(listOf())})).Cluster.Gaps).To(BeEmpty())

	f := mustGather(1)
	delete(f, csrDir+"csr-1.yaml")
	g.Expect(read(f).Cluster.Gaps).To(Equal(gaps(state.CSRs, state.Absent)))
	f = mustGather(1)
	delete(f, poolDir+"worker.yaml")
	g.Expect(read(f).Cluster.Gaps).To(Equal(gaps(state.Pools, state.Partial)))

	hosted := files{
		nodeDir + "1.yaml":                 asYAML(st.Node(1)),
		configDir + "infrastructures.yaml": infrastructure + "  controlPlaneTopology: External\n",
	}
	g.Expect(read(hosted).Cluster.Gaps).To(Equal(gaps(state.CSRs, state.Absent)))
}

func TestAnArchiveThatIsCutShortGivesWhatItHas(t *testing.T) {
	archive := gzipped(mustGather(2).tar())
	wrongSum := bytes.Clone(archive)
	wrongSum[len(wrongSum)-6]++
	for _, data := range [][]byte{archive[:len(archive)-100], wrongSum} {
		g, d := NewWithT(t), must(Read(t.Context(), saved(t, data)))
		g.Expect(d.Unreadable).To(ContainElement(HaveField("Reason", ContainSubstring("cut short or corrupt"))))
		g.Expect(d.Cluster.Gaps).To(HaveLen(4))
		g.Expect(d.Cluster.Nodes).To(HaveLen(2))
	}
}

func TestWhatIsNotOneDumpIsRefused(t *testing.T) {
	second := func(old, replacement string) string {
		return mustGather(1).with(mustGather(1).each(func(path, content string) (string, string) {
			return "second/" + path, strings.ReplaceAll(content, old, replacement)
		})).directory(t)
	}
	for path, want := range map[string]string{
		t.TempDir(): "not a must-gather",
		files{"README.md": "", "config/app.yaml": "a: b"}.directory(t): "not a must-gather",
		files{"must-gather.tar.gz": ""}.directory(t):                   "holds the archive must-gather.tar.gz",
		saved(t, nil):                            "not a must-gather",
		saved(t, []byte("some notes")):           "download: it is neither YAML nor JSON",
		saved(t, []byte("\xfd7zXZ\x00\x00")):     "xz archives are not read",
		saved(t, mustGather(1).zip()[:200]):      "corrupt zip",
		filepath.Join(t.TempDir(), "absent"):     "absent",
		second("Name: one", "Name: two"):         "more than one cluster",
		second("2025-03-04 13", "2025-03-05 13"): "hours apart",
	} {
		_, err := Read(t.Context(), path)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func readArchive(ctx context.Context, data []byte, limits limits) (*Dump, error) {
	return read(ctx, limits, func(visit visitor) error {
		return walkStream(bytes.NewReader(data), "archive", int64(len(data)), visit)
	})
}

func TestLimits(t *testing.T) {
	g := NewWithT(t)
	var promise bytes.Buffer
	g.Expect(tar.NewWriter(&promise).WriteHeader(&tar.Header{Name: "huge.log", Size: 1 << 40})).To(Succeed())
	_, err := readArchive(t.Context(), promise.Bytes(), defaultLimits)
	g.Expect(err).To(MatchError(ContainSubstring("huge.log is larger than 64 GiB")), "its header is enough")

	bomb := mustGather(2).with(files{"a/csr.json.gz": string(gzipped(make([]byte, 1<<20)))})
	for want, lower := range map[string]func(*limits){
		"more than 3 files":     func(l *limits) { l.files = 3 },
		"unpacks to more than":  func(l *limits) { l.total = 5000 },
		"0.yaml is larger":      func(l *limits) { l.yamlFile = 5000 },
		"csr.json.gz is larger": func(l *limits) { l.jsonFile = 5000 },
		"pools take more than":  func(l *limits) { l.objects = 5000 },
	} {
		lowered := defaultLimits
		lower(&lowered)
		_, err := readArchive(t.Context(), bomb.tar(), lowered)
		g.Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestTheClock(t *testing.T) {
	stamps := "2025-03-04 12:00:00 +0000 UTC m=+0\r\nnoise\r\n2025-03-04 18:00:00.25 +0530 +0530 m=+1800\r\n"
	for name, test := range map[string]struct {
		stamps       string
		newest, want time.Duration
	}{
		"the start, if nothing is later":  {stamps, -time.Hour, 0},
		"an object read during the run":   {stamps, 10 * time.Minute, 10 * time.Minute},
		"a node whose clock is far ahead": {stamps, 24 * time.Hour, 30 * time.Minute},
		"no timestamp file":               {"", -time.Hour, -time.Hour},
	} {
		NewWithT(t).Expect(parseSpan([]byte(test.stamps)).clock(st.Now.Add(test.newest))).To(Equal(st.Now.Add(test.want)), name)
	}
}

// BenchmarkRead reads a must-gather of 100 nodes and 256 MiB of logs.
func BenchmarkRead(b *testing.B) {
	path := filepath.Join(b.TempDir(), "must-gather.tar.gz")
	file := must(os.Create(path))
	buffered := bufio.NewWriter(file)
	zipped := must(gzip.NewWriterLevel(buffered, gzip.BestSpeed))
	archive := tar.NewWriter(zipped)
	mustGather(100).writeTar(archive)
	var log strings.Builder
	for log.Len() < 1<<20 {
		fmt.Fprintf(&log, "2025-03-04T12:00:00.%09dZ I0304 controller.go:%d] synced object %x\n",
			rand.IntN(1e9), rand.IntN(500), rand.Uint64())
	}
	for i := range 256 {
		files{fmt.Sprint(root, "namespaces/a/pods/", i, "/c/c/logs/current.log"): log.String()}.writeTar(archive)
	}
	for _, finish := range []func() error{archive.Close, zipped.Close, buffered.Flush, file.Close} {
		must(0, finish())
	}
	b.SetBytes(256 << 20)
	b.ReportAllocs()
	for b.Loop() {
		must(Read(b.Context(), path))
	}
}
