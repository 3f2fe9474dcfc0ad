// Package platforms picks the built-in adapter for a cluster. The adapters are in the packages below it.
package platforms

import (
	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/aws"
	"github.com/nodelife/nodelife/platforms/azure"
	"github.com/nodelife/nodelife/platforms/baremetal"
	"github.com/nodelife/nodelife/platforms/vsphere"
)

// For returns the built-in adapter for a cluster's platform, or nil if there is none.
func For(c platform.Cluster) platform.Adapter {
	switch c.Type() {
	case configv1.AWSPlatformType:
		return aws.New(c)
	case configv1.AzurePlatformType:
		return azure.New(c)
	case configv1.VSpherePlatformType:
		return vsphere.New(c)
	case configv1.BareMetalPlatformType, configv1.NonePlatformType, configv1.ExternalPlatformType:
		return baremetal.New(c)
	}
	return nil
}
