package live

import (
	"cmp"
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/state"
)

const instanceStateAnnotation = "machine.openshift.io/instance-state"

func (c *Cluster) machineNamed(name string) *machinev1.Machine {
	return clustertest.Get(c.Server, &machinev1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: state.MachineNamespace, Name: name}})
}

// reconcileMachines is the Machine controller, with its provider's actuator.
func (c *Cluster) reconcileMachines() {
	for _, machine := range clustertest.List[*machinev1.Machine](c.Server) {
		edit(c, MachineController, machine, func(machine *machinev1.Machine) {
			setHookCondition(machine, machinev1.MachineDrainable, "Drain", machine.Spec.LifecycleHooks.PreDrain)
			setHookCondition(machine, machinev1.MachineTerminable, "Terminate", machine.Spec.LifecycleHooks.PreTerminate)
		})
		h := c.findHost(func(h *host) bool { return h.machine == machine.Name })
		if machine.DeletionTimestamp == nil {
			c.provision(machine, h)
		} else {
			c.deprovision(machine, h)
		}
	}
}

// provision takes a Machine one step towards Running. Its host is nil until the instance has been launched.
func (c *Cluster) provision(machine *machinev1.Machine, h *host) {
	if h == nil && state.Phase(machine) == machinev1.PhaseProvisioning {
		h = c.launch(cmp.Or(machine.Labels[machineRoleLabel], worker), machine.Name)
	}
	edit(c, MachineController, machine, func(machine *machinev1.Machine) {
		switch {
		case machine.DeletionTimestamp != nil:
		case h == nil:
			machine.Finalizers = put(machine.Finalizers, machinev1.MachineFinalizer, isMachineFinalizer)
			setMachineCondition(machine, machinev1.InstanceExistsCondition,
				machinev1.InstanceNotCreatedReason, "Instance has not been created")
			setPhase(machine, machinev1.PhaseProvisioning)
		case h.terminated:
			metav1.SetMetaDataAnnotation(&machine.ObjectMeta, instanceStateAnnotation, "Unknown")
			setMachineCondition(machine, machinev1.InstanceExistsCondition,
				machinev1.InstanceMissingReason, "Instance not found on provider")
			machine.Status.ErrorMessage = new("Can't find created instance.")
			setPhase(machine, machinev1.PhaseFailed)
		default:
			describeInstance(machine, h)
		}
	})
}

func describeInstance(machine *machinev1.Machine, h *host) {
	power, phase := "stopped", machinev1.PhaseProvisioned
	if h.powered {
		power = "running"
	}
	if state.NodeRef(machine) != "" {
		phase = machinev1.PhaseRunning
	}
	machine.Spec.ProviderID = new(h.providerID)
	machine.Status.Addresses = h.addresses()
	metav1.SetMetaDataAnnotation(&machine.ObjectMeta, instanceStateAnnotation, power)
	setMachineCondition(machine, machinev1.InstanceExistsCondition, "", "")
	setPhase(machine, phase)
}

// deprovision takes a deleted Machine one step through its drain, the end of its instance and the deletion of its Node.
func (c *Cluster) deprovision(machine *machinev1.Machine, h *host) {
	node, hooks := c.Node(state.NodeRef(machine)), machine.Spec.LifecycleHooks
	drained := state.MachineCondition(machine, machinev1.MachineDrained).Status == corev1.ConditionTrue
	drains := node != nil && !metav1.HasAnnotation(machine.ObjectMeta, "machine.openshift.io/exclude-node-draining")
	switch {
	case state.Phase(machine) != machinev1.PhaseDeleting:
		edit(c, MachineController, machine, func(machine *machinev1.Machine) { setPhase(machine, machinev1.PhaseDeleting) })
	case !drained && drains && len(hooks.PreDrain) > 0:
	case !drained && drains && !node.Spec.Unschedulable:
		edit(c, MachineController, node, cordon)
	case !drained:
		if drains && !c.evictFrom(node.Name) {
			return
		}
		edit(c, MachineController, machine, func(machine *machinev1.Machine) {
			setMachineCondition(machine, machinev1.MachineDrained, "", "")
		})
	case len(hooks.PreTerminate) > 0:
	default:
		if h != nil && h.faults.Has(InstanceLeaks) {
			c.powerOff(h)
		} else if h != nil {
			c.terminate(h)
		}
		if node != nil {
			c.DeleteIfThere(node)
		}
		edit(c, MachineController, machine, func(machine *machinev1.Machine) {
			machine.Finalizers = slices.DeleteFunc(machine.Finalizers, isMachineFinalizer)
		})
	}
}

func isMachineFinalizer(finalizer string) bool { return finalizer == machinev1.MachineFinalizer }

func setPhase(machine *machinev1.Machine, phase string) {
	if state.Phase(machine) != phase {
		machine.Status.Phase, machine.Status.LastUpdated = &phase, new(metav1.Now())
	}
}

func setHookCondition(machine *machinev1.Machine, kind machinev1.ConditionType, operation string, hooks []machinev1.LifecycleHook) {
	if len(hooks) == 0 {
		setMachineCondition(machine, kind, "", "")
		return
	}
	message := fmt.Sprintf("%s operation currently blocked by: %+v", operation, hooks)
	setMachineCondition(machine, kind, machinev1.MachineHookPresent, message)
}

func setMachineCondition(machine *machinev1.Machine, kind machinev1.ConditionType, reason, message string) {
	machine.Status.Conditions = withCondition(machine.Status.Conditions, kind, reason, message)
}

// withCondition makes a condition true, or false if there is a reason.
func withCondition(conditions []machinev1.Condition, kind machinev1.ConditionType, reason, message string) []machinev1.Condition {
	now := machinev1.Condition{
		Type: kind, Status: statusOf(reason == ""), Reason: reason, Message: message, LastTransitionTime: metav1.Now(),
	}
	for _, was := range conditions {
		if was.Type == kind && was.Status == now.Status {
			now.LastTransitionTime = was.LastTransitionTime
		}
	}
	return put(conditions, now, func(was machinev1.Condition) bool { return was.Type == kind })
}

// linkNodes is the nodelink controller. It adds what a Machine's spec lists to the Node, and takes nothing away.
func (c *Cluster) linkNodes() {
	nodes := clustertest.List[*corev1.Node](c.Server)
	for _, machine := range clustertest.List[*machinev1.Machine](c.Server) {
		id := ptr.Deref(machine.Spec.ProviderID, "")
		i := slices.IndexFunc(nodes, func(node *corev1.Node) bool { return id != "" && node.Spec.ProviderID == id })
		if i < 0 || machine.DeletionTimestamp != nil {
			continue
		}
		edit(c, NodelinkController, machine, func(machine *machinev1.Machine) {
			machine.Status.NodeRef = &corev1.ObjectReference{Kind: "Node", Name: nodes[i].Name, UID: nodes[i].UID}
		})
		edit(c, NodelinkController, nodes[i], func(node *corev1.Node) {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, state.MachineAnnotation, machine.Namespace+"/"+machine.Name)
			for key, value := range machine.Spec.Annotations {
				metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, value)
			}
			for key, value := range machine.Spec.Labels {
				metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
			}
			for _, taint := range machine.Spec.Taints {
				setTaint(node, taint, true)
			}
		})
	}
}
