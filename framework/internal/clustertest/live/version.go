package live

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
)

func clusterVersion() *configv1.ClusterVersion {
	return &configv1.ClusterVersion{ObjectMeta: named("version")}
}

func (c *Cluster) installVersion() {
	c.beginVersion(Version)
	c.As(MachineConfigOperator).Add(&configv1.ClusterOperator{ObjectMeta: named("machine-config"), Status: configv1.ClusterOperatorStatus{
		Conditions: operatorConditions(false),
	}})
}

// Upgrade gives every pool the operating system of another version. The version is reached once each unpaused pool has updated.
func (c *Cluster) Upgrade(version string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.beginVersion(version)
	for _, role := range []string{master, worker} {
		wanted := osConfig(role, version)
		edit(c, MachineConfigController, wanted, func(config *mcfgv1.MachineConfig) { config.Spec = wanted.Spec })
	}
}

func (c *Cluster) beginVersion(version string) {
	edit(c, ClusterVersionOperator, clusterVersion(), func(v *configv1.ClusterVersion) {
		image := "registry.example/release:" + version
		update := configv1.UpdateHistory{State: configv1.PartialUpdate, StartedTime: metav1.Now(), Version: version, Image: image}
		v.Status.Desired = configv1.Release{Version: version, Image: image}
		v.Status.History = slices.Insert(v.Status.History, 0, update)
		v.Status.Conditions = operatorConditions(true)
	})
}

// finishUpgrade is the cluster-version operator.
func (c *Cluster) finishUpgrade() {
	behind := func(pool *mcfgv1.MachineConfigPool) bool {
		return !pool.Spec.Paused && pool.Status.Configuration.Name != pool.Spec.Configuration.Name
	}
	if slices.ContainsFunc(clustertest.List[*mcfgv1.MachineConfigPool](c.Server), behind) {
		return
	}
	edit(c, ClusterVersionOperator, clusterVersion(), func(v *configv1.ClusterVersion) {
		if update := &v.Status.History[0]; update.State == configv1.PartialUpdate {
			update.State = configv1.CompletedUpdate
			update.CompletionTime = new(metav1.Now())
			v.Status.Conditions = operatorConditions(false)
		}
	})
}

func operatorConditions(progressing bool) []configv1.ClusterOperatorStatusCondition {
	return []configv1.ClusterOperatorStatusCondition{
		{Type: configv1.OperatorAvailable, Status: configv1.ConditionTrue, LastTransitionTime: metav1.Now()},
		{Type: configv1.OperatorProgressing, Status: configv1.ConditionStatus(statusOf(progressing)), LastTransitionTime: metav1.Now()},
	}
}
