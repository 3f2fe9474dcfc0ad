package scenarios

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/state"
)

// disturbed is a Ready vSphere worker in boot "first", as edit leaves it. NodeBefore is what it was before.
func disturbed(edit func(host *state.Host)) state.Host {
	before := &corev1.Node{}
	before.Name, before.UID, before.Spec.ProviderID = "worker", "uid", "vsphere://old"
	before.Annotations = map[string]string{state.DesiredConfig: "rendered-new"}
	before.Status.NodeInfo.BootID = "first"
	before.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	host := state.Host{Cluster: state.New(configv1.VSpherePlatformType), Name: before.Name, Node: before.DeepCopy(), NodeBefore: before}
	pool := &mcfgv1.MachineConfigPool{}
	pool.Spec.Configuration.Name, pool.Spec.Configuration.Source = "rendered-new", []corev1.ObjectReference{{Name: "own"}}
	host.Cluster.Pools["own"] = pool
	if edit != nil {
		edit(&host)
	}
	return host
}

func canaryPod(phase corev1.PodPhase, container string) *corev1.Pod {
	return &corev1.Pod{Status: corev1.PodStatus{Phase: phase, ContainerStatuses: []corev1.ContainerStatus{
		{ContainerID: container, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}},
	}}}
}

func TestChecksOfADisturbedNode(t *testing.T) {
	type (
		text = state.Observed[string]
		pod  = state.Observed[*corev1.Pod]
	)
	same := disturbed(nil)
	rebooted := disturbed(func(h *state.Host) { h.Node.Status.NodeInfo.BootID = "second" })
	down := disturbed(func(h *state.Host) { h.Node.Status.Conditions[0].Status = corev1.ConditionUnknown })
	deleted := disturbed(func(h *state.Host) { h.Node, h.DeletedNode = nil, h.Node })
	replaced := disturbed(func(h *state.Host) { h.Node.UID, h.Node.Spec.ProviderID = "other", "vsphere://new" })
	physical := disturbed(func(h *state.Host) { h.Cluster.Platform = configv1.NonePlatformType })
	joined := []*state.CSR{{Name: "join", Serving: true, Issued: true}}
	asking := func(csrs ...*state.CSR) state.Host {
		return disturbed(func(h *state.Host) { h.ServingCSRs = append(joined[:1:1], csrs...) })
	}
	canary := canaryPod(corev1.PodRunning, "one")

	for name, test := range map[string]struct {
		got  check.Verdict
		want check.Status
	}{
		"the same boot":                  {check.NewBoot("first").Judge(same), check.Waiting},
		"a new boot":                     {check.NewBoot("first").Judge(rebooted), check.Holds},
		"a Node deleted during a reboot": {check.NewBoot("first").Judge(deleted), check.Blocked},
		"off and still Ready":            {missed("first").Judge(same), check.Waiting},
		"off and missed":                 {missed("first").Judge(down), check.Holds},
		"started by its operator":        {missed("first").Judge(rebooted), check.Holds},
		"kept while off":                 {nodeKept.Judge(down), check.Holds},
		"deleted while off":              {nodeKept.Judge(deleted), check.Terminal},
		"replaced while off":             {nodeKept.Judge(replaced), check.Terminal},
		"the old kubelet":                {given(newKubelet("a"), same, text{Value: "a"}), check.Waiting},
		"no kubelet":                     {given(newKubelet("a"), same, text{Unavailable: "pending"}), check.Waiting},
		"a kubelet between two starts":   {given(newKubelet("a"), same, text{}), check.Waiting},
		"a pod that cannot run":          {given(newKubelet("a"), same, text{Unavailable: "image", Permanent: true}), check.Blocked},
		"a new kubelet":                  {given(newKubelet("a"), same, text{Value: "b"}), check.Holds},
		"the same container":             {given(survived(canary), same, pod{Value: canary}), check.Holds},
		"another container": {
			given(survived(canary), same, pod{Value: canaryPod(corev1.PodRunning, "two")}), check.Terminal,
		},
		"a failed pod":            {given(survived(canary), same, pod{Value: canaryPod(corev1.PodFailed, "one")}), check.Terminal},
		"a deleted pod":           {given(survived(canary), same, pod{}), check.Terminal},
		"a pod that was not seen": {given(survived(canary), same, pod{Unavailable: "not asked yet"}), check.Unknown},
		"only the joining CSR":    {renewed(joined).Judge(asking()), check.Waiting},
		"a pending renewal":       {renewed(joined).Judge(asking(&state.CSR{Name: "new"})), check.Waiting},
		"a denied renewal":        {renewed(joined).Judge(asking(&state.CSR{Name: "new", Refused: true})), check.Terminal},
		"an issued renewal": {
			renewed(joined).Judge(asking(&state.CSR{Name: "new", Issued: true, Reason: state.AutomaticApproval})), check.Holds,
		},
		"a renewal that a person approved": {renewed(joined).Judge(asking(&state.CSR{Name: "new", Issued: true})), check.Terminal},
		"the old providerID":               {newInstance(same.NodeBefore).Judge(same), check.Terminal},
		"a new providerID":                 {newInstance(same.NodeBefore).Judge(replaced), check.Holds},
		"no cloud provider":                {newInstance(same.NodeBefore).Judge(physical), check.NotApplicable},
	} {
		if test.got.Status != test.want {
			t.Errorf("%s: got %+v, want status %d", name, test.got, test.want)
		}
	}
}

// given judges a host after the check's own probe has found something.
func given[T any](c check.Check, host state.Host, seen state.Observed[T]) check.Verdict {
	host.Seen.Polled = map[string]*state.Observed[any]{}
	for _, probe := range c.Probes {
		host.Seen.Polled[probe.Name] = &state.Observed[any]{Value: seen.Value, Unavailable: seen.Unavailable, Permanent: seen.Permanent}
	}
	return c.Judge(host)
}
