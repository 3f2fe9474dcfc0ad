package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
	kubescheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/state"
)

// Scheme knows the Go types of Kubernetes, and those of OpenShift's config, Machine and machine-config APIs.
var Scheme = func() *runtime.Scheme {
	all := runtime.NewScheme()
	utilruntime.Must(errors.Join(kubescheme.AddToScheme(all), configv1.Install(all), machinev1.Install(all), mcfgv1.Install(all)))
	return all
}()

// Resource says where the API serves a kind of object.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool
}

// ResourceOf asks the API where it serves an object's kind. A type that [Scheme] lacks must have its apiVersion and kind set.
func (c *Connection) ResourceOf(ctx context.Context, object runtime.Object) (Resource, error) {
	kind := object.GetObjectKind().GroupVersionKind()
	if kinds, _, err := Scheme.ObjectKinds(object); err == nil {
		kind = kinds[0]
	}
	if clusterapi.IsView(object) {
		kind = c.Preferred(clusterapi.Group).WithKind(kind.Kind)
	}
	if kind.Kind == "" || kind.Version == "" {
		return Resource{}, fmt.Errorf("the kind of a %T is not known: set its apiVersion and kind", object)
	}
	var served metav1.APIResourceList
	request := c.Kube.CoreV1().RESTClient().Get().AbsPath(apiPath(kind.Group), kind.Group, kind.Version)
	if err := request.SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx).Into(&served); IgnoreNotFound(err) != nil {
		return Resource{}, fmt.Errorf("listing the resources of %s: %w", kind.GroupVersion(), err)
	}
	for _, resource := range served.APIResources {
		if isSubresource := strings.Contains(resource.Name, "/"); resource.Kind == kind.Kind && !isSubresource {
			return Resource{kind.GroupVersion().WithResource(resource.Name), kind.Kind, resource.Namespaced}, nil
		}
	}
	return Resource{}, &meta.NoKindMatchError{GroupKind: kind.GroupKind(), SearchedVersions: []string{kind.Version}}
}

func apiPath(group string) string {
	if group == "" {
		return "/api"
	}
	return "/apis"
}

// Get replaces an object's content with what the API has under its name and namespace.
func (c *Connection) Get(ctx context.Context, resource Resource, object state.Object) error {
	client := c.Dynamic.Resource(resource.GroupVersionResource).Namespace(object.GetNamespace())
	stored, err := client.Get(ctx, object.GetName(), metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading %s %s: %w", resource.Kind, object.GetName(), err)
	}
	return Fill(object, stored)
}

// Fill replaces the content of a typed or an unstructured object. One of the Machine API's types gets a view of Cluster API's object.
func Fill(object runtime.Object, from *unstructured.Unstructured) (err error) {
	var content runtime.Object = from
	if kinds, _, _ := Scheme.ObjectKinds(object); len(kinds) > 0 && kinds[0].Group == machinev1.GroupName && state.ByClusterAPI(from) {
		if content, err = clusterapi.View(from); err != nil {
			return err
		}
		content.GetObjectKind().SetGroupVersionKind(kinds[0])
	}
	data, err := json.Marshal(content)
	if err != nil {
		return fmt.Errorf("encoding %s %s: %w", from.GetKind(), from.GetName(), err)
	}
	reflect.ValueOf(object).Elem().SetZero() // Decoding would keep the map keys that the stored object lacks.
	if err := json.Unmarshal(data, object); err != nil {
		return fmt.Errorf("decoding %s %s: %w", from.GetKind(), from.GetName(), err)
	}
	return nil
}

// ListWatch lists and watches one of the kinds that a [state.Cluster] holds, as its Go type.
func (c *Connection) ListWatch(kind store.Resource) (*cache.ListWatch, error) {
	config := rest.CopyConfig(c.Config)
	config.GroupVersion = new(kind.GroupVersion())
	config.APIPath = apiPath(kind.Group)
	config.NegotiatedSerializer = serializer.NewCodecFactory(Scheme).WithoutConversion()
	client, err := rest.RESTClientForConfigAndClient(config, c.http)
	if err != nil {
		return nil, fmt.Errorf("making a client for %s: %w", kind.Name, err)
	}
	request := func(options metav1.ListOptions) *rest.Request {
		if kind.OnlyName != "" {
			options.FieldSelector = fields.OneTermEqualSelector("metadata.name", kind.OnlyName).String()
		}
		options.LabelSelector = kind.Selector
		// Protobuf is far cheaper to decode, and only the kinds of Kubernetes itself have it.
		get := client.Get().UseProtobufAsDefaultIfPreferred(kubescheme.Scheme.IsGroupRegistered(kind.Group))
		return get.NamespaceIfScoped(kind.Namespace, kind.Namespace != "").
			Resource(kind.Plural).
			VersionedParams(&options, metav1.ParameterCodec)
	}
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return request(options).Do(ctx).Get()
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.Watch = true
			return request(options).Watch(ctx)
		},
	}, nil
}
