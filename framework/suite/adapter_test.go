package suite

import (
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodelife/nodelife/framework/platform"
)

func TestASuiteThatNamesNoAdapterGetsTheBuiltInOnes(t *testing.T) {
	g := NewWithT(t)
	onAWS := platform.Cluster{Infrastructure: &configv1.Infrastructure{}, Getenv: func(string) string { return "" }}
	onAWS.Infrastructure.Status.PlatformStatus = &configv1.PlatformStatus{Type: configv1.AWSPlatformType}
	g.Expect(Suite{}.internal().Adapters(onAWS)).To(HaveField("Name()", "aws"))

	withNone := Suite{Adapter: func(platform.Cluster) platform.Adapter { return nil }}
	g.Expect(withNone.internal().Adapters(onAWS)).To(BeNil())
}
