package node_test

import (
	"context"
	"flag"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nodelife/nodelife/framework/node"
	"github.com/nodelife/nodelife/framework/stage"
)

// This file is a whole Ginkgo suite that borrows nodelife's assertions. It only reads:
//
//	go test ./framework/node -count=1 -v -args -example.kubeconfig=$KUBECONFIG
var kubeconfig = flag.String("example.kubeconfig", "", "the cluster to run the example suite against")

func TestExampleSuite(t *testing.T) {
	if *kubeconfig == "" {
		t.Skip("pass -example.kubeconfig to run the example against a cluster")
	}
	RegisterFailHandler(Fail)
	RunSpecs(t, "another team's suite")
}

var _ = Describe("the cluster", Ordered, func() {
	var watcher *node.Watcher
	var workers []string

	BeforeAll(func(ctx SpecContext) {
		config, err := clientcmd.BuildConfigFromFlags("", *kubeconfig)
		Expect(err).To(Succeed())

		// A setup node's own context ends when it returns, and would stop the informers.
		watching, stop := context.WithCancel(context.Background())
		DeferCleanup(stop)
		watcher, err = node.Watch(watching, config, node.WithSettle(time.Second))
		Expect(err).To(Succeed())

		ofWorkers := metav1.ListOptions{LabelSelector: "node-role.kubernetes.io/worker"}
		nodes, err := kubernetes.NewForConfigOrDie(config).CoreV1().Nodes().List(ctx, ofWorkers)
		Expect(err).To(Succeed())
		for _, worker := range nodes.Items {
			workers = append(workers, worker.Name)
		}
		Expect(workers).NotTo(BeEmpty())
	})

	It("has workers that are Ready, certified and configured", func(ctx SpecContext) {
		for _, name := range workers {
			Expect(watcher.AwaitReady(ctx, node.Named(name))).To(Succeed())
			Expect(watcher.AwaitCSRApproval(ctx, node.Named(name))).To(Succeed())
			Expect(watcher.AwaitAnnotations(ctx, node.Named(name))).To(Succeed())
		}
	})

	It("names the stage at which a host is stuck", func(ctx SpecContext) {
		err := watcher.With(node.WithTimeout(stage.Boot, time.Second)).Await(ctx, node.Named("no-such-host"), node.Joined()...)
		Expect(err).To(BeAssignableToTypeOf(&node.Failure{}))
		Expect(err).To(HaveField("Stage", stage.Boot))
	})
})
