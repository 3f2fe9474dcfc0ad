package power

import (
	"testing"
	"testing/synctest"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/providertest"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

func runningHost(t *testing.T) (*Host, *providertest.Hardware) {
	t.Helper()
	_, hardware := providertest.New(t)
	host, err := New(t.Context(), hardware, provider.HostSpec{ID: "a"})
	providertest.Must(t, err)
	started := host.Start(t.Context())
	providertest.Equal(t, "state at once", host.State(), Starting)
	<-started
	providertest.Equal(t, "state in the end", host.State(), Running)
	return host, hardware
}

func TestAStopAndAStartMakeOneReboot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, hardware := runningHost(t)
		stopped := host.Stop(t.Context())
		host.Start(t.Context())
		started := host.Start(t.Context())
		<-stopped
		providertest.Equal(t, "running hosts between the two", len(hardware.Running()), 0)
		providertest.Equal(t, "state between the two", host.State(), Starting)
		<-started
		_, boots := hardware.Counts()
		providertest.Equal(t, "boots", boots, 2)
	})
}

func TestADeletedHostStaysDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, hardware := runningHost(t)
		host.Delete(t.Context())
		<-host.Start(t.Context())
		providertest.Equal(t, "state", host.State(), Deleted)
		hosts, _ := hardware.Counts()
		providertest.Equal(t, "hosts", hosts, 0)
	})
}

func TestAHostThatIsDeletedAsItStartsNeverBoots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, hardware := providertest.New(t)
		host, err := New(t.Context(), hardware, provider.HostSpec{ID: "a"})
		providertest.Must(t, err)
		host.Start(t.Context())
		<-host.Delete(t.Context())
		providertest.Equal(t, "state", host.State(), Deleted)
		_, boots := hardware.Counts()
		providertest.Equal(t, "boots", boots, 0)
	})
}
