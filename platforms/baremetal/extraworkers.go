package baremetal

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/nodelife/nodelife/platforms/internal/setting"
)

const (
	extraWorkers        = "extraworkers-secret"
	extraWorkersSetting = "Secret " + machineNamespace + "/" + extraWorkers
)

func (a *adapter) EnrollableHost(ctx context.Context) ([][]byte, error) {
	secret, err := a.cluster.Kube.CoreV1().Secrets(machineNamespace).Get(ctx, extraWorkers, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, setting.Missing(extraWorkersSetting, "there is no spare host to enrol")
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", extraWorkersSetting, err)
	}
	members, err := a.listMembers(ctx)
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
		worker, ok := strings.CutSuffix(key, "-bmh")
		if !ok {
			continue
		}
		object, hostJSON, err := manifest(secret.Data, key, "BareMetalHost")
		if err != nil {
			return nil, err
		}
		var candidate bareMetalHost
		if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &candidate) != nil {
			return nil, setting.Wrong(extraWorkersSetting, "key %s has a field of the wrong type", key)
		}
		isCandidate := func(h bareMetalHost) bool { return overlap(candidate.identity(), h.identity()) != "" }
		enrolled := slices.ContainsFunc(members.hosts, isCandidate)
		if enrolled || members.claim(candidate.identity()) != "" {
			continue
		}
		_, secretJSON, err := manifest(secret.Data, worker+"-secret", "Secret")
		if err != nil {
			return nil, err
		}
		return [][]byte{secretJSON, hostJSON}, nil
	}
	return nil, setting.Wrong(extraWorkersSetting, "it has no host that is not in the cluster already")
}

// manifest decodes one key. Its errors leave out the parser's, which may quote a password.
func manifest(data map[string][]byte, key, kind string) (*unstructured.Unstructured, []byte, error) {
	object := &unstructured.Unstructured{}
	if yaml.Unmarshal(data[key], object) != nil || object.GetKind() != kind || object.GetName() == "" {
		return nil, nil, setting.Wrong(extraWorkersSetting, "key %s does not hold a named %s", key, kind)
	}
	object.SetNamespace(cmp.Or(object.GetNamespace(), machineNamespace))
	encoded, err := object.MarshalJSON()
	return object, encoded, err
}
