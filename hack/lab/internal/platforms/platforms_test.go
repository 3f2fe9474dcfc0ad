package platforms

import (
	"testing"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/sitetest"
)

func TestOnlyCloudsRunACloudController(t *testing.T) {
	external := map[string]bool{}
	for _, name := range Names() {
		platform, err := New(name)
		sitetest.Must(t, err)
		external[name] = platform.ExternalCloud()
	}
	sitetest.Equal(t, "external cloud", external, map[string]bool{
		"aws": true, "azure": true, "vsphere": true, "vsphere-upi": true, "baremetal": false, "baremetal-upi": false,
	})
}

func TestAnUnknownNameListsTheChoices(t *testing.T) {
	_, err := New("gcp")
	sitetest.Equal(t, "error", err, `unknown platform "gcp": choose one of aws, azure, baremetal, baremetal-upi, vsphere, vsphere-upi`)
}
