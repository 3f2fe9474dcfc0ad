package check

import (
	"testing"

	"github.com/nodelife/nodelife/framework/state"
)

func TestDNS(t *testing.T) {
	type ends = []state.Reach
	const ok, lost = state.Answered, state.Unresolved
	for _, test := range []struct {
		udp, tcp ends
		settled  bool
		status   Status
		cause    string
	}{
		{ends{ok, ok}, ends{ok, ok}, true, Holds, ""},
		{ends{lost, lost}, ends{ok, ok}, true, Blocked, "cluster DNS does not answer a pod over UDP"},
		{ends{lost, lost}, ends{ok, ok}, false, Waiting, "cluster DNS does not answer a pod over UDP"},
		{ends{ok, lost}, ends{lost, lost}, true, Blocked, "cluster DNS does not answer a pod over TCP"},
		{ends{lost}, ends{lost}, true, Blocked, "cluster DNS does not answer a pod over UDP or TCP"},
		{ends{ok, ok}, ends{lost, ok}, true, Waiting, "some lookups in cluster DNS fail, and others succeed"},
		{ends{ok, state.TimedOut}, ends{ok, ok}, true, Waiting, "a pod resolves the name of the kubernetes Service, and does not reach it"},
		{ends{ok}, nil, true, Unknown, "the probe made no attempt"},
	} {
		host := state.Host{Settled: test.settled, Seen: state.Observations{DNS: &state.Observed[[]state.Attempt]{}}}
		for way, reaches := range map[state.Way]ends{state.OverUDP: test.udp, state.OverTCP: test.tcp} {
			for _, reach := range reaches {
				host.Seen.DNS.Value = append(host.Seen.DNS.Value, state.Attempt{Way: way, Reach: reach})
			}
		}
		if got := dns(host); got.Status != test.status || got.Cause != test.cause {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}
