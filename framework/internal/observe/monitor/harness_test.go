package monitor_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/monitor"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/observe/replay"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/state"
)

// world plays a cluster's controllers to a monitor, and records them as a watch does.
type world struct {
	testing.TB
	*monitor.Monitor
	dir      string
	stream   *recording.Stream
	now      time.Time
	nodes    map[int]*corev1.Node
	machines map[int]*machinev1.Machine
	pool     *mcfgv1.MachineConfigPool
	set      *machinev1.MachineSet
	// While held is not nil the watch is cut off, and it collects each object's latest form.
	held map[string]func()
	// recoveredAt ends the aftermath of the last outage.
	recoveredAt time.Time
}

// newWorld has a control plane, host 0, and workers. Prepare changes them before the watch begins.
func newWorld(tb testing.TB, hosts int, prepare func(*world), invariants ...check.Invariant) *world {
	tb.Helper()
	traits := facts.DefaultTraits(configv1.AWSPlatformType)
	timeouts, metal := wait.DefaultTimeouts(traits), wait.MetalTimeouts(nil)
	w := &world{
		TB:       tb,
		dir:      tb.TempDir(),
		now:      statetest.Now,
		nodes:    map[int]*corev1.Node{},
		machines: map[int]*machinev1.Machine{},
		pool:     statetest.Pool("worker", hosts-1),
		Monitor: monitor.New(monitor.Settings{
			Platform: configv1.AWSPlatformType, Traits: traits, Timeouts: timeouts, MetalTimeouts: metal, Invariants: invariants,
		}),
	}
	var err error
	watch := recording.Watch{Timeouts: timeouts, MetalTimeouts: metal}
	w.stream, err = recording.NewStream(w.dir, text.NewRedactor(nil), configv1.AWSPlatformType, traits, watch)
	if err != nil {
		tb.Fatal(err)
	}
	w.send(state.Pools, statetest.Pool("master", 1), false)
	w.editPool(func(pool *mcfgv1.MachineConfigPool) {
		pool.Spec.MachineConfigSelector = &metav1.LabelSelector{MatchLabels: map[string]string{state.MCOPrefix + "role": "worker"}}
	})
	w.set = &machinev1.MachineSet{
		ObjectMeta: metav1.ObjectMeta{Name: "workers"},
		Spec:       machinev1.MachineSetSpec{Replicas: new(int32(100000))},
	}
	w.send(state.MachineSets, w.set, false)
	for i := range hosts {
		w.nodes[i], w.machines[i] = statetest.Node(i), statetest.Machine(i)
		w.edit(i, func(*corev1.Node) {})
		w.editMachine(i, func(*machinev1.Machine) {})
	}
	if prepare != nil {
		prepare(w)
	}
	w.version("4.20.0", true)
	w.note(recording.Note{Connectivity: new(true)})
	return w
}

func (w *world) note(note recording.Note) {
	w.Note(w.now, note)
	w.stream.Note(w.now, note)
}

func (w *world) version(desired string, completed bool) {
	w.note(recording.Note{Version: &recording.Version{Desired: desired, Completed: completed}})
}

func (w *world) send(kind state.Kind, object state.Object, deleted bool) {
	object = object.DeepCopyObject().(state.Object)
	deliver := func(listed bool) {
		event := store.Event{Object: object, Deleted: deleted, NearOutage: listed || w.now.Before(w.recoveredAt), Listed: listed}
		w.Apply(w.now, event)
		w.stream.Event(w.now, kind, event)
	}
	if w.held != nil {
		w.held[string(kind)+object.GetName()] = func() { deliver(true) }
		return
	}
	deliver(false)
}

// unseen lets things happen while the API is out of sight. The watch then lists.
func (w *world) unseen(happen func()) {
	w.note(recording.Note{Connectivity: new(false)})
	w.held = map[string]func(){}
	happen()
	for _, deliver := range state.Sorted(w.held) {
		deliver()
	}
	w.held, w.recoveredAt = nil, w.now.Add(2*time.Minute)
	w.note(recording.Note{Connectivity: new(true)})
}

func (w *world) pass(d time.Duration) {
	for end := w.now.Add(d); w.now.Before(end); w.now = w.now.Add(monitor.Tick) {
		w.note(recording.Note{Tick: true})
	}
}

func (w *world) edit(i int, change func(*corev1.Node)) {
	change(w.nodes[i])
	w.send(state.Nodes, w.nodes[i], false)
}

func (w *world) editMachine(i int, change func(*machinev1.Machine)) {
	metav1.SetMetaDataLabel(&w.machines[i].ObjectMeta, state.MachineSetLabel, w.set.Name)
	change(w.machines[i])
	w.send(state.Machines, w.machines[i], false)
}

func (w *world) editPool(change func(*mcfgv1.MachineConfigPool)) {
	change(w.pool)
	w.send(state.Pools, w.pool, false)
}

// wrote makes a program the only manager of a field.
func wrote(object metav1.Object, program string, path ...string) {
	owners := slices.DeleteFunc(slices.Clone(object.GetManagedFields()), func(entry metav1.ManagedFieldsEntry) bool {
		return state.WriterOf(&metav1.ObjectMeta{ManagedFields: []metav1.ManagedFieldsEntry{entry}}, path...) != ""
	})
	object.SetManagedFields(owners)
	if program != "" {
		statetest.Wrote(object, program, path...)
	}
}

// annotate writes as the part of the machine-config operator that owns the annotation.
func (w *world) annotate(i int, key, value string) {
	by := "machine-config-daemon"
	if key == state.DesiredConfig || key == facts.LastAppliedDrain {
		by = "machine-config-controller"
	}
	w.edit(i, func(node *corev1.Node) {
		node.Annotations[key] = value
		wrote(node, by, "f:metadata", "f:annotations", "f:"+key)
	})
}

func (w *world) taint(i int, key, by string) {
	w.edit(i, func(node *corev1.Node) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: "a", Effect: corev1.TaintEffectNoSchedule})
		wrote(node, by, "f:spec", "f:taints")
	})
}

func (w *world) pause(by string) {
	w.editPool(func(pool *mcfgv1.MachineConfigPool) {
		pool.Spec.Paused = true
		wrote(pool, by, "f:spec", "f:paused")
	})
}

// recount does the pool controller's part once a worker has come or gone.
func (w *world) recount() {
	w.editPool(func(pool *mcfgv1.MachineConfigPool) {
		workers := int32(len(w.nodes) - 1)
		pool.Status.MachineCount, pool.Status.UpdatedMachineCount, pool.Status.ReadyMachineCount = workers, workers, workers
	})
}

// scaleDown takes a replica from the one MachineSet, to which all the workers belong.
func (w *world) scaleDown(by string) {
	*w.set.Spec.Replicas--
	wrote(w.set, by, "f:spec", "f:replicas")
	w.send(state.MachineSets, w.set, false)
}

func (w *world) replicas(count int) {
	w.set.Spec.Replicas = new(int32(count))
	w.send(state.MachineSets, w.set, false)
}

// addHealthCheck covers every Machine.
func (w *world) addHealthCheck(timeout time.Duration) {
	lasting := metav1.Duration{Duration: timeout}
	w.send(state.HealthChecks, &machinev1.MachineHealthCheck{
		ObjectMeta: metav1.ObjectMeta{Name: "workers"},
		Spec: machinev1.MachineHealthCheckSpec{
			NodeStartupTimeout: &lasting,
			UnhealthyConditions: []machinev1.UnhealthyCondition{
				{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, Timeout: lasting},
			},
		},
	}, false)
}

// writeConfig changes one of the workers' MachineConfigs.
// Only those whose names begin with 50 are not generated.
func (w *world) writeConfig(name, by string) {
	config := &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{
		Name: name, Generation: w.now.Unix(), Labels: map[string]string{state.MCOPrefix + "role": "worker"},
	}}
	if !strings.HasPrefix(name, "50") {
		metav1.SetMetaDataAnnotation(&config.ObjectMeta, state.MCOPrefix+"generated-by-controller-version", "a")
	}
	wrote(config, by, "f:spec", "f:config")
	w.send(state.MachineConfigs, config, false)
}

func (w *world) setReady(i int, status corev1.ConditionStatus) {
	w.edit(i, func(node *corev1.Node) { statetest.SetReady(node, status, statetest.Now.Sub(w.now)) })
}

func (w *world) cordon(i int, by string) {
	w.edit(i, func(node *corev1.Node) { statetest.CordonWith(node, by, statetest.Now.Sub(w.now)) })
}

func (w *world) uncordon(i int) {
	w.edit(i, func(node *corev1.Node) {
		node.Spec.Unschedulable, node.Spec.Taints, node.ManagedFields = false, nil, nil
	})
}

// render gives the worker pool a new config, for a person's MachineConfig.
func (w *world) render() {
	w.writeConfig("50-own", "oc")
	w.renderAnew()
}

func (w *world) renderAnew() {
	w.editPool(func(pool *mcfgv1.MachineConfigPool) {
		pool.Spec.Configuration.Name += "x"
		statetest.Turn(pool, statetest.Now.Sub(w.now), mcfgv1.MachineConfigPoolUpdating)
	})
}

func (w *world) settlePool() {
	w.editPool(func(pool *mcfgv1.MachineConfigPool) {
		pool.Status.Configuration = pool.Spec.Configuration
		statetest.Turn(pool, statetest.Now.Sub(w.now), mcfgv1.MachineConfigPoolUpdated)
	})
}

// The steps of an update, in the order in which the controller and the daemon take them.

func (w *world) choose(hosts ...int) {
	for _, i := range hosts {
		w.annotate(i, state.DesiredConfig, w.pool.Spec.Configuration.Name)
		w.annotate(i, state.ConfigState, "Working")
	}
	w.pass(5 * time.Second)
}

func (w *world) drain(takes time.Duration, hosts ...int) {
	for _, i := range hosts {
		w.annotate(i, state.DesiredDrain, "drain-"+w.pool.Spec.Configuration.Name)
		w.cordon(i, "machine-config-controller")
	}
	w.pass(takes)
	for _, i := range hosts {
		w.annotate(i, facts.LastAppliedDrain, "drain-"+w.pool.Spec.Configuration.Name)
	}
}

func (w *world) goDown(hosts ...int) {
	w.pass(50 * time.Second)
	for _, i := range hosts {
		w.setReady(i, corev1.ConditionUnknown)
	}
	w.pass(time.Minute)
}

func (w *world) comeUp(hosts ...int) {
	for _, i := range hosts {
		w.nodes[i].Status.NodeInfo.BootID += "+"
		w.setReady(i, corev1.ConditionFalse)
	}
	w.pass(10 * time.Second)
	for _, i := range hosts {
		w.setReady(i, corev1.ConditionTrue)
	}
}

func (w *world) finish(hosts ...int) {
	w.pass(10 * time.Second)
	for _, i := range hosts {
		config := w.nodes[i].Annotations[state.DesiredConfig]
		w.annotate(i, state.DesiredDrain, "uncordon-"+config)
		w.uncordon(i)
		w.annotate(i, facts.LastAppliedDrain, "uncordon-"+config)
		w.edit(i, func(node *corev1.Node) {
			node.Annotations[state.CurrentConfig], node.Annotations[state.ConfigState] = config, "Done"
		})
	}
}

func (w *world) update(hosts ...int) {
	w.choose(hosts...)
	w.drain(30*time.Second, hosts...)
	w.goDown(hosts...)
	w.comeUp(hosts...)
	w.finish(hosts...)
}

func (w *world) addMachine(i int) {
	w.machines[i] = statetest.Joining(i, statetest.Now.Sub(w.now))
	w.editMachine(i, func(*machinev1.Machine) {})
}

func (w *world) join(i int) {
	w.addMachine(i)
	w.pass(3 * time.Minute)
	w.register(i)
	w.pass(30 * time.Second)
	w.setReady(i, corev1.ConditionTrue)
	w.recount()
	w.pass(2 * time.Second)
}

// register gives a new Machine its certificates, and a Node that is not Ready yet.
func (w *world) register(i int) {
	request := func(name string, sans ...string) {
		csr := statetest.Request(fmt.Sprint(name, i), statetest.NodeName(i), statetest.Now.Sub(w.now), sans...)
		csr.Status.Certificate = []byte("issued")
		w.send(state.CSRs, csr, false)
		w.send(state.CSRs, csr, true)
	}
	request("client-")
	w.nodes[i] = statetest.Node(i)
	node, config := w.nodes[i], w.pool.Status.Configuration.Name
	node.CreationTimestamp = metav1.NewTime(w.now)
	node.Annotations[state.CurrentConfig] = config
	node.Annotations[state.DesiredConfig] = config
	w.setReady(i, corev1.ConditionFalse)
	w.editMachine(i, func(machine *machinev1.Machine) { machine.Status = statetest.Machine(i).Status })
	request("serving-", statetest.NodeName(i), statetest.IP(i))
}

func (w *world) deleteMachine(i int) {
	w.editMachine(i, func(machine *machinev1.Machine) { machine.DeletionTimestamp = new(metav1.NewTime(w.now)) })
}

func (w *world) markDrained(i int) {
	w.editMachine(i, func(machine *machinev1.Machine) {
		machine.Status.Conditions = []machinev1.Condition{{Type: machinev1.MachineDrained, Status: corev1.ConditionTrue}}
	})
}

func (w *world) vanish(i int) {
	w.send(state.Nodes, w.nodes[i], true)
	w.send(state.Machines, w.machines[i], true)
	delete(w.nodes, i)
	delete(w.machines, i)
	w.recount()
	w.pass(2 * time.Second)
}

// remove is a person's scale-down.
func (w *world) remove(i int) {
	w.scaleDown("kubectl-patch")
	w.clearAway(i)
}

// clearAway follows the deletion of a Machine to its end.
func (w *world) clearAway(i int) {
	w.deleteMachine(i)
	w.cordon(i, "machine-controller-manager")
	w.pass(20 * time.Second)
	w.markDrained(i)
	if state.IsReady(w.nodes[i]) {
		w.goDown(i)
	}
	w.vanish(i)
}

func (w *world) end() *result.Run {
	w.Helper()
	w.pass(15 * time.Second)
	return w.endNow()
}

func (w *world) endNow() *result.Run {
	w.Helper()
	w.note(recording.Note{Tick: true})
	w.End()
	run := &result.Run{Schema: result.Schema, Started: statetest.Now, Seconds: w.now.Sub(statetest.Now).Seconds()}
	w.Fill(run, strings.Clone)
	if err := w.stream.Close(*run); err != nil {
		w.Fatal(err)
	}
	return run
}

func (w *world) replayed() *result.Run {
	w.Helper()
	recorded, err := recording.Load(w.dir)
	if err != nil {
		w.Fatal(err)
	}
	run, err := replay.Judge(recorded)
	if err != nil {
		w.Fatal(err)
	}
	return run
}

const heldByPause = "whether every node of pool worker would take"

// brief lists the tests that failed, with their stages and hosts,
// then those that could not test, and then those that left something unchecked.
func brief(run *result.Run) string {
	var failed, untested, unchecked []string
	for _, s := range run.Scenarios {
		id := strings.TrimPrefix(s.ID, "watch-")
		if s.Result == result.Failed {
			failed = append(failed, fmt.Sprintf("%s at %s on %s", id, s.Stage, strings.TrimSuffix(s.Node, ".example.internal")))
		}
		if s.Result == result.Inconclusive {
			untested = append(untested, id+" untested")
		}
		// Every story ends with a pause, whose own line has a test of its own.
		if slices.ContainsFunc(s.Unchecked, func(line string) bool { return !strings.Contains(line, heldByPause) }) {
			unchecked = append(unchecked, id+" unchecked")
		}
	}
	return strings.Join(slices.Concat(failed, untested, unchecked), ", ")
}
