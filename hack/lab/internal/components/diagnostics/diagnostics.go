// Package diagnostics stands in for the target of OpenShift's network diagnostics, a pod on
// every node that answers any HTTP request.
package diagnostics

import (
	"context"
	_ "embed"
	"fmt"
	"net/http"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
)

//go:embed diagnostics.yaml
var manifest string

// New returns the target's DaemonSet.
func New() component.Component {
	return component.Workload{Component: component.Diagnostics, Manifest: manifest, Namespace: "openshift-network-diagnostics"}
}

// Run is the target's process.
func Run(ctx context.Context) error {
	router := http.NewServeMux() // The original has one too, which redirects a path that is not clean.
	router.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, "reached from", r.RemoteAddr) })
	if err := kube.Serve(ctx, "tcp", ":8080", router); err != nil {
		return fmt.Errorf("listening: %w", err)
	}
	<-ctx.Done()
	return nil
}
