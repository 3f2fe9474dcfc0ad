package approver

import (
	_ "embed"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
)

//go:embed approver.yaml
var manifest string

// New returns the approver's Deployment.
func New() component.Component {
	return component.Workload{Component: component.Approver, Manifest: manifest, Namespace: "openshift-cluster-machine-approver"}
}
