package dump

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/state"
)

// files is a dump: each file's content by its path.
type files map[string]string

const (
	root       = "must-gather.local.1/image/"
	scoped     = root + "cluster-scoped-resources/"
	nodeDir    = scoped + "core/nodes/"
	csrDir     = scoped + "certificates.k8s.io/certificatesigningrequests/"
	poolDir    = scoped + "machineconfiguration.openshift.io/machineconfigpools/"
	configDir  = scoped + "config.openshift.io/"
	machineDir = root + "namespaces/openshift-machine-api/machine.openshift.io/machines/"

	infrastructure = `apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata:
  name: cluster
status:
  infrastructureName: one
  platform: AWS
`
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func asYAML(object any) string { return "---\n" + string(must(yaml.Marshal(object))) }

func asJSON(object any) string { return string(must(json.Marshal(object))) }

func listOf(items ...any) any {
	return map[string]any{"apiVersion": "v1", "kind": "List", "items": items}
}

func mustGather(hosts int) files {
	f := files{
		root + "timestamp":                         "2025-03-04 13:00:00.5 +0100 CET m=+0.1\n2025-03-04 13:40:00.1 +0100 CET m=+2400.2\n",
		configDir + "infrastructures/cluster.yaml": infrastructure,
		csrDir + "csr-1.yaml":                      asYAML(st.Request("csr-1", "new", time.Minute)),
		poolDir + "master.yaml":                    asYAML(st.Pool("master", 1)),
		poolDir + "worker.yaml":                    asYAML(st.Pool("worker", hosts-1)),
	}
	for i := range hosts {
		f[fmt.Sprint(nodeDir, i, ".yaml")], f[fmt.Sprint(machineDir, i, ".yaml")] = asYAML(st.Pad(st.Node(i))), asYAML(st.Machine(i))
	}
	return f
}

func gatherExtra() files {
	return files{
		"artifacts/nodes.json":              asJSON(listOf(st.Node(0), st.Node(1))),
		"artifacts/machines.json":           asJSON(listOf(st.Machine(0), st.Machine(1))),
		"artifacts/csr.json":                asJSON(listOf(st.Request("csr-1", "new", 0))),
		"artifacts/machineconfigpools.json": asJSON(listOf(st.Pool("master", 1), st.Pool("worker", 1))),
	}
}

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

func (f files) each(change func(path, content string) (string, string)) files {
	changed := files{}
	for path, content := range f {
		path, content = change(path, content)
		if path != "" {
			changed[path] = content
		}
	}
	return changed
}

func (f files) directory(t testing.TB) string {
	dir := t.TempDir()
	for name, content := range f {
		path := filepath.Join(dir, filepath.FromSlash(name))
		must(0, os.MkdirAll(filepath.Dir(path), 0o755))
		must(0, os.WriteFile(path, []byte(content), 0o644))
	}
	return dir
}

func (f files) writeTar(archive *tar.Writer) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		must(0, archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(f[name])), Mode: 0o644}))
		must(io.WriteString(archive, f[name]))
	}
}

func (f files) tar() []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	f.writeTar(archive)
	return must(&out, archive.Close()).Bytes()
}

func (f files) zip() []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range f {
		must(io.WriteString(must(archive.Create(name)), content))
	}
	return must(&out, archive.Close()).Bytes()
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	must(writer.Write(data))
	return must(&out, writer.Close()).Bytes()
}

// saved writes an archive under a name that says nothing of its format.
func saved(t testing.TB, data []byte) string {
	return filepath.Join(files{"download": string(data)}.directory(t), "download")
}

func summary(d *Dump) string {
	c := d.Cluster
	return fmt.Sprintf("%s at %s: %d nodes, %d machines, %d csrs, %d pools, gaps %v, unreadable %v",
		c.Platform, c.Taken.Format(time.TimeOnly), len(c.Nodes), len(c.Machines), len(c.CSRs), len(c.Pools), c.Gaps, d.Unreadable)
}

func gaps(kind state.Kind, gap state.Gap) map[state.Kind]state.Gap {
	return map[state.Kind]state.Gap{kind: gap}
}
