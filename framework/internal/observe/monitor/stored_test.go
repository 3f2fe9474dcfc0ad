package monitor_test

import (
	"compress/gzip"
	"io"
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/observe/replay"
	"github.com/nodelife/nodelife/framework/result"
)

// The release that wrote schema 1 recorded this generated watch: an upgrade of two workers, and a third that comes and goes.
func TestAWatchOfSchema1StillPasses(t *testing.T) {
	g := NewWithT(t)
	file, err := os.Open("testdata/schema-1.json.gz")
	g.Expect(err).To(Succeed())
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	g.Expect(err).To(Succeed())
	data, err := io.ReadAll(unzipped)
	g.Expect(err).To(Succeed())
	recorded, err := recording.Decode(data)
	g.Expect(err).To(Succeed())
	g.Expect(recorded.Schema).To(Equal(1))

	run, err := replay.Judge(recorded)
	g.Expect(err).To(Succeed())
	g.Expect(run.Verdict).To(Equal(result.Passed))
	g.Expect(brief(run)).To(Equal("not-removed unchecked"), "it holds no MachineSet that could explain the removal")
}
