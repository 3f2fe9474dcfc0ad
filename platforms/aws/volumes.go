package aws

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/providerspec"
)

// launchSpread is how long after the root volume EC2 may date another volume of the same launch.
// Nobody can attach one that soon, because the instance is still pending.
const launchSpread = 2 * time.Second

type blockDevice struct{ DeviceName string }

// checkVolumes refuses an instance whose termination would delete a volume that it was not launched with.
// The CSI driver's volumes are not set to be deleted, and EC2 detaches them.
func (a *adapter) checkVolumes(ctx context.Context, i types.Instance) error {
	// The instance's own launch time will not do: each start renews it.
	var launched time.Time
	var doomed []types.InstanceBlockDeviceMapping
	for _, mapping := range i.BlockDeviceMappings {
		switch {
		case mapping.Ebs == nil:
		case aws.ToString(mapping.DeviceName) == aws.ToString(i.RootDeviceName):
			launched = aws.ToTime(mapping.Ebs.AttachTime)
		case aws.ToBool(mapping.Ebs.DeleteOnTermination):
			doomed = append(doomed, mapping)
		}
	}
	if len(doomed) == 0 {
		return nil
	}
	id := aws.ToString(i.InstanceId)
	var spec struct{ BlockDevices []blockDevice }
	hasMachine, err := providerspec.OfMachine(ctx, a.cluster, tag(i, "Name"), &spec)
	if err != nil {
		return fmt.Errorf("refusing to terminate %s without knowing which volumes it was launched with: %w", id, err)
	}
	for _, mapping := range doomed {
		device, attached := aws.ToString(mapping.DeviceName), mapping.Ebs.AttachTime
		atLaunch := attached != nil && attached.Sub(launched).Abs() <= launchSpread
		// A leaked instance has no Machine any more, so only the time of the attachment can tell whose volume it is.
		if !atLaunch || hasMachine && !slices.Contains(spec.BlockDevices, blockDevice{device}) {
			return fmt.Errorf(
				"refusing to terminate %s: %w: %s at %s is set to be deleted with it; detach it, or clear DeleteOnTermination",
				id, platform.ErrForeignDisk, aws.ToString(mapping.Ebs.VolumeId), device)
		}
	}
	return nil
}
