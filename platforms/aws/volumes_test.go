package aws

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/clustertest"
)

// withVolume describes an instance that has been restarted since its launch, with a second volume at /dev/xvdb.
func withVolume(afterLaunch time.Duration, deleteOnTermination bool) http.HandlerFunc {
	const mapping = `<item><deviceName>%s</deviceName>
		<ebs><volumeId>%s</volumeId><attachTime>%s</attachTime><deleteOnTermination>%t</deleteOnTermination></ebs></item>`
	launch := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	fields := "<launchTime>2026-01-01T01:00:00Z</launchTime><rootDeviceName>/dev/xvda</rootDeviceName><blockDeviceMapping>" +
		fmt.Sprintf(mapping, "/dev/xvdb", "vol-second", launch.Add(afterLaunch).Format(time.RFC3339), deleteOnTermination) +
		fmt.Sprintf(mapping, "/dev/xvda", "vol-root", launch.Format(time.RFC3339), true) + "</blockDeviceMapping>"
	return answer(strings.Replace(reservation("i-1", "running"), "<tagSet>", fields+"<tagSet>", 1))
}

func TestTerminateDeletesOnlyTheVolumesOfTheLaunch(t *testing.T) {
	machine := func(devices ...any) []runtime.Object {
		return []runtime.Object{clustertest.Machine(prefix+"a", map[string]any{"blockDevices": devices})}
	}
	root, second := map[string]any{}, map[string]any{"deviceName": "/dev/xvdb"}
	for name, test := range map[string]struct {
		instance http.HandlerFunc
		objects  []runtime.Object
		refused  bool
	}{
		"a CSI volume, which EC2 keeps":    {withVolume(time.Minute, false), machine(root), false},
		"the Machine's own":                {withVolume(time.Second, true), machine(root, second), false},
		"a leaked instance's own":          {withVolume(0, true), nil, false},
		"attached later":                   {withVolume(time.Minute, true), machine(root), true},
		"attached later to a leak":         {withVolume(time.Minute, true), nil, true},
		"in the place of the Machine's":    {withVolume(time.Hour, true), machine(root, second), true},
		"one that the Machine did not ask": {withVolume(0, true), machine(root), true},
	} {
		t.Run(name, func(t *testing.T) {
			g, steps := NewWithT(t), []http.HandlerFunc{test.instance}
			if !test.refused {
				steps = append(steps, answer(""), in("terminated"))
			}
			a := script(t, steps...)
			a.cluster.Dynamic = clustertest.New(nil, test.objects...).Dynamic
			err := a.Terminate(t.Context(), prefix, platform.Resource{Kind: "instance", ID: "i-1"})
			if test.refused {
				g.Expect(err).To(And(MatchError(platform.ErrForeignDisk), MatchError(ContainSubstring("vol-second"))))
			} else {
				g.Expect(err).To(Succeed())
			}
		})
	}
}
