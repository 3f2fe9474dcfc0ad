package aws

import (
	"cmp"
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/nodelife/nodelife/framework/platform"
)

// dryRun is an action of an IAM policy, and the call that tries it on an instance without effect.
type dryRun struct {
	action string
	try    func(ctx context.Context, api *ec2.Client, id string) error
}

var describing = dryRun{"ec2:DescribeInstances", func(ctx context.Context, api *ec2.Client, _ string) error {
	return errorOf(api.DescribeInstances(ctx, &ec2.DescribeInstancesInput{DryRun: aws.Bool(true)}))
}}

var dryRuns = map[platform.Use][]dryRun{
	platform.Reading: {describing},
	platform.ReadingConsoles: {{"ec2:GetConsoleOutput", func(ctx context.Context, api *ec2.Client, id string) error {
		return errorOf(api.GetConsoleOutput(ctx, &ec2.GetConsoleOutputInput{DryRun: aws.Bool(true), InstanceId: &id}))
	}}},
	platform.SwitchingPower: {{"ec2:StartInstances", func(ctx context.Context, api *ec2.Client, id string) error {
		return errorOf(api.StartInstances(ctx, &ec2.StartInstancesInput{DryRun: aws.Bool(true), InstanceIds: []string{id}}))
	}}, {"ec2:StopInstances", func(ctx context.Context, api *ec2.Client, id string) error {
		return errorOf(api.StopInstances(ctx, &ec2.StopInstancesInput{DryRun: aws.Bool(true), InstanceIds: []string{id}}))
	}}},
	platform.Terminating: {{"ec2:TerminateInstances", func(ctx context.Context, api *ec2.Client, id string) error {
		return errorOf(api.TerminateInstances(ctx, &ec2.TerminateInstancesInput{DryRun: aws.Bool(true), InstanceIds: []string{id}}))
	}}},
}

func errorOf[Output any](_ Output, err error) error { return err }

// MissingPermissions names a real instance in its dry runs, because a policy may depend on the instance's tags.
func (a *adapter) MissingPermissions(ctx context.Context, use platform.Use, sample platform.Ref) (missing []string, _ error) {
	c, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	// A call that is harmless either way shows first that the endpoint knows what a dry run is.
	switch allowed, err := c.allows(ctx, describing, ""); {
	case err != nil:
		return nil, err
	case !allowed:
		return []string{describing.action}, nil
	case use == platform.Reading:
		return nil, nil
	}
	_, target, err := a.existing(ctx, sample)
	if err != nil {
		return nil, err
	}
	for _, call := range dryRuns[use] {
		if allowed, err := c.allows(ctx, call, target.ID); err != nil {
			return nil, err
		} else if !allowed {
			missing = append(missing, call.action)
		}
	}
	return missing, nil
}

func (c *client) allows(ctx context.Context, call dryRun, id string) (bool, error) {
	switch err := call.try(ctx, c.ec2, id); errorCode(err) {
	case "DryRunOperation":
		return true, nil
	case "UnauthorizedOperation":
		return false, nil
	default:
		return false, c.explain("a dry run of "+call.action, cmp.Or(err, errors.New("the endpoint ignores DryRun")))
	}
}
