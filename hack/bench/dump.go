package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"sigs.k8s.io/yaml"

	st "github.com/nodelife/nodelife/framework/state/statetest"
)

const (
	dumpNodes = 500
	dumpBytes = 1e9
	dumpRoot  = "must-gather.local.1/release-sha256-0/"
)

// measureDump audits a must-gather of 1 GB after compression. Like a real one it is nearly all logs.
func measureDump(ctx context.Context) ([]figure, error) {
	dir, err := os.MkdirTemp("", "nodelife-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "must-gather.tar.gz")
	if err := writeDump(path); err != nil {
		return nil, fmt.Errorf("writing a must-gather: %w", err)
	}
	listed, err := timed(ctx, "tar", "-tzf", path)
	if err != nil {
		return nil, err
	}
	audited, err := audit(ctx, 1, dumpNodes, "--from", path)
	return []figure{{
		"audit of a 1 GB must-gather.tar.gz", audited.String(), "tar -tzf: " + listed.Took.Round(10*time.Millisecond).String(), "twice tar, 300 MB",
		audited.Took <= 2*listed.Took && audited.Megabytes < 300,
	}}, err
}

func writeDump(path string) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()

	const pools = "cluster-scoped-resources/machineconfiguration.openshift.io/machineconfigpools/"
	objects := map[string]any{pools + "master.yaml": st.Pool("master", 1), pools + "worker.yaml": st.Pool("worker", dumpNodes-1)}
	for i := range dumpNodes {
		objects["cluster-scoped-resources/core/nodes/"+st.NodeName(i)+".yaml"] = st.Pad(st.Node(i))
		objects["namespaces/openshift-machine-api/machine.openshift.io/machines/"+st.MachineName(i)+".yaml"] = paddedMachine(i)
	}
	for name, object := range objects {
		text, err := yaml.Marshal(object)
		if err == nil {
			err = member(file, header(name, len(text)), text, make([]byte, -len(text)&511))
		}
		if err != nil {
			return err
		}
	}

	// Members of a gzip file are read as one stream, so one log is compressed once and serves every pod.
	var log, packed bytes.Buffer
	for chance := rand.New(rand.NewPCG(1, 0)); log.Len() < 1<<20; {
		fmt.Fprintf(&log, "2025-03-04T12:00:00.%09dZ I0304 controller.go:%d] synced object %x\n", chance.IntN(1e9), chance.IntN(500), chance.Uint64())
	}
	log.Truncate(1 << 20)
	err = member(&packed, log.Bytes())
	for i := 0; err == nil && i*packed.Len() < dumpBytes; i++ {
		if err = member(file, header(fmt.Sprint("namespaces/a/pods/pod-", i, "/c/c/logs/current.log"), log.Len())); err == nil {
			_, err = file.Write(packed.Bytes())
		}
	}
	return errors.Join(err, member(file, make([]byte, 1024)))
}

func header(name string, size int) []byte {
	var block bytes.Buffer
	_ = tar.NewWriter(&block).WriteHeader(&tar.Header{Name: dumpRoot + name, Size: int64(size), Mode: 0o644, ModTime: st.Now}) // A buffer takes anything.
	return block.Bytes()
}

func member(to io.Writer, parts ...[]byte) error {
	zipped := gzip.NewWriter(to)
	_, err := zipped.Write(bytes.Join(parts, nil))
	return errors.Join(err, zipped.Close())
}
