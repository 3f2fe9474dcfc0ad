package aws

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/hack/lab/internal/components/cloudcontroller"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/endpoint"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/power"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

var _ cloudcontroller.RealCloud = (*platform)(nil)

// With the zone, the VPC, a subnet and the cluster's ID, the controller does not ask a metadata service who it is.
const controllerConfig = `[Global]
Zone = %s
VPC = %s
SubnetID = %s
KubernetesClusterID = %s

[ServiceOverride "ec2"]
Service = EC2
Region = %[5]s
SigningRegion = %[5]s
SigningName = ec2
URL = %[6]s
`

func (*platform) ControllerProgram() upstream.Program { return upstream.AWSCloudController }

func (p *platform) ControllerSettings() cloudcontroller.Settings {
	return cloudcontroller.Settings{
		Provider: "aws",
		Config:   fmt.Sprintf(controllerConfig, zones[0], vpcID, p.ec2.subnets[0].id, p.site.InfraID, region, endpoint.URL),
		Env:      p.envOf(controlPlaneKeyID),
	}
}

func (p *platform) Lookup() cloudcontroller.Lookup { return p.ec2.lookup }

// lookup is the stand-in's view. On AWS the kubelet registers with its provider ID.
func (e *ec2) lookup(_ context.Context, node *corev1.Node) (cloudcontroller.Instance, error) {
	e.placeEgressIP(node)
	found := e.live(func(i instance) bool {
		if node.Spec.ProviderID == "" {
			return privateDNS(i.host.Spec.Address) == node.Name
		}
		return i.providerID() == node.Spec.ProviderID
	})
	if len(found) == 0 {
		return cloudcontroller.Instance{}, cloudcontroller.ErrNotFound
	}
	i := found[0]
	return cloudcontroller.Instance{
		ProviderID: i.providerID(),
		Type:       i.instanceType,
		Region:     region,
		Zone:       i.zone,
		Addresses:  e.nodeAddresses(node, i),
		Off:        i.state == power.Stopped,
	}, nil
}
