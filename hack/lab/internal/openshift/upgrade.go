package openshift

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
)

// Upgrade plays the cluster version operator. Where a real upgrade gives the pools a new OS image, this one changes a file,
// which takes the same drain and reboot.
type Upgrade struct {
	Client client.Client
	To     string
	// RestartAPI returns once the API is back.
	RestartAPI func(context.Context) error
}

// Run returns once the version has been reached and every unpaused pool has settled.
func (u Upgrade) Run(ctx context.Context) error {
	until := func(succeeds func(context.Context) error) func(context.Context) error {
		return func(ctx context.Context) error { return kube.Await(ctx, succeeds) }
	}
	for _, step := range []struct {
		what string
		do   func(context.Context) error
	}{
		{"starting the upgrade", until(func(ctx context.Context) error { return u.setVersion(ctx, false) })},
		{"restarting the API for its new version", u.RestartAPI},
		{"giving the pools their new config", until(u.giveConfigs)},
		{"waiting for the control plane's reboot", until(u.masterDrained)},
		{"restarting the API with its node", u.RestartAPI},
		// As on OpenShift, the version waits for the control plane alone.
		{"waiting for the master pool", until(func(ctx context.Context) error { return u.settled(ctx, machineconfig.Master) })},
		{"completing the upgrade", until(func(ctx context.Context) error { return u.setVersion(ctx, true) })},
		{"waiting for the worker pool", until(func(ctx context.Context) error { return u.settled(ctx, machineconfig.Worker) })},
	} {
		if err := step.do(ctx); err != nil {
			return fmt.Errorf("%s: %w", step.what, err)
		}
	}
	return nil
}

func (u Upgrade) setVersion(ctx context.Context, completed bool) error {
	version := &configv1.ClusterVersion{}
	if err := u.Client.Get(ctx, client.ObjectKey{Name: "version"}, version); err != nil {
		return err
	}
	now, status := metav1.Now(), &version.Status
	progressing := configv1.ClusterOperatorStatusCondition{Type: configv1.OperatorProgressing, LastTransitionTime: now}
	if completed {
		status.History[0].State, status.History[0].CompletionTime = configv1.CompletedUpdate, &now
		progressing.Status, progressing.Message = configv1.ConditionFalse, "Cluster version is "+u.To
	} else {
		status.Desired = releaseOf(u.To)
		update := configv1.UpdateHistory{State: configv1.PartialUpdate, StartedTime: now, Version: u.To, Image: status.Desired.Image}
		status.History = slices.Insert(status.History, 0, update)
		progressing.Status, progressing.Message = configv1.ConditionTrue, "Working towards "+u.To
	}
	for i, condition := range status.Conditions {
		if condition.Type == progressing.Type {
			status.Conditions[i] = progressing
		}
	}
	return kube.WritingAs(u.Client, kube.ClusterVersionOperator).Status().Update(ctx, version)
}

func releaseConfig(role string) string { return "00-" + role + "-release" }

// giveConfigs does the part of the new release's template controller.
func (u Upgrade) giveConfigs(ctx context.Context) error {
	controller := kube.WritingAs(u.Client, kube.MachineConfigController)
	for _, role := range []string{machineconfig.Master, machineconfig.Worker} {
		version, err := u.controllerVersion(ctx, role)
		if err != nil {
			return err
		}
		config := &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{Name: releaseConfig(role)}}
		if _, err := controllerutil.CreateOrUpdate(ctx, controller, config, func() error {
			config.Labels = map[string]string{"machineconfiguration.openshift.io/role": role}
			config.Annotations = map[string]string{generatedBy: version}
			config.Spec.Config.Raw = fmt.Appendf(nil, `{"ignition": {"version": "3.2.0"}, "storage": {"files": [`+
				`{"path": "/etc/lab/release", "mode": 420, "overwrite": true, "contents": {"source": %q}}]}}`,
				"data:,"+url.PathEscape(u.To))
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// generatedBy marks a MachineConfig that the controller has made, and holds the controller's version.
const generatedBy = "machineconfiguration.openshift.io/generated-by-controller-version"

// controllerVersion returns the real controller's version. An upgrade of the lab keeps that controller,
// which renders no config of another version.
// The stand-in has no version, and gets the release's.
func (u Upgrade) controllerVersion(ctx context.Context, role string) (string, error) {
	pool, config := &mcfgv1.MachineConfigPool{}, &mcfgv1.MachineConfig{}
	if err := u.Client.Get(ctx, client.ObjectKey{Name: role}, pool); err != nil {
		return "", err
	}
	err := u.Client.Get(ctx, client.ObjectKey{Name: pool.Spec.Configuration.Name}, config)
	return cmp.Or(config.Annotations[generatedBy], u.To), err
}

// rendered returns a pool once its config has the new release.
func (u Upgrade) rendered(ctx context.Context, name string) (*mcfgv1.MachineConfigPool, error) {
	pool, config := &mcfgv1.MachineConfigPool{}, &mcfgv1.MachineConfig{}
	if err := u.Client.Get(ctx, client.ObjectKey{Name: name}, pool); err != nil {
		return nil, err
	}
	if err := u.Client.Get(ctx, client.ObjectKey{Name: pool.Spec.Configuration.Name}, config); err != nil {
		return nil, err
	}
	if !bytes.Contains(config.Spec.Config.Raw, []byte(`"data:,`+url.PathEscape(u.To)+`"`)) {
		return nil, fmt.Errorf("pool %s has not rendered the release", name)
	}
	return pool, nil
}

// masterDrained holds once the control plane's node is on its way down, or is through.
func (u Upgrade) masterDrained(ctx context.Context) error {
	pool, err := u.rendered(ctx, machineconfig.Master)
	if err != nil {
		return err
	}
	var nodes corev1.NodeList
	if err := u.Client.List(ctx, &nodes, client.HasLabels{"node-role.kubernetes.io/master"}); err != nil {
		return err
	}
	for _, node := range nodes.Items {
		a, target := node.Annotations, pool.Spec.Configuration.Name
		if a[machineconfig.LastAppliedDrain] != machineconfig.Drain+target && a[machineconfig.CurrentConfig] != target {
			return fmt.Errorf("%s has not been drained", node.Name)
		}
	}
	return nil
}

func (u Upgrade) settled(ctx context.Context, name string) error {
	pool, err := u.rendered(ctx, name)
	if err == nil && !pool.Spec.Paused && pool.Status.Configuration.Name != pool.Spec.Configuration.Name {
		err = fmt.Errorf("pool %s has updated %d of %d nodes", name, pool.Status.UpdatedMachineCount, pool.Status.MachineCount)
	}
	return err
}
