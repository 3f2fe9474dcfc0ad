package preflight

import (
	"errors"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/observe/timeline"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/platform"
)

func TestTopologiesThatAreRefused(t *testing.T) {
	rosa := &configv1.PlatformStatus{AWS: &configv1.AWSPlatformStatus{
		ResourceTags: []configv1.AWSResourceTag{{Key: "red-hat-managed", Value: "true"}},
	}}
	for want, status := range map[string]configv1.InfrastructureStatus{
		"":            {ControlPlaneTopology: "HighlyAvailable"},
		"hosted":      {ControlPlaneTopology: "External"},
		"DualReplica": {ControlPlaneTopology: "DualReplica"},
		"Arbiter":     {ControlPlaneTopology: "HighlyAvailableArbiter"},
		"ROSA":        {ControlPlaneTopology: "HighlyAvailable", PlatformStatus: rosa},
	} {
		err := suitableTopology(t.Context(), &change.Client{
			Waiter:  &wait.Waiter{Timeline: timeline.New(statetest.Healthy(3))},
			Cluster: &cluster.Connection{Kube: fake.NewClientset(), Infrastructure: &configv1.Infrastructure{Status: status}},
		})
		skip, ok := errors.AsType[*platform.NotApplicableError](err)
		if (want == "") != (err == nil) || (err != nil && (!ok || !strings.Contains(skip.Reason, want))) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
