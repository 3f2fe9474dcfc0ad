package hardware

import (
	"context"
	"errors"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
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

func TestWrongUserDataStopsTheBoot(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	rack := NewRack(ctx, Config{Dir: t.TempDir()})
	const delay = 300 * time.Millisecond
	rack.SetBootDelay(delay)
	started := time.Now()
	spec := provider.HostSpec{ID: "a", Address: netip.MustParseAddr("10.0.0.10"), UserData: []byte("eyJpZ25pdGlvbiI6")}
	err := errors.Join(rack.Create(ctx, spec), rack.PowerOn(ctx, "a"), kube.Await(ctx, func(context.Context) error {
		if console, err := rack.Console("a"); !strings.Contains(console, "Ignition failed: config is not valid") {
			return errors.Join(errors.New("the console says: "+console), err)
		}
		return nil
	}))
	if err != nil {
		t.Fatal(err)
	}
	if rack.Hosts()[0].Installed() || time.Since(started) < delay {
		t.Error("the host was installed, or did not wait for its firmware")
	}
	if err := rack.Destroy(ctx, "a"); err != nil {
		t.Error(err)
	}
}
