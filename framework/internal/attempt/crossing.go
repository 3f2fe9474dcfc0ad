package attempt

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/internal/change/probe"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

// otherServers is how many other nodes' DNS pods a node asks. With several, one node's fault does not fail its neighbours.
const otherServers = 3

// queryOtherNodes sends UDP between nodes, which a lookup does not: a node that has a DNS pod asks only that one.
func (a *Attempt) queryOtherNodes(ctx context.Context, prober probe.Prober, nodes []*corev1.Node) (ProbeResult, error) {
	first, err := a.dnsPods(ctx)
	if err != nil {
		a.Client.NoteUnchecked(stage.DNS, "whether UDP passes between nodes", err.Error())
		return ProbeResult{}, nil
	}
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool { return len(serversFor(node.Name, first)) == 0 })
	if len(nodes) == 0 {
		return ProbeResult{}, nil // A single node has no other to ask.
	}
	result, err := a.fromEach(ctx, nodes, func(node *corev1.Node) (check.Check, wait.Probe) {
		current := first
		servers := func(ctx context.Context) (_ []string, err error) {
			if current == nil { // Only a node that has failed lists the pods again.
				current, err = a.dnsPods(ctx)
			}
			addresses := serversFor(node.Name, current)
			current = nil
			return addresses, err
		}
		return check.Check{Stage: stage.DNS, Judge: anotherNodeAnswers}, prober.Query(state.Existing(node), servers)
	})
	result.Table = "\nover UDP, from an ordinary pod to other nodes' DNS pods:\n" + result.Table
	return result, err
}

// dnsPods returns the pods behind cluster DNS that should answer, in the order of their nodes' names.
func (a *Attempt) dnsPods(ctx context.Context) ([]corev1.Pod, error) {
	options := metav1.ListOptions{LabelSelector: "dns.operator.openshift.io/daemonset-dns=default"}
	list, err := a.Client.Cluster.Kube.CoreV1().Pods("openshift-dns").List(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("listing the DNS pods: %w", err)
	}
	ready := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return !pods.IsServing(pod) })
	slices.SortFunc(ready, func(a, b corev1.Pod) int { return strings.Compare(a.Spec.NodeName, b.Spec.NodeName) })
	return ready, nil
}

// serversFor returns the addresses of the DNS pods on the nodes that follow one by name, so that the queries are spread evenly.
func serversFor(node string, pods []corev1.Pod) (addresses []string) {
	next := max(0, slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName > node }))
	for _, pod := range slices.Concat(pods[next:], pods[:next]) {
		port := udpPort(&pod)
		if pod.Spec.NodeName != node && port != 0 && len(addresses) < otherServers {
			addresses = append(addresses, net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(port)))
		}
	}
	return addresses
}

func udpPort(pod *corev1.Pod) int {
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if port.Protocol == corev1.ProtocolUDP {
				return int(port.ContainerPort)
			}
		}
	}
	return 0
}

// anotherNodeAnswers holds if any query was answered. A DNS pod that answers nobody is its own node's finding.
func anotherNodeAnswers(host state.Host) check.Verdict {
	seen := host.Seen.DNS
	switch {
	case seen == nil || seen.Unavailable != "":
		return check.NoFinding(seen)
	case len(seen.Value) == 0:
		return check.NewFault("no-other-dns-pod", "no other node has a ready DNS pod").Unmet(check.Unknown)
	case slices.ContainsFunc(seen.Value, func(a probed.Attempt) bool { return a.Reach == probed.Answered }):
		return check.Met()
	}
	var asked []string
	for _, attempt := range seen.Value {
		asked = append(asked, attempt.URL)
	}
	slices.Sort(asked)
	// This is not terminal: the other nodes may just have gone, and their pods look ready for a while yet.
	return check.NewFault("no-udp-between-nodes", "a pod gets no answer over UDP from other nodes' DNS pods").
		Unmet(check.Blocked, strings.Join(slices.Compact(asked), ", ")+": "+probed.Tally(seen.Value))
}
