package vsphere

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// The settings that RHCOS reads on its first boot.
const (
	keyIgnition = "guestinfo.ignition.config.data"
	keyEncoding = "guestinfo.ignition.config.data.encoding"
	keyHostname = "guestinfo.hostname"
	keyKargs    = "guestinfo.afterburn.initrd.network-kargs"
	keyDiskUUID = "disk.EnableUUID"
)

// guestinfo is the extra config of a VM that will boot with the stub and use DHCP.
func guestinfo(hostname string, stub []byte) []types.BaseOptionValue {
	return object.OptionValueListFromMap(map[string]string{
		keyIgnition: base64.StdEncoding.EncodeToString(stub),
		keyEncoding: "base64",
		keyHostname: hostname,
		keyDiskUUID: "TRUE",
	})
}

// readGuestinfo says what a VM boots as, or why it cannot become a node. The spec's
// address is set only if it is static.
func readGuestinfo(config *types.VirtualMachineConfigInfo) (provider.HostSpec, error) {
	settings := map[string]string{}
	for key, value := range object.OptionValueList(config.ExtraConfig).StringMap() {
		settings[strings.ToLower(key)] = value
	}
	spec := provider.HostSpec{Hostname: settings[keyHostname], UUID: firmwareUUID(config.Uuid)}

	if settings[keyIgnition] == "" {
		return spec, errors.New(keyIgnition + " is not set")
	}
	if settings[keyEncoding] != "base64" {
		return spec, errors.New(keyEncoding + " is not base64")
	}
	var err error
	if spec.UserData, err = base64.StdEncoding.DecodeString(settings[keyIgnition]); err != nil {
		return spec, fmt.Errorf("decoding %s: %w", keyIgnition, err)
	}
	// The flag and the setting are two names for one switch.
	flag := config.Flags.DiskUuidEnabled
	if (flag == nil || !*flag) && !strings.EqualFold(settings[strings.ToLower(keyDiskUUID)], "TRUE") {
		return spec, errors.New(keyDiskUUID + " is not TRUE")
	}
	if len(object.VirtualDeviceList(config.Hardware.Device).SelectByType((*types.VirtualEthernetCard)(nil))) == 0 {
		return spec, errors.New("the VM has no network adapter")
	}
	if err := applyKargs(&spec, settings[keyKargs]); err != nil {
		return spec, fmt.Errorf("%s: %w", keyKargs, err)
	}
	if len(validation.IsDNS1123Subdomain(spec.Hostname)) > 0 || spec.Hostname == "localhost" {
		return spec, fmt.Errorf("%s is %q, which cannot name a node", keyHostname, spec.Hostname)
	}
	return spec, nil
}

// applyKargs reads dracut's ip=<address>::<gateway>:<netmask>:<hostname>:<interface>:none.
func applyKargs(spec *provider.HostSpec, kargs string) error {
	for karg := range strings.FieldsSeq(kargs) {
		value, ok := strings.CutPrefix(karg, "ip=")
		if !ok || strings.HasSuffix(value, "dhcp") {
			continue
		}
		fields := strings.Split(value, ":")
		if len(fields) < 7 || fields[6] != "none" && fields[6] != "off" {
			return fmt.Errorf("%q is not a static IPv4 configuration", karg)
		}
		address, err := netip.ParseAddr(fields[0])
		if err != nil {
			return err
		}
		gateway, netmask := fields[2], fields[3]
		maskFits := netmask == "255.255.255.0" || netmask == "24"
		if !provider.MainSubnet.Contains(address) || gateway != provider.Gateway.String() || !maskFits {
			return fmt.Errorf("%q does not fit network %s with gateway %s", karg, provider.MainSubnet, provider.Gateway)
		}
		spec.Address = address
		if fields[4] != "" {
			spec.Hostname = fields[4]
		}
	}
	return nil
}

// firmwareUUID is a BIOS UUID as Linux reads it: its first three groups are byte-swapped.
func firmwareUUID(biosUUID string) string {
	groups := strings.Split(biosUUID, "-")
	for i, group := range groups[:min(3, len(groups))] {
		groups[i] = ""
		for ; len(group) >= 2; group = group[2:] {
			groups[i] = group[:2] + groups[i]
		}
	}
	return strings.Join(groups, "-")
}
