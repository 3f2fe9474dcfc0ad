package baremetal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nodelife/nodelife/platforms/internal/clustertest"
)

// vendor is how one family of BMCs differs from the others.
type vendor struct {
	system, manager string
	// floppy sorts before or after cd in the same collection, and must not be chosen.
	cd, floppy string
	// target is the boot target that means the virtual CD.
	target string
	// onlyImage rejects optional parameters, needsProtocol insists on one, and patchOnly has no actions.
	onlyImage, needsProtocol, patchOnly bool
	// weakETag hands out an ETag that it then refuses.
	weakETag bool
	// needs are further parameters that an insertion must have, and needsMode is the same for the boot override.
	needs     []string
	needsMode bool
	// managersLink is the name of the system's link to its managers, if that is not the standard one.
	managersLink string
	// pending is where the boot override goes, if not to the system.
	pending string
	// consoleSlot makes the other slot a CD drive too, which takes no image.
	consoleSlot bool
	// neverOnce makes every override permanent, and deaf accepts one without storing it.
	neverOnce, deaf bool
	// serviceID is the Id of the service root.
	serviceID string
	// firmwareChooses reports the disk as the boot device whatever it is told. The host boots the image while its disk is blank.
	firmwareChooses bool
	// hiccups holds the answer to the first two requests of a kind. The key is the method and the end of the path.
	hiccups map[string]hiccup
}

// hiccup is a passing failure. Status 0 drops the connection, and with done the request is carried out first.
type hiccup struct {
	status  int
	message string
	done    bool
}

const (
	systems  = "/redfish/v1/Systems/"
	managers = "/redfish/v1/Managers/"
	domainID = "1c1f5a9e-52f0-4b0c-9a3e-0f6f1c2d3e4f"
)

var vendors = map[string]vendor{
	"Dell iDRAC 9": {system: systems + "System.Embedded.1", manager: managers + "iDRAC.Embedded.1",
		cd: managers + "iDRAC.Embedded.1/VirtualMedia/CD", floppy: "RemovableDisk", target: "VCD-DVD",
		hiccups: map[string]hiccup{"POST /insert": {status: 500}, "PATCH /Attributes": {status: 400, message: "IDRAC.2.8.SYS518"}}},
	"Dell iDRAC 10": {system: systems + "System.Embedded.1", manager: managers + "iDRAC.Embedded.1",
		cd: systems + "System.Embedded.1/VirtualMedia/1", floppy: "2", target: "VCD-DVD",
		hiccups: map[string]hiccup{"POST /reset": {status: 409, message: "Base.1.18.ActionParameterValueConflict"}}},
	"HPE iLO 5": {system: systems + "1", manager: managers + "1", cd: managers + "1/VirtualMedia/2", floppy: "1", weakETag: true,
		hiccups: map[string]hiccup{
			"PATCH Systems/1": {status: 400, message: "iLO.2.14.UnableToModifyDuringSystemPOST"},
			"POST /reset":     {status: 400, message: "iLO.2.14.InvalidOperationForSystemState"},
		}},
	"Supermicro": {system: systems + "1", manager: managers + "1", cd: managers + "1/VirtualMedia/CD1", floppy: "USB1",
		target: "UsbCd", onlyImage: true},
	"sushy": {system: systems + domainID, manager: managers + domainID, cd: systems + domainID + "/VirtualMedia/Cd", floppy: "Floppy",
		serviceID: "RedvirtService", firmwareChooses: true},
	"Lenovo XCC": {system: systems + "1", manager: managers + "1", cd: managers + "1/VirtualMedia/EXT1", floppy: "RDOC1", patchOnly: true},
	"AMI": {system: systems + "Self", manager: managers + "Self", cd: managers + "Self/VirtualMedia/CD1", floppy: "A1",
		needsProtocol: true, needsMode: true},
	"NVIDIA DGX": {system: systems + "DGX", manager: managers + "BMC", cd: managers + "BMC/VirtualMedia/CD1", floppy: "A1",
		needsProtocol: true, needs: []string{"TransferMethod", "UserName", "Password"}},
	"Huawei": {system: systems + "1", manager: managers + "1", cd: managers + "1/VirtualMedia/CD", floppy: "USB",
		managersLink: "Managers"},
	"Nokia": {system: systems + "Self", manager: managers + "Self", cd: managers + "Self/VirtualMedia/CD1", floppy: "A1",
		pending: systems + "Self/SD"},
	"OpenBMC": {system: systems + "system", manager: managers + "bmc", cd: managers + "bmc/VirtualMedia/Slot_2", floppy: "Slot_0",
		consoleSlot: true},
	"one that stumbles": {system: systems + "1", manager: managers + "1", cd: managers + "1/VirtualMedia/CD", floppy: "USB",
		hiccups: map[string]hiccup{
			"GET /CD":       {status: 500},
			"GET Systems/1": {},
			"POST /insert":  {done: true},
			"POST /reset":   {done: true},
		}},
}

// machine is what a fake BMC controls and has seen.
type machine struct {
	power, image, override string
	// booted is the image that the host last started from.
	booted string
	uuid   string
	// busy is how many requests to turn away, and refusal the answer to every image.
	busy    int
	refusal string
	// changes counts the requests that are not reads, and logins those that were refused.
	changes, logins int
}

type fakeBMC struct {
	vendor
	address, ca string

	mu sync.Mutex
	machine
	// lag is a power state that one more read will show.
	lag string
	// stumbled counts the hiccups so far.
	stumbled map[string]int
}

func newBMC(t *testing.T, v vendor) *fakeBMC {
	b := &fakeBMC{
		vendor:   v,
		machine:  machine{power: "On", image: "http://images.test/old.iso", override: "None/Disabled"},
		stumbled: map[string]int{},
	}
	b.target = cmp.Or(b.target, "Cd")
	server, ca := clustertest.Serve(t, b)
	b.address, b.ca = server.Listener.Addr().String(), ca
	return b
}

// state returns the machine after any changes to it.
func (b *fakeBMC) state(changes ...func(*machine)) machine {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, change := range changes {
		change(&b.machine)
	}
	return b.machine
}

type object = map[string]any

func link(to string) object { return object{"@odata.id": to} }

func (b *fakeBMC) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, password, _ := r.BasicAuth()
	where := strings.TrimSuffix(r.URL.Path, "/")
	for request, h := range b.hiccups {
		method, suffix, _ := strings.Cut(request, " ")
		if method != r.Method || !strings.HasSuffix(where, suffix) || b.stumbled[request] == 2 {
			continue
		}
		b.stumbled[request]++
		if h.done {
			var body object
			_ = json.NewDecoder(r.Body).Decode(&body)
			b.change(r.Method+" "+where, body)
		}
		if h.status == 0 {
			panic(http.ErrAbortHandler)
		}
		http.Error(w, fmt.Sprintf(`{"error":{"@Message.ExtendedInfo":[{"MessageId":%q}]}}`, h.message), h.status)
		return
	}
	switch {
	case b.busy > 0 && r.Method != http.MethodGet:
		b.busy--
		w.WriteHeader(http.StatusServiceUnavailable)
	case where != "/redfish/v1" && password != clustertest.Secret:
		b.logins++
		w.WriteHeader(http.StatusUnauthorized)
	case r.Method == http.MethodGet:
		resource := b.read(where)
		if resource == nil {
			http.NotFound(w, r)
			return
		}
		resource["@odata.id"] = where
		w.Header().Set("ETag", b.etag())
		_ = json.NewEncoder(w).Encode(resource)
	default:
		var body object
		_ = json.NewDecoder(r.Body).Decode(&body)
		b.changes++
		if match := r.Header.Get("If-Match"); match != "" && (match != b.etag() || b.weakETag) {
			w.WriteHeader(http.StatusPreconditionFailed)
		} else if problem := b.change(r.Method+" "+where, body); problem != "" {
			http.Error(w, fmt.Sprintf(`{"error":{"code":"Base.1.8.GeneralError","message":%q}}`, problem), http.StatusBadRequest)
		} else {
			w.WriteHeader(http.StatusNoContent)
		}
	}
}

func (b *fakeBMC) etag() string { return `W/"` + b.power + `"` }

func (b *fakeBMC) read(where string) object {
	media := path.Dir(b.cd)
	var resource object
	switch where {
	case "/redfish/v1":
		return object{"Id": b.serviceID, "Systems": link(path.Clean(systems))}
	case path.Clean(systems):
		return object{"Members": []object{link(b.system)}, "Members@odata.count": 1}
	case media:
		return object{"Members": []object{link(media + "/" + b.floppy), link(b.cd)}, "Members@odata.count": 2}
	case b.pending:
		return object{"Boot": b.boot()}
	case media + "/" + b.floppy:
		if b.consoleSlot {
			return object{"MediaTypes": []string{"CD", "USBStick"}}
		}
		return object{"MediaTypes": []string{"Floppy", "USBStick"}}
	case b.cd:
		resource = object{"MediaTypes": []string{"CD", "DVD"}, "Inserted": b.image != "", "Image": b.image}
		if !b.patchOnly {
			resource["Actions"] = object{
				"#VirtualMedia.InsertMedia": object{"target": b.cd + "/insert"},
				"#VirtualMedia.EjectMedia":  object{"target": b.cd + "/eject"},
			}
		}
	case b.manager:
		resource = object{}
	case b.system:
		resource = object{
			"PowerState": cmp.Or(b.lag, b.power), "UUID": b.uuid,
			"Boot":    b.boot(),
			"Actions": object{"#ComputerSystem.Reset": object{"target": b.system + "/reset"}},
			"Links":   object{cmp.Or(b.managersLink, "ManagedBy"): []object{link(b.manager)}},
		}
		b.lag = ""
		if b.pending != "" {
			resource["@Redfish.Settings"] = object{"SettingsObject": link(b.pending)}
		}
	}
	if where == path.Dir(media) {
		resource["VirtualMedia"] = link(media)
	}
	return resource
}

func (b *fakeBMC) boot() object {
	target, enabled, _ := strings.Cut(b.override, "/")
	if b.firmwareChooses {
		target, enabled = "Hdd", "Continuous"
	}
	return object{
		"BootSourceOverrideTarget": target, "BootSourceOverrideEnabled": enabled, "BootSourceOverrideMode": "UEFI",
		"BootSourceOverrideTarget@Redfish.AllowableValues": slices.Compact([]string{"Pxe", "Hdd", "Cd", b.target}),
	}
}

// change carries out a request, or says what is wrong with it.
func (b *fakeBMC) change(request string, body object) string {
	image, _ := body["Image"].(string)
	switch {
	case request == "POST "+b.system+"/reset":
		power := map[any]string{"On": "On", "ForceOff": "Off"}[body["ResetType"]]
		if power == "" || power == b.power {
			return "the server is already in that state"
		}
		b.lag, b.power = b.power, power
		fromDrive := strings.HasPrefix(b.override, b.target+"/")
		if b.firmwareChooses {
			fromDrive = b.booted == ""
		}
		if power == "On" && fromDrive {
			b.booted = b.image
		}
		if power == "On" && strings.HasSuffix(b.override, "/Once") {
			b.override = "None/Disabled"
		}
	case request == "PATCH "+cmp.Or(b.pending, b.system):
		boot, _ := body["Boot"].(object)
		if b.needsMode && boot["BootSourceOverrideMode"] != "UEFI" {
			return "a property is missing"
		}
		if b.neverOnce {
			boot["BootSourceOverrideEnabled"] = "Continuous"
		}
		if !b.deaf && !b.firmwareChooses {
			b.override = fmt.Sprint(boot["BootSourceOverrideTarget"], "/", boot["BootSourceOverrideEnabled"])
		}
	case request == "PATCH "+managers+"iDRAC.Embedded.1/Attributes":
		if attributes, _ := body["Attributes"].(object); attributes["ServerBoot.1.BootOnce"] == "Enabled" {
			b.override = fmt.Sprint(attributes["ServerBoot.1.FirstBootDevice"], "/Once")
		}
	case request == "PATCH "+b.cd && b.patchOnly && body["Inserted"] == (image != ""):
		b.image = image
	case request == "POST "+b.cd+"/eject" && b.image != "":
		b.image = ""
	case request != "POST "+b.cd+"/insert" || b.image != "":
		return "cannot " + request
	case b.refusal != "":
		return b.refusal + " " + image
	case b.onlyImage && len(body) > 1:
		return "unknown parameter"
	case b.needsProtocol && body["TransferProtocolType"] != "HTTPS":
		return "TransferProtocolType is missing"
	default:
		if i := slices.IndexFunc(b.needs, func(parameter string) bool { return body[parameter] == nil }); i >= 0 {
			return "the action requires the parameter " + b.needs[i]
		}
		b.image = image
	}
	return ""
}
