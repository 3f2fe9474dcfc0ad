package clustertest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"

	"github.com/nodelife/nodelife/framework/internal/cluster"
)

// Request is one call to the API, or to the fake provider.
type Request struct {
	// Verb is as in RBAC: get, list, watch, create, update, patch, delete or deletecollection.
	Verb                                   string
	Resource, Subresource, Namespace, Name string
	Body                                   []byte

	version     schema.GroupVersion
	query       url.Values
	contentType string
	manager     string
}

// String is what patterns match and the log holds, such as "delete nodes a" or "create pods/eviction b".
func (r Request) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Verb, strings.TrimSuffix(r.Resource+"/"+r.Subresource, "/"), r.Name))
}

func (r Request) key() key {
	return key{schema.GroupResource{Group: r.version.Group, Resource: r.Resource}, r.Namespace, r.Name}
}

func (r Request) writes() bool {
	return !slices.Contains([]string{"get", "list", "watch"}, r.Verb) && r.Resource != accessReviews
}

// protobufAsJSON is for a client that was made from a kubeconfig, and so sends the kinds of Kubernetes as protobuf.
func protobufAsJSON(body []byte) ([]byte, error) {
	object, kind, err := serializer.NewCodecFactory(cluster.Scheme).UniversalDeserializer().Decode(body, nil, nil)
	if err != nil {
		return nil, err
	}
	object.GetObjectKind().SetGroupVersionKind(*kind)
	return json.Marshal(object)
}

func parse(req *http.Request) (Request, error) {
	body, err := io.ReadAll(req.Body)
	if err == nil && req.Header.Get("Content-Type") == runtime.ContentTypeProtobuf {
		body, err = protobufAsJSON(body)
	}
	if err != nil {
		return Request{}, apierrors.NewBadRequest(err.Error())
	}
	r := Request{Body: body, query: req.URL.Query(), contentType: req.Header.Get("Content-Type")}
	program, _, _ := strings.Cut(req.UserAgent(), "/")
	r.manager = cmp.Or(r.query.Get("fieldManager"), program)
	path := strings.Split(strings.Trim(req.URL.Path, "/"), "/")
	switch {
	case path[0] == "api" && len(path) > 2:
		r.version, path = schema.GroupVersion{Version: path[1]}, path[2:]
	case path[0] == "apis" && len(path) > 3:
		r.version, path = schema.GroupVersion{Group: path[1], Version: path[2]}, path[3:]
	default:
		return r, apierrors.NewNotFound(schema.GroupResource{}, req.URL.Path)
	}
	if path[0] == "namespaces" && len(path) > 2 {
		r.Namespace, path = path[1], path[2:]
	}
	path = append(path, "", "")
	r.Resource, r.Name, r.Subresource = path[0], path[1], path[2]

	r.Verb = strings.ToLower(req.Method)
	switch {
	case r.query.Get("watch") == "true":
		r.Verb = "watch"
	case req.Method == http.MethodGet && r.Name == "":
		r.Verb = "list"
	case req.Method == http.MethodDelete && r.Name == "":
		r.Verb = "deletecollection"
	case req.Method == http.MethodPut:
		r.Verb = "update"
	case req.Method == http.MethodPost:
		var object metav1.PartialObjectMetadata
		if err := json.Unmarshal(body, &object); err != nil {
			return r, apierrors.NewBadRequest(err.Error())
		}
		r.Verb, r.Name = "create", cmp.Or(r.Name, object.Name)
	}
	return r, nil
}

// filter accepts what a list, a watch or a deletecollection is about.
func (r Request) filter() (filter, error) {
	byLabel, err := labels.Parse(r.query.Get("labelSelector"))
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	byField, err := fields.ParseSelector(r.query.Get("fieldSelector"))
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return func(k key, object *unstructured.Unstructured) bool {
		if k.resource != r.key().resource || (r.Namespace != "" && k.namespace != r.Namespace) {
			return false
		}
		values := fields.Set{}
		for _, wanted := range byField.Requirements() {
			if value, found, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(wanted.Field, ".")...); found {
				values[wanted.Field] = fmt.Sprint(value)
			}
		}
		return byLabel.Matches(labels.Set(object.GetLabels())) && byField.Matches(values)
	}, nil
}
