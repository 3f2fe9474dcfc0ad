package vsphere

import (
	"fmt"
	"maps"
	"testing"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/providertest"
)

func configWith(changes map[string]string) *types.VirtualMachineConfigInfo {
	settings := object.OptionValueList(guestinfo("w", []byte(providertest.Stub))).StringMap()
	maps.Copy(settings, changes)
	return &types.VirtualMachineConfigInfo{
		Uuid:        "422c41c1-d5ec-b421-fafc-870dd140ef13",
		ExtraConfig: object.OptionValueListFromMap(settings),
		Hardware:    types.VirtualHardware{Device: []types.BaseVirtualDevice{&types.VirtualVmxnet3{}}},
	}
}

func TestGuestinfoThatCannotMakeANode(t *testing.T) {
	for want, changes := range map[string]map[string]string{
		"config.data is not set":   {keyIgnition: ""},
		"encoding is not base64":   {keyEncoding: ""},
		"illegal base64":           {keyIgnition: providertest.Stub},
		"EnableUUID is not TRUE":   {keyDiskUUID: "FALSE"},
		`is "", which cannot name`: {keyHostname: ""},
		`is "W_1", which cannot`:   {keyHostname: "W_1"},
		"is not a static IPv4":     {keyKargs: "ip=10.0.0.50"},
		"does not fit network":     {keyKargs: "ip=10.0.0.50::10.0.0.2:255.255.255.0:::none"},
	} {
		_, err := readGuestinfo(configWith(changes))
		providertest.Contains(t, fmt.Sprint(err), want)
	}
}

func TestStaticAddressFlagAndFirmwareUUID(t *testing.T) {
	config := configWith(map[string]string{
		keyDiskUUID: "",
		keyKargs:    "ip=10.0.0.50::10.0.0.1:255.255.255.0:static:ens192:none nameserver=10.0.0.1",
	})
	config.Flags.DiskUuidEnabled = ptr.To(true)
	spec, err := readGuestinfo(config)
	providertest.Must(t, err)
	providertest.Equal(t, "address", spec.Address, "10.0.0.50")
	providertest.Equal(t, "hostname", spec.Hostname, "static")
	providertest.Equal(t, "UUID", spec.UUID, "c1412c42-ecd5-21b4-fafc-870dd140ef13")
	providertest.Equal(t, "user data", string(spec.UserData), providertest.Stub)
}
