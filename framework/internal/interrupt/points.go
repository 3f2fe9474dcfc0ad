package interrupt

import (
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Point is a stretch of a worker's life that the cluster shows. An interruption must land before the stretch ends.
type Point string

// The points of a join, of an update and of a removal.
const (
	Provisioning Point = "provisioning"
	Instance     Point = "instance"
	Registered   Point = "registered"
	Ready        Point = "ready"

	Config   Point = "config"
	Cordon   Point = "cordon"
	Drained  Point = "drained"
	Rebooted Point = "rebooted"
	Updated  Point = "updated"

	Deletion    Point = "deletion"
	Terminating Point = "terminating"
)

type pointRow struct {
	point Point
	// stage is where a failure of the restart itself is reported.
	stage stage.Stage
	// A sweep restarts each responsible program. A random run also draws from those that are merely involved.
	responsible, involved []Program
}

var points = []pointRow{
	{Provisioning, stage.Instance, []Program{MachineAPI}, nil},
	{Instance, stage.ClientCSR, []Program{Approver}, []Program{MachineAPI, CloudController}},
	{Registered, stage.CloudProvider, []Program{CloudController}, []Program{MachineAPI, Approver, ConfigController, Kubelet}},
	{Ready, stage.MachineConfig, []Program{Daemon, Kubelet}, []Program{MachineAPI, ConfigController}},
	{Config, stage.MachineConfig, []Program{Daemon}, []Program{ConfigController}},
	{Cordon, stage.Drain, []Program{ConfigController}, []Program{Daemon}},
	{Drained, stage.MachineConfig, []Program{Daemon, Power}, []Program{ConfigController}},
	{Rebooted, stage.MachineConfig, []Program{ConfigController}, []Program{Daemon, Kubelet, Power}},
	{Updated, stage.MachineConfig, []Program{Daemon}, []Program{ConfigController, Kubelet}},
	{Deletion, stage.Drain, []Program{MachineAPI}, []Program{CloudController}},
	{Terminating, stage.Removed, []Program{CloudController}, []Program{MachineAPI}},
}

// Points lists them all, in the order of a worker's life.
func Points() (all []Point) {
	for _, row := range points {
		all = append(all, row.point)
	}
	return all
}

func rowOf(point Point) pointRow { return points[slices.Index(Points(), point)] }

// Stage returns the stage at which a program that does not come back from a restart at the point is reported.
func (p Point) Stage() stage.Stage { return rowOf(p).stage }

// AtRest reports whether nothing is under way on a worker at the point.
func (p Point) AtRest() bool { return p == Ready || p == Updated }

// ofUpdate reports whether the point comes again with each update, and then with another change.
func (p Point) ofUpdate() bool {
	return slices.Contains([]Point{Config, Cordon, Drained, Rebooted, Updated}, p)
}

// IsEndedBy reports whether a worker can leave the point only by the work of that controller.
func (p Point) IsEndedBy(program Program) bool {
	return slices.Contains([]Point{Provisioning, Instance, Cordon, Deletion}, p) && slices.Contains(rowOf(p).responsible, program)
}

// Progress follows one worker. It remembers what the worker's objects do not say. Its zero value is a worker that has yet to join.
type Progress struct {
	// joined is the UID of the Node that has joined.
	joined     types.UID
	hadMachine bool
	// config is the one that an update under way leads to, and boot is the boot ID from when that update began.
	config, boot string
	updating     bool
	hasUpdated   bool
}

// At returns the points that a host is at now. It must be shown each state of the host, within its cluster.
func (p *Progress) At(host state.Host) []Point {
	machine, node := host.Machine, host.Node
	p.hadMachine = p.hadMachine || machine != nil
	switch {
	case machine == nil && p.hadMachine:
		return nil
	case machine != nil && machine.DeletionTimestamp != nil:
		if state.MachineCondition(machine, machinev1.MachineDrained).Status == corev1.ConditionTrue {
			return []Point{Deletion, Terminating}
		}
		return []Point{Deletion}
	case node == nil && p.joined != "":
		return nil
	case node == nil:
		return beforeNode(machine)
	case node.UID != p.joined && !hasJoined(host):
		return []Point{Registered}
	}
	p.joined = node.UID
	return p.ofMember(node)
}

func beforeNode(machine *machinev1.Machine) []Point {
	switch {
	case machine == nil, state.Phase(machine) == machinev1.PhaseProvisioned: // A host that is added by hand has been switched on.
		return []Point{Instance}
	case state.Phase(machine) == machinev1.PhaseProvisioning:
		return []Point{Provisioning}
	}
	return nil
}

func hasJoined(host state.Host) bool {
	return !slices.ContainsFunc(check.Strictly(check.JoinedStages()...), func(c check.Check) bool { return !c.Judge(host).Met() })
}

func (p *Progress) ofMember(node *corev1.Node) []Point {
	if !facts.IsUpdating(node) {
		p.hasUpdated, p.updating = p.hasUpdated || p.updating, false
		switch {
		case !state.IsReady(node) || facts.IsFailing(node):
			return nil
		case p.hasUpdated:
			return []Point{Updated}
		}
		return []Point{Ready}
	}
	if config := node.Annotations[state.DesiredConfig]; !p.updating || config != p.config {
		p.updating, p.config, p.boot = true, config, node.Status.NodeInfo.BootID
	}
	asked := strings.HasPrefix(node.Annotations[state.DesiredDrain], "drain-")
	switch {
	case node.Annotations[state.ConfigState] != "Working":
		// The daemon has yet to begin, or the update has failed.
		return nil
	case node.Status.NodeInfo.BootID != p.boot:
		return []Point{Rebooted}
	case asked && !facts.AwaitsDrain(node):
		return []Point{Drained}
	case asked && node.Spec.Unschedulable:
		return []Point{Config, Cordon}
	}
	return []Point{Config}
}
