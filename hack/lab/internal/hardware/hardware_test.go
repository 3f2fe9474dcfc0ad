package hardware

import (
	"net/netip"
	"testing"

	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

func TestAddresses(t *testing.T) {
	ctx, rack := t.Context(), NewRack(t.Context(), Config{Dir: t.TempDir()})
	static := netip.MustParseAddr("10.0.1.10")
	if err := rack.Create(ctx, provider.HostSpec{ID: "a", Address: static}); err != nil {
		t.Fatal(err)
	}
	for _, spec := range []provider.HostSpec{
		{ID: "b", Address: static}, {ID: "b", Address: provider.Gateway}, {ID: "b", Address: netip.MustParseAddr("10.0.2.10")},
		{ID: "../b", Address: static.Next()},
	} {
		if rack.Create(ctx, spec) == nil {
			t.Errorf("created %+v", spec)
		}
	}
	seen := map[netip.Addr]bool{static: true}
	for address, err := rack.Lease(provider.WorkerSubnet); err == nil; address, err = rack.Lease(provider.WorkerSubnet) {
		if seen[address] || !provider.WorkerSubnet.Contains(address) {
			t.Fatalf("leased %s", address)
		}
		seen[address] = true
	}
	if err := rack.Destroy(ctx, "a"); err != nil {
		t.Fatal(err)
	}
	if address, err := rack.Lease(provider.WorkerSubnet); address != static {
		t.Errorf("got %s, %v, want the destroyed host's address", address, err)
	}
}
