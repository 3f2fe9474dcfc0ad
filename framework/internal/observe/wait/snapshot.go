package wait

import (
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Allowance returns how long a stage may have stood as it does in a snapshot: as long as a wait would bear it.
func (b Timeouts) Allowance(s stage.Stage, verdict check.Verdict) time.Duration {
	switch verdict.Status {
	case check.Terminal:
		return 0
	case check.Blocked:
		return b.Grace(s)
	}
	return b[s] + b.spanned(verdict)
}

// Found returns the failure of a host that was judged without waiting. The table is printed as it is given.
func Found(s stage.Stage, host state.Host, verdict check.Verdict, table string) *Failure {
	host.Cluster = nil
	return &Failure{
		Stage: s, Node: host.Name, Code: verdict.Code, Cause: verdict.Cause, Inconclusive: verdict.Inconclusive,
		Details: verdict.Details,
		hosts:   []stuckHost{{host: host, table: table}},
	}
}
