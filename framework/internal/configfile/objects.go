package configfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	strictjson "sigs.k8s.io/json"

	"github.com/nodelife/nodelife/framework/state"
)

const machineConfigKind, kubeletConfigKind, runtimeConfigKind = "MachineConfig", "KubeletConfig", "ContainerRuntimeConfig"

var kinds = []string{machineConfigKind, kubeletConfigKind, runtimeConfigKind}

// mostName leaves room for the pool's name, which the pool's copy has in front.
const mostName = 200

// config is one object of the file.
type config struct {
	kind   string
	object state.Object
	// spec is the object's as JSON, with its keys in order and without a pool selector.
	spec string
}

func (c config) String() string { return strings.TrimSpace(c.kind + " " + c.object.GetName()) }

// header is all that is read of an object besides its spec. The rest belongs to the cluster that it came from.
type header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name        string         `json:"name"`
		Annotations map[string]any `json:"annotations"`
	} `json:"metadata"`
	Spec   json.RawMessage   `json:"spec"`
	Status json.RawMessage   `json:"status"`
	Items  []json.RawMessage `json:"items"`
	// Variant is set in a Butane config.
	Variant string `json:"variant"`
}

func (f *File) configsIn(d document) (configs []config, _ error) {
	var h header
	unknown, err := strictjson.UnmarshalStrict(d.json, &h, strictjson.DisallowUnknownFields)
	switch {
	case err != nil:
		return nil, errors.New("it is no Kubernetes object, with an apiVersion, a kind and a spec")
	case h.Variant != "":
		return nil, errors.New("it is a Butane config: make a MachineConfig of it with butane")
	case h.Kind == "":
		return nil, errors.New("it has no kind")
	case strings.HasSuffix(h.Kind, "List"):
		for i, item := range h.Items {
			found, err := f.configsIn(document{d.line, item})
			if err != nil {
				return nil, fmt.Errorf("item %d: %w", i+1, err)
			}
			configs = append(configs, found...)
		}
		return configs, nil
	case h.Kind == "MachineConfigPool":
		f.note("MachineConfigPool %s is left out, as the worker has a pool of its own", h.Metadata.Name)
		return nil, nil
	}
	read, err := h.config(unknown)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", strings.TrimSpace(h.Kind+" "+h.Metadata.Name), err)
	}
	return []config{read}, nil
}

// config refuses a field that the API would drop in silence, as the run would then test another config than was meant.
func (h header) config(unknown []error) (config, error) {
	meta := metav1.ObjectMeta{Name: h.Metadata.Name}
	read := config{kind: h.Kind}
	var spec any
	switch h.Kind {
	case machineConfigKind:
		object := &mcfgv1.MachineConfig{ObjectMeta: meta}
		read.object, spec = object, &object.Spec
	case kubeletConfigKind:
		object := &mcfgv1.KubeletConfig{ObjectMeta: meta}
		read.object, spec = object, &object.Spec
	case runtimeConfigKind:
		object := &mcfgv1.ContainerRuntimeConfig{ObjectMeta: meta}
		read.object, spec = object, &object.Spec
	default:
		return read, errors.New("only a MachineConfig, a KubeletConfig or a ContainerRuntimeConfig can be kept to one worker")
	}
	if err := cmp.Or(h.check(), outsideMetadata(unknown)); err != nil {
		return read, err
	}
	unknown, err := strictjson.UnmarshalStrict(h.Spec, spec)
	if err != nil {
		return read, withoutValue(err)
	}
	if len(unknown) > 0 {
		return read, fmt.Errorf("its spec has the %w", unknown[0])
	}
	read.spec, err = canonical(spec)
	return read, err
}

func (h header) check() error {
	_, generated := h.Metadata.Annotations[state.MCOPrefix+"generated-by-controller-version"]
	switch name := h.Metadata.Name; {
	case h.APIVersion != mcfgv1.GroupVersion.String():
		return fmt.Errorf("its apiVersion is not %s", mcfgv1.GroupVersion)
	case generated || strings.HasPrefix(name, "rendered-"):
		return errors.New("the operator generated it for another cluster, whose credentials and images it may hold: " +
			"keep only what the administrator made")
	case name != "" && (len(name) > mostName || len(validation.IsDNS1123Subdomain(name)) > 0):
		return fmt.Errorf("its name is not up to %d lower-case letters, digits, hyphens and dots", mostName)
	case len(h.Spec) == 0 || string(h.Spec) == "null":
		return errors.New("it has no spec")
	}
	return nil
}

// outsideMetadata finds a field that has lost its indentation, and so its place in the spec.
func outsideMetadata(unknown []error) error {
	for _, err := range unknown {
		if !strings.HasPrefix(err.Error(), `unknown field "metadata.`) {
			return fmt.Errorf("it has the %w", err)
		}
	}
	return nil
}

func withoutValue(err error) error {
	// The message is "cannot unmarshal VALUE into Go struct field PATH of type TYPE".
	if _, field, found := strings.Cut(err.Error(), " into Go struct field "); found {
		path, wanted, _ := strings.Cut(field, " of type ")
		_, path, _ = strings.Cut(path, ".")
		return fmt.Errorf("spec.%s takes a value of type %s", path, wanted)
	}
	return errors.New("its spec has a value of the wrong type")
}

func canonical(spec any) (string, error) {
	var fields map[string]any
	data, err := json.Marshal(spec)
	if err == nil {
		err = json.Unmarshal(data, &fields)
	}
	if err == nil {
		delete(fields, "machineConfigPoolSelector")
		data, err = json.Marshal(fields)
	}
	if err != nil {
		return "", errors.New("its spec cannot be encoded")
	}
	return string(data), nil
}
