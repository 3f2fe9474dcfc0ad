// Package azure is the adapter for its platform.
package azure

import "github.com/nodelife/nodelife/framework/platform"

type adapter struct{ cluster platform.Cluster }

// New returns the adapter. It makes no call.
func New(cluster platform.Cluster) platform.Adapter { return &adapter{cluster: cluster} }

func (*adapter) Name() string { return "azure" }
