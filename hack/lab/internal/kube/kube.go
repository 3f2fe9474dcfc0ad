// Package kube holds what the lab's stand-ins share to talk to the API server.
package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1beta1 "sigs.k8s.io/cluster-api/api/ipam/v1beta1" //nolint:staticcheck // the version that the vSphere actuator uses
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Scheme returns a scheme of Kubernetes' and OpenShift's types.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme,
		configv1.Install, machinev1.Install, mcfgv1.Install, ipamv1beta1.AddToScheme, clusterv1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

// NewClient returns a client that reads from the API server, not from a cache.
func NewClient(config *rest.Config) (client.Client, error) {
	return client.New(config, client.Options{Scheme: Scheme()})
}

// Kubeconfig returns a kubeconfig file with one context.
func Kubeconfig(server string, ca []byte, user clientcmdapi.AuthInfo) ([]byte, error) {
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"lab": {Server: server, CertificateAuthorityData: ca}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"lab": &user},
		Contexts:       map[string]*clientcmdapi.Context{"lab": {Cluster: "lab", AuthInfo: "lab"}},
		CurrentContext: "lab",
	})
}

// Await polls until check returns nil. If ctx ends first, the error says what was missing last.
func Await(ctx context.Context, check func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		err := check(ctx)
		if ctx.Err() == nil {
			last = err
		}
		return err == nil, nil
	})
	if err != nil {
		return errors.Join(last, context.Cause(ctx))
	}
	return nil
}

// CreateWithStatus creates an object together with the status that it holds.
func CreateWithStatus(ctx context.Context, c client.Client, object client.Object) error {
	created := object.DeepCopyObject().(client.Object)
	if err := c.Create(ctx, created); err != nil {
		return fmt.Errorf("creating %T %s: %w", object, object.GetName(), err)
	}
	object.SetResourceVersion(created.GetResourceVersion())
	if err := c.Status().Update(ctx, object); err != nil {
		return fmt.Errorf("setting the status of %T %s: %w", object, object.GetName(), err)
	}
	return nil
}

// NodeReady reports whether the node's Ready condition is true.
func NodeReady(node *corev1.Node) bool {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition.Status == corev1.ConditionTrue
		}
	}
	return false
}
