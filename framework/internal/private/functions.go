package private

// An exported package stores here the unexported functions that the framework calls. Their types are from that package, and cannot be named here.
// The reader asserts each type as it is initialised, so a mismatch fails every test.
var (
	// Package check sets these, and package judge reads them.
	Pool, PoolItself, PoolOfSize, Operator, Unavailable, StrangersCordon, BothCSRsIssued any

	// Package scenario sets these, and the runner reads them.
	NewCluster, NewEnv any
)
