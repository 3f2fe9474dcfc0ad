package main

import (
	"context"
	"errors"
	"time"

	machineclient "github.com/openshift/client-go/machine/clientset/versioned/typed/machine/v1beta1"
	mcoclient "github.com/openshift/client-go/machineconfiguration/clientset/versioned/typed/machineconfiguration/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// clients are those with which the bench fills and disturbs a lab.
type clients struct {
	Config     *rest.Config
	Kube       kubernetes.Interface
	MachineAPI machineclient.MachineV1beta1Interface
	MCO        mcoclient.MachineconfigurationV1Interface
}

// labConfig reads the kubeconfig that nodelife-lab exec has set.
func labConfig() (*rest.Config, error) {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
}

func connect(config *rest.Config) (clients, error) {
	c := clients{Config: rest.CopyConfig(config)}
	c.Config.QPS = -1 // Thousands of objects are made, so the client must not throttle itself.
	var errs [3]error
	c.Kube, errs[0] = kubernetes.NewForConfig(c.Config)
	c.MachineAPI, errs[1] = machineclient.NewForConfig(c.Config)
	c.MCO, errs[2] = mcoclient.NewForConfig(c.Config)
	return c, errors.Join(errs[:]...)
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}
