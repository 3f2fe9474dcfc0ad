package suitetest

import (
	"strings"
	"testing"
)

// TestAddressFamilies runs the core scenarios that apply on bare metal, and the matrix, with IPv6.
func TestAddressFamilies(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ platform, family string }{{"baremetal", "dual"}, {"baremetal-upi", "v6"}} {
		t.Run(c.family, func(t *testing.T) {
			onLongLab(t, c.platform+" --ip-family "+c.family, func(l lab) {
				before := l.snapshot()
				const required = "--require=host-network-api,baremetal-worker,node-reregister"
				l.disrupt("--label-filter=core || id:service-network-matrix", required).wait().is(0)
				l.unchanged(before)

				worker := l.workers()[0]
				l.sh(`nodelife-lab host %s -- nft 'add table ip6 lost; add chain ip6 lost in { type filter hook prerouting priority raw; };
					add rule ip6 lost in ip6 daddr fd02::/112 drop'`, worker)
				failure := l.nodelife("run", "service-network-matrix").wait().failedAt("service-network")
				if failure.Node != worker || !strings.Contains(failure.Message, "[fd02::") {
					l.Errorf("the loss of IPv6 on %s is reported as %+v", worker, failure)
				}
			})
		})
	}
}
