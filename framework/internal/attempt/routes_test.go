package attempt

import (
	"testing"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change/probe"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

func TestRoutesBlameTheFirstBrokenKind(t *testing.T) {
	judge := reachesAll(ordinaryPod, []route{{podService, probe.Request{URL: "service"}}, {nodePort, probe.Request{URL: "port"}}})
	after := func(attempts ...probed.Attempt) check.Verdict {
		var host state.Host
		host.Seen = state.Observations{ServiceNetwork: &state.Observed[[]probed.Attempt]{Value: attempts}}
		return judge(host)
	}
	service, port := probed.Attempt{URL: "service", Reach: probed.Answered}, probed.Attempt{URL: "port", Reach: probed.Answered}
	if v := after(service, port); v.Status != check.Holds {
		t.Errorf("all answered: %+v", v)
	}
	if v := after(service); v.Status != check.Unknown {
		t.Errorf("a route that was not tried: %+v", v)
	}
	lost := probed.Attempt{URL: "port", Reach: probed.TimedOut}
	if v := after(service, port, lost); v.Status != check.Terminal || v.Code != "pod-cannot-reach-node-port" {
		t.Errorf("one attempt lost: %+v", v)
	}
	v := after(probed.Attempt{URL: "service", Reach: probed.Refused}, lost)
	if v.Cause != "an ordinary pod cannot reach a pod-backed Service" || len(v.Details) != 2 {
		t.Errorf("both broken: %+v", v)
	}
}
