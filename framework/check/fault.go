package check

// Fault is one kind of thing that can be wrong. Programs go by its Code, and people by its Cause.
type Fault struct {
	// Code is lower-case words joined by hyphens. It never changes, and never comes to stand for another fault.
	Code string
	// Cause says what is wrong, without names or times. It may be reworded.
	Cause string
}

// NewFault pairs a code with its sentence.
func NewFault(code, cause string) Fault { return Fault{Code: code, Cause: cause} }

// Unmet is the verdict of a stage that the fault keeps from holding. Empty details are dropped.
func (f Fault) Unmet(status Status, details ...string) Verdict {
	return Unmet(status, f.Cause, details...).Because(f)
}

// CouldNotTest is [Fault.Unmet] for a fault that lies outside the product. A wait that ends on it is no regression.
func (f Fault) CouldNotTest(status Status, details ...string) Verdict {
	return CouldNotTest(status, f.Cause, details...).Because(f)
}

// Because returns the verdict with another fault in place of its own.
func (v Verdict) Because(f Fault) Verdict {
	v.Code, v.Cause = f.Code, f.Cause
	return v
}

// These faults are found outside this package too.
var (
	NotReady              = NewFault("node-not-ready", "the Node is not Ready")
	NodeStillThere        = NewFault("node-still-there", "its Node is still there")
	CordonedByOthers      = NewFault("cordoned-by-others", "somebody else has cordoned the node")
	UpdateDrainUnfinished = NewFault("update-drain-unfinished", "the drain for a config update has not finished")
	StreamsFail           = NewFault("logs-and-exec-fail", "logs and exec do not work on the node")
	PodDoesNotStart       = NewFault("pod-does-not-start", "an ordinary pod does not start on the node")
	NoAttempt             = NewFault("probe-made-no-attempt", "the probe made no attempt")
	PoolMissing           = NewFault("pool-missing", "the pool does not exist")
	InstanceLeftBehind    = NewFault("instance-left-behind", "the provider still holds its instance or parts of it")
	ProbeNeverRan         = NewFault("probe-pod-never-ran", "the probe pod never ran")

	// CertificateExpired is the fault of a node that has fallen silent, and asks for a first certificate again.
	CertificateExpired = NewFault("client-cert-expired",
		"the kubelet's certificate has expired, and its request for a new one has not been approved")

	// IgnoredBudget is the fault when a pod has gone although a disruption budget protected it.
	IgnoredBudget = NewFault("drain-ignored-budget", "the drain removed a pod in spite of its disruption budget")
)

// These are found by several of this package's checks.
var (
	noNode             = NewFault("no-node", "it has no Node")
	instanceNotRunning = NewFault("instance-not-running", "the instance is not running")
	podsHaveNotLeft    = NewFault("pods-have-not-left", "pods have not left the node")
	poolDegraded       = NewFault("pool-degraded", "the pool is degraded")
	poolUnsettled      = NewFault("pool-unsettled", "the pool has not settled")
)
