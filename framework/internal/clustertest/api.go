package clustertest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
)

const accessReviews = "selfsubjectaccessreviews"

func (s *Server) handle(w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	if req.URL.Path == "/apis" {
		send(w, s.groups())
		return
	}
	if served := s.discovery(req.URL.Path); len(served.APIResources) > 0 {
		send(w, served)
		return
	}
	var answer any
	r, err := parse(req)
	if err == nil {
		err = s.Do(r, func() (err error) {
			answer, err = s.As(r.manager).answer(r)
			return err
		})
	}
	if err != nil {
		refusal, ok := errors.AsType[*apierrors.StatusError](err)
		if !ok {
			refusal = apierrors.NewBadRequest(err.Error()) // The suite's transport would repeat a 500 for minutes.
		}
		status := refusal.Status()
		status.APIVersion, status.Kind = "v1", "Status"
		w.WriteHeader(int(status.Code))
		send(w, status)
	} else if watching, ok := answer.(*stream); ok {
		s.follow(w, req, watching)
	} else if respond, ok := answer.(http.HandlerFunc); ok {
		respond(w, req)
	} else {
		send(w, answer)
	}
}

func send(w io.Writer, answer any) {
	_ = json.NewEncoder(w).Encode(answer) // A client may hang up at any time.
}

func (s *Server) groups() metav1.APIGroupList {
	s.mu.Lock()
	defer s.mu.Unlock()
	versions := map[string]string{}
	for resource := range s.kinds {
		versions[resource.Group] = max(versions[resource.Group], resource.Version)
	}
	list := metav1.APIGroupList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroupList"}}
	for _, name := range sets.List(sets.KeySet(versions).Delete("")) {
		preferred := metav1.GroupVersionForDiscovery{Version: versions[name]}
		list.Groups = append(list.Groups, metav1.APIGroup{Name: name, PreferredVersion: preferred})
	}
	return list
}

// clusterScoped holds those kinds without a namespace that tests use.
var clusterScoped = sets.New("Node", "Namespace", "MachineConfig", "MachineConfigPool", "NodeHealthCheck", "Infrastructure",
	"KubeletConfig", "ContainerRuntimeConfig", "MachineConfigNode")

// discovery lists the resources of the group and version at a path.
func (s *Server) discovery(path string) metav1.APIResourceList {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := metav1.APIResourceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}}
	for resource, kind := range s.kinds {
		if version := resource.GroupVersion().String(); path == "/apis/"+version || path == "/api/"+version {
			list.APIResources = append(list.APIResources, metav1.APIResource{
				Name:       resource.Resource,
				Kind:       kind,
				Namespaced: !clusterScoped.Has(kind),
			})
		}
	}
	return list
}

func (s *Server) answer(r Request) (any, error) {
	if r.Resource == "pods" && (r.Subresource == "log" || r.Subresource == "exec") {
		return s.askKubelet(r)
	}
	if r.Resource == "nodes" && r.Subresource == "proxy" && r.query.Has("query") {
		return s.askForJournal(r), nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	kind, served := s.kinds[r.version.WithResource(r.Resource)]
	switch {
	case !served:
		return nil, apierrors.NewNotFound(r.key().resource, r.Name)
	case r.query.Has("dryRun") && r.Verb != "patch":
		return nil, s.unsupported(r, "a dry run")
	case r.Resource == accessReviews:
		return map[string]any{"apiVersion": r.version.String(), "kind": kind, "status": map[string]any{"allowed": true}}, nil
	case r.Subresource == "eviction":
		var eviction policyv1.Eviction
		if err := json.Unmarshal(r.Body, &eviction); err != nil {
			return nil, err
		}
		_, err := s.delete(r.key(), eviction.DeleteOptions)
		return success, err
	case r.Subresource != "" && r.Subresource != "status" && r.Subresource != "approval":
		return nil, s.unsupported(r, "that subresource")
	}
	switch r.Verb {
	case "get":
		return s.get(r.key())
	case "create":
		return s.post(r)
	case "update":
		return s.put(r, r.Body)
	case "patch":
		return s.patch(r)
	case "delete":
		var options metav1.DeleteOptions
		if err := json.Unmarshal(r.Body, &options); err != nil {
			return nil, err
		}
		return s.delete(r.key(), &options)
	}
	return s.collection(r, kind)
}

var success = metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess}

// unsupported fails the test, so that a gap in this server is not taken for the cluster's refusal.
func (s *Server) unsupported(r Request, what string) error {
	err := fmt.Errorf("%s: this server does not implement %s", r, what)
	s.must(err)
	return err
}

func decode(r Request, data []byte) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	err := object.UnmarshalJSON(data)
	object.SetNamespace(r.Namespace)
	return object, err
}

func (s *Server) post(r Request) (any, error) {
	object, err := decode(r, r.Body)
	if err != nil {
		return nil, err
	}
	if r.Name == "" {
		r.Name = object.GetGenerateName() + rand.String(5)
		object.SetName(r.Name)
	}
	if object.GetResourceVersion() != "" {
		return nil, errors.New("resourceVersion should not be set on objects to be created")
	}
	for _, field := range []string{"uid", "creationTimestamp", "deletionTimestamp", "generation"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	return s.create(r.key(), object)
}

// put changes the status alone through a subresource, and otherwise all but the status.
func (s *Server) put(r Request, data []byte) (any, error) {
	sent, err := decode(r, data)
	if err != nil {
		return nil, err
	}
	stored, err := s.check(r.key(), string(sent.GetUID()), sent.GetResourceVersion())
	if err != nil {
		return nil, err
	}
	object, statusFrom := sent, stored
	if r.Subresource != "" {
		object, statusFrom = stored.DeepCopy(), sent
	}
	delete(object.Object, "status")
	if status, ok := statusFrom.Object["status"]; ok {
		object.Object["status"] = status
	}
	if r.query.Has("dryRun") {
		return object, nil
	}
	return s.update(r.key(), object)
}

func (s *Server) patch(r Request) (any, error) {
	stored, err := s.get(r.key())
	if err != nil {
		return nil, err
	}
	data, err := stored.MarshalJSON()
	if err != nil {
		return nil, err
	}
	switch types.PatchType(r.contentType) {
	case types.MergePatchType:
		data, err = jsonpatch.MergePatch(data, r.Body)
	case types.JSONPatchType:
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(r.Body); err != nil {
			return nil, err
		}
		if data, err = operations.Apply(data); err != nil {
			const status = http.StatusUnprocessableEntity
			return nil, apierrors.NewGenericServerResponse(status, "", r.key().resource, r.Name, err.Error(), 0, false)
		}
	default:
		err = s.unsupported(r, r.contentType)
	}
	if err != nil {
		return nil, err
	}
	return s.put(r, data)
}

func (s *Server) collection(r Request, kind string) (any, error) {
	keep, err := r.filter()
	if err != nil {
		return nil, err
	}
	if r.Verb == "watch" {
		return s.startWatch(r, kind, keep), nil
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(r.version.WithKind(kind + "List"))
	for _, k := range s.list(keep) {
		list.Items = append(list.Items, *s.objects[k])
		if r.Verb == "deletecollection" {
			if _, err := s.delete(k, nil); err != nil {
				return nil, err
			}
		}
	}
	list.SetResourceVersion(strconv.Itoa(len(s.events)))
	return list, nil
}

// stream is an open watch. It sends nothing for an object that stops matching its selectors.
type stream struct {
	keep    filter
	initial []event
	// next indexes the first of the server's events that is still to be looked at.
	next int
}

func (s *Server) startWatch(r Request, kind string, keep filter) *stream {
	from, _ := strconv.Atoi(r.query.Get("resourceVersion"))
	watchList := r.query.Get("sendInitialEvents") == "true"
	if from > 0 && !watchList {
		return &stream{keep: keep, next: from}
	}
	watching := &stream{keep: keep, next: len(s.events)}
	for _, k := range s.list(keep) {
		watching.initial = append(watching.initial, event{Type: watch.Added, Object: s.objects[k]})
	}
	if watchList {
		end := &unstructured.Unstructured{}
		end.SetGroupVersionKind(r.version.WithKind(kind))
		end.SetResourceVersion(strconv.Itoa(len(s.events)))
		end.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
		watching.initial = append(watching.initial, event{Type: watch.Bookmark, Object: end})
	}
	return watching
}

func (s *Server) follow(w http.ResponseWriter, req *http.Request, watching *stream) {
	for _, e := range watching.initial {
		send(w, e)
	}
	for {
		s.mu.Lock()
		news, changed := s.events[watching.next:], s.changed
		s.mu.Unlock()
		watching.next += len(news)
		for _, e := range news {
			if watching.keep(e.key, e.Object) {
				send(w, e)
			}
		}
		if http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-req.Context().Done():
			return
		case <-changed:
		}
	}
}
