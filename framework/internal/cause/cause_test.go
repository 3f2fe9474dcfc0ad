package cause

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/logline"
	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

func settled(changes ...func(*state.Host)) state.Host {
	host := st.Healthy(2).Find(state.Named(st.NodeName(1)))
	for _, change := range changes {
		change(&host)
	}
	return host
}

func silent() state.Host {
	return settled(func(h *state.Host) { st.SetReady(h.Node, corev1.ConditionUnknown, 0) })
}

// joining is a host that asks for one name, while its Machine lists another.
func joining(asked, listed string) state.Host {
	machine := st.Joining(1, time.Minute)
	machine.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalDNS, Address: listed}}
	return state.Host{Name: asked, Machine: machine, ClientCSRs: []*state.CSR{{Node: asked}}}
}

// serving is a host that asks for one more of its Node's addresses than its Machine lists, or for none more.
func serving(kind corev1.NodeAddressType, address string) state.Host {
	return settled(func(h *state.Host) {
		if address != "" {
			h.Node.Status.Addresses = append(h.Node.Status.Addresses, corev1.NodeAddress{Type: kind, Address: address})
		}
		h.ServingCSRs = []*state.CSR{{Serving: true, SANs: state.Addresses(h.Node.Status.Addresses)}}
	})
}

const (
	get         = `ignition[26]: GET error: Get "https://api-int.example.test:22623/config/worker": `
	noMachineIs = "E1229 20:53:38.977972       1 csr_check.go:263] csr-xb7z8: failed to find machine for node a.example, cannot approve"
	unlistedIs  = "E1229 20:59:48.526886       1 csr_check.go:420] csr-q2zjk: IP address '10.0.0.18' not in machine addresses: "
	degradedIs  = "E1229 20:37:45.457949    1881 writer.go:226] Marking Degraded due to: "
	rebaseFails = "failed to update OS to a : error running rpm-ostree rebase a: error: "
	pingFails   = rebaseFails + `pinging container registry r.example: Get "https://r.example/v2/": `
	lookupFails = pingFails + "dial tcp: lookup r.example on 192.0.2.53:53: server misbehaving\n: exit status 1"
	deletedIs   = "DeletingNode: Deleting node ip-10-0-0-19 because it does not exist in the cloud provider"
)

type example struct {
	at     stage.Stage
	host   state.Host
	source logline.Source
	line   string
	// says is a part of the likely cause.
	says string
}

// Some lines are as the real programs wrote them on the lab. The rest fill in the format strings of their source.
func examples() []example {
	fresh, asking := state.Host{}, joining("a.example", "a.example")
	cordoned := settled(func(h *state.Host) { h.Node.Spec.Unschedulable = true })
	shortName := settled(func(h *state.Host) { h.Node.Name, h.Node.Spec.ProviderID = "ip-10-0-0-19", "" })
	noNetwork := settled(func(h *state.Host) { h.Node.Status.Conditions[0].Message = "reason:NetworkPluginNotReady" })
	dead := silent()
	dead.Node.Spec.Unschedulable = true
	byClusterAPI := settled(func(h *state.Host) { h.Machine.Namespace = state.ClusterAPINamespace })
	return []example{
		{stage.Drain, byClusterAPI, logline.Details, "still there: resident-zg658", "no control-plane Machine"},
		{
			stage.Removed, fresh, logline.Events,
			`FailedDelete: a: failed to determine if node a has attached volumes: nodes "a" not found`,
			"whose Node has gone",
		},
		{
			stage.Drain, dead, logline.Events,
			`DrainRequeued: error when waiting for pod "a" in namespace "b" to terminate: context deadline exceeded`, "no kubelet",
		},
		{stage.Boot, fresh, logline.Console, "ignition[26]: failed to fetch config: unsupported config version", "cannot read the version"},
		{
			stage.Boot, fresh, logline.Console, get + "x509: certificate relies on legacy Common Name field, use SANs instead",
			"no subject alternative name",
		},
		{

			stage.Boot, fresh, logline.Console, get + "x509: certificate has expired or is not yet valid: current time is before",
			"host's clock",
		},
		{
			stage.Boot, fresh, logline.Console, get + "tls: failed to verify certificate: x509: certificate signed by unknown authority",
			"does not trust",
		},
		{
			stage.Boot, fresh, logline.Console, get + "dial tcp: lookup api-int.example.test on 192.0.2.53:53: no such host",
			"cannot resolve",
		},
		{stage.Boot, fresh, logline.Console, get + "dial tcp 192.0.2.1:22623: i/o timeout", "cannot reach the Ignition server"},
		{stage.Boot, fresh, logline.Console, "ignition[26]: Ignition failed: config is not valid", "is not valid"},
		{stage.Boot, fresh, logline.Console, "[FAILED] Failed to start Machine Config Daemon Firstboot.", "first-boot service"},
		{stage.Boot, fresh, logline.Console, "Starting Machine Config Daemon Firstboot...", "has not finished"},
		{
			stage.Boot, fresh, logline.Console,
			"[ ** ] A start job is running for Machine Config Daemon Pull (9min / no limit)", "has not finished",
		},
		{stage.Boot, fresh, logline.Console, "[DEPEND] Dependency failed for Kubernetes Kubelet.", "a service that the kubelet requires"},
		{stage.Ready, settled(), logline.Console, "[FAILED] Failed to start kubelet.service.", "kubelet keeps failing"},
		{stage.Boot, silent(), logline.Console, "[  OK  ] Started kubelet.service.", "keeps failing or cannot reach the API"},
		{stage.Boot, fresh, logline.Console, "Entering emergency mode. Exit the shell to continue.", "broken off"},

		{
			stage.ClientCSR, asking, logline.Approver,
			"csr-1: Pending CSRs: 110; Max pending allowed: 103. Ignoring all CSRs as too many recent pending CSRs seen", "too many",
		},
		{stage.ClientCSR, asking, logline.Approver, "csr-jtb6h: CSR rejected as the flow is disabled", "disabled"},
		{stage.ClientCSR, asking, logline.Approver, "csr-s67zp: CSR does not appear to be client csr", "does not take the request"},
		{
			stage.ClientCSR, asking, logline.Approver,
			"csr-ztbnk: CSR creation time 2026-12-29 20:56:57 +0000 UTC not in range (a, b)", "window",
		},
		{stage.ClientCSR, joining("a.example", "a.example."), logline.Approver, noMachineIs, "trailing dot"},
		{stage.ClientCSR, joining("a.example", "a.Example"), logline.Approver, noMachineIs, "letter case"},
		{stage.ClientCSR, joining("a."+strings.Repeat("x", 62), "a"), logline.Approver, noMachineIs, "was cut"},
		{stage.ClientCSR, joining("a.example", "a.internal"), logline.Approver, noMachineIs, "another domain"},
		{
			stage.ServingCSR, serving(corev1.NodeExternalDNS, "public.example"), logline.Approver,
			"csr-q92pp: DNS name 'public.example' not in machine names: a", "public name",
		},
		{stage.ServingCSR, serving(corev1.NodeExternalIP, "203.0.113.1"), logline.Approver, unlistedIs, "public address"},
		{stage.ServingCSR, serving(corev1.NodeInternalIP, "fd00::1"), logline.Approver, unlistedIs, "has not learned of"},
		{stage.ServingCSR, serving("", ""), logline.Approver, unlistedIs, "before the Machine had its addresses"},
		{
			stage.ServingCSR, serving("", ""), logline.Approver, `csr-9lpc7: Serving Cert: No target machine for node "a"`,
			"before the Machine was linked",
		},

		{
			stage.ServingCSR, settled(), logline.Details,
			"tls: failed to verify certificate: x509: certificate is valid for 10.0.0.201, not 10.0.0.5", "for another address",
		},
		{
			stage.ServingCSR, settled(), logline.Details,
			`Get "https://10.0.0.13:10250/containerLogs/a/b/c": remote error: tls: internal error`,
			"no serving certificate",
		},
		{
			stage.ServingCSR, settled(), logline.Details, "error dialing backend: dial tcp 10.0.0.5:10250: connect: no route to host",
			"cannot reach the kubelet",
		},

		{
			stage.CloudProvider, fresh, logline.CloudController,
			"error syncing 'a': api error UnauthorizedOperation: You are not authorized",
			"cloud controller's credentials",
		},
		{stage.CloudProvider, fresh, logline.CloudController, "error discovering node a: VM Guest hostname is empty", "VMware Tools"},
		{
			stage.CloudProvider, fresh, logline.CloudController, "unable to find suitable IP address for node a with IP family ipv4",
			"no suitable address",
		},
		{stage.CloudProvider, shortName, logline.Events, deletedIs, "private DNS name"},
		{stage.CloudProvider, fresh, logline.Events, deletedIs, "cannot find the node's instance"},
		{
			stage.Instance, fresh, logline.Events, "FailedCreate: a: reconciler failed to Create machine: AuthFailure: could not validate",
			"Machine API's credentials",
		},
		{stage.Removed, fresh, logline.MachineAPI, "a: failed to delete machine: node a has attached volumes, requeuing", "volume"},
		{
			stage.Drain, cordoned, logline.Events,
			`DrainRequeued: error when evicting pods/"a": Cannot evict pod as it would violate the pod's disruption budget.`,
			"disruption budget",
		},
		{
			stage.MachineConfig, cordoned, logline.Controller,
			`node a: Drain failed. error when waiting for pod "b" in namespace "c" to terminate: global timeout reached: 1m30s`,
			"does not end",
		},

		{
			stage.MachineConfig, fresh, logline.Daemon,
			degradedIs + `failed to read initial annotations from "/etc/machine-config-daemon/node-annotations.json": ` +
				`open /etc/machine-config-daemon/node-annotations.json: no such file or directory`,
			"does not fall back",
		},
		{
			stage.MachineConfig, settled(func(h *state.Host) { h.Node.Annotations = nil }), logline.Daemon,
			degradedIs + state.DesiredConfig + " annotation not found on node 'a'", "desiredConfig",
		},
		{
			stage.MachineConfig, fresh, logline.Daemon,
			degradedIs + "error reading config from disk: open /etc/machine-config-daemon/currentconfig: no such file or directory",
			"record of the current config",
		},
		{stage.HostConfig, fresh, logline.Details, "/etc/a belongs to user root (0), not core", "another owner"},
		{
			stage.MachineConfig, fresh, logline.Details,
			`mode mismatch for file: "/etc/systemd/system/a.service"; ` +
				`expected: -rw-r--r--/420/0644; received: Lrwxrwxrwx/134218239/01000000777`,
			"the unit is masked",
		},
		{
			stage.MachineConfig, fresh, logline.Details,
			`reason: unexpected on-disk state validating against rendered-a: could not stat file "/etc/a"`, "missing from its disk",
		},
		{
			stage.MachineConfig, fresh, logline.Daemon,
			degradedIs + `unexpected on-disk state validating against rendered-a: content mismatch for file "/etc/kubernetes/kubelet.conf"`,
			"was changed",
		},
		{
			stage.MachineConfig, fresh, logline.Details,
			`reason: unexpected on-disk state validating against rendered-a: expected target osImageURL "a", have "b"`,
			"another operating system image",
		},
		{
			stage.MachineConfig, fresh, logline.Details,
			"reason: " + rebaseFails + "reading manifest a in r.example/os: unauthorized: authentication required",
			"cannot fetch or apply",
		},
		{stage.MachineConfig, fresh, logline.Daemon, "F" + lookupFails[1:], "cannot resolve the name"},
		{
			stage.MachineConfig, fresh, logline.Daemon, pingFails + "proxyconnect tcp: dial tcp 192.0.2.1:3128: i/o timeout",
			"cannot reach the operating system",
		},
		{
			stage.MachineConfig, fresh, logline.Details,

			rebaseFails + "Could not depsolve transaction; 1 problem detected:\n Problem: conflicting requests\n: exit status 1",
			"packages",
		},
		{
			stage.MachineConfig, fresh, logline.Details, `reason: machineconfig.machineconfiguration.openshift.io "rendered-a" not found`,
			"does not exist",
		},
		{
			stage.MachineConfig, fresh, logline.Details,
			"reason: can't reconcile config a with b: ignition disks section contains changes: unreconcilable", "cannot be made",
		},
		{
			stage.MachineConfig, fresh, logline.Daemon,
			`failed to list *v1.Node: nodes is forbidden: User "system:node:a" cannot list resource "nodes" in API group ""`,
			"lists all Nodes",
		},

		{
			stage.MachineConfig, fresh, logline.Pods,
			"pod openshift-machine-config-operator/machine-config-daemon-a, container b: ImagePullBackOff: Back-off pulling image",
			"cannot pull an image",
		},
		{
			stage.Workload, fresh, logline.Events,
			"FailedCreatePodSandBox: failed to allocate for range 0: no IP addresses available in range set: 10.128.13.1-10.128.13.254",
			"pod addresses",
		},
		{stage.Workload, fresh, logline.Network, "failed to assign pod addresses for pod default/a/b: range is full", "pod addresses"},
		{
			stage.Ready, noNetwork, logline.Pods,
			"pod openshift-ovn-kubernetes/ovnkube-node-a, container ovnkube-controller: CrashLoopBackOff: back-off 5m0s", "keeps crashing",
		},
		{
			stage.MachineConfig, fresh, logline.Details, "pod machine-config-daemon-a is Running CrashLoopBackOff back-off 10s",
			"daemon keeps crashing",
		},
		{
			stage.Ready, noNetwork, logline.Details,
			"KubeletNotReady: container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady",
			"network plugin has not",
		},
		{
			stage.Ready, settled(), logline.Details,
			"KubeletNotReady: PLEG is not healthy: pleg was last seen active 3m5s ago", "container runtime",
		},
	}
}

func TestEveryRuleHasALineThatItAloneExplains(t *testing.T) {
	var named []string
	for _, e := range examples() {
		got := Likely(e.at, e.host, nil, []logline.Line{{Source: e.source, Text: e.line}})
		if !strings.Contains(got.Cause, e.says) || !strings.HasSuffix(got.RestsOn, strings.TrimSpace(e.line)) || got.Try == "" {
			t.Errorf("%q: got %+v, want %q", e.line, got, e.says)
		}
		sifted := !slices.Contains([]logline.Source{logline.Details, logline.Console, logline.Pods}, e.source)
		if sifted && logline.GravityOf(e.line) == logline.Calm {
			t.Errorf("%q would not be kept", e.line)
		}
		if Likely(stage.Identity, e.host, nil, []logline.Line{{Source: e.source, Text: e.line}}).Cause != "" {
			t.Errorf("%q explains a stage that it has no bearing on", e.line)
		}
		named = append(named, got.Cause)
	}
	for _, r := range rules {
		if !slices.Contains(named, r.cause) {
			t.Errorf("no line gives %q", r.cause)
		}
	}
}

func TestTroubleThatHasPassedIsNoCause(t *testing.T) {
	approved := joining("a.example", "a.example.")
	approved.ClientCSRs[0].Approved = true
	degraded := settled(func(h *state.Host) { h.Node.Annotations[state.ConfigReason] = "something that no rule knows" })
	for name, test := range map[string]struct {
		at    stage.Stage
		host  state.Host
		clues []logline.Line
	}{
		"no evidence": {stage.Boot, state.Host{}, nil},
		"a fetch that went on to work": {
			stage.Boot, state.Host{}, console(get + "dial tcp 192.0.2.1:22623: i/o timeout\nignition[26]: GET result: OK\n"),
		},
		"a kubelet that then started": {
			stage.Ready, settled(), console("Failed to start Kubernetes Kubelet.\nStarted Kubernetes Kubelet.\n"),
		},
		"a first boot that went on": {
			stage.Boot, state.Host{},
			console("Starting Machine Config Daemon Firstboot...\n[  OK  ] Finished Machine Config Daemon Firstboot.\n"),
		},
		"a reboot that has not begun": {stage.Boot, settled(), console("Started Kubernetes Kubelet.\n")},
		"a shutdown that hangs": {
			stage.Boot, silent(), console("Started Kubernetes Kubelet.\nStopping Kubernetes Kubelet...\n"),
		},
		"a host that died long after": {stage.Ready, silent(), console("Started Kubernetes Kubelet.\n")},
		"an earlier boot": {
			stage.Ready, settled(), console("Entering emergency mode.\n[    0.000000] Linux version 5.14.0\n"),
		},
		"a Machine that has caught up": {
			stage.ClientCSR, joining("a.example", "a.example"), []logline.Line{{Source: logline.Approver, Text: noMachineIs}},
		},
		"a request that was approved": {stage.ClientCSR, approved, []logline.Line{{Source: logline.Approver, Text: noMachineIs}}},
		"the daemon's former complaint": {
			stage.MachineConfig, degraded, []logline.Line{{Source: logline.Daemon, Text: "content mismatch for file"}},
		},
		"the deletion of a namesake": {stage.CloudProvider, settled(), []logline.Line{{Source: logline.Events, Text: deletedIs}}},
	} {
		if got := Likely(test.at, test.host, nil, test.clues); got != (Diagnosis{}) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAKubeletThatStartsAgainAndAgain(t *testing.T) {
	for says, seconds := range map[string][][]int{"keeps failing": {{0, 11, 22}, {0, 11, 22, 600}}, "": {{0}, {0, 11}, {0, 300, 600}}} {
		for _, starts := range seconds {
			var clues []logline.Line
			for _, second := range starts {
				at := time.Unix(int64(second), 0)
				clues = append(clues, logline.Line{Source: logline.Events, Text: "Starting: Starting kubelet.", At: at})
			}
			if got := Likely(stage.Boot, settled(), nil, clues).Cause; !strings.Contains(got, says) || (got == "") != (says == "") {
				t.Errorf("starts at %v give %q", starts, got)
			}
		}
	}
}

func TestEveryRuleHasACodeThatStandsForOneCause(t *testing.T) {
	plain := regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	for i, r := range rules {
		if !plain.MatchString(r.code) {
			t.Errorf("%q has the code %q", r.cause, r.code)
		}
		for _, other := range rules[:i] {
			if (r.code == other.code) != (r.cause == other.cause) {
				t.Errorf("%s is %q, and %s is %q", r.code, r.cause, other.code, other.cause)
			}
		}
	}
}

func console(text string) []logline.Line { return logline.OfConsole(text, strings.Clone) }
