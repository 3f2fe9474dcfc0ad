package judge_test

import (
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/state"
	st "github.com/nodelife/nodelife/internal/state/statetest"
)

// change breaks a healthy worker, or makes it odd.
type change = func(*state.Host)

type stageCase struct {
	name    string
	changes []change
	status  judge.Status
	// says is part of the cause or the details.
	says string
}

func given(changes ...change) []change { return changes }

func runCases(t *testing.T, judgeHost func(state.Host) judge.Verdict, cases []stageCase) {
	t.Helper()
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			host := st.Healthy(3).Find(state.Named(st.NodeName(1)))
			for _, apply := range test.changes {
				apply(&host)
			}
			v := judgeHost(host)
			if text := v.Cause + "\n" + strings.Join(v.Details, "\n"); v.Status != test.status || !strings.Contains(text, test.says) {
				t.Errorf("got status %d with %q, want %d with %q", v.Status, text, test.status, test.says)
			}
			if strings.Contains(v.Cause, "node-1") || strings.Contains(v.Cause, "machine-1") {
				t.Errorf("the cause %q holds a name", v.Cause)
			}
		})
	}
}

func runStage(t *testing.T, s stage.Stage, cases []stageCase) {
	t.Helper()
	runCases(t, func(host state.Host) judge.Verdict { return judge.Stage(s, host) }, cases)
}

func joining(h *state.Host)      { h.Node, h.Machine = nil, st.Joining(1, time.Hour) }
func upi(h *state.Host)          { h.Machine, h.MachineName = nil, "" }
func lost(h *state.Host)         { h.Node, h.Lost = nil, h.Node }
func vanished(h *state.Host)     { h.Node, h.Vanished = nil, true }
func noMachine(h *state.Host)    { h.Machine = nil }
func settled(h *state.Host)      { h.Former, h.Settled = h.Node.DeepCopy(), true }
func windows(h *state.Host)      { h.Node.Labels[corev1.LabelOSStable] = "windows" }
func notReady(h *state.Host)     { st.SetReady(h.Node, corev1.ConditionUnknown, time.Hour) }
func cordoned(h *state.Host)     { st.Cordon(h.Node, time.Hour) }
func deleting(h *state.Host)     { h.Machine.DeletionTimestamp = new(st.Ago(time.Hour)) }
func noProviderID(h *state.Host) { h.Node.Spec.ProviderID = "" }

func phase(name string) change          { return func(h *state.Host) { h.Machine.Status.Phase = &name } }
func on(p configv1.PlatformType) change { return func(h *state.Host) { h.Cluster.Platform = p } }
func annotated(key, value string) change {
	return func(h *state.Host) { h.Node.Annotations[key] = value }
}
func gap(kind state.Kind, g state.Gap) change {
	return func(h *state.Host) { h.Cluster.Gaps[kind] = g }
}
func seen(o state.Observations) change { return func(h *state.Host) { h.Seen = o } }

func complaining(message string) change {
	return func(h *state.Host) { h.Machine.Status.ErrorMessage = &message }
}

func machineLists(kind corev1.NodeAddressType, values ...string) change {
	return func(h *state.Host) {
		h.Machine.Status.Addresses = nil
		for _, value := range values {
			h.Machine.Status.Addresses = append(h.Machine.Status.Addresses, corev1.NodeAddress{Type: kind, Address: value})
		}
	}
}

func nodeAlsoHas(value string) change {
	return func(h *state.Host) {
		h.Node.Status.Addresses = append(h.Node.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeExternalIP, Address: value})
	}
}

func machineSays(kind machinev1.ConditionType, status corev1.ConditionStatus, message string) change {
	return func(h *state.Host) {
		h.Machine.Status.Conditions = append(h.Machine.Status.Conditions, machinev1.Condition{Type: kind, Status: status, Message: message})
	}
}

// asked files a request, the oldest first. It is a serving one if it has SANs.
func asked(status string, age time.Duration, sans ...string) change {
	return func(h *state.Host) {
		csr := st.Ask(h.Cluster, h.Name, age, sans...)
		csr.Approved, csr.Issued, csr.Refused = status == "approved" || status == "issued", status == "issued", status == "refused"
		if csr.Serving {
			h.ServingCSRs = append(h.ServingCSRs, csr)
		} else {
			h.ClientCSRs = append(h.ClientCSRs, csr)
		}
	}
}

func TestInstanceStage(t *testing.T) {
	power := func(word string) change {
		return func(h *state.Host) { h.Machine.Annotations["machine.openshift.io/instance-state"] = word }
	}
	provider := func(instance platform.Instance) change {
		return seen(state.Observations{Instance: &state.Observed[platform.Instance]{Value: instance}})
	}
	refusing := func(h *state.Host) {
		h.Machine.Status.ProviderStatus = &runtime.RawExtension{Raw: []byte(`{"conditions":[{"status":"False","message":"several resource pools"}]}`)}
	}
	runStage(t, stage.Instance, []stageCase{
		{"healthy", nil, judge.Holds, ""},
		{"without a Machine", given(upi), judge.Holds, ""},
		{"from before phases", given(phase("")), judge.Holds, ""},
		{"a Node outruns its Machine", given(phase("Provisioning")), judge.Holds, ""},
		{"provisioning", given(joining, phase("Provisioning"), refusing), judge.Waiting, "several resource pools"},
		{"failed", given(phase("Failed"), complaining("no such image")), judge.Terminal, "no such image"},
		{"being deleted", given(deleting), judge.Terminal, "being deleted"},
		{"Machine gone before the join", given(joining, noMachine), judge.Hopeless, "does not exist"},
		{"stopped", given(power("poweredOff"), notReady), judge.Waiting, "poweredOff"},
		{"a stale word on a Ready node", given(power("stopped")), judge.Holds, ""},
		{"the provider sees it run", given(provider(platform.Instance{State: platform.Running})), judge.Holds, ""},
		{"the provider has none", given(provider(platform.Instance{State: platform.Gone})), judge.Waiting, "no such instance"},
		{"the provider sees it off", given(provider(platform.Instance{State: platform.Stopped})), judge.Waiting, "not running"},
	})
}

func TestOnlyLackOfRoomExcusesAMachine(t *testing.T) {
	for message, want := range map[string]bool{
		"You have requested more vCPU capacity than your current vCPU limit of 32 allows": true,
		"We currently do not have sufficient m5.large capacity in the Availability Zone":  true,
		"exceeding approved standardDSv3Family Cores quota":                               true,
		"No available BareMetalHost found":                                                true,
		"no subnet IDs were found":                                                        false,
	} {
		host := st.Healthy(2).Find(state.Named(st.NodeName(1)))
		for _, apply := range given(joining, phase("Provisioning"), complaining(message)) {
			apply(&host)
		}
		if got := judge.Stage(stage.Instance, host).Excused; got != want {
			t.Errorf("%q: excused is %t", message, got)
		}
	}
}

func TestBootStage(t *testing.T) {
	runStage(t, stage.Boot, []stageCase{
		{"CSRs swept", nil, judge.Holds, ""},
		{"asking", given(joining, asked("pending", time.Minute)), judge.Holds, ""},
		{"only its serving CSR is left", given(joining, asked("pending", time.Minute, "a")), judge.Holds, ""},
		{"silent", given(joining), judge.Waiting, "never asked"},
		{"silent in a dump with no CSRs", given(joining, gap(state.CSRs, state.Absent)), judge.Waiting, "swept"},
		{"CSRs unreadable", given(joining, gap(state.CSRs, state.Partial)), judge.Unknown, "CSRs"},
		{"Nodes unread", given(joining, gap(state.Nodes, state.Absent)), judge.Unknown, "Nodes"},
	})
}

func TestClientCSRStage(t *testing.T) {
	pending := asked("pending", time.Minute)
	runStage(t, stage.ClientCSR, []stageCase{
		{"a Node beats a pending request", given(pending), judge.Holds, ""},
		{"abandoned, then issued", given(joining, asked("pending", 20*time.Minute), asked("issued", time.Minute)), judge.Holds, ""},
		{"none", given(joining), judge.Waiting, "no client CSR"},
		{"pending", given(joining, pending), judge.Waiting, "never approved"},
		{"upper case and a trailing dot", given(joining, machineLists(corev1.NodeInternalDNS, "NODE-1.example.internal."), pending), judge.Waiting, "never approved"},
		{"late addresses", given(joining, machineLists(""), pending), judge.Waiting, "never approved"},
		{"another domain", given(joining, machineLists(corev1.NodeInternalDNS, "node-1.other"), pending), judge.Hopeless, "does not list"},
		{"past the approver's window", given(joining, func(h *state.Host) { h.Machine = st.Joining(1, 3*time.Hour) }, pending), judge.Hopeless, "too long"},
		{"unsigned", given(joining, asked("approved", time.Minute)), judge.Waiting, "never issued"},
		{"denied", given(joining, asked("refused", time.Minute)), judge.Terminal, "denied"},
	})
}

func TestRegisteredStage(t *testing.T) {
	runStage(t, stage.Registered, []stageCase{
		{"healthy", nil, judge.Holds, ""},
		{"deleted since", given(lost), judge.Holds, ""},
		{"known only to its Machine", given(vanished), judge.Holds, ""},
		{"not yet", given(joining), judge.Waiting, "no Node has appeared"},
		{"not again", given(settled, joining), judge.Waiting, "again"},
		{"Nodes unread", given(joining, gap(state.Nodes, state.Partial)), judge.Unknown, ""},
	})
}

func TestCloudProviderStage(t *testing.T) {
	tainted := func(h *state.Host) {
		h.Node.Spec.Taints = []corev1.Taint{{Key: "node.cloudprovider.kubernetes.io/uninitialized"}}
	}
	runStage(t, stage.CloudProvider, []stageCase{
		{"healthy", nil, judge.Holds, ""},
		{"platform None", given(on("None"), noProviderID), judge.NotApplicable, ""},
		{"a Windows host of its owner's", given(upi, windows, noProviderID), judge.NotApplicable, ""},
		{"platform unknown", given(on(""), noProviderID), judge.Unknown, ""},
		{"tainted", given(tainted), judge.Waiting, "not initialised"},
		{"tainted on GCP", given(on("GCP"), tainted), judge.Waiting, "not initialised"},
		{"no provider ID", given(noProviderID), judge.Waiting, "providerID"},
		{"deleted", given(lost), judge.Terminal, "then deleted"},
	})
}

func TestMachineLinkStage(t *testing.T) {
	runStage(t, stage.MachineLink, []stageCase{
		{"healthy", nil, judge.Holds, ""},
		{"stale UID", given(func(h *state.Host) { h.Machine.Status.NodeRef.UID = "old" }), judge.Holds, ""},
		{"from before phases", given(phase("")), judge.Holds, ""},
		{"no Machine", given(upi), judge.NotApplicable, ""},
		{"no Machines read where none can be", given(upi, on("None"), gap(state.Machines, state.Absent)), judge.NotApplicable, ""},
		{"no Machines read", given(noMachine, gap(state.Machines, state.Absent)), judge.Unknown, "Machines"},
		{"Machine gone", given(noMachine), judge.Hopeless, "does not exist"},
		{"Node gone", given(vanished), judge.Hopeless, "Node is gone"},
		{"Node unread", given(vanished, gap(state.Nodes, state.Partial)), judge.Unknown, "Nodes"},
		{"no nodeRef", given(func(h *state.Host) { h.Machine.Status.NodeRef = nil }), judge.Waiting, "Machine does not point"},
		{"no annotation", given(annotated(state.MachineAnnotation, "")), judge.Waiting, "Node does not point"},
		{"not Running", given(phase("Provisioned")), judge.Waiting, "not Running"},
	})
}

func TestReadyStage(t *testing.T) {
	updating := annotated(state.DesiredConfig, "next")
	runStage(t, stage.Ready, []stageCase{
		{"healthy", nil, judge.Holds, ""},
		{"not Ready", given(notReady), judge.Waiting, "not Ready"},
		{"its certificate expired", given(notReady, asked("pending", time.Minute)), judge.Waiting, "expired"},
		{"no condition", given(func(h *state.Host) { h.Node.Status.Conditions = nil }), judge.Unknown, ""},
		{"cordoned", given(cordoned), judge.Waiting, "cordoned"},
		{"cordoned before the wait", given(cordoned, settled), judge.Holds, ""},
		{"drained for an update", given(cordoned, updating, annotated(state.DesiredDrain, "drain-next")), judge.Holds, ""},
		{"an uncordon that is not done", given(cordoned, updating, annotated(state.DesiredDrain, "uncordon-next")), judge.Waiting, "cordoned"},
		{"deleted", given(lost), judge.Hopeless, "deleted"},
	})
}

func TestServingCSRStage(t *testing.T) {
	ip, name := st.IP(1), st.NodeName(1)
	streams := func(refusal string) change {
		return seen(state.Observations{Streams: &state.Observed[state.Streams]{Value: state.Streams{Refusal: refusal}}})
	}
	runStage(t, stage.ServingCSR, []stageCase{
		{"swept", nil, judge.Holds, ""},
		{"abandoned, then issued", given(asked("pending", 20*time.Minute, ip), asked("issued", time.Minute, ip)), judge.Holds, ""},
		{"abandoned for a lost address, its successor swept", given(asked("pending", 3*time.Hour, "192.0.2.9")), judge.Holds, ""},
		{"vSphere's types", given(nodeAlsoHas(ip), machineLists(corev1.NodeInternalIP, ip, "fe80::1", "", name)), judge.Holds, ""},
		{"upper case and a trailing dot", given(machineLists(corev1.NodeInternalDNS, ip, "NODE-1.EXAMPLE.internal.")), judge.Holds, ""},
		{"bare metal as inspected", given(on("BareMetal"), machineLists(corev1.NodeHostName, "", "localhost.localdomain")), judge.Holds, ""},
		{"an odd request left to an administrator", given(upi, asked("pending", time.Minute, "elsewhere")), judge.Holds, ""},
		{"pending", given(asked("issued", time.Hour, ip), asked("pending", time.Minute, ip)), judge.Waiting, "never approved"},
		{"late addresses", given(machineLists(""), asked("pending", time.Minute, ip)), judge.Waiting, "Machine lists nothing"},
		{"a name and no IP yet", given(machineLists(corev1.NodeInternalDNS, name), asked("pending", time.Minute, name, ip)), judge.Waiting, "an address that"},
		{"the same with no request", given(machineLists(corev1.NodeInternalDNS, name)), judge.Waiting, "an address that"},
		{"no addresses and no request", given(machineLists(corev1.NodeInternalIP, "")), judge.Unknown, "no addresses"},
		{"a name that is not listed", given(asked("pending", time.Minute, ip, "public.example")), judge.Hopeless, "a name that"},
		{"the same on bare metal", given(on("BareMetal"), asked("pending", time.Minute, "192.0.2.9")), judge.Hopeless, "an address that"},
		{"an extra interface", given(nodeAlsoHas("192.0.2.9")), judge.Waiting, "Node has 192.0.2.9"},
		{"unsigned", given(asked("approved", time.Minute, ip)), judge.Waiting, "never issued"},
		{"denied", given(asked("refused", time.Minute, ip)), judge.Terminal, "denied"},
		{"no CSRs read", given(gap(state.CSRs, state.Absent)), judge.Unknown, "CSRs"},
		{"its successor may be unreadable", given(gap(state.CSRs, state.Partial), asked("pending", time.Hour, ip)), judge.Unknown, "CSRs"},
		{"logs work", given(streams("")), judge.Holds, ""},
		{"logs fail", given(streams("tls: internal error")), judge.Waiting, "tls: internal error"},
	})
	runCases(t, judge.BothCSRsIssued, []stageCase{
		{"watched, and none filed", nil, judge.Waiting, "no serving CSR"},
		{"watched, and issued", given(asked("issued", time.Minute, ip)), judge.Holds, ""},
	})
}

func workerPool(edit func(*mcfgv1.MachineConfigPool)) change {
	return func(h *state.Host) { edit(h.Cluster.Pools["worker"]) }
}

func TestMachineConfigStage(t *testing.T) {
	degraded := annotated(state.ConfigState, "Degraded")
	inPool := func(name string) change {
		return func(h *state.Host) { h.Cluster.Add(st.Pool(name, 1)); h.Node.Labels[state.RolePrefix+name] = "" }
	}
	runStage(t, stage.MachineConfig, []stageCase{
		{"healthy", nil, judge.Holds, ""},
		{"a 4.1 pool", given(workerPool(func(p *mcfgv1.MachineConfigPool) { p.Spec.Configuration.Name = "" })), judge.Holds, ""},
		{"Windows", given(windows, annotated(state.ConfigState, "")), judge.NotApplicable, ""},
		{"hosted", given(func(h *state.Host) { clear(h.Cluster.Pools) }), judge.NotApplicable, ""},
		{"pools unread", given(gap(state.Pools, state.Absent)), judge.Unknown, "Pools"},
		{"Degraded, pools unread", given(degraded, gap(state.Pools, state.Absent)), judge.Waiting, "Degraded"},
		{"Degraded", given(degraded, annotated(state.ConfigReason, "content mismatch")), judge.Waiting, "content mismatch"},
		{"Degraded with no config", given(degraded, annotated(state.CurrentConfig, "")), judge.Hopeless, "currentConfig annotation"},
		{"Unreconcilable", given(annotated(state.ConfigState, "Unreconcilable")), judge.Hopeless, "cannot apply"},
		{"one annotation missing", given(annotated(state.DesiredConfig, "")), judge.Waiting, "lacks"},
		{"draining", given(annotated(state.DesiredConfig, "next"), annotated(state.DesiredDrain, "drain-next")), judge.Waiting, "drain-next"},
		{"behind its pool", given(inPool("infra")), judge.Waiting, "not its pool's"},
		{"in two pools", given(inPool("infra"), inPool("gpu")), judge.Hopeless, "gpu, infra"},
		{"in none", given(func(h *state.Host) { h.Node.Labels = nil }), judge.Hopeless, "no pool"},
	})
}

func TestPoolAndOperatorTogether(t *testing.T) {
	operator := func(kinds ...configv1.ClusterStatusConditionType) change {
		return func(h *state.Host) {
			h.Cluster.Operator = &configv1.ClusterOperator{}
			for _, kind := range kinds {
				status := &h.Cluster.Operator.Status
				status.Conditions = append(status.Conditions, configv1.ClusterOperatorStatusCondition{Type: kind, Status: configv1.ConditionTrue})
			}
		}
	}
	turned := func(kinds ...mcfgv1.MachineConfigPoolConditionType) change {
		return workerPool(func(p *mcfgv1.MachineConfigPool) { st.Turn(p, time.Hour, kinds...) })
	}
	runCases(t, judge.PoolAndOperator, []stageCase{
		{"healthy", given(operator("Available")), judge.Holds, ""},
		{"no operator", nil, judge.Unknown, ""},
		{"operator Degraded", given(operator("Available", "Degraded")), judge.Waiting, "Degraded"},
		{"operator unavailable", given(operator()), judge.Waiting, "not Available"},
		{"updating", given(turned("Updating")), judge.Waiting, "not settled"},
		{"a node is not counted", given(func(h *state.Host) { h.Cluster.Add(st.Node(7)) }), judge.Waiting, "has 3 nodes; it counts 2"},
		{"a node is degraded", given(turned("Degraded", "NodeDegraded")), judge.Waiting, "degraded"},
		{"cannot render", given(turned("Updated", "RenderDegraded")), judge.Waiting, "RenderDegraded"},
	})
}

func TestLeavingStages(t *testing.T) {
	evictions := func(pods ...string) change {
		return seen(state.Observations{Evictions: &state.Observed[[]string]{Value: pods}})
	}
	remains := func(parts ...string) change {
		return seen(state.Observations{Remains: &state.Observed[[]string]{Value: parts}})
	}
	pinned := func(h *state.Host) {
		h.Node.DeletionTimestamp, h.Node.Finalizers = new(st.Ago(time.Hour)), []string{"example.com/pin"}
	}
	runStage(t, stage.Drain, []stageCase{
		{"empty", given(evictions()), judge.Holds, ""},
		{"a pod stays", given(evictions("db-0")), judge.Waiting, "db-0"},
		{"drained", given(deleting, machineSays("Drained", "True", "")), judge.Holds, ""},
		{"a budget", given(deleting, machineSays("Drained", "False", "disruption budget")), judge.Waiting, "disruption budget"},
		{"a hook", given(deleting, machineSays("Drainable", "False", "blocked by backup")), judge.Waiting, "lifecycle hook"},
		{"a Machine that does not say", given(deleting), judge.Unknown, ""},
		{"only the Node is deleted", given(pinned), judge.NotApplicable, ""},
	})
	runStage(t, stage.Removed, []stageCase{
		{"all gone", given(lost, noMachine, remains()), judge.Holds, ""},
		{"the Machine stays", given(deleting, machineSays("Terminable", "False", "blocked by backup")), judge.Waiting, "blocked by backup"},
		{"a finalizer pins the Node", given(pinned), judge.Waiting, "example.com/pin"},
		{"the instance leaks", given(lost, noMachine, remains("i-1")), judge.Waiting, "i-1"},
	})
}

func TestProbedStages(t *testing.T) {
	unit := func(enabled, active string) change {
		return seen(state.Observations{KubeletService: &state.Observed[state.Unit]{Value: state.Unit{Enabled: enabled, Active: active}}})
	}
	runStage(t, stage.KubeletService, []stageCase{
		{"no probe", nil, judge.Unknown, "none was run"},
		{"running", given(unit("enabled", "active")), judge.Holds, ""},
		{"disabled", given(unit("disabled", "active")), judge.Hopeless, "not enabled"},
		{"failed", given(unit("enabled", "failed")), judge.Waiting, "not active"},
	})
	pod := func(observed state.Observed[state.Workload]) change {
		return seen(state.Observations{Workload: &observed})
	}
	runStage(t, stage.Workload, []stageCase{
		{"the pod runs", given(pod(state.Observed[state.Workload]{Value: state.Workload{Running: true}})), judge.Holds, ""},
		{"it does not start", given(pod(state.Observed[state.Workload]{Value: state.Workload{Scheduled: true}})), judge.Waiting, "does not start"},
		{"it is not placed", given(pod(state.Observed[state.Workload]{})), judge.Waiting, "scheduler"},
		{"no result yet", given(pod(state.Observed[state.Workload]{Blind: "starting"})), judge.Unknown, "starting"},
		{"no image", given(pod(state.Observed[state.Workload]{Blind: "cannot pull", Futile: true})), judge.Hopeless, "cannot pull"},
	})
	tried := func(attempts ...state.Attempt) change {
		return seen(state.Observations{ServiceNetwork: &state.Observed[[]state.Attempt]{Value: attempts}})
	}
	forbidden, timeout := state.Attempt{Reach: state.Answered, Status: 403}, state.Attempt{Reach: state.TimedOut}
	runStage(t, stage.ServiceNetwork, []stageCase{
		{"403 is an answer", given(tried(forbidden, forbidden)), judge.Holds, ""},
		{"no attempt", given(tried()), judge.Unknown, ""},
		{"one timeout while joining", given(tried(forbidden, timeout, forbidden)), judge.Hopeless, "2 answered 403, 1 timed out"},
		{"one timeout when settled", given(settled, tried(timeout)), judge.Terminal, "time out"},
	})
}

func TestIdentityAndBystanders(t *testing.T) {
	replaced := func(h *state.Host) { h.Node.UID = "new" }
	rebooted := func(h *state.Host) { h.Node.Status.NodeInfo.BootID = "new" }
	runStage(t, stage.Identity, []stageCase{
		{"nothing to compare with", nil, judge.NotApplicable, ""},
		{"rebooted", given(settled, rebooted), judge.Holds, ""},
		{"replaced", given(settled, replaced), judge.Terminal, "replaced"},
		{"replaced on purpose", given(settled, replaced, func(h *state.Host) { h.Settled = false }), judge.Holds, ""},
		{"a new address", given(settled, func(h *state.Host) { h.Node.Status.Addresses[0].Address = "192.0.2.9" }), judge.Hopeless, "is 192.0.2.9"},
	})
	runCases(t, func(host state.Host) (v judge.Verdict) {
		for _, check := range judge.Undisturbed(0) {
			if v = check.Judge(host); !v.Met() {
				break
			}
		}
		return v
	}, []stageCase{
		{"an undisturbed bystander", given(settled), judge.NotApplicable, ""},
		{"a reboot", given(settled, rebooted), judge.Terminal, "rebooted"},
		{"a deletion", given(settled, lost), judge.Terminal, "deleted"},
	})
}
