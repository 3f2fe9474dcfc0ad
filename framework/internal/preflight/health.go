package preflight

import (
	"context"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/health"
	"github.com/nodelife/nodelife/framework/state"
)

// fit refuses a cluster that is changing or already broken, where a failure would prove nothing.
func fit(ctx context.Context, client *change.Client) error {
	version, err := client.Cluster.OpenShift.ClusterVersions().Get(ctx, "version", metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading the cluster's version: %w", err)
	}
	if progressing := facts.OperatorCondition(version.Status.Conditions, configv1.OperatorProgressing); progressing != nil {
		return health.Unfit(check.NewFault("unfit-upgrading", "it is upgrading"), progressing.Message)
	}
	client.Timeline.Read(func(c *state.Cluster) { err = health.Steady(c) })
	return err
}
