package probe

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

// attempts is enough requests to hit one unreachable backend among three, 99 times in 100.
const attempts = 12

//go:embed reach.sh
var reachScript string

// APIServiceURLs returns the kubernetes Service's addresses.
func APIServiceURLs(ctx context.Context, c *cluster.Connection) ([]string, error) {
	service, err := c.Kube.CoreV1().Services(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading the kubernetes Service: %w", err)
	}
	if len(service.Spec.Ports) == 0 || len(service.Spec.ClusterIPs) == 0 {
		return nil, errors.New("the kubernetes Service has no address")
	}
	var urls []string
	for _, ip := range service.Spec.ClusterIPs {
		urls = append(urls, "https://"+net.JoinHostPort(ip, strconv.Itoa(int(service.Spec.Ports[0].Port)))+"/")
	}
	return urls, nil
}

// Vantage makes a pod that runs a script in one of a node's networks.
type Vantage func(purpose, node, script string, args ...string) *corev1.Pod

// Request is something to ask a Service for.
type Request struct {
	URL string
	Way probed.Way
}

// Small returns a small request for each URL.
func Small(urls ...string) (requests []Request) {
	for _, url := range urls {
		requests = append(requests, Request{URL: url})
	}
	return requests
}

// argument is the request as the script takes it.
func (r Request) argument() string { return r.URL + "#" + string(r.Way) }

type reached = state.Observed[[]probed.Attempt]

// ServiceNetwork requests each URL several times from the node's own network.
func (p Prober) ServiceNetwork(target state.Target, urls []string) wait.Probe {
	return p.Reach(target, p.Space.OnHostNetwork, 0, Small(urls...))
}

// Reach makes each request several times from a pod on the node. The attempts that count begin
// once the URL has answered or warmUp has run out, as a new Service takes time to reach a node.
func (p Prober) Reach(target state.Target, from Vantage, warmUp time.Duration, requests []Request) wait.Probe {
	return onNode(p, target, field(func(o *state.Observations) **reached { return &o.ServiceNetwork }), nil,
		func(ctx context.Context, node *corev1.Node, interim func(reached)) (reached, bool) {
			return p.request(ctx, from, node, warmUp, requests, attempts, interim)
		})
}

// request is one look of [Prober.Reach]. It reports whether every attempt was answered.
func (p Prober) request(
	ctx context.Context, from Vantage, node *corev1.Node, warmUp time.Duration, requests []Request, each int, interim func(reached),
) (reached, bool) {
	args := []string{"/dev/termination-log", strconv.Itoa(each), strconv.Itoa(int(warmUp.Seconds()))}
	for _, request := range requests {
		args = append(args, request.argument())
	}
	before, _ := p.Timeline.Outage()
	output, err := p.Space.Run(ctx, from("reach", node.Name, reachScript, args...), neverRan(interim))
	if err != nil {
		return observed[[]probed.Attempt](nil, err), false
	}
	made, err := parseAttempts(output, requests, each)
	if err != nil {
		return observed(made, err), false
	}
	if !slices.ContainsFunc(made, func(a probed.Attempt) bool { return a.Reach != probed.Answered }) {
		return observed(made, nil), true
	}
	// Watches are renewed now and then, which takes far less than any restart.
	if after, _ := p.Timeline.Outage(); after-before > time.Second {
		return unavailable[[]probed.Attempt]("the API itself was down during the attempts"), false
	}
	return observed(made, nil), false
}

func parseAttempts(output string, requests []Request, each int) ([]probed.Attempt, error) {
	var made []probed.Attempt
	for line := range strings.Lines(output) {
		var position, exit, status int
		var seconds float64
		var how string
		_, err := fmt.Sscanf(line, "%d %d %d %f %s", &position, &exit, &status, &seconds, &how)
		if err != nil || position < 1 || position > len(requests) {
			return nil, fmt.Errorf("the probe pod wrote %q", line)
		}
		request := requests[position-1]
		made = append(made, probed.Attempt{
			URL:    request.URL,
			Way:    request.Way,
			Reach:  classify(exit, status, how),
			Status: status,
			Took:   time.Duration(seconds * float64(time.Second)),
		})
	}
	if len(made) != each*len(requests) {
		return nil, fmt.Errorf("the probe pod reported %d of %d attempts", len(made), each*len(requests))
	}
	return made, nil
}

func classify(exit, status int, how string) probed.Reach {
	const curlTimedOut = 28
	switch {
	case status > 0, how == "answered":
		return probed.Answered
	case how == "unresolved":
		return probed.Unresolved
	case how == "refused":
		return probed.Refused
	case how == "no-route":
		return probed.NoRoute
	case exit == curlTimedOut && how == "connected":
		return probed.Stalled
	case exit == curlTimedOut:
		return probed.TimedOut
	}
	return probed.Broken
}
