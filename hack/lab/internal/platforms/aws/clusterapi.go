package aws

import (
	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/hack/lab/internal/components/clusterapi"
	"github.com/nodelife/nodelife/hack/lab/internal/components/machineapi"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/endpoint"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

var _ clusterapi.Cloud = (*platform)(nil)

func (*platform) ProviderProgram() upstream.Program { return upstream.ClusterAPIAWS }

func (p *platform) Provider() clusterapi.Provider {
	var crds []string
	for _, plural := range []string{"awsmachines", "awsmachinetemplates", "awsclusters", "awsclustercontrolleridentities"} {
		crds = append(crds, "infrastructure.cluster.x-k8s.io_"+plural)
	}
	return clusterapi.Provider{
		Prefix: "AWS", CRDs: crds, Env: p.envOf(accessKeyID), Convert: toAWSMachine,
		Args: []string{
			"--feature-gates=EKS=false,MachinePool=false,BootstrapFormatIgnition=true",
			"--service-endpoints=" + region + ":ec2=" + endpoint.URL,
		},
		ClusterSpec: endpoint.Object{
			"region": region, "identityRef": endpoint.Object{"kind": "AWSClusterControllerIdentity", "name": "default"},
		},
	}
}

// toAWSMachine converts the fields that the lab's EC2 knows.
func toAWSMachine(machine *machinev1.MachineSpec) (clusterapi.Converted, error) {
	from, err := machineapi.DecodeSpec[machinev1.AWSMachineProviderConfig](&machinev1.Machine{Spec: *machine})
	if err != nil {
		return clusterapi.Converted{}, err
	}
	tags := map[string]string{}
	for _, tag := range from.Tags {
		tags[tag.Name] = tag.Value
	}
	converted := clusterapi.Converted{FailureDomain: from.Placement.AvailabilityZone, Spec: endpoint.Object{
		"ami": endpoint.Object{"id": from.AMI.ID}, "instanceType": from.InstanceType, "subnet": from.Subnet, "additionalTags": tags,
		"publicIP": ptr.Deref(from.PublicIP, false), "ignition": endpoint.Object{"storageType": "UnencryptedUserData"},
	}}
	if from.UserDataSecret != nil {
		converted.UserDataSecret = from.UserDataSecret.Name
	}
	return converted, nil
}
