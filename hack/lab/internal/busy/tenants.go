package busy

import (
	"bytes"
	"context"
	_ "embed" // for the tenants' manifests
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"strings"
	"text/template"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/openshift"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
	"github.com/nodelife/nodelife/hack/lab/internal/tools"
)

const (
	tenantNamespace = "tenants"
	// runningPods are two of web, one of queue and the database.
	runningPods = 4
)

//go:embed tenants.yaml
var tenantsText string

var tenants = template.Must(template.New("").Option("missingkey=error").Parse(tenantsText))

// deployTenants returns once every pod that has a place runs, and the database has written its data.
func (c *Cluster) deployTenants(ctx context.Context) error {
	var text bytes.Buffer
	err := tenants.Execute(&text, map[string]any{
		"Namespace": tenantNamespace, "Image": tools.DaemonImage, "Budgets": map[string]int{"web": 1, "queue": 0, "database": 1},
		"Workers": "[" + strings.Join(c.config.Workers, ", ") + "]", "NeighbourLabel": neighbourLabel,
		"StorageClass": storageClass, "TopologyLabel": topologyLabel, "VolumeNode": c.volumeNode(),
		"WitnessEndpoint": provider.Endpoint(witnessPort), "CA": base64.StdEncoding.EncodeToString(c.config.CA),
	})
	if err == nil {
		err = openshift.Apply(ctx, c.oc, &text)
	}
	if err != nil {
		return fmt.Errorf("creating the tenants: %w", err)
	}
	return kube.Await(ctx, func(ctx context.Context) error {
		var pods corev1.PodList
		var claim corev1.PersistentVolumeClaim
		err := errors.Join(c.config.Cache.List(ctx, &pods, client.InNamespace(tenantNamespace)),
			c.config.Cache.Get(ctx, client.ObjectKey{Namespace: tenantNamespace, Name: "data-database-0"}, &claim))
		if err != nil {
			return err
		}
		running := 0
		for _, pod := range pods.Items {
			if pod.Status.Phase == corev1.PodRunning {
				running++
			}
		}
		if running != runningPods {
			return fmt.Errorf("%d of the tenants' pods run, not %d", running, runningPods)
		}
		c.dataFile = path.Join(volumeDir, claim.Spec.VolumeName, "rows")
		if c.data, err = c.readData(); err == nil && c.data == "" {
			err = errors.New("the database has written nothing")
		}
		return err
	})
}

// readData reads the database's file from its host's disk, whether or not the host runs.
func (c *Cluster) readData() (string, error) {
	disk, err := c.volumeDisk()
	if err != nil {
		return "", err
	}
	defer disk.Close()
	data, err := disk.ReadFile(c.dataFile)
	return string(data), err
}
