package main

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/nodelife/nodelife/framework/state"
)

// pollEvery is the interval of the suites in use today.
const pollEvery = 5 * time.Second

// eventually is the baseline: a plain Gomega Eventually.
func eventually(ctx context.Context, holds func(context.Context) (bool, error)) (err error) {
	g := gomega.NewGomega(func(message string, _ ...int) { err = errors.New(message) })
	g.Eventually(ctx, holds).WithPolling(pollEvery).Should(gomega.BeTrue())
	return err
}

// eventuallyReady is the baseline's wait for a node.
func eventuallyReady(ctx context.Context, kube kubernetes.Interface, name string) error {
	return eventually(ctx, func(ctx context.Context) (bool, error) {
		nodes, err := kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		isOursAndReady := func(node corev1.Node) bool { return node.Name == name && state.IsReady(&node) }
		return err == nil && slices.ContainsFunc(nodes.Items, isOursAndReady), err
	})
}

// reads counts a client's GET requests, lists and watches included.
type reads struct {
	atomic.Int64
	next http.RoundTripper
}

func (r *reads) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet {
		r.Add(1)
	}
	return r.next.RoundTrip(request)
}

// counting returns a config, for one HTTP client, whose reads are counted.
func counting(config *rest.Config) (*rest.Config, *reads) {
	config, count := rest.CopyConfig(config), &reads{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		count.next = next
		return count
	})
	return config, count
}

func median[T time.Duration | float64](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
