package audit

import (
	"context"
	"time"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/observe/snapshot"
	"github.com/nodelife/nodelife/framework/state"
)

const (
	// retryFor is short: someone is waiting at a terminal, and asking again costs nothing.
	retryFor = 15 * time.Second
	// mostInvestigated and investigationTime keep an audit of a cluster in ruins from becoming a must-gather.
	mostInvestigated  = 20
	investigationTime = 30 * time.Second
)

// Live audits a running cluster by its API server's clock. It only reads.
func Live(ctx context.Context, c *cluster.Connection, options Options) (*Report, error) {
	ctx = cluster.WithRetryFor(ctx, retryFor)
	s, err := snapshot.Take(ctx, c)
	if err != nil {
		return nil, err
	}
	s.Cluster.Described = options.Traits
	report := Of(s, options)
	if len(report.Findings) == 0 {
		return report, nil
	}
	var hosts []state.Host
	for _, finding := range report.Findings[:min(len(report.Findings), mostInvestigated)] {
		hosts = append(hosts, finding.Host)
	}
	// A log that a broken kubelet cannot serve is not worth a second try.
	ctx, cancel := context.WithTimeout(cluster.WithRetryFor(ctx, 0), investigationTime)
	defer cancel()
	s.Evidence = snapshot.Investigate(ctx, c, hosts).Evidence
	return Of(s, options), nil
}
