package attempt

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

func TestDNSIsBlamedOnlyWhereRequestsByAddressAreNoFinding(t *testing.T) {
	host := state.Host{Name: statetest.NodeName(1), Node: statetest.Node(1)}
	at := func(s stage.Stage, status check.Status) error {
		return wait.Found(s, host, check.Unmet(status, "a cause"), "")
	}
	dns, network := at(stage.DNS, check.Blocked), at(stage.ServiceNetwork, check.Terminal)
	unseen, workload := check.CouldNotTest(check.Blocked, "the probe pod never ran"), at(stage.Workload, check.Waiting)
	unseenDNS := wait.Found(stage.DNS, host, unseen, "")
	for name, test := range map[string]struct{ waited, byAddress, want error }{
		"the pod network is broken":   {dns, network, network},
		"only lookups fail":           {dns, nil, dns},
		"the server does not start":   {dns, &Setup{"start a pod-backed Service", errors.New("no room")}, dns},
		"the requests cannot be made": {dns, wait.Found(stage.ServiceNetwork, host, unseen, ""), dns},
		"dns could not be judged":     {unseenDNS, network, unseenDNS},
		"an earlier stage failed":     {workload, network, workload},
		"the wait passed":             {nil, network, nil},
	} {
		got := beneathDNS(test.waited, func(*corev1.Node) error { return test.byAddress })
		if !errors.Is(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
