package main

import (
	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms"
)

// plainCloud is the smallest useful adapter. It says what kind of platform this is, and calls no provider.
// Each capability that it gains, such as platform.PowerSwitch, admits the scenarios that need it.
type plainCloud struct{}

func (plainCloud) Name() string { return "plain-cloud" }

func (plainCloud) Traits() platform.Traits { return platform.Traits{CloudController: true} }

// adapterFor uses it on GCP, which has no built-in adapter, and on AWS, where the lab can try it.
func adapterFor(cluster platform.Cluster) platform.Adapter {
	if cluster.Type() == configv1.GCPPlatformType || cluster.Type() == configv1.AWSPlatformType {
		return plainCloud{}
	}
	return platforms.For(cluster)
}
