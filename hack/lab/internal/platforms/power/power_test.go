package power

import (
	"testing"
	"testing/synctest"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/sitetest"
	"github.com/nodelife/nodelife/hack/lab/internal/site"
)

func runningHost(t *testing.T) (*Host, *sitetest.Hardware) {
	t.Helper()
	_, hardware := sitetest.New(t)
	host, err := New(t.Context(), hardware, site.HostSpec{ID: "a"})
	sitetest.Must(t, err)
	started := host.Start(t.Context())
	sitetest.Equal(t, "state at once", host.State(), Starting)
	<-started
	sitetest.Equal(t, "state in the end", host.State(), Running)
	return host, hardware
}

func TestAStopAndAStartMakeOneReboot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, hardware := runningHost(t)
		stopped := host.Stop(t.Context())
		host.Start(t.Context())
		started := host.Start(t.Context())
		<-stopped
		sitetest.Equal(t, "running hosts between the two", len(hardware.Running()), 0)
		sitetest.Equal(t, "state between the two", host.State(), Starting)
		<-started
		_, boots := hardware.Counts()
		sitetest.Equal(t, "boots", boots, 2)
	})
}

func TestADeletedHostStaysDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, hardware := runningHost(t)
		host.Delete(t.Context())
		<-host.Start(t.Context())
		sitetest.Equal(t, "state", host.State(), Deleted)
		hosts, _ := hardware.Counts()
		sitetest.Equal(t, "hosts", hosts, 0)
	})
}
