package aws

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/instance"
	"github.com/nodelife/nodelife/platforms/internal/poll"
)

// Marked lists instances only: their volumes, interfaces and public addresses go with them.
func (a *adapter) Marked(ctx context.Context, machinePrefix string) ([]platform.Resource, error) {
	c, err := a.sweeper(ctx, machinePrefix)
	if err != nil {
		return nil, err
	}
	found, err := a.inCluster(ctx, c, filter("tag:Name", machinePrefix+"*"))
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, a.CheckAccess(ctx)
	}
	var marked []platform.Resource
	for _, i := range found {
		if a.ours(i, machinePrefix) && !terminated(i) {
			marked = append(marked, platform.Resource{Kind: platform.InstanceKind, ID: aws.ToString(i.InstanceId), Name: tag(i, "Name")})
		}
	}
	return marked, nil
}

func (a *adapter) Terminate(ctx context.Context, machinePrefix string, resource platform.Resource) error {
	c, err := a.sweeper(ctx, machinePrefix)
	if err != nil {
		return err
	}
	if resource.Kind != platform.InstanceKind || resource.ID == "" {
		return fmt.Errorf("refusing to remove %s %q: %w", resource.Kind, resource.ID, platform.ErrNotOurs)
	}
	found, err := c.byID(ctx, resource.ID)
	switch {
	case err != nil:
		return err
	case len(found) == 0:
		return a.CheckAccess(ctx)
	case terminated(found[0]):
		return nil
	case !a.ours(found[0], machinePrefix):
		return fmt.Errorf("refusing to terminate %s: %w", resource.ID, platform.ErrNotOurs)
	}
	if err := a.checkVolumes(ctx, found[0]); err != nil {
		return err
	}
	if _, err := c.ec2.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{resource.ID}}); err != nil {
		return c.explain("terminating "+resource.ID, err)
	}
	return poll.State(ctx, a, resource.ID, platform.Gone)
}

func (a *adapter) sweeper(ctx context.Context, machinePrefix string) (*client, error) {
	if err := instance.CheckPrefix(a.cluster, machinePrefix); err != nil {
		return nil, err
	}
	return a.connect(ctx)
}

func (a *adapter) ours(i types.Instance, machinePrefix string) bool {
	return tag(i, a.clusterTag()) == "owned" && strings.HasPrefix(tag(i, "Name"), machinePrefix)
}
