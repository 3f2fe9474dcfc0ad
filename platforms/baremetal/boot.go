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

	"github.com/stmcginnis/gofish/common"
	"github.com/stmcginnis/gofish/redfish"
)

// usbCD is Supermicro's name for the virtual drive. There, Cd means a physical one.
const usbCD redfish.BootSourceOverrideTarget = "UsbCd"

// bootISO boots from the image once, so that the reboot after the installation comes from the disk.
func bootISO(ctx context.Context, system *redfish.ComputerSystem, iso string) error {
	drives, err := findDrives(system)
	if err != nil {
		return err
	}
	if err := setPower(ctx, system, redfish.OffPowerState); err != nil {
		return err
	}
	if err := ejectAll(ctx, drives); err != nil {
		return err
	}
	if err := insertInAny(ctx, drives, iso); err != nil {
		return err
	}
	permanent, err := bootOnceFromDrive(system)
	if err != nil {
		return fmt.Errorf("setting the boot device: %w", err)
	}
	if err := setPower(ctx, system, redfish.OnPowerState); err != nil || !permanent {
		return err
	}
	// sushy-tools knows no one-time boot. The host has its boot device by now, and would otherwise install itself again and again.
	if _, err := overrideBoot(system, redfish.HddBootSourceOverrideTarget, redfish.ContinuousBootSourceOverrideEnabled); err != nil {
		return fmt.Errorf("the BMC made the boot from the image permanent, and pointing it at the disk failed: %w", err)
	}
	return nil
}

// bootOnceFromDrive reports whether the BMC has made the override permanent instead.
func bootOnceFromDrive(system *redfish.ComputerSystem) (permanent bool, _ error) {
	if done, err := bootOnceFromIDRAC(system); done || err != nil {
		return false, err
	}
	var raw struct {
		Boot struct {
			Targets []redfish.BootSourceOverrideTarget `json:"BootSourceOverrideTarget@Redfish.AllowableValues"`
		}
	}
	if err := json.Unmarshal(system.RawData, &raw); err != nil {
		return false, err
	}
	target := redfish.CdBootSourceOverrideTarget
	// The ARS-111GL lists both targets too, but boots from the standard one.
	if slices.Contains(raw.Boot.Targets, usbCD) && !strings.HasPrefix(system.Model, "ARS-111GL") {
		target = usbCD
	}
	stored, err := overrideBoot(system, target, redfish.OnceBootSourceOverrideEnabled)
	return stored.BootSourceOverrideEnabled == redfish.ContinuousBootSourceOverrideEnabled, err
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
	if stored := settings.Boot.BootSourceOverrideTarget; stored != "" && stored != target {
		return redfish.Boot{}, fmt.Errorf("the BMC accepted the boot device %s, and has kept %s", target, stored)
	}
	return settings.Boot, nil
}
