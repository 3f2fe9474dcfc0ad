package aws

import (
	"context"
	"encoding/base64"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/instance"
	"github.com/nodelife/nodelife/platforms/internal/poll"
	"github.com/nodelife/nodelife/platforms/internal/setting"
)

// believedDenials is how often in a row EC2 must deny an ID before the instance counts as gone. That takes about three seconds.
// EC2 is eventually consistent, and denies a new instance for a moment.
const believedDenials = 6

func (a *adapter) CheckAccess(ctx context.Context) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	input := &ec2.DescribeInstancesInput{Filters: []types.Filter{filter("tag-key", a.clusterTag())}, MaxResults: aws.Int32(1000)}
	found, err := c.list(ctx, input)
	if err == nil && len(found) == 0 {
		// Another account accepts every call, and would report each instance as gone.
		return setting.Wrong(credentialSettings, "this AWS account has no instance tagged %s", a.clusterTag())
	}
	return err
}

func (a *adapter) Instance(ctx context.Context, ref platform.Ref) (platform.Instance, error) {
	c, err := a.connect(ctx)
	if err != nil {
		return platform.Instance{}, err
	}
	var found []types.Instance
	switch {
	case ref.ID != "":
		found, err = c.byID(ctx, ref.ID)
	case ref.ProviderID != "":
		id := path.Base(ref.ProviderID)
		if !strings.HasPrefix(ref.ProviderID, "aws://") || !strings.HasPrefix(id, "i-") {
			return platform.Instance{}, fmt.Errorf("providerID %q does not name an EC2 instance", ref.ProviderID)
		}
		found, err = c.byID(ctx, id)
	case ref.Name != "":
		found, err = a.byName(ctx, c, ref.Name)
	default:
		err = instance.ErrEmptyRef
	}
	if err != nil {
		return platform.Instance{}, err
	}

	// A terminated instance stays listed for about an hour, perhaps beside a successor of its name.
	live := slices.DeleteFunc(slices.Clone(found), terminated)
	switch {
	case len(live) > 1:
		return platform.Instance{}, fmt.Errorf("%d instances of this cluster are named %s", len(live), ref.Name)
	case len(live) == 1:
		return describe(live[0]), nil
	case len(found) > 0:
		return describe(found[0]), nil
	}
	if err := a.CheckAccess(ctx); err != nil {
		return platform.Instance{}, err
	}
	return instance.NotFound(ref), nil
}

func (a *adapter) Console(ctx context.Context, ref platform.Ref) (string, error) {
	c, target, err := a.existing(ctx, ref)
	if err != nil {
		return "", err
	}
	output, err := c.ec2.GetConsoleOutput(ctx, &ec2.GetConsoleOutputInput{InstanceId: &target.ID, Latest: aws.Bool(true)})
	if errorCode(err) == "UnsupportedOperation" {
		// Only Nitro instances offer their latest output; the rest have what was buffered at boot.
		output, err = c.ec2.GetConsoleOutput(ctx, &ec2.GetConsoleOutputInput{InstanceId: &target.ID})
	}
	if err != nil {
		return "", c.explain("reading the console of "+target.ID, err)
	}
	text, err := base64.StdEncoding.DecodeString(aws.ToString(output.Output))
	if err != nil {
		return "", fmt.Errorf("decoding the console of %s: %w", target.ID, err)
	}
	return string(text), nil
}

func (a *adapter) existing(ctx context.Context, ref platform.Ref) (*client, platform.Instance, error) {
	c, err := a.connect(ctx)
	if err != nil {
		return nil, platform.Instance{}, err
	}
	target, err := instance.Existing(ctx, a, ref)
	return c, target, err
}

func (a *adapter) clusterTag() string {
	return "kubernetes.io/cluster/" + a.cluster.Infrastructure.Status.InfrastructureName
}

// byName takes a Machine's name, which is the Name tag, or a Node's, which is the private DNS name.
func (a *adapter) byName(ctx context.Context, c *client, name string) ([]types.Instance, error) {
	found, err := a.inCluster(ctx, c, filter("tag:Name", name))
	if err != nil || len(found) > 0 {
		return found, err
	}
	return a.inCluster(ctx, c, filter("private-dns-name", name))
}

func (a *adapter) inCluster(ctx context.Context, c *client, by types.Filter) ([]types.Instance, error) {
	return c.list(ctx, &ec2.DescribeInstancesInput{
		Filters:    []types.Filter{filter("tag-key", a.clusterTag()), by},
		MaxResults: aws.Int32(1000),
	})
}

func (c *client) byID(ctx context.Context, id string) (found []types.Instance, err error) {
	denials := 0
	err = poll.Until(ctx, "EC2 to describe "+id, func(ctx context.Context) (done bool, err error) {
		found, err = c.list(ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{id}})
		if errorCode(err) == "InvalidInstanceID.NotFound" {
			denials++
			return denials == believedDenials, nil
		}
		return true, err
	})
	return found, err
}

func (c *client) list(ctx context.Context, input *ec2.DescribeInstancesInput) ([]types.Instance, error) {
	var found []types.Instance
	for pages := ec2.NewDescribeInstancesPaginator(c.ec2, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, c.explain("listing EC2 instances", err)
		}
		for _, reservation := range page.Reservations {
			found = append(found, reservation.Instances...)
		}
	}
	return found, nil
}

func filter(name, value string) types.Filter {
	return types.Filter{Name: &name, Values: []string{value}}
}

func tag(i types.Instance, key string) string {
	for _, t := range i.Tags {
		if aws.ToString(t.Key) == key {
			return aws.ToString(t.Value)
		}
	}
	return ""
}

func terminated(i types.Instance) bool {
	return i.State != nil && i.State.Name == types.InstanceStateNameTerminated
}

func describe(i types.Instance) platform.Instance {
	out := platform.Instance{ID: aws.ToString(i.InstanceId), Name: tag(i, "Name"), State: platform.Pending}
	if i.State != nil {
		out.Detail = string(i.State.Name)
		switch i.State.Name {
		case types.InstanceStateNameRunning:
			out.State = platform.Running
		case types.InstanceStateNameStopped:
			out.State = platform.Stopped
		case types.InstanceStateNameTerminated:
			out.State = platform.Gone
		}
	}
	if i.StateReason != nil && aws.ToString(i.StateReason.Message) != "" {
		out.Detail += ": " + *i.StateReason.Message
	}

	out.PrivateIPs = instance.AddIP(nil, aws.ToString(i.PrivateIpAddress))
	out.PublicIPs = instance.AddIP(nil, aws.ToString(i.PublicIpAddress))
	out.DNSNames = instance.AddName(instance.AddName(nil, aws.ToString(i.PrivateDnsName)), aws.ToString(i.PublicDnsName))
	for _, nic := range i.NetworkInterfaces {
		for _, address := range nic.PrivateIpAddresses {
			out.PrivateIPs = instance.AddIP(out.PrivateIPs, aws.ToString(address.PrivateIpAddress))
			if address.Association != nil {
				out.PublicIPs = instance.AddIP(out.PublicIPs, aws.ToString(address.Association.PublicIp))
			}
		}
		for _, address := range nic.Ipv6Addresses {
			out.PrivateIPs = instance.AddIP(out.PrivateIPs, aws.ToString(address.Ipv6Address))
		}
	}
	return out
}
