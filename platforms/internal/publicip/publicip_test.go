package publicip

import (
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/clustertest"
)

func clusterWithDNS(t *testing.T, spec map[string]any) platform.Cluster {
	cluster := clustertest.New(nil)
	dns := &unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any{"name": "cluster"}, "spec": spec}}
	_, err := cluster.Dynamic.Resource(configv1.GroupVersion.WithResource("dnses")).Create(t.Context(), dns, metav1.CreateOptions{})
	NewWithT(t).Expect(err).To(Succeed())
	return cluster
}

func TestRequestLeavesOneSpellingAndAllElse(t *testing.T) {
	g := NewWithT(t)
	cluster := clusterWithDNS(t, map[string]any{"publicZone": map[string]any{"id": "Z1"}})
	got, err := Request(t.Context(), cluster, []byte(`{"publicIP":false,"future":{"n":9007199254740993},"natRule":null}`), "publicIp")
	g.Expect(err).To(Succeed())
	g.Expect(string(got)).To(Equal(`{"future":{"n":9007199254740993},"natRule":null,"publicIp":true}`))

	for _, bad := range []string{"", "null", "[]"} {
		g.Expect(Request(t.Context(), cluster, []byte(bad), "publicIp")).Error().To(MatchError(ContainSubstring("provider spec")))
	}
}

func TestPrivateClusterDoesNotApply(t *testing.T) {
	_, err := Request(t.Context(), clusterWithDNS(t, map[string]any{}), []byte(`{}`), "publicIP")
	NewWithT(t).Expect(err).To(BeAssignableToTypeOf(&platform.NotApplicableError{}))
}
