package ledger

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/atomicfile"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/internal/userfile"
)

const (
	// Schema is the newest version of the ledger that this release reads.
	Schema = 3
	// FileName is the copy's name in an artifact directory.
	FileName = "nodelife-ledger.json"

	configMapName   = facts.LedgerName
	configMapKey    = "ledger.json"
	configMapSource = "ConfigMap " + metav1.NamespaceDefault + "/" + configMapName
)

// Document is the ledger as it is stored. It holds the open entries only.
type Document struct {
	Schema    int    `json:"schema"`
	ClusterID string `json:"clusterID"`
	// InfraID and Platform let an adapter be built when the cluster is gone.
	InfraID  string                `json:"infraID"`
	Platform configv1.PlatformType `json:"platform"`
	Entries  []Entry               `json:"entries"`
}

// schemaOf returns the oldest schema that can hold the entries. An earlier release can then
// still clean up what it knows, and refuses a ledger from which it would drop an entry.
func schemaOf(entries []Entry) int {
	schema := 1
	for _, entry := range entries {
		switch {
		case isOfClusterAPI(entry):
			return 3
		case entry.NodeHealthCheck != nil || entry.Patch != nil || entry.Controller != nil || len(entry.unknown) > 0:
			schema = 2
		}
	}
	return schema
}

// isOfClusterAPI is true of the entries that a release of schema 2 would take for its own, and close with nothing undone.
// It would look for a clone, a health check or a borrowed worker's Machine in the Machine API,
// and would take the Cluster that owns an object for an adopter.
func isOfClusterAPI(entry Entry) bool {
	return (entry.MachineSet != nil && entry.MachineSet.Template != nil) || (entry.HealthCheck != nil && entry.HealthCheck.ClusterAPI) ||
		(entry.Worker != nil && entry.Worker.MachineNamespace != "") ||
		(entry.Object != nil && entry.Object.Namespace == state.ClusterAPINamespace)
}

func decode(data []byte, source string) (Document, error) {
	var doc Document
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	// The version is read first: a later format need not fit this one's types.
	var header struct{ Schema int }
	if err := json.Unmarshal(data, &header); err != nil {
		return doc, fmt.Errorf("the ledger in %s is damaged: %w", source, err)
	}
	if header.Schema < 1 {
		return doc, fmt.Errorf("%s is not a nodelife ledger: it has no schema", source)
	}
	if header.Schema > Schema {
		return doc, fmt.Errorf("the ledger in %s has schema %d and this release reads up to %d: use a newer nodelife",
			source, header.Schema, Schema)
	}
	if err := json.Unmarshal(data, &doc); err != nil {
		return doc, fmt.Errorf("the ledger in %s is damaged: %w", source, err)
	}
	return doc, nil
}

// Read returns a cluster's ledger, which is empty if it has none.
func Read(ctx context.Context, c *cluster.Connection) (Document, error) {
	doc, _, err := read(ctx, c)
	return doc, err
}

// read also returns the ConfigMap, or nil if there is none.
func read(ctx context.Context, c *cluster.Connection) (Document, *corev1.ConfigMap, error) {
	stored, err := c.Kube.CoreV1().ConfigMaps(metav1.NamespaceDefault).Get(ctx, configMapName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return Document{Schema: 1, ClusterID: c.ID(), InfraID: c.Infrastructure.Status.InfrastructureName, Platform: c.Platform()}, nil, nil
	}
	if err != nil {
		return Document{}, nil, fmt.Errorf("reading the ledger: %w", err)
	}
	doc, err := Decode(stored)
	if err == nil && doc.ClusterID != c.ID() {
		return Document{}, nil, fmt.Errorf(
			"the ledger in %s was written for cluster %s, and this is %s: check what it lists, then delete it",
			configMapSource, doc.ClusterID, c.ID())
	}
	return doc, stored, err
}

// mostCopyMiB is far above the 1 MiB that the ledger's ConfigMap can hold.
const mostCopyMiB = 16

// Decode returns the ledger in a cluster's ConfigMap.
func Decode(stored *corev1.ConfigMap) (Document, error) {
	return decode([]byte(stored.Data[configMapKey]), configMapSource)
}

// ReadCopy returns the copy in an artifact directory, which is empty if there is none.
func ReadCopy(dir string) (Document, error) {
	path := filepath.Join(dir, FileName)
	data, err := userfile.Read(path, mostCopyMiB)
	if errors.Is(err, fs.ErrNotExist) {
		return Document{}, nil
	}
	if err != nil {
		return Document{}, fmt.Errorf("reading the ledger's copy: %w", err)
	}
	return decode(data, path)
}

// WriteCopy stores doc in an artifact directory, or removes the copy if nothing is open.
func WriteCopy(dir string, doc Document) error {
	path := filepath.Join(dir, FileName)
	if len(doc.Entries) == 0 {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	doc.Schema = schemaOf(doc.Entries)
	doc.Entries = withoutValues(doc.Entries)
	return atomicfile.WriteJSON(path, doc)
}

// withoutValues leaves out what was read from other people's objects, as the copy is published with the other artifacts.
// No release restores anything from a copy: see [Entry.Marked].
func withoutValues(entries []Entry) []Entry {
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if entry.Worker != nil {
			worker := *entry.Worker
			worker.Labels, worker.Annotations, worker.Taints = nil, nil, nil
			entries[i].Worker = &worker
		}
		if entry.Patch != nil {
			entries[i].Patch = &Patch{Object: entry.Patch.Object, UID: entry.Patch.UID}
		}
	}
	return entries
}

// Describe lists entries for a person.
func Describe(entries []Entry) []string {
	lines := []string{}
	for _, entry := range entries {
		lines = append(lines, entry.String())
	}
	return lines
}
