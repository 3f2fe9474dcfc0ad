package platforms

import (
	"testing"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/providertest"
)

func TestOnlyCloudsRunACloudController(t *testing.T) {
	external := map[string]bool{}
	for _, name := range Names() {
		platform, err := New(name)
		providertest.Must(t, err)
		external[name] = platform.ExternalCloud()
	}
	providertest.Equal(t, "external cloud", external, map[string]bool{
		"aws": true, "azure": true, "gcp": true, "vsphere": true, "vsphere-upi": true, "baremetal": false, "baremetal-upi": false,
	})
}

func TestAnUnknownNameListsTheChoices(t *testing.T) {
	_, err := New("ibm")
	providertest.Equal(t, "error", err,
		`unknown platform "ibm": choose one of aws, azure, baremetal, baremetal-upi, gcp, vsphere, vsphere-upi`)
}
