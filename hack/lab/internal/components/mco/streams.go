package mco

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
	"github.com/nodelife/nodelife/hack/lab/internal/openshift"
	"github.com/nodelife/nodelife/hack/lab/internal/ostree"
)

//go:embed templates/streams.yaml
var streamsManifest string

// defaultStream is that of a cluster which was installed before there were two.
const defaultStream = "rhel-9"

var streams = map[string]string{defaultStream: ostree.BaseImage, "rhel-10": ostree.RHEL10Image}

// publishStreams creates OSImageStream/cluster, as a release has it from 4.23 on.
func (s *standIn) publishStreams(ctx context.Context) error {
	// The object is refused until the CRD before it is served.
	return kube.Await(ctx, func(ctx context.Context) error {
		return openshift.ApplyTemplate(ctx, s.Client, streamsManifest, map[string]any{"Default": defaultStream, "Streams": streams})
	})
}

// streamImage returns the OS image of a pool's stream. A custom pool that names none has the worker pool's.
func streamImage(pool *mcfgv1.MachineConfigPool, all []mcfgv1.MachineConfigPool) (string, error) {
	name := pool.Spec.OSImageStream.Name
	for _, other := range all {
		if other.Name == machineconfig.Worker && pool.Name != machineconfig.Master {
			name = cmp.Or(name, other.Spec.OSImageStream.Name)
		}
	}
	image, known := streams[cmp.Or(name, defaultStream)]
	if !known {
		return "", fmt.Errorf("could not get OSImageStreamSet for pool %s: requested OSImageStream %s does not exist", pool.Name, name)
	}
	return image, nil
}
