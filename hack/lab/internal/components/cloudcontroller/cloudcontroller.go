// Package cloudcontroller initialises Nodes, and deletes those whose instance has gone. The stand-in is
// Kubernetes' own two controllers over a platform's view of its instances. The real one calls the platform's API.
package cloudcontroller

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	cloudprovider "k8s.io/cloud-provider"
	"k8s.io/cloud-provider/controllers/node"
	"k8s.io/cloud-provider/controllers/nodelifecycle"
	controllersmetrics "k8s.io/component-base/metrics/prometheus/controllers"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
)

const (
	// addressRefresh is five minutes in a real cluster.
	addressRefresh = 10 * time.Second
	// monitorPeriod is the controller's usual one.
	monitorPeriod = 5 * time.Second
)

// ErrNotFound is what a [Lookup] returns for a Node that has no instance.
var ErrNotFound = cloudprovider.InstanceNotFound

// Instance is what a provider knows about a Node's VM.
type Instance struct {
	ProviderID   string
	Type         string
	Region, Zone string
	Addresses    []corev1.NodeAddress
	Off          bool
}

// Lookup finds a Node's instance.
type Lookup func(ctx context.Context, node *corev1.Node) (Instance, error)

// Cloud is a platform that has a cloud controller.
type Cloud interface {
	// Lookup is called once the platform has started.
	Lookup() Lookup
}

// controller is what the stand-in and the real one share.
type controller struct{}

func (controller) Name() component.Name { return component.CloudController }

func (controller) Ready(ctx context.Context, cluster *component.Cluster) error {
	var nodes corev1.NodeList
	err := cluster.Cache.List(ctx, &nodes)
	for _, node := range nodes.Items {
		if node.Spec.ProviderID == "" || len(node.Status.Addresses) == 0 {
			err = errors.Join(err, fmt.Errorf("node %s is not initialised", node.Name))
		}
	}
	return err
}

type standIn struct {
	controller
	cloud Cloud
}

// NewStandIn returns the stand-in.
func NewStandIn(cloud Cloud) component.Component { return standIn{cloud: cloud} }

func (s standIn) Start(ctx context.Context, cluster *component.Cluster) error {
	return deploy(ctx, cluster, &component.Routines{Run: func(ctx context.Context) error { return s.run(ctx, cluster) }})
}

// deploy runs one replica, where OpenShift has two.
func deploy(ctx context.Context, cluster *component.Cluster, program component.Program) error {
	name, _ := programsOf(cluster.Platform)
	deployment := &component.Deployment{
		Namespace: "openshift-cloud-controller-manager", Name: name, Program: program,
		Labels:     map[string]string{"k8s-app": name, "infrastructure.openshift.io/cloud-controller-manager": string(cluster.Platform)},
		Containers: []string{"cloud-controller-manager"}, Leases: []string{"cloud-controller-manager"},
	}
	return deployment.Start(ctx, cluster)
}

func (s standIn) run(ctx context.Context, cluster *component.Cluster) error {
	controllerManager, nodeManager := programsOf(cluster.Platform)
	admin := install.Unthrottled(cluster.Admin)
	asControllerManager, err := kubernetes.NewForConfig(kube.As(admin, controllerManager))
	if err != nil {
		return fmt.Errorf("connecting the cloud node-lifecycle controller: %w", err)
	}
	asNodeManager, err := kubernetes.NewForConfig(kube.As(admin, nodeManager))
	if err != nil {
		return fmt.Errorf("connecting the cloud node controller: %w", err)
	}
	factory := informers.NewSharedInformerFactory(asControllerManager, 0)
	nodes, cloud := factory.Core().V1().Nodes(), provider{lookup: s.cloud.Lookup()}
	initializer, err := node.NewCloudNodeController(nodes, asNodeManager, cloud, addressRefresh, 1)
	if err != nil {
		return fmt.Errorf("building the cloud node controller: %w", err)
	}
	lifecycle, err := nodelifecycle.NewCloudNodeLifecycleController(nodes, asControllerManager, cloud, monitorPeriod)
	if err != nil {
		return fmt.Errorf("building the cloud node-lifecycle controller: %w", err)
	}
	factory.Start(ctx.Done())
	metrics := controllersmetrics.NewControllerManagerMetrics("cloud-controller-manager")
	go initializer.RunWithContext(ctx, metrics)
	go lifecycle.Run(ctx, metrics)
	return nil
}

// programsOf names a platform's cloud controller manager, and the program that initialises its Nodes.
func programsOf(platform configv1.PlatformType) (controllerManager, nodeManager string) {
	controllerManager = strings.ToLower(string(platform)) + "-cloud-controller-manager"
	if platform == configv1.AzurePlatformType {
		return controllerManager, "azure-cloud-node-manager"
	}
	return controllerManager, controllerManager
}

// provider offers instances and nothing else; the two controllers ask for no more.
type provider struct {
	cloudprovider.Interface
	lookup Lookup
}

func (provider) Instances() (cloudprovider.Instances, bool)       { return nil, false }
func (p provider) InstancesV2() (cloudprovider.InstancesV2, bool) { return p, true }

func (p provider) InstanceExists(ctx context.Context, node *corev1.Node) (bool, error) {
	_, err := p.lookup(ctx, node)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

func (p provider) InstanceShutdown(ctx context.Context, node *corev1.Node) (bool, error) {
	instance, err := p.lookup(ctx, node)
	return instance.Off, err
}

func (p provider) InstanceMetadata(ctx context.Context, node *corev1.Node) (*cloudprovider.InstanceMetadata, error) {
	instance, err := p.lookup(ctx, node)
	if err != nil {
		return nil, err
	}
	return &cloudprovider.InstanceMetadata{
		ProviderID:    instance.ProviderID,
		InstanceType:  instance.Type,
		NodeAddresses: instance.Addresses,
		Region:        instance.Region,
		Zone:          instance.Zone,
	}, nil
}
