package private

// An exported package stores here the unexported functions that the framework calls. Their types are from that package, and cannot be named here.
// The reader asserts each type as it is initialised, so a mismatch fails every test.

// Package check sets these, and package judge reads them.
var (
	Pool           any
	PoolItself     any
	PoolOfSize     any
	Operator       any
	Unavailable    any
	BothCSRsIssued any
)

// Package scenario sets these, and the runner reads them.
var (
	NewCluster any
	NewEnv     any
)
