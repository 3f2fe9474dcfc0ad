package evidence_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/diagnose"
	"github.com/nodelife/nodelife/framework/internal/diagnose/evidence"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// nameless is a vCenter whose guests have booted, and report no host name.
type nameless struct{ *clustertest.Provider }

func (nameless) Instance(context.Context, platform.Ref) (platform.Instance, error) {
	return platform.Instance{State: platform.Running, Detail: "poweredOn, guest running, tools guestToolsRunning, no host name"}, nil
}

func TestALikelyCauseRestsOnTheProvidersPresentView(t *testing.T) {
	server := clustertest.New(t, clustertest.Healthy(2)...)
	client := server.Client(nameless{server.Provider()})
	host := client.Timeline.Find(state.Named(statetest.NodeName(1)))
	collector := evidence.Collector{Client: client, ArtifactDir: t.TempDir(), Started: time.Now()}
	beforeTheBoot := "the provider sees it running (poweredOn, guest unknown, tools guestToolsNotRunning, no host name)"

	found := collector.Collect(t.Context(), stage.CloudProvider, []state.Host{host})
	diagnosis := diagnose.New(diagnose.Symptom{Stage: stage.CloudProvider, Host: host, Details: []string{beforeTheBoot}}, found)
	NewWithT(t).Expect(diagnosis.LikelyCode).To(Equal("guest-hostname-unreported"))
}
