package tools

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// mirror serves releases in the layouts of their projects. Each program's content is its name.
type mirror struct {
	*testing.T
	// tampered ends the path of a file that differs from its checksum.
	tampered string
	requests atomic.Int32
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.requests.Add(1)
	dir, name := path.Split(r.URL.Path)
	version := path.Base(dir)
	etcd, oc := fmt.Sprintf("etcd-%s-linux-%s", version, runtime.GOARCH), "openshift-client-linux-"+version+".tar.gz"
	archives := map[string][]byte{etcd + ".tar.gz": m.archive(etcd + "/etcd"), oc: m.archive("oc")}
	var body []byte
	switch program, isSum := strings.CutSuffix(name, ".sha256"); {
	case strings.HasPrefix(name, "coredns_") && isSum:
		body = fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(m.archive("coredns")), program)
	case strings.HasPrefix(name, "coredns_"):
		body = m.archive("coredns")
	case isSum:
		body = fmt.Appendf(nil, "%x", sha256.Sum256([]byte(program)))
	case name == "SHA256SUMS" || name == "sha256sum.txt":
		for file, content := range archives {
			body = fmt.Appendf(body, "%x  %s\n", sha256.Sum256(content), file)
		}
	case strings.HasPrefix(name, "kube"):
		body = []byte(name)
	default:
		body = archives[name]
	}
	if m.tampered != "" && strings.HasSuffix(name, m.tampered) {
		body = append(body, 0)
	}
	_, _ = w.Write(body)
}

func (m *mirror) archive(file string) []byte {
	var buffer bytes.Buffer
	zipped := gzip.NewWriter(&buffer)
	archive, content := tar.NewWriter(zipped), path.Base(file)
	err := archive.WriteHeader(&tar.Header{Name: file, Mode: 0o755, Size: int64(len(content))})
	_, writeErr := archive.Write([]byte(content))
	if err := errors.Join(err, writeErr, archive.Close(), zipped.Close()); err != nil {
		m.Error(err)
	}
	return buffer.Bytes()
}

// fetcher returns a function that runs tools.sh against the mirror.
func (m *mirror) fetcher(cache string) func() error {
	if runtime.GOOS != "linux" {
		m.Skip("the lab's programs are fetched only on Linux")
	}
	server := httptest.NewServer(m)
	m.Cleanup(server.Close)
	return func() error {
		cmd := exec.CommandContext(m.Context(), "../../../tools.sh", "programs")
		cmd.Env = []string{
			"PATH=" + os.Getenv("PATH"), "NODELIFE_TOOLS=" + cache, "NODELIFE_TOOLS_SOURCE=release", "NODELIFE_TOOLS_MIRROR=" + server.URL,
		}
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	}
}

func TestReleasesAreFetchedOnce(t *testing.T) {
	m, cache := &mirror{T: t}, filepath.Join(t.TempDir(), "with space")
	fetch := m.fetcher(cache)
	var runs sync.WaitGroup
	for range 3 {
		runs.Go(func() {
			if err := fetch(); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	programs := []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy", "etcd", "coredns", "oc"}
	for _, program := range programs {
		if content, err := os.ReadFile(filepath.Join(cache, "programs/bin", program)); string(content) != program {
			t.Errorf("%s holds %q: %v", program, content, err)
		}
	}
	if err := fetch(); err != nil || int(m.requests.Load()) != 2*len(programs) {
		t.Errorf("four runs made %d requests, want one for each program and each checksum: %v", m.requests.Load(), err)
	}
}

func TestATamperedReleaseIsRefused(t *testing.T) {
	for _, tampered := range []string{"kubelet", ".tar.gz", ".tgz"} {
		cache := t.TempDir()
		if err := (&mirror{T: t, tampered: tampered}).fetcher(cache)(); err == nil || !strings.Contains(err.Error(), "checksum mismatch") {
			t.Errorf("%s: got %v", tampered, err)
		}
		if entries, err := os.ReadDir(cache); err != nil || len(entries) != 1 {
			t.Errorf("%s: the cache holds %v, want only its lock: %v", tampered, entries, err)
		}
	}
}
