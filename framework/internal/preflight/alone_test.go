package preflight

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheLanesShareTheLimit(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Rooms(4, 6)).To(Equal([]int{2, 2, 1, 1}))
	g.Expect(Rooms(4, 2)).To(Equal([]int{1, 1}))
	g.Expect(Rooms(4, 0)).To(BeEmpty())
}
