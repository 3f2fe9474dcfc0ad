package attempt

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// LookBeneathDNS returns a wait's error, unless the wait failed at dns on a node whose pods reach no other pod by address either.
//
// Cluster DNS is a pod-backed Service, and the only one that a wait's stages request: service-network asks for the
// kubernetes Service, from the host's network. So a broken pod network shows first at dns, which is later in the order of blame.
func (a *Attempt) LookBeneathDNS(ctx context.Context, err error) error {
	return beneathDNS(err, func(node *corev1.Node) error {
		m, err := a.newMatrix(ctx, []*corev1.Node{node})
		if err != nil {
			return err
		}
		requests, _, err := m.round(ctx, "")
		if requests.Probed > 0 {
			a.Observe("lookups in cluster DNS failed, so Services were requested by address:\n%s", requests.Table)
		}
		return err
	})
}

// beneathDNS keeps the failure at dns unless the requests by address are a finding of their own.
func beneathDNS(err error, byAddress func(*corev1.Node) error) error {
	failure, failed := errors.AsType[*wait.Failure](err)
	if !failed || failure.Inconclusive || failure.Stage != stage.DNS {
		return err
	}
	node := failure.Host().Node
	if node == nil {
		return err
	}
	beneath := UntestedUnlessStuck(byAddress(node))
	if beneath != nil && OutcomeOf(beneath) == result.Failed {
		return beneath
	}
	return err
}
