package check

import "github.com/nodelife/nodelife/framework/internal/private"

// The audit, the watch and the preflight share these with the built-in stages, through package judge.
func init() {
	private.Pool, private.PoolItself, private.PoolOfSize = wholePool, poolItself, poolOfSize
	private.Operator, private.Unavailable = operatorHealth, unavailable
	private.BothCSRsIssued = bothCSRsIssued
}
