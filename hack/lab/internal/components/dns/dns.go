// Package dns runs CoreDNS behind the cluster's DNS Service, as OpenShift's DNS operator does.
package dns

import (
	_ "embed"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
)

//go:embed dns.yaml
var manifest string

// New returns CoreDNS's DaemonSet and Service.
func New() component.Component {
	return component.Workload{Component: component.DNS, Manifest: manifest, Namespace: "openshift-dns"}
}
