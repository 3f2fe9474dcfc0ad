package mco

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
	"github.com/nodelife/nodelife/hack/lab/internal/openshift"
)

// notYetSet stands for a pool or a config that is not known yet.
const notYetSet = "not-yet-set"

// startConfigNodes keeps a MachineConfigNode for each Node, as the operator does from 4.19. The pinned real operator has none.
func (s *standIn) startConfigNodes(ctx context.Context) error {
	if err := openshift.InstallCRD(ctx, s.Client, s.CRDs, "machineconfignodes-SelfManagedHA-Default"); err != nil {
		return err
	}
	return s.run(ctx, kube.Loop{Name: "config-nodes", Watch: []client.Object{&corev1.Node{}}, Delay: time.Second, Sync: s.syncConfigNodes})
}

func (s *standIn) syncConfigNodes(ctx context.Context, _ string) error {
	var nodes corev1.NodeList
	var configNodes mcfgv1.MachineConfigNodeList
	var pools mcfgv1.MachineConfigPoolList
	if err := errors.Join(s.client.List(ctx, &configNodes), s.Cache.List(ctx, &nodes), s.Cache.List(ctx, &pools)); err != nil {
		return err
	}
	existing := map[string]*mcfgv1.MachineConfigNode{}
	for i := range configNodes.Items {
		existing[configNodes.Items[i].Name] = &configNodes.Items[i]
	}
	var errs []error
	for _, node := range nodes.Items {
		errs = append(errs, s.syncConfigNode(ctx, &node, existing[node.Name], pools.Items))
		delete(existing, node.Name)
	}
	if !s.Faults.Active(fault.MCOKeepsConfigNode) {
		for _, orphan := range existing {
			errs = append(errs, client.IgnoreNotFound(s.client.Delete(ctx, orphan)))
		}
	}
	return errors.Join(errs...)
}

// syncConfigNode also writes the two conditions that sum up the daemon's state. The original's daemon does that itself, for each step.
func (s *standIn) syncConfigNode(
	ctx context.Context, node *corev1.Node, was *mcfgv1.MachineConfigNode, pools []mcfgv1.MachineConfigPool,
) error {
	wanted := &mcfgv1.MachineConfigNode{ObjectMeta: metav1.ObjectMeta{Name: node.Name}}
	if was != nil {
		wanted = was.DeepCopy()
	}
	wanted.Spec.Node.Name, wanted.Spec.Pool.Name = node.Name, cmp.Or(poolOf(node, pools), notYetSet)
	wanted.Spec.ConfigVersion.Desired = cmp.Or(node.Annotations[machineconfig.DesiredConfig], notYetSet)
	if !s.Faults.Active(fault.MCOKeepsConfigNode) {
		wanted.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}}
	}
	var err error
	switch {
	case was == nil && s.Faults.Active(fault.MCOMakesNoConfigNode):
		return nil
	case was == nil:
		err = s.client.Create(ctx, wanted)
	case !equality.Semantic.DeepEqual(was, wanted):
		err = s.client.Update(ctx, wanted)
	}
	if err == nil && setConfigNodeStatus(wanted, node) {
		err = s.client.Status().Update(ctx, wanted)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("writing MachineConfigNode %s: %w", node.Name, err)
	}
	return nil
}

func setConfigNodeStatus(configNode *mcfgv1.MachineConfigNode, node *corev1.Node) (changed bool) {
	current, desired := node.Annotations[machineconfig.CurrentConfig], node.Annotations[machineconfig.DesiredConfig]
	if current == "" || desired == "" {
		return false
	}
	before := configNode.Status.DeepCopy()
	configNode.Status.ConfigVersion = &mcfgv1.MachineConfigNodeStatusMachineConfigVersion{Current: current, Desired: desired}
	set := func(kind mcfgv1.StateProgress, holds bool, message string) {
		condition := metav1.Condition{Type: string(kind), Status: metav1.ConditionFalse, Reason: string(kind)}
		if holds {
			condition.Status, condition.Message = metav1.ConditionTrue, message
		}
		meta.SetStatusCondition(&configNode.Status.Conditions, condition)
	}
	updated := current == desired && node.Annotations[machineconfig.State] == machineconfig.Done
	set(mcfgv1.MachineConfigNodeUpdated, updated, fmt.Sprintf("Node %s Updated", node.Name))
	set(mcfgv1.MachineConfigNodeNodeDegraded, failing(node),
		fmt.Sprintf("Node %s upgrade failure. %s", node.Name, node.Annotations[machineconfig.Reason]))
	return !equality.Semantic.DeepEqual(before, &configNode.Status)
}
