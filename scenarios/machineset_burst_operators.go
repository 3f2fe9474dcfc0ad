package scenarios

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// operatorsOfNodes take part in a node's join, or run a pod on every node. What befalls any other is not the burst's doing.
var operatorsOfNodes = []string{
	"cloud-controller-manager", "cluster-autoscaler", "dns", "machine-api", "machine-approver", "machine-config", "network", "node-tuning",
	"storage",
}

var clusterOperators = configv1.GroupVersion.WithResource("clusteroperators")

const (
	// longestBlip is how long an operator may be Degraded for a reason of its own. OpenShift's CI excuses such blips of five of them.
	longestBlip = 5 * time.Minute
	// daemonNotRolledOut is the machine-config operator's reason when it counts nodes that come or go against its DaemonSet.
	// It names no node.
	daemonNotRolledOut = "MachineConfigDaemonFailed"
)

// spell is a time for which an operator was Degraded.
type spell struct {
	Operator string
	// To is zero while the spell lasts.
	From, To time.Time
	// Complaints holds each reason with its message.
	Complaints []string
}

// unseen reports whether the spell began and ended while the watch was cut off.
func (s spell) unseen() bool { return len(s.Complaints) == 0 }

func (s spell) String() string {
	when := "has been Degraded since " + s.From.UTC().Format(time.RFC3339)
	if !s.To.IsZero() {
		when = fmt.Sprintf("was Degraded for %s until %s", s.To.Sub(s.From), s.To.UTC().Format(time.RFC3339))
	}
	return fmt.Sprintf("%s %s: %s", s.Operator, when, strings.Join(s.Complaints, "; "))
}

func (s spell) mentions(word string) bool {
	return slices.ContainsFunc(s.Complaints, func(complaint string) bool { return strings.Contains(complaint, word) })
}

// operatorLog keeps the spells that have begun since it was started. An operator forgets its reason as soon as it is well again.
type operatorLog struct {
	mu   sync.Mutex
	seen []spell
}

// watchOperators returns once it has read the operators. It follows them until ctx ends.
func watchOperators(ctx context.Context, client dynamic.Interface) (*operatorLog, error) {
	// An informer that is refused would try again for ever, and not say why.
	trial, err := client.Resource(clusterOperators).Watch(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	trial.Stop()

	log := &operatorLog{}
	informer := dynamicinformer.NewFilteredDynamicInformer(client, clusterOperators, metav1.NamespaceAll, 0, nil, nil).Informer()
	if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{UpdateFunc: func(before, now any) {
		operator := now.(*unstructured.Unstructured)
		log.note(operator.GetName(), degradedCondition(before.(*unstructured.Unstructured)), degradedCondition(operator))
	}}); err != nil {
		return nil, err
	}
	go informer.RunWithContext(ctx)
	if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		return nil, context.Cause(ctx)
	}
	return log, nil
}

// degradedCondition returns the zero condition for an operator that has none.
func degradedCondition(object *unstructured.Unstructured) (degraded configv1.ClusterOperatorStatusCondition) {
	var operator configv1.ClusterOperator
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &operator) // The API server has held it to this schema.
	for _, condition := range operator.Status.Conditions {
		if condition.Type == configv1.OperatorDegraded {
			degraded = condition
		}
	}
	return degraded
}

func (l *operatorLog) note(operator string, was, is configv1.ClusterOperatorStatusCondition) {
	if !slices.Contains(operatorsOfNodes, operator) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	open := slices.IndexFunc(l.seen, func(s spell) bool { return s.Operator == operator && s.To.IsZero() })
	turned, complaint := is.LastTransitionTime.Time, is.Reason+": "+is.Message
	switch {
	case open >= 0 && is.Status != configv1.ConditionTrue:
		l.seen[open].To = turned
	case open >= 0 && !slices.Contains(l.seen[open].Complaints, complaint):
		l.seen[open].Complaints = append(l.seen[open].Complaints, complaint)
	case open >= 0, was.Status == configv1.ConditionTrue: // Nothing is new, or the operator was Degraded before the log began.
	case is.Status == configv1.ConditionTrue:
		l.seen = append(l.seen, spell{Operator: operator, From: turned, Complaints: []string{complaint}})
	case was.Status == configv1.ConditionFalse && is.Status == was.Status && !turned.Equal(was.LastTransitionTime.Time):
		l.seen = append(l.seen, spell{Operator: operator, From: turned, To: turned})
	}
}

func (l *operatorLog) spells() []spell {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.seen)
}

var (
	degradedByJoins    = check.NewFault("operator-degraded-by-joins", "an operator became Degraded while several workers joined")
	degradedByRemovals = check.NewFault("operator-degraded-by-removals", "an operator became Degraded while several workers left")
)

// unharmed holds if every spell is over, was brief, and mentions none of the burst's names.
func (l *operatorLog) unharmed(at stage.Stage, harm check.Fault, names []string) check.Check {
	read := func(context.Context, check.Access, state.Host) ([]spell, error) { return l.spells(), nil }
	return check.Polled(at, "operators", read, func(host state.Host, spells []spell) check.Verdict {
		var blamed, lasting []string
		for _, s := range spells {
			end := s.To
			if end.IsZero() {
				end = host.Cluster.Clock()
			}
			switch {
			case slices.ContainsFunc(names, s.mentions), s.mentions(daemonNotRolledOut), end.Sub(s.From) >= longestBlip:
				blamed = append(blamed, s.String())
			case s.To.IsZero():
				lasting = append(lasting, s.String())
			}
		}
		if len(blamed) > 0 {
			return harm.Unmet(check.Terminal, blamed...)
		}
		if len(lasting) > 0 {
			return harm.Unmet(check.Waiting, lasting...)
		}
		return silent
	})
}
