package baremetal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/redfish"

	"github.com/nodelife/nodelife/platforms/internal/poll"
)

// usbCD is Supermicro's name for the virtual drive. There, Cd means a physical one.
const usbCD redfish.BootSourceOverrideTarget = "UsbCd"

var errNoDrive = errors.New("it offers no virtual CD drive; that may need a licence")

// bootISO boots from the image once, so that the reboot after the installation comes from the disk.
func bootISO(ctx context.Context, system *redfish.ComputerSystem, iso string) error {
	drive, err := findDrive(system)
	if err != nil {
		return err
	}
	if err := setPower(ctx, system, redfish.OffPowerState); err != nil {
		return err
	}
	if err := eject(ctx, drive); err != nil {
		return err
	}
	if err := insert(ctx, drive, iso); err != nil {
		return err
	}
	if err := bootOnceFromDrive(system); err != nil {
		return fmt.Errorf("setting the boot device: %w", err)
	}
	return setPower(ctx, system, redfish.OnPowerState)
}

// findDrive looks under the system, where newer firmware has virtual media, and then under its managers.
func findDrive(system *redfish.ComputerSystem) (*redfish.VirtualMedia, error) {
	media, err := system.VirtualMedia()
	if err != nil {
		return nil, fmt.Errorf("listing virtual media: %w", err)
	}
	if drive := firstCD(media); drive != nil {
		return drive, nil
	}
	managers, err := system.ManagedBy()
	if err != nil {
		return nil, fmt.Errorf("listing managers: %w", err)
	}
	for _, manager := range managers {
		more, err := manager.VirtualMedia()
		if err != nil {
			return nil, fmt.Errorf("listing virtual media: %w", err)
		}
		media = append(media, more...)
	}
	if drive := firstCD(media); drive != nil {
		return drive, nil
	}
	return nil, errNoDrive
}

// firstCD sorts because gofish lists in no fixed order, and ejecting must find the drive that inserting did.
func firstCD(media []*redfish.VirtualMedia) *redfish.VirtualMedia {
	slices.SortFunc(media, func(a, b *redfish.VirtualMedia) int { return strings.Compare(a.ODataID, b.ODataID) })
	for _, drive := range media {
		if slices.Contains(drive.MediaTypes, redfish.CDMediaType) || slices.Contains(drive.MediaTypes, redfish.DVDMediaType) {
			return drive
		}
	}
	return nil
}

func insert(ctx context.Context, drive *redfish.VirtualMedia, iso string) error {
	return changeMedia(ctx, drive, true, func(drive *redfish.VirtualMedia) error {
		if !drive.SupportsMediaInsert {
			return drive.Patch(drive.ODataID, map[string]any{"Image": iso, "Inserted": true})
		}
		// Supermicro rejects the optional parameters, while others insist on the protocol.
		drive.DisableEtagMatch(true)
		request := redfish.VirtualMediaConfig{Image: iso}
		err := drive.InsertMediaConfig(request)
		if httpStatus(err) == http.StatusBadRequest && strings.Contains(err.Error(), "TransferProtocolType") {
			scheme, _, _ := strings.Cut(iso, "://")
			request.TransferProtocolType = redfish.TransferProtocolType(strings.ToUpper(scheme))
			err = drive.InsertMediaConfig(request)
		}
		return err
	})
}

func eject(ctx context.Context, drive *redfish.VirtualMedia) error {
	return changeMedia(ctx, drive, false, func(drive *redfish.VirtualMedia) error {
		if !drive.SupportsMediaEject {
			return drive.Patch(drive.ODataID, map[string]any{"Image": nil, "Inserted": false})
		}
		drive.DisableEtagMatch(true)
		return drive.EjectMedia()
	})
}

// changeMedia asks once, if need be, and waits: some BMCs answer 202 and mount the image later.
func changeMedia(ctx context.Context, drive *redfish.VirtualMedia, inserted bool, ask func(*redfish.VirtualMedia) error) error {
	what := "the virtual CD to be ejected"
	if inserted {
		what = "the virtual CD to be inserted"
	}
	asked := false
	return poll.Until(ctx, what, func(context.Context) (bool, error) {
		current, err := redfish.GetVirtualMedia(drive.GetClient(), drive.ODataID)
		if err != nil {
			return false, err
		}
		if current.Inserted == inserted || asked {
			return current.Inserted == inserted, nil
		}
		asked = true
		return false, ask(current)
	})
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

func bootOnceFromDrive(stale *redfish.ComputerSystem) error {
	if done, err := bootOnceFromIDRAC(stale); done || err != nil {
		return err
	}
	// The change is conditional on the ETag, which switching the power has changed.
	system, err := redfish.GetComputerSystem(stale.GetClient(), stale.ODataID)
	if err != nil {
		return err
	}
	var raw struct {
		Boot struct {
			Targets []redfish.BootSourceOverrideTarget `json:"BootSourceOverrideTarget@Redfish.AllowableValues"`
		}
	}
	if err := json.Unmarshal(system.RawData, &raw); err != nil {
		return err
	}
	boot := redfish.Boot{
		BootSourceOverrideTarget:  redfish.CdBootSourceOverrideTarget,
		BootSourceOverrideEnabled: redfish.OnceBootSourceOverrideEnabled,
	}
	// The ARS-111GL lists both targets too, but boots from the standard one.
	if slices.Contains(raw.Boot.Targets, usbCD) && !strings.HasPrefix(system.Model, "ARS-111GL") {
		boot.BootSourceOverrideTarget = usbCD
	}
	err = system.SetBoot(boot)
	if httpStatus(err) == http.StatusPreconditionFailed {
		// Some BMCs hand out weak ETags and then do not accept them.
		system.DisableEtagMatch(true)
		err = system.SetBoot(boot)
	}
	return err
}
