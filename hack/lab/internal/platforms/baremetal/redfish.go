package baremetal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/endpoint"
)

// Every BMC's login. The password is a dummy, spelled to be easy to search for.
const (
	bmcUser     = "admin"
	bmcPassword = "lab-dummy-secret-bmc-password"
)

const (
	systemsPath  = "/redfish/v1/Systems"
	managersPath = "/redfish/v1/Managers"
)

var (
	resetTypes  = []string{"On", "ForceOff", "GracefulShutdown", "ForceRestart", "GracefulRestart"}
	bootTargets = []string{"None", "Pxe", "Cd", "Hdd"}
	bootModes   = []string{"Disabled", "Once", "Continuous"}
)

type object = endpoint.Object

func (s *server) systemPath() string  { return systemsPath + "/" + s.name }
func (s *server) managerPath() string { return managersPath + "/" + s.name }
func (s *server) drivesPath() string  { return s.managerPath() + "/VirtualMedia" }

// redfishError is a refusal that names a message of Redfish's base registry.
type redfishError struct {
	status             int
	messageID, message string
}

func (e *redfishError) Error() string { return e.message }

func refuse(status int, messageID, format string, args ...any) error {
	return &redfishError{status, messageID, fmt.Sprintf(format, args...)}
}

// redfish is one service in front of all the servers. As on many real BMCs, virtual
// media hangs off the manager, and the first drive is not the one that takes a CD.
type redfish struct {
	// life bounds the power changes that outlast a call.
	life context.Context
	rack *rack
}

// A redfishHandler answers with a resource, or with nil for 204.
type redfishHandler func(*http.Request) (object, error)

func (f redfish) handler() http.Handler {
	mux := http.NewServeMux()
	root := answer(func(*http.Request) (object, error) {
		return resource("/redfish/v1/", "ServiceRoot", "RootService", object{
			"RedfishVersion": "1.6.0", "Systems": link(systemsPath), "Managers": link(managersPath),
		}), nil
	})
	mux.Handle("GET /redfish/v1", root)
	mux.Handle("GET /redfish/v1/{$}", root)
	const system, manager = systemsPath + "/{server}", managersPath + "/{server}"
	const cd = manager + "/VirtualMedia/Cd"
	for pattern, handle := range map[string]redfishHandler{
		"GET " + systemsPath:  f.list(systemsPath, (*server).systemPath),
		"GET " + managersPath: f.list(managersPath, (*server).managerPath),
		"GET " + system:       f.on(getSystem),
		"PATCH " + system:     f.on(patchSystem),
		"GET " + manager:      f.on(getManager),
		"GET " + cd:           f.on(getCD),

		"GET " + manager + "/VirtualMedia":                 f.on(getDrives),
		"GET " + manager + "/VirtualMedia/Floppy":          f.on(getFloppy),
		"POST " + system + "/Actions/ComputerSystem.Reset": f.on(f.reset),
		"POST " + cd + "/Actions/VirtualMedia.InsertMedia": f.on(insertMedia),
		"POST " + cd + "/Actions/VirtualMedia.EjectMedia":  f.on(ejectMedia),
	} {
		mux.Handle(pattern, answer(authenticated(handle)))
	}
	return mux
}

func answer(handle redfishHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := handle(r)
		switch {
		case err != nil:
			refusal, ok := errors.AsType[*redfishError](err)
			if !ok {
				refusal = &redfishError{http.StatusInternalServerError, "InternalError", err.Error()}
			}
			id := "Base.1.8." + refusal.messageID
			endpoint.WriteJSON(w, refusal.status, object{"error": object{
				"code":                  id,
				"message":               refusal.message,
				"@Message.ExtendedInfo": []object{{"MessageId": id, "Message": refusal.message}},
			}})
		case body == nil:
			w.WriteHeader(http.StatusNoContent)
		default:
			endpoint.WriteJSON(w, http.StatusOK, body)
		}
	}
}

func authenticated(handle redfishHandler) redfishHandler {
	return func(r *http.Request) (object, error) {
		if user, password, _ := r.BasicAuth(); user != bmcUser || password != bmcPassword {
			return nil, refuse(http.StatusUnauthorized, "NoValidSession", "There is no valid session established with the implementation.")
		}
		return handle(r)
	}
}

func (f redfish) on(handle func(*http.Request, *server) (object, error)) redfishHandler {
	return func(r *http.Request) (object, error) {
		s := f.rack.find(func(s *server) bool { return s.name == r.PathValue("server") })
		if s == nil {
			return nil, refuse(http.StatusNotFound, "ResourceMissingAtURI", "The resource at the URI %s was not found.", r.URL.Path)
		}
		return handle(r, s)
	}
}

func (f redfish) list(path string, member func(*server) string) redfishHandler {
	return func(*http.Request) (object, error) {
		var members []string
		for _, s := range f.rack.all() {
			members = append(members, member(s))
		}
		return collection(path, members...), nil
	}
}

func link(path string) object { return object{"@odata.id": path} }

func resource(path, kind, id string, fields object) object {
	fields["@odata.id"], fields["@odata.type"] = path, "#"+kind+".v1_3_0."+kind
	fields["Id"], fields["Name"] = id, id
	return fields
}

func collection(path string, members ...string) object {
	links := []object{}
	for _, member := range members {
		links = append(links, link(member))
	}
	return object{"@odata.id": path, "Members": links, "Members@odata.count": len(links)}
}

func decode(r *http.Request, into any) error {
	if err := json.NewDecoder(r.Body).Decode(into); err != nil {
		return refuse(http.StatusBadRequest, "MalformedJSON", "The request body submitted was malformed JSON: %v", err)
	}
	return nil
}

func oneOf(property, value string, allowed []string) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return refuse(http.StatusBadRequest, "PropertyValueNotInList",
		"The value %s for the property %s is not in the list of acceptable values.", value, property)
}

func getSystem(_ *http.Request, s *server) (object, error) {
	state := s.state()
	return resource(s.systemPath(), "ComputerSystem", s.name, object{
		"UUID":       s.uuid,
		"PowerState": state.power,
		"Status":     object{"State": "Enabled", "Health": "OK"},
		"Boot": object{
			"BootSourceOverrideTarget":                         state.override.Target,
			"BootSourceOverrideEnabled":                        state.override.Enabled,
			"BootSourceOverrideTarget@Redfish.AllowableValues": bootTargets,
		},
		"Links": object{"ManagedBy": []object{link(s.managerPath())}},
		"Actions": object{"#ComputerSystem.Reset": object{
			"target":                            s.systemPath() + "/Actions/ComputerSystem.Reset",
			"ResetType@Redfish.AllowableValues": resetTypes,
		}},
	}), nil
}

func patchSystem(r *http.Request, s *server) (object, error) {
	var patch struct{ Boot bootOverride }
	if err := decode(r, &patch); err != nil {
		return nil, err
	}
	current := s.state().override
	next := bootOverride{Target: cmp.Or(patch.Boot.Target, current.Target), Enabled: cmp.Or(patch.Boot.Enabled, current.Enabled)}
	if err := cmp.Or(
		oneOf("BootSourceOverrideTarget", next.Target, bootTargets),
		oneOf("BootSourceOverrideEnabled", next.Enabled, bootModes),
	); err != nil {
		return nil, err
	}
	s.locked(func() { s.override = next })
	return nil, nil
}

func (f redfish) reset(r *http.Request, s *server) (object, error) {
	var request struct{ ResetType string }
	if err := decode(r, &request); err != nil {
		return nil, err
	}
	if err := oneOf("ResetType", request.ResetType, resetTypes); err != nil {
		return nil, err
	}
	// Several vendors refuse a request for the state that the server is in.
	switch state := s.state().power; {
	case request.ResetType == "On" && state == powerOn:
		return nil, refuse(http.StatusConflict, "GeneralError", "Server is already powered ON.")
	case request.ResetType != "On" && state == powerOff:
		return nil, refuse(http.StatusConflict, "GeneralError", "Server is already powered OFF.")
	}
	if request.ResetType != "On" {
		s.powerOff(f.life)
	}
	if request.ResetType == "ForceOff" || request.ResetType == "GracefulShutdown" {
		return nil, nil
	}
	return nil, s.powerOn(f.life)
}

func getManager(_ *http.Request, s *server) (object, error) {
	return resource(s.managerPath(), "Manager", s.name, object{"ManagerType": "BMC", "VirtualMedia": link(s.drivesPath())}), nil
}

func getDrives(_ *http.Request, s *server) (object, error) {
	return collection(s.drivesPath(), s.drivesPath()+"/Floppy", s.drivesPath()+"/Cd"), nil
}

func getFloppy(_ *http.Request, s *server) (object, error) {
	return resource(s.drivesPath()+"/Floppy", "VirtualMedia", "Floppy", object{
		"MediaTypes": []string{"Floppy", "USBStick"},
		"Inserted":   false,
	}), nil
}

func getCD(_ *http.Request, s *server) (object, error) {
	path, image := s.drivesPath()+"/Cd", s.state().media.url
	return resource(path, "VirtualMedia", "Cd", object{
		"MediaTypes": []string{"CD", "DVD"},
		"Image":      image,
		"Inserted":   image != "",
		"Actions": object{
			"#VirtualMedia.InsertMedia": object{"target": path + "/Actions/VirtualMedia.InsertMedia"},
			"#VirtualMedia.EjectMedia":  object{"target": path + "/Actions/VirtualMedia.EjectMedia"},
		},
	}), nil
}

func insertMedia(r *http.Request, s *server) (object, error) {
	var request struct{ Image string }
	if err := decode(r, &request); err != nil {
		return nil, err
	}
	if s.state().media.url != "" {
		return nil, refuse(http.StatusConflict, "ResourceInUse", "The virtual drive already holds an image.")
	}
	mounted, err := mount(r.Context(), request.Image)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "CouldNotEstablishConnection", "The image could not be mounted: %v", err)
	}
	s.locked(func() { s.media = mounted })
	return nil, nil
}

func ejectMedia(_ *http.Request, s *server) (object, error) {
	s.locked(func() { s.media = media{} })
	return nil, nil
}
