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
}

const (
	systems  = "/redfish/v1/Systems/"
	managers = "/redfish/v1/Managers/"
	domainID = "1c1f5a9e-52f0-4b0c-9a3e-0f6f1c2d3e4f"
)

var vendors = map[string]vendor{
	"Dell iDRAC 9": {system: systems + "System.Embedded.1", manager: managers + "iDRAC.Embedded.1",
		cd: managers + "iDRAC.Embedded.1/VirtualMedia/CD", floppy: "RemovableDisk", target: "VCD-DVD"},
	"HPE iLO 5":  {system: systems + "1", manager: managers + "1", cd: managers + "1/VirtualMedia/2", floppy: "1", weakETag: true},
	"Supermicro": {system: systems + "1", manager: managers + "1", cd: managers + "1/VirtualMedia/CD1", floppy: "USB1", target: "UsbCd", onlyImage: true},
	"sushy":      {system: systems + domainID, manager: managers + domainID, cd: systems + domainID + "/VirtualMedia/Cd", floppy: "Floppy"},
	"Lenovo XCC": {system: systems + "1", manager: managers + "1", cd: managers + "1/VirtualMedia/EXT1", floppy: "RDOC1", patchOnly: true},
	"AMI":        {system: systems + "Self", manager: managers + "Self", cd: managers + "Self/VirtualMedia/CD1", floppy: "A1", needsProtocol: true},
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
}

func newBMC(t *testing.T, v vendor) *fakeBMC {
	b := &fakeBMC{vendor: v, machine: machine{power: "On", image: "http://images.test/old.iso"}}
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
		return object{"Systems": link(path.Clean(systems))}
	case path.Clean(systems):
		return object{"Members": []object{link(b.system)}, "Members@odata.count": 1}
	case media:
		return object{"Members": []object{link(media + "/" + b.floppy), link(b.cd)}, "Members@odata.count": 2}
	case media + "/" + b.floppy:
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
			"Boot":    object{"BootSourceOverrideTarget@Redfish.AllowableValues": slices.Compact([]string{"Pxe", "Cd", b.target})},
			"Actions": object{"#ComputerSystem.Reset": object{"target": b.system + "/reset"}},
			"Links":   object{"ManagedBy": []object{link(b.manager)}},
		}
		b.lag = ""
	}
	if where == path.Dir(media) {
		resource["VirtualMedia"] = link(media)
	}
	return resource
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
		if power == "On" && b.override == b.target+"/Once" {
			b.booted, b.override = b.image, ""
		}
	case request == "PATCH "+b.system:
		boot, _ := body["Boot"].(object)
		b.override = fmt.Sprint(boot["BootSourceOverrideTarget"], "/", boot["BootSourceOverrideEnabled"])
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
		b.image = image
	}
	return ""
}
