package clustertest

import (
	_ "embed"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"
)

//go:embed testdata/clusterapi.yaml
var clusterAPIObjects []byte

// ClusterAPI returns one of the objects that testdata/clusterapi.yaml has from the real controllers.
func ClusterAPI(key string) *unstructured.Unstructured {
	var all map[string]*unstructured.Unstructured
	utilruntime.Must(yaml.Unmarshal(clusterAPIObjects, &all))
	return all[key]
}
