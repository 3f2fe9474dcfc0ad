package scenarios

import (
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/state"
)

// This file has what several scenarios use to build their own checks.

// silent is the verdict of a check that only guards a wait. It counts as met, and reports no stage as reached.
var silent = check.Verdict{Status: check.NotApplicable}

// patientUntil starts a check's timeout only at a time by the cluster's clock, before which the product is within its rights to do nothing.
func patientUntil(end time.Time, c check.Check) check.Check {
	return check.Check{Stage: c.Stage, Probes: c.Probes, Judge: func(host state.Host) check.Verdict {
		v := c.Judge(host)
		v.Patient = v.Status == check.Waiting && host.Cluster.Clock().Before(end)
		return v
	}}
}
