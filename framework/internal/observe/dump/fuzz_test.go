package dump

import (
	"strings"
	"testing"
	"time"

	st "github.com/nodelife/nodelife/framework/internal/statetest"

	"github.com/nodelife/nodelife/framework/internal/observe/snapshot"
	"github.com/nodelife/nodelife/framework/state"
)

func FuzzArchive(f *testing.F) {
	small := files{nodeDir + "1.yaml": asYAML(st.Node(1)), root + "timestamp": mustGather(0)[root+"timestamp"]}
	list := []byte(asYAML(listOf(st.Node(0), st.Machine(0))))
	for _, seed := range [][]byte{small.tar(), gzipped(small.tar()), small.zip(), gatherExtra().zip(), list} {
		f.Add(seed)
	}
	tight := limits{files: 100, file: 1 << 20, total: 1 << 22, yamlFile: 1 << 16, jsonFile: 1 << 16, objects: 1 << 20}
	f.Fuzz(func(t *testing.T, data []byte) {
		d, err := readArchive(t.Context(), data, tight)
		if (d == nil) == (err == nil) {
			t.Fatalf("got %v and the error %v", d, err)
		}
		if err == nil && len(d.Cluster.Hosts()) < len(d.Cluster.Nodes) {
			t.Errorf("a Node is no host: %s", summary(d))
		}
	})
}

func FuzzDecode(f *testing.F) {
	for i, object := range []any{st.Node(1), st.Machine(1), st.Request("csr", "a", time.Minute, "a"), st.Pool("worker", 1)} {
		f.Add(asYAML(object), uint8(i))
		f.Add("\ufeff"+asJSON(listOf(object)), uint8(i))
	}
	f.Add(infrastructure, uint8(4))
	f.Fuzz(func(t *testing.T, data string, which uint8) {
		kind := snapshot.Kinds[int(which)%len(snapshot.Kinds)]
		found, err := decode(strings.NewReader(data), place{role: objects, kind: kind, origin: origin{flat: which > 127}})
		var p part
		p.store("file", found, err)
		if (len(p.answered) > 0 && len(p.damaged) > 0) || (err != nil && len(p.items) > 0) {
			t.Errorf("a file must be either read or a gap: %+v, %v", found, err)
		}
		p.fill(snapshot.New(state.New("")), func(*snapshot.Kind) bool { return true })
	})
}

func FuzzPathAndTimestamp(f *testing.F) {
	for path, content := range mustGather(1).with(gatherExtra()) {
		f.Add(path, content[:min(len(content), 100)])
	}
	f.Fuzz(func(t *testing.T, path, content string) {
		found := locate(path)
		if (found.kind != nil && found.role != objects) || found != locate(strings.ReplaceAll(path, "/", `\`)) {
			t.Errorf("%q is located as %+v", path, found)
		}
		if s := nearestSpan(found.root, map[string]span{".": parseSpan([]byte(content))}); !s.end.IsZero() && s.end.Before(s.start) {
			t.Errorf("%v ends before it starts", s)
		}
	})
}
