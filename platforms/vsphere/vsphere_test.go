package vsphere

import (
	"testing"

	. "github.com/onsi/gomega"
)

// The boot-image controller rewrites the template and matches on the workspace, so both must stay as they are.
func TestSpoilingChangesOnlyTheNetwork(t *testing.T) {
	const rest = `"template":"rhcos","workspace":{"server":"vcenter.test"}}`
	g := NewWithT(t)
	original := []byte(`{"network":{"devices":[{"networkName":"a"},{"networkName":"b"}]},` + rest)
	spoiled, field, err := new(adapter).SpoilProviderSpec(original)
	g.Expect(err).To(Succeed())
	g.Expect(field).To(Equal("network"))
	g.Expect(spoiled).To(MatchJSON(`{"network":{"devices":[{"networkName":"nodelife-does-not-exist"}]},` + rest))
}
