package specpatch

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/text"
)

var specTypes = map[configv1.PlatformType]reflect.Type{
	configv1.AWSPlatformType:       reflect.TypeFor[machinev1.AWSMachineProviderConfig](),
	configv1.AzurePlatformType:     reflect.TypeFor[machinev1.AzureMachineProviderSpec](),
	configv1.GCPPlatformType:       reflect.TypeFor[machinev1.GCPMachineProviderSpec](),
	configv1.VSpherePlatformType:   reflect.TypeFor[machinev1.VSphereMachineProviderSpec](),
	configv1.BareMetalPlatformType: reflect.TypeFor[bareMetalSpec](),
}

// bareMetalSpec has the keys of the one provider spec that openshift/api lacks.
type bareMetalSpec struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Image           struct {
		URL      string `json:"url"`
		Checksum string `json:"checksum"`
	} `json:"image"`
	CustomDeploy struct {
		Method string `json:"method"`
	} `json:"customDeploy"`
	UserData     corev1.SecretReference `json:"userData"`
	HostSelector metav1.LabelSelector   `json:"hostSelector"`
}

// Knows reports whether a patch's keys can be checked on a platform.
func Knows(platform configv1.PlatformType) bool { return specTypes[platform] != nil }

// checkKeys refuses each key of a patch that the type lacks. A key that the cluster's own spec has is
// accepted all the same, as the cluster may be newer than the type.
func checkKeys(path string, patch, existing any, t reflect.Type) (err error) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return nil
	}
	if items, isList := patch.([]any); isList && t.Kind() == reflect.Slice {
		var example any
		if had, _ := existing.([]any); len(had) > 0 {
			example = had[0]
		}
		for i, item := range items {
			err = errors.Join(err, checkKeys(fmt.Sprintf("%s[%d].", strings.TrimSuffix(path, "."), i), item, example, t.Elem()))
		}
		return err
	}
	values, _ := patch.(map[string]any)
	if t.Kind() != reflect.Struct {
		return nil
	}
	fields := fieldsOf(t)
	had, _ := existing.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		_, inUse := had[key]
		switch {
		case fields[key] != nil:
			err = errors.Join(err, checkKeys(path+key+".", values[key], had[key], fields[key]))
		case inUse:
		case path == "" && slices.Contains([]string{"spec", "providerSpec", "value"}, key):
			err = errors.Join(err, fmt.Errorf("it has no key %q: give only what belongs under providerSpec.value", key))
		default:
			nearest := text.Nearest(key, slices.Sorted(maps.Keys(fields)))
			err = errors.Join(err, fmt.Errorf("it has no key %q: did you mean %q?", path+key, path+nearest))
		}
	}
	return err
}

// fieldsOf returns the types of a struct's fields by their keys, with those of the structs that it inlines.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		switch key, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case key == "" && field.Anonymous:
			maps.Copy(fields, fieldsOf(field.Type))
		case key != "" && key != "-":
			fields[key] = field.Type
		}
	}
	return fields
}
