package timeline

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/state"
)

func TestTheClockStandsStillWhileTheProcessDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, line := NewWithT(t), New(state.New(""))
		line.NoticeSuspensions(t.Context())
		time.Sleep(time.Minute)
		synctest.Wait()
		g.Expect(line.Wakefulness()).To(Equal(Wakefulness{Awake: time.Minute}))

		line.Update(func(*state.Cluster) { line.watchdog.last = time.Now().Add(-time.Hour) }) // No pulse was taken for that long.
		g.Expect(line.Wakefulness()).To(Equal(Wakefulness{Awake: time.Minute, Suspended: time.Hour, CatchingUp: deadConnection}))
		time.Sleep(time.Minute)
		g.Expect(line.Wakefulness()).To(Equal(Wakefulness{Awake: 2 * time.Minute, Suspended: time.Hour}))
	})
}
