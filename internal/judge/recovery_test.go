package judge

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/internal/state"
)

// disturbed is a Ready vSphere worker in boot "first", as edit leaves it. Former is what it was before.
func disturbed(edit func(host *state.Host)) state.Host {
	former := &corev1.Node{}
	former.Name, former.UID, former.Spec.ProviderID = "worker", "uid", "vsphere://old"
	former.Annotations = map[string]string{state.DesiredConfig: "rendered-new"}
	former.Status.NodeInfo.BootID = "first"
	former.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	host := state.Host{Cluster: state.New(configv1.VSpherePlatformType), Name: former.Name, Node: former.DeepCopy(), Former: former}
	pool := &mcfgv1.MachineConfigPool{}
	pool.Spec.Configuration.Name, pool.Spec.Configuration.Source = "rendered-new", []corev1.ObjectReference{{Name: "file"}}
	host.Cluster.Pools["own"] = pool
	if edit != nil {
		edit(&host)
	}
	return host
}

func witnessPod(phase corev1.PodPhase, container string) *corev1.Pod {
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
	deleted := disturbed(func(h *state.Host) { h.Node, h.Lost = nil, h.Node })
	replaced := disturbed(func(h *state.Host) { h.Node.UID, h.Node.Spec.ProviderID = "other", "vsphere://new" })
	physical := disturbed(func(h *state.Host) { h.Cluster.Platform = configv1.NonePlatformType })
	behind := disturbed(func(h *state.Host) { h.Node.Annotations[state.DesiredConfig] = "rendered-old" })
	joined := []*state.CSR{{Name: "join", Serving: true, Issued: true}}
	asking := func(csrs ...*state.CSR) state.Host {
		return disturbed(func(h *state.Host) { h.ServingCSRs = append(joined[:1:1], csrs...) })
	}
	witness := witnessPod(corev1.PodRunning, "one")

	for name, test := range map[string]struct {
		got  Verdict
		want Status
	}{
		"the same boot":                  {NewBoot("first")(same), Waiting},
		"a new boot":                     {NewBoot("first")(rebooted), Holds},
		"a Node deleted during a reboot": {NewBoot("first")(deleted), Hopeless},
		"off and still Ready":            {Missed("first")(same), Waiting},
		"off and missed":                 {Missed("first")(down), Holds},
		"started by its operator":        {Missed("first")(rebooted), Holds},
		"kept while off":                 {Kept(down), Holds},
		"deleted while off":              {Kept(deleted), Terminal},
		"replaced while off":             {Kept(replaced), Terminal},
		"the old kubelet":                {NewKubelet("a")(same, text{Value: "a"}), Waiting},
		"no kubelet":                     {NewKubelet("a")(same, text{Blind: "pending"}), Waiting},
		"a kubelet between two starts":   {NewKubelet("a")(same, text{}), Waiting},
		"a pod that cannot run":          {NewKubelet("a")(same, text{Blind: "image", Futile: true}), Hopeless},
		"a new kubelet":                  {NewKubelet("a")(same, text{Value: "b"}), Holds},
		"the same container":             {Survived(witness)(same, pod{Value: witness}), Holds},
		"another container":              {Survived(witness)(same, pod{Value: witnessPod(corev1.PodRunning, "two")}), Terminal},
		"a failed pod":                   {Survived(witness)(same, pod{Value: witnessPod(corev1.PodFailed, "one")}), Terminal},
		"a deleted pod":                  {Survived(witness)(same, pod{}), Terminal},
		"a pod that was not seen":        {Survived(witness)(same, pod{Blind: "not asked yet"}), Unknown},
		"only the joining CSR":           {Renewed(joined)(asking()), Waiting},
		"a pending renewal":              {Renewed(joined)(asking(&state.CSR{Name: "new"})), Waiting},
		"a denied renewal":               {Renewed(joined)(asking(&state.CSR{Name: "new", Refused: true})), Terminal},
		"an issued renewal":              {Renewed(joined)(asking(&state.CSR{Name: "new", Issued: true})), Holds},
		"the old providerID":             {NewInstance(same.Former)(same), Terminal},
		"a new providerID":               {NewInstance(same.Former)(replaced), Holds},
		"no cloud provider":              {NewInstance(same.Former)(physical), NotApplicable},
		"rendered with the config":       {Rendered("own", "file", true)(same), Holds},
		"still rendered with the config": {Rendered("own", "file", false)(same), Waiting},
		"a pool that is not there yet":   {Rendered("other", "file", false)(same), Waiting},
		"given the pool's config":        {Assigned("own")(same), Holds},
		"left on another config":         {Assigned("own")(behind), Waiting},
		"evicted":                        {Evicted("first")(rebooted, pod{}), Holds},
		"not evicted yet":                {Evicted("first")(same, pod{Value: witness}), Waiting},
		"rebooted under a pod":           {Evicted("first")(rebooted, pod{Value: witness}), Hopeless},
		"the file is there":              {OnDisk("/f", "x")(same, text{Value: "x"}), Holds},
		"the file is missing":            {OnDisk("/f", "x")(same, text{}), Terminal},
		"the file outlives its config":   {OnDisk("/f", "")(same, text{Value: "x"}), Terminal},
		"a disk that has not been read":  {OnDisk("/f", "")(same, text{Blind: "not asked yet"}), Unknown},
	} {
		if test.got.Status != test.want {
			t.Errorf("%s: got %+v, want status %d", name, test.got, test.want)
		}
	}
}

func TestRoutesBlameTheFirstBrokenKind(t *testing.T) {
	judge := Routes("a pod", []Route{{"a Service", "service"}, {"a NodePort", "port"}})
	after := func(attempts ...state.Attempt) Verdict {
		return judge(state.Host{Seen: state.Observations{ServiceNetwork: &state.Observed[[]state.Attempt]{Value: attempts}}})
	}
	service, port := state.Attempt{URL: "service", Reach: state.Answered}, state.Attempt{URL: "port", Reach: state.Answered}
	if v := after(service, port); v.Status != Holds {
		t.Errorf("all answered: %+v", v)
	}
	if v := after(service); v.Status != Unknown {
		t.Errorf("a route that was not tried: %+v", v)
	}
	lost := state.Attempt{URL: "port", Reach: state.TimedOut}
	if v := after(service, port, lost); v.Status != Terminal || v.Cause != "a pod cannot reach a NodePort" {
		t.Errorf("one attempt lost: %+v", v)
	}
	if v := after(state.Attempt{URL: "service", Reach: state.Refused}, lost); v.Cause != "a pod cannot reach a Service" || len(v.Details) != 2 {
		t.Errorf("both broken: %+v", v)
	}
}
