package attempt

import (
	"testing"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change/probe"
	"github.com/nodelife/nodelife/framework/state"
)

func TestRoutesBlameTheFirstBrokenKind(t *testing.T) {
	judge := reachesAll("a pod", []route{{"a Service", probe.Request{URL: "service"}}, {"a NodePort", probe.Request{URL: "port"}}})
	after := func(attempts ...state.Attempt) check.Verdict {
		return judge(state.Host{Seen: state.Observations{ServiceNetwork: &state.Observed[[]state.Attempt]{Value: attempts}}})
	}
	service, port := state.Attempt{URL: "service", Reach: state.Answered}, state.Attempt{URL: "port", Reach: state.Answered}
	if v := after(service, port); v.Status != check.Holds {
		t.Errorf("all answered: %+v", v)
	}
	if v := after(service); v.Status != check.Unknown {
		t.Errorf("a route that was not tried: %+v", v)
	}
	lost := state.Attempt{URL: "port", Reach: state.TimedOut}
	if v := after(service, port, lost); v.Status != check.Terminal || v.Cause != "a pod cannot reach a NodePort" {
		t.Errorf("one attempt lost: %+v", v)
	}
	if v := after(state.Attempt{URL: "service", Reach: state.Refused}, lost); v.Cause != "a pod cannot reach a Service" || len(v.Details) != 2 {
		t.Errorf("both broken: %+v", v)
	}
}
