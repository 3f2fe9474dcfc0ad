package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/state"
)

// measurePlain times three healthy scenarios, each in a run of its own, beside a plain spec that does the same acts.
func measurePlain(ctx context.Context) (figures []figure, _ error) {
	config, err := labConfig()
	if err != nil {
		return nil, err
	}
	c, err := connect(config)
	if err != nil {
		return nil, err
	}
	for _, each := range []struct {
		scenario string
		workers  int
		act      func(plainSpec, context.Context, machinev1.Machine) error
	}{
		{"machineset-scale", 1, nil},
		{"machine-replace", 1, plainSpec.deleteMachine},
		{"health-check-remediation", 2, plainSpec.remediate},
	} {
		started := time.Now()
		if err := (plainSpec{c, "plain-" + each.scenario, each.workers}).run(ctx, each.act); err != nil {
			return nil, fmt.Errorf("the plain spec for %s: %w", each.scenario, err)
		}
		plain := time.Since(started).Seconds()
		run, err := runSuite(ctx, result.ExitPassed, "nodelife", "run", each.scenario, "--allow-disruption", "--settle=0")
		if err != nil {
			return nil, err
		}
		figures = append(figures, figure{
			Measure:  each.scenario + ", 60 s boots",
			Ours:     fmt.Sprintf("%.0f s", run.Seconds),
			Baseline: fmt.Sprintf("a plain spec: %.0f s", plain),
			Target:   "1.25 times",
			Met:      run.Seconds <= 1.25*plain,
		})
	}
	return figures, nil
}

// plainSpec is a test as it is usually written: it polls for Running Machines and Ready Nodes, and asks nothing more.
type plainSpec struct {
	clients
	name    string
	workers int
}

// run makes a MachineSet, has act get one of its Machines replaced unless act is nil, and removes the set.
func (p plainSpec) run(ctx context.Context, act func(plainSpec, context.Context, machinev1.Machine) error) error {
	sets := p.MachineAPI.MachineSets(state.MachineNamespace)
	existing, err := sets.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	source := existing.Items[0]
	set := &machinev1.MachineSet{ObjectMeta: metav1.ObjectMeta{Name: p.name, Labels: source.Labels}, Spec: source.Spec}
	set.Spec.Replicas = new(int32(p.workers))
	set.Spec.Selector.MatchLabels[state.MachineSetLabel], set.Spec.Template.Labels[state.MachineSetLabel] = p.name, p.name
	if _, err := sets.Create(ctx, set, metav1.CreateOptions{}); err != nil {
		return err
	}
	machines, err := p.await(ctx, p.workers, "")
	if err == nil && act != nil {
		if err = act(p, ctx, machines[0]); err == nil {
			_, err = p.await(ctx, p.workers, machines[0].Name)
		}
	}
	if err = errors.Join(err, sets.Delete(ctx, p.name, metav1.DeleteOptions{})); err == nil {
		_, err = p.await(ctx, 0, "")
	}
	return err
}

// await polls until the set has that many Machines, none of them the one named gone, and all Running with a Ready Node.
func (p plainSpec) await(ctx context.Context, count int, gone string) (machines []machinev1.Machine, _ error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	err := eventually(ctx, func(ctx context.Context) (bool, error) {
		inSet := metav1.ListOptions{LabelSelector: state.MachineSetLabel + "=" + p.name}
		list, err := p.MachineAPI.Machines(state.MachineNamespace).List(ctx, inSet)
		if err != nil {
			return false, err
		}
		machines = list.Items
		return len(machines) == count && !slices.ContainsFunc(machines, func(machine machinev1.Machine) bool {
			if machine.Name == gone || state.Phase(&machine) != machinev1.PhaseRunning || machine.Status.NodeRef == nil {
				return true
			}
			node, err := p.Kube.CoreV1().Nodes().Get(ctx, machine.Status.NodeRef.Name, metav1.GetOptions{})
			return err != nil || !state.IsReady(node)
		}), nil
	})
	return machines, err
}

func (p plainSpec) deleteMachine(ctx context.Context, machine machinev1.Machine) error {
	return p.MachineAPI.Machines(state.MachineNamespace).Delete(ctx, machine.Name, metav1.DeleteOptions{})
}

// remediate has a health check delete the Machine.
func (p plainSpec) remediate(ctx context.Context, machine machinev1.Machine) error {
	const sick = "PlainUnhealthy"
	now, node := time.Now().UTC().Format(time.RFC3339), machine.Status.NodeRef.Name
	patch := fmt.Appendf(nil, `{"status": {"conditions": [{"type": %q, "status": "True", "lastTransitionTime": %q}]}}`, sick, now)
	nodes := p.Kube.CoreV1().Nodes()
	if _, err := nodes.Patch(ctx, node, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status"); err != nil {
		return err
	}
	_, err := p.MachineAPI.MachineHealthChecks(state.MachineNamespace).Create(ctx, &machinev1.MachineHealthCheck{
		ObjectMeta: metav1.ObjectMeta{Name: p.name},
		Spec: machinev1.MachineHealthCheckSpec{
			Selector: metav1.LabelSelector{MatchLabels: map[string]string{state.MachineSetLabel: p.name}},
			UnhealthyConditions: []machinev1.UnhealthyCondition{
				{Type: sick, Status: corev1.ConditionTrue, Timeout: metav1.Duration{Duration: time.Second}},
			},
		},
	}, metav1.CreateOptions{})
	return err
}
