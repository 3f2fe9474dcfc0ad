package azure

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/endpoint"
)

// pageSize is small so that a caller that ignores nextLink misses something even in a small lab.
const pageSize = 2

// arm answers for Resource Manager, for its login service and for the blobs that hold consoles.
type arm struct {
	group *group
	mux   *http.ServeMux

	mu         sync.Mutex
	operations map[string]<-chan struct{}
	consoles   map[string]*vm
}

func newARM(g *group) *arm {
	a := &arm{group: g, mux: http.NewServeMux(), operations: map[string]<-chan struct{}{}, consoles: map[string]*vm{}}
	const providers = "/subscriptions/{subscription}/resourcegroups/{group}/providers"
	const collection = providers + "/{provider}/{type}"
	a.mux.HandleFunc("GET "+providers+"/microsoft.authorization/permissions", authorized(contributor))
	a.mux.HandleFunc("GET "+collection, a.inGroup(a.list))
	a.mux.HandleFunc("GET "+collection+"/{name}", a.inGroup(a.get))
	a.mux.HandleFunc("GET "+collection+"/{name}/instanceview", a.inGroup(a.instanceView))
	a.mux.HandleFunc("DELETE "+collection+"/{name}", a.inGroup(a.delete))
	a.mux.HandleFunc("POST "+collection+"/{name}/{action}", a.inGroup(a.act))
	a.mux.HandleFunc("GET /subscriptions/{subscription}/operations/{id}", authorized(a.operation))
	a.mux.HandleFunc("GET /bootdiagnostics/serialconsole.log", a.console)
	handleLogin(a.mux)
	return a
}

// ServeHTTP ignores the case of paths, as Azure does.
func (a *arm) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = strings.ToLower(r.URL.Path), ""
	a.mux.ServeHTTP(w, r)
}

// contributor answers with the role that the installer's service principal has.
func contributor(w http.ResponseWriter, _ *http.Request) error {
	role := endpoint.Object{
		"actions":    []string{"*"},
		"notActions": []string{"Microsoft.Authorization/*/Delete", "Microsoft.Authorization/*/Write"},
	}
	endpoint.WriteJSON(w, http.StatusOK, endpoint.Object{"value": []endpoint.Object{role}})
	return nil
}

func origin(r *http.Request) string { return "https://" + r.Host }

// authorized makes the checks that come before any resource provider's, and writes refusals.
func authorized(handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var err error
		switch subscription := r.PathValue("subscription"); {
		case r.Header.Get("Authorization") != "Bearer "+accessToken:
			err = refuse(http.StatusUnauthorized, "InvalidAuthenticationToken", "The access token is invalid.")
		case !r.URL.Query().Has("api-version"):
			err = refuse(http.StatusBadRequest, "MissingApiVersionParameter",
				"The api-version query parameter (?api-version=) is required for all requests.")
		case subscription != subscriptionID:
			err = refuse(http.StatusNotFound, "SubscriptionNotFound", "The subscription '%s' could not be found.", subscription)
		default:
			err = handle(w, r)
		}
		if err == nil {
			return
		}
		refusal, ok := errors.AsType[*armError](err)
		if !ok {
			refusal = refuse(http.StatusInternalServerError, "InternalServerError", "%v", err)
		}
		endpoint.WriteJSON(w, refusal.status, endpoint.Object{"error": endpoint.Object{"code": refusal.code, "message": refusal.message}})
	}
}

func (a *arm) inGroup(handle func(http.ResponseWriter, *http.Request, kind) error) http.HandlerFunc {
	return authorized(func(w http.ResponseWriter, r *http.Request) error {
		if name := r.PathValue("group"); !strings.EqualFold(name, a.group.name) {
			return refuse(http.StatusNotFound, "ResourceGroupNotFound", "Resource group '%s' could not be found.", name)
		}
		name := r.PathValue("provider") + "/" + r.PathValue("type")
		at := slices.IndexFunc(kinds, func(k kind) bool { return strings.EqualFold(string(k), name) })
		if at < 0 {
			return refuse(http.StatusNotFound, "InvalidResourceType", "The resource type '%s' could not be found.", name)
		}
		return handle(w, r, kinds[at])
	})
}

func (a *arm) find(r *http.Request, k kind) (*resource, error) {
	if found := a.group.get(k, r.PathValue("name")); found != nil {
		return found, nil
	}
	return nil, refuse(http.StatusNotFound, "ResourceNotFound",
		"The Resource '%s/%s' under resource group '%s' was not found.", k, r.PathValue("name"), a.group.name)
}

func (a *arm) findVM(r *http.Request, k kind) (*vm, error) {
	found, err := a.find(r, k)
	if err != nil {
		return nil, err
	}
	if found.vm == nil {
		return nil, refuse(http.StatusNotFound, "NotFound", "No HTTP resource was found that matches the request URI.")
	}
	return found.vm, nil
}

func (a *arm) list(w http.ResponseWriter, r *http.Request, k kind) error {
	query := r.URL.Query()
	rest := a.group.list(func(item *resource) bool { return item.kind == k && item.name >= query.Get("$skiptoken") })
	slices.SortFunc(rest, func(x, y *resource) int { return strings.Compare(x.name, y.name) })
	values := []endpoint.Object{}
	for _, item := range rest[:min(pageSize, len(rest))] {
		values = append(values, a.group.render(item, false))
	}
	answer := endpoint.Object{"value": values}
	if len(rest) > pageSize {
		query.Set("$skiptoken", rest[pageSize].name)
		answer["nextLink"] = origin(r) + r.URL.Path + "?" + query.Encode()
	}
	endpoint.WriteJSON(w, http.StatusOK, answer)
	return nil
}

func (a *arm) get(w http.ResponseWriter, r *http.Request, k kind) error {
	found, err := a.find(r, k)
	if err != nil {
		return err
	}
	endpoint.WriteJSON(w, http.StatusOK, a.group.render(found, strings.EqualFold(r.URL.Query().Get("$expand"), "instanceView")))
	return nil
}

func (a *arm) instanceView(w http.ResponseWriter, r *http.Request, k kind) error {
	found, err := a.findVM(r, k)
	if err != nil {
		return err
	}
	endpoint.WriteJSON(w, http.StatusOK, renderInstanceView(found))
	return nil
}

func (a *arm) delete(w http.ResponseWriter, r *http.Request, k kind) error {
	found := a.group.get(k, r.PathValue("name"))
	if found == nil {
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	gone, err := a.group.delete(found)
	if err != nil {
		return err
	}
	a.accept(w, r, gone)
	return nil
}

func (a *arm) act(w http.ResponseWriter, r *http.Request, k kind) error {
	found, err := a.findVM(r, k)
	if err != nil {
		return err
	}
	action := r.PathValue("action")
	if found.provisioningState() == "Deleting" {
		return refuse(http.StatusConflict, "OperationNotAllowed",
			"Operation '%s' is not allowed on VM '%s' since the VM is marked for deletion.", action, found.name)
	}
	switch action {
	case "start":
		a.accept(w, r, found.host.Start(a.group.life))
	case "poweroff":
		a.accept(w, r, found.host.Stop(a.group.life))
	case "restart":
		found.host.Stop(a.group.life)
		a.accept(w, r, found.host.Start(a.group.life))
	case "retrievebootdiagnosticsdata":
		if !found.bootDiagnostics {
			return refuse(http.StatusConflict, "OperationNotAllowed", "Boot diagnostics is not enabled for VM '%s'.", found.name)
		}
		signature := sasPrefix + string(uuid.NewUUID())
		a.mu.Lock()
		a.consoles[signature] = found
		a.mu.Unlock()
		endpoint.WriteJSON(w, http.StatusOK, endpoint.Object{
			"serialConsoleLogBlobUri": origin(r) + "/bootdiagnostics/serialconsole.log?sp=r&sig=" + signature,
		})
	default:
		return refuse(http.StatusNotFound, "NotFound", "No HTTP resource was found that matches the request URI.")
	}
	return nil
}

// accept answers with a long-running operation that ends when done is closed.
func (a *arm) accept(w http.ResponseWriter, r *http.Request, done <-chan struct{}) {
	id := string(uuid.NewUUID())
	a.mu.Lock()
	a.operations[id] = done
	a.mu.Unlock()
	status := origin(r) + "/subscriptions/" + subscriptionID + "/operations/" + id +
		"?api-version=" + url.QueryEscape(r.URL.Query().Get("api-version"))
	w.Header().Set("Azure-AsyncOperation", status)
	w.Header().Set("Location", status+"&monitor=true")
	w.Header().Set("Retry-After", "1")
	w.WriteHeader(http.StatusAccepted)
}

func (a *arm) operation(w http.ResponseWriter, r *http.Request) error {
	a.mu.Lock()
	done, ok := a.operations[r.PathValue("id")]
	a.mu.Unlock()
	if !ok {
		return refuse(http.StatusNotFound, "NotFound", "The entity was not found in this Azure location.")
	}
	// The Location form tells by its status code, the Azure-AsyncOperation form by its body.
	state, code := "Succeeded", http.StatusOK
	if !finished(done) {
		state, code = "InProgress", http.StatusAccepted
		w.Header().Set("Retry-After", "1")
	}
	if r.URL.Query().Has("monitor") {
		w.WriteHeader(code)
		return nil
	}
	endpoint.WriteJSON(w, http.StatusOK, endpoint.Object{"name": r.PathValue("id"), "status": state})
	return nil
}

// console serves a blob to whoever has its signed URL.
func (a *arm) console(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	found, ok := a.consoles[r.URL.Query().Get("sig")]
	a.mu.Unlock()
	if !ok {
		http.Error(w, "AuthenticationFailed", http.StatusForbidden)
		return
	}
	text, err := found.host.Console()
	if err != nil {
		http.Error(w, "BlobNotFound", http.StatusNotFound)
		return
	}
	if _, err := io.WriteString(w, text); err != nil {
		slog.Warn("writing a console", "error", err)
	}
}
