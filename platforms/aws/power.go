package aws

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/instance"
	"github.com/nodelife/nodelife/platforms/internal/poll"
	"github.com/nodelife/nodelife/platforms/internal/setting"
)

// Stop and Start do without the SDK's waiters, which fail on one stale read of the state being left.
func (a *adapter) Stop(ctx context.Context, ref platform.Ref) error {
	before, err := a.order(ctx, ref, platform.Stopped, func(api *ec2.Client, ids []string) error {
		return errorOf(api.StopInstances(ctx, &ec2.StopInstancesInput{InstanceIds: ids}))
	})
	if err != nil {
		return err
	}
	return poll.State(ctx, a, before.ID, platform.Stopped)
}

// Start also ends when the instance falls back to stopped.
// EC2 accepts a start that it cannot carry out, and tells only by the state reason.
func (a *adapter) Start(ctx context.Context, ref platform.Ref) error {
	before, err := a.order(ctx, ref, platform.Running, func(api *ec2.Client, ids []string) error {
		return errorOf(api.StartInstances(ctx, &ec2.StartInstancesInput{InstanceIds: ids}))
	})
	if err != nil {
		return err
	}
	// A stale read gives the reason of the earlier stop, which may have been a failed start too.
	staleReason := stateReason(before)
	return poll.StateUnless(ctx, a, before.ID, platform.Running, func(now platform.Instance) error {
		if strings.HasPrefix(now.Detail, "pending") {
			staleReason = ""
		}
		reason := stateReason(now)
		if now.State != platform.Stopped || reason == "" || reason == staleReason || strings.Contains(reason, "InitiatedShutdown") {
			return nil
		}
		return failedStart(reason)
	})
}

// stateReason is what describe has put after the name of the state, such as "Client.InternalError: Client error on launch".
func stateReason(i platform.Instance) string {
	_, reason, _ := strings.Cut(i.Detail, ": ")
	return reason
}

func failedStart(reason string) error {
	if strings.HasPrefix(reason, "Client.InternalError") || strings.HasPrefix(reason, "Client.InvalidKMSKey") {
		return setting.Wrong(credentialSettings, "EC2 stopped it again (%s): if a customer managed key encrypts its disk, "+
			"the key must be enabled, and the credentials need kms:CreateGrant on it", reason)
	}
	return fmt.Errorf("EC2 stopped it again (%s)", reason)
}

// order has EC2 accept a change of power, and returns the instance as it was before.
func (a *adapter) order(
	ctx context.Context, ref platform.Ref, want platform.State, request func(*ec2.Client, []string) error,
) (platform.Instance, error) {
	c, target, err := a.existing(ctx, ref)
	if err != nil {
		return target, err
	}
	// EC2 refuses to start an instance that is still stopping, and the reverse.
	return target, poll.Until(ctx, fmt.Sprintf("EC2 to accept that %s be %s", target.ID, want), func(ctx context.Context) (bool, error) {
		switch err := request(c.ec2, []string{target.ID}); {
		case err == nil:
			return true, nil
		case errorCode(err) == "IncorrectInstanceState":
			_, err := instance.Existing(ctx, a, platform.Ref{ID: target.ID})
			return false, err
		default:
			return false, c.explain("switching the power", err)
		}
	})
}
