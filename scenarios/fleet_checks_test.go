package scenarios

import (
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	dynamicfake "k8s.io/client-go/dynamic/fake"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/node"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

func TestChecksOfSeveralWorkers(t *testing.T) {
	type (
		grown = state.Observed[growth]
		read  = state.Observed[reading]
	)
	host, start := withClock(disturbed(nil)), metav1.NewTime(time.Now().Add(-time.Hour))
	pod, limited := &corev1.Pod{}, autoscalerSettings{true, autoscalerSpec{ResourceLimits: map[string]any{"maxNodesTotal": 3}}}
	claim := claimOn("", "token", "")
	reads, late := readsData(pod, claim, time.Now().Add(time.Minute)), readsData(pod, claim, start.Time)
	ended := func(message string) read {
		return read{Value: reading{Ended: &corev1.ContainerStateTerminated{Message: message}}}
	}

	for name, test := range map[string]struct {
		got  check.Verdict
		want string
	}{
		"scaled up": {given(scaledUp("", pod, limited), host, grown{Value: growth{Replicas: 1}}), "met"},
		"not scaled up": {
			given(scaledUp("", pod, autoscalerSettings{}), host, grown{Value: growth{HasCapacity: true}}), "waiting",
		},
		"not scaled up under a limit": {
			given(scaledUp("", pod, limited), host, grown{Value: growth{HasCapacity: true}}), "could not test",
		},
		"no capacity, under a limit":   {given(scaledUp("", pod, limited), host, grown{}), "waiting"},
		"the pending pod was removed":  {given(scaledUp("", pod, limited), host, grown{Value: growth{PodGone: true}}), "could not test"},
		"the data is there":            {given(reads, host, ended("token")), "met"},
		"the data is gone":             {given(reads, host, ended("")), "failed"},
		"the old node has the volume":  {given(reads, host, read{Value: reading{HeldBy: "old"}}), "patient"},
		"the old node keeps it":        {given(late, host, read{Value: reading{HeldBy: "old"}}), "waiting"},
		"the volume cannot be found":   {given(reads, host, read{Value: reading{AttachError: "not found"}}), "waiting"},
		"the instance went under hook": {keepsInstance("gone").Judge(host), "failed"},
	} {
		if got := outcome(test.got); got != test.want {
			t.Errorf("%s: %s, want %s: %+v", name, got, test.want, test.got)
		}
	}
}

func TestOneSetsQuotaHidesNoOthersBug(t *testing.T) {
	quota, bug := &node.Failure{Inconclusive: true}, &node.Failure{Stage: stage.Boot}
	if got := worst([]error{quota, bug}); !errors.Is(got, bug) {
		t.Errorf("got %v", got)
	}
	if got := worst([]error{quota}); !errors.Is(got, quota) || worst(nil) != nil {
		t.Errorf("got %v", got)
	}
}

func TestNoAutoscalerIsSwitchedOnOverOtherPeoplesSets(t *testing.T) {
	var annotated scenario.ExistingSet
	annotated.Annotations = map[string]string{"machine.openshift.io/cluster-api-autoscaler-node-group-max-size": "3"}
	picky := ownClusterAutoscaler()
	picky.Object["spec"] = map[string]any{"podPriorityThreshold": int64(5)}
	for name, test := range map[string]struct {
		objects []runtime.Object
		sets    []scenario.ExistingSet
		theirs  bool
		says    string
	}{
		"nothing is autoscaled":   {sets: []scenario.ExistingSet{{}}},
		"a dormant limit":         {objects: []runtime.Object{machineAutoscalerOf("theirs")}, says: "skip: MachineAutoscaler theirs"},
		"a dormant annotation":    {sets: []scenario.ExistingSet{annotated}, says: "skip: has the annotation"},
		"their autoscaler runs":   {objects: []runtime.Object{ownClusterAutoscaler(), machineAutoscalerOf("theirs")}, theirs: true},
		"theirs ignores our pods": {objects: []runtime.Object{picky}, theirs: true, says: "skip: ordinary priority"},
	} {
		t.Run(name, func(t *testing.T) {
			lists := map[schema.GroupVersionResource]string{machineAutoscalers: "MachineAutoscalerList"}
			client := dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), lists, test.objects...)
			settings, err := autoscalerAmong(t.Context(), client, test.sets)
			expectRefusal(t, err, test.says)
			if settings.theirs != test.theirs {
				t.Errorf("got %+v", settings)
			}
		})
	}
}

func expectRefusal(t *testing.T, err error, says string) {
	t.Helper()
	says, wantSkip := strings.CutPrefix(says, "skip: ")
	_, skip := errors.AsType[*platform.NotApplicableError](err)
	if (err == nil) != (says == "") || skip != wantSkip || (err != nil && !strings.Contains(err.Error(), says)) {
		t.Errorf("got %v, want %q and skip %t", err, says, wantSkip)
	}
}
