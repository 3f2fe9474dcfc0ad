package baremetal

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish"
	"github.com/stmcginnis/gofish/common"
	"github.com/stmcginnis/gofish/redfish"

	"github.com/nodelife/nodelife/platforms/internal/setting"
)

// usbCD is Supermicro's name for the virtual drive. There, Cd means a physical one.
const usbCD redfish.BootSourceOverrideTarget = "UsbCd"

// ignoreBootDevice is a setting of sushy-tools, and not of nodelife.
const ignoreBootDevice = "SUSHY_EMULATOR_IGNORE_BOOT_DEVICE"

// bootISO boots from the image once, so that the reboot after the installation comes from the disk.
// It reports whether the choice was left to the host's firmware, which takes the image only while the disk is blank.
func bootISO(ctx context.Context, system *redfish.ComputerSystem, iso string) (firmwareChooses bool, _ error) {
	drives, err := findDrives(system)
	if err != nil {
		return false, err
	}
	if err := setPower(ctx, system, redfish.OffPowerState); err != nil {
		return false, err
	}
	if err := ejectAll(ctx, drives); err != nil {
		return false, err
	}
	if err := insertInAny(ctx, drives, iso); err != nil {
		return false, err
	}
	firmwareChooses, err = bootOnceFromDrive(system)
	if err != nil {
		return false, fmt.Errorf("setting the boot device: %w", err)
	}
	return firmwareChooses, setPower(ctx, system, redfish.OnPowerState)
}

// bootOnceFromDrive reads the override back, and refuses a BMC whose host would not boot the image exactly once.
func bootOnceFromDrive(system *redfish.ComputerSystem) (firmwareChooses bool, _ error) {
	if done, err := bootOnceFromIDRAC(system); done || err != nil {
		return false, err
	}
	target, err := driveTarget(system)
	if err != nil {
		return false, err
	}
	stored, err := overrideBoot(system, target, redfish.OnceBootSourceOverrideEnabled)
	if err != nil {
		return false, err
	}
	if kept := stored.BootSourceOverrideTarget; kept != "" && kept != target {
		// Told to ignore the boot device, sushy-tools always reports the disk. From a real BMC that would mean the disk.
		if kept == redfish.HddBootSourceOverrideTarget {
			if emulated, err := isSushyTools(system); emulated || err != nil {
				return emulated, err
			}
		}
		return false, fmt.Errorf("the BMC accepted the boot device %s, and has kept %s", target, kept)
	}
	if stored.BootSourceOverrideEnabled == redfish.ContinuousBootSourceOverrideEnabled {
		return false, refusePermanentBoot(system)
	}
	return false, nil
}

// isSushyTools goes by the service root, because the system names its manufacturer only with the emulator's full feature set.
func isSushyTools(system *redfish.ComputerSystem) (bool, error) {
	root, err := gofish.ServiceRoot(system.GetClient())
	if err != nil {
		return false, err
	}
	return root.ID == "RedvirtService", nil
}

// refusePermanentBoot leaves the host pointed at its disk. To do that only after the power-on would not help: sushy-tools changes
// a domain's stored definition, which libvirt does not apply when the guest reboots itself. Nor does Redfish tell when the installer ends.
func refusePermanentBoot(system *redfish.ComputerSystem) error {
	const cause = "the BMC knows no one-time boot, so the host would install itself again at each reboot"
	if _, err := overrideBoot(system, redfish.HddBootSourceOverrideTarget, redfish.ContinuousBootSourceOverrideEnabled); err != nil {
		return fmt.Errorf("%s, and pointing it back at the disk failed: %w", cause, err)
	}
	return setting.Wrong(envISO, "%s: use %s, or for sushy-tools set %s = True and give the host UEFI and a blank disk",
		cause, envProvisionCommand, ignoreBootDevice)
}

// driveTarget returns the boot target that means the virtual drive.
func driveTarget(system *redfish.ComputerSystem) (redfish.BootSourceOverrideTarget, error) {
	var raw struct {
		Boot struct {
			Targets []redfish.BootSourceOverrideTarget `json:"BootSourceOverrideTarget@Redfish.AllowableValues"`
		}
	}
	if err := json.Unmarshal(system.RawData, &raw); err != nil {
		return "", err
	}
	// The ARS-111GL lists both targets too, but boots from the standard one.
	if slices.Contains(raw.Boot.Targets, usbCD) && !strings.HasPrefix(system.Model, "ARS-111GL") {
		return usbCD, nil
	}
	return redfish.CdBootSourceOverrideTarget, nil
}

// bootOnceFromIDRAC uses Dell's own attributes, because there the standard target Cd can mean
// a physical drive. It reports false for any other BMC, and for an iDRAC that lacks them.
func bootOnceFromIDRAC(system *redfish.ComputerSystem) (bool, error) {
	if path.Base(system.ODataID) != "System.Embedded.1" {
		return false, nil
	}
	response, err := system.GetClient().Patch("/redfish/v1/Managers/iDRAC.Embedded.1/Attributes", map[string]any{
		"Attributes": map[string]string{"ServerBoot.1.BootOnce": "Enabled", "ServerBoot.1.FirstBootDevice": "VCD-DVD"},
	})
	if status := httpStatus(err); status == http.StatusNotFound || status == http.StatusMethodNotAllowed {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, response.Body.Close()
}

// bootSettings reads the resource that takes the boot override: the system itself, or else its settings object if that has
// an override, as Nokia's do. The resource is read afresh, because a change must quote its ETag, which switching the power has changed.
func bootSettings(system *redfish.ComputerSystem) (*redfish.ComputerSystem, error) {
	var raw struct {
		Settings common.Settings `json:"@Redfish.Settings"`
	}
	if err := json.Unmarshal(system.RawData, &raw); err != nil {
		return nil, err
	}
	if address := raw.Settings.SettingsObject.String(); address != "" {
		settings, err := redfish.GetComputerSystem(system.GetClient(), address)
		if err != nil || settings.Boot.BootSourceOverrideTarget != "" {
			return settings, err
		}
	}
	return redfish.GetComputerSystem(system.GetClient(), system.ODataID)
}

// overrideBoot sets the override, and returns it as the BMC has stored it.
func overrideBoot(
	system *redfish.ComputerSystem, target redfish.BootSourceOverrideTarget, enabled redfish.BootSourceOverrideEnabled,
) (redfish.Boot, error) {
	settings, err := bootSettings(system)
	if err != nil {
		return redfish.Boot{}, err
	}
	boot := redfish.Boot{BootSourceOverrideTarget: target, BootSourceOverrideEnabled: enabled}
	set := func() error {
		err := settings.SetBoot(boot)
		if httpStatus(err) == http.StatusPreconditionFailed {
			// Some BMCs hand out weak ETags and then do not accept them.
			settings.DisableEtagMatch(true)
			err = settings.SetBoot(boot)
		}
		return err
	}
	if err = set(); httpStatus(err) == http.StatusBadRequest {
		// AMI and ASRock Rack want the mode in the same request. Other BMCs read a mode as an order to change the mode.
		boot.BootSourceOverrideMode = cmp.Or(system.Boot.BootSourceOverrideMode, redfish.UEFIBootSourceOverrideMode)
		err = set()
	}
	if err == nil {
		settings, err = bootSettings(system)
	}
	if err != nil {
		return redfish.Boot{}, err
	}
	return settings.Boot, nil
}
