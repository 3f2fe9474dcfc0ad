package scenarios

import (
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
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

// podRemovedByOthers is found by several scenarios.
var podRemovedByOthers = check.NewFault("pod-removed-by-others", "somebody else removed the scenario's pod")

// apiServiceLost returns a signature for each way in which a host fails to reach the kubernetes Service.
// The prefix is that of a bystander's codes, or "".
func apiServiceLost(prefix string) []result.Signature {
	var signatures []result.Signature
	for _, code := range []string{
		"api-service-refused", "api-service-no-route", "api-service-times-out",
		"api-service-stalls", "api-service-breaks", "api-service-intermittent",
	} {
		signatures = append(signatures, result.Signature{Stage: stage.ServiceNetwork, Code: prefix + code})
	}
	return signatures
}
