package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/state"
)

// Entry is the intent to make one change, with all that its undoing needs. Exactly one of
// its pointers is set. Only a Worker and a Patch hold values from other people's objects,
// and the ledger's copy leaves those out.
type Entry struct {
	ID int `json:"id"`
	// Run is the mark of the run that wrote it.
	Run string `json:"run"`
	// Scenario is empty for what the whole run shares.
	Scenario string `json:"scenario,omitempty"`
	// At is by the API server's clock. What is older than this is not ours.
	At time.Time `json:"at"`

	Namespace   *Namespace   `json:"namespace,omitempty"`
	MachineSet  *MachineSet  `json:"machineSet,omitempty"`
	Host        *Host        `json:"host,omitempty"`
	Object      *Object      `json:"object,omitempty"`
	Worker      *Worker      `json:"worker,omitempty"`
	HealthCheck *HealthCheck `json:"healthCheck,omitempty"`
	Restart     *Restart     `json:"restart,omitempty"`
	Act         *Act         `json:"act,omitempty"`
	// These take schema 2, whose first release keeps an entry that it does not know, and says so.
	NodeHealthCheck *HealthCheck `json:"nodeHealthCheck,omitempty"`
	Patch           *Patch       `json:"patch,omitempty"`
	Controller      *Controller  `json:"controller,omitempty"`

	// unknown holds the fields that a later release wrote, so that rewriting the ledger keeps them.
	unknown map[string]json.RawMessage
}

// plainEntry is Entry without its JSON methods.
type plainEntry Entry

// UnmarshalJSON keeps the fields that this release does not know.
func (e *Entry) UnmarshalJSON(data []byte) error {
	var fields map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(data, (*plainEntry)(e)), json.Unmarshal(data, &fields)); err != nil {
		return err
	}
	for field := range reflect.TypeFor[Entry]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		delete(fields, name)
	}
	if len(fields) > 0 {
		e.unknown = fields
	}
	return nil
}

// MarshalJSON writes those fields back.
func (e Entry) MarshalJSON() ([]byte, error) {
	known, err := json.Marshal(plainEntry(e))
	if err != nil || len(e.unknown) == 0 {
		return known, err
	}
	fields := maps.Clone(e.unknown)
	if err := json.Unmarshal(known, &fields); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

// Namespace is where the run's pods live. It stands for them too.
type Namespace struct {
	Name string `json:"name"`
}

// MachineSet is a clone. It stands for its Machines and their instances, Nodes and CSRs.
type MachineSet struct {
	Name string `json:"name"`
	// Hosts are noted before a Machine goes, as nothing else ties a CSR or a stray Node to it.
	Hosts []Identity `json:"hosts,omitempty"`
	// Template is set for a clone in Cluster API, and is its copy of the provider's template. It takes schema 3.
	Template *Object `json:"template,omitempty"`
}

// Namespace returns that of the clone's API.
func (m *MachineSet) Namespace() string { return state.NamespaceOfAPI(m.Template != nil) }

// Identity is how a Machine's host shows itself to the cluster.
type Identity struct {
	ProviderID string `json:"providerID,omitempty"`
	// Names are those under which it may register.
	Names []string `json:"names,omitempty"`
}

// Host is a VM or a physical host added without the Machine API. It stands for its Node and CSRs too.
type Host struct {
	Plan platform.Plan `json:"plan"`
	// SANs are what the host is known to answer to, besides its name.
	SANs []string `json:"sans,omitempty"`
	// NodeUID is noted once the host has joined. Another Node of that name is someone else's.
	NodeUID types.UID `json:"nodeUID,omitempty"`
}

// IsVM reports whether the host was made by the run, and so bears its mark.
func (h *Host) IsVM() bool { return strings.Contains(h.Plan.NodeName, h.Plan.Mark) }

// Object is any other API object that the run creates and labels with its mark.
type Object struct {
	Group     string `json:"group,omitempty"`
	Version   string `json:"version"`
	Resource  string `json:"resource"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (o Object) String() string {
	return fmt.Sprintf("%s %s", o.Resource, strings.TrimPrefix(o.Namespace+"/"+o.Name, "/"))
}

// Patch is a change to an object that was there before the run.
type Patch struct {
	Object Object `json:"object"`
	// UID keeps a later object of that name from being changed back.
	UID    types.UID `json:"uid"`
	Fields []Field   `json:"fields"`
}

// Field is one changed value. Before or After is missing where the field was or is not set.
type Field struct {
	Path   []string `json:"path"`
	Before any      `json:"before,omitzero"`
	After  any      `json:"after,omitzero"`
}

// Worker is a borrowed node, with what a deleted Node would lose. It was not cordoned.
type Worker struct {
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Taints      []corev1.Taint    `json:"taints,omitempty"`

	// UID, ProviderID and Machine tell the same Node, the same host and a replacement apart. The first release did not write them.
	UID        types.UID `json:"uid,omitempty"`
	ProviderID string    `json:"providerID,omitempty"`
	Machine    string    `json:"machine,omitempty"`
	// MachineNamespace is set for a Machine of Cluster API. It takes schema 3.
	MachineNamespace string `json:"machineNamespace,omitempty"`
	// NodeDeleted is set before the run deletes the Node.
	NodeDeleted bool `json:"nodeDeleted,omitempty"`
}

// HealthCheck is a MachineHealthCheck or a NodeHealthCheck that the run pauses.
type HealthCheck struct {
	Name string `json:"name"`
	// ClusterAPI is true for a MachineHealthCheck of that API. It takes schema 3.
	ClusterAPI bool `json:"clusterAPI,omitempty"`
}

// Restart is a kubelet restart or a reboot armed on a borrowed host.
type Restart struct {
	Node string    `json:"node"`
	UID  types.UID `json:"uid"`
	Unit string    `json:"unit"`
	// Namespace and Image serve the pod that disarms it.
	Namespace string `json:"namespace"`
	Image     string `json:"image"`
	// BootID is the host's at the time. The unit does not outlive that boot. The first release did not write it.
	BootID string `json:"bootID,omitempty"`
	// KubeletOnly is true if the unit does not reboot the host, and so harms no pod by firing late.
	KubeletOnly bool `json:"kubeletOnly,omitempty"`
}

// Controller is a program of the whole cluster whose pods the run deletes. It stands for the wait until the program is back.
type Controller struct {
	Name string `json:"name"`
	// Pods and Leases are how it stood before. Leases holds the holder of each, by the Lease's name.
	Pods   []types.UID       `json:"pods"`
	Leases map[string]string `json:"leases,omitempty"`
}

// Act is a change to something that another entry removes or restores. It is there for the record.
type Act struct {
	What string `json:"what"`
}

// Marked reports whether what the entry describes carries the run's mark, so that undoing
// it long afterwards cannot touch anything else.
func (e Entry) Marked() bool {
	return e.Namespace != nil || e.MachineSet != nil || e.Object != nil || (e.Host != nil && e.Host.IsVM())
}

func (e Entry) String() string {
	switch {
	case e.Namespace != nil:
		return "namespace " + e.Namespace.Name
	case e.MachineSet != nil:
		return "MachineSet " + e.MachineSet.Name + " and its hosts"
	case e.Host != nil:
		return "added host " + e.Host.Plan.NodeName
	case e.Object != nil:
		return e.Object.String()
	case e.Patch != nil:
		return "changed " + e.Patch.Object.String()
	case e.Worker != nil:
		return "borrowed worker " + e.Worker.Name
	case e.HealthCheck != nil:
		return "paused MachineHealthCheck " + e.HealthCheck.Name
	case e.NodeHealthCheck != nil:
		return "paused NodeHealthCheck " + e.NodeHealthCheck.Name
	case e.Restart != nil:
		return "restart armed on " + e.Restart.Node
	case e.Controller != nil:
		return "restarted " + e.Controller.Name + ", until it is back"
	case e.Act != nil:
		return e.Act.What
	}
	return fmt.Sprintf("entry %d, of a kind that this release does not know", e.ID)
}
