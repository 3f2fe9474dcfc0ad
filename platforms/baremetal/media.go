package baremetal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/common"
	"github.com/stmcginnis/gofish/redfish"

	"github.com/nodelife/nodelife/platforms/internal/poll"
)

var errNoDrive = errors.New("it offers no virtual CD drive; that may need a licence")

// findDrives looks under the system, where newer firmware has virtual media, and then under its managers.
func findDrives(system *redfish.ComputerSystem) ([]*redfish.VirtualMedia, error) {
	media, err := system.VirtualMedia()
	if err != nil {
		return nil, fmt.Errorf("listing virtual media: %w", err)
	}
	if drives := onlyCDs(media); len(drives) > 0 {
		return drives, nil
	}
	managers, err := managersOf(system)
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
	if drives := onlyCDs(media); len(drives) > 0 {
		return drives, nil
	}
	return nil, errNoDrive
}

// managersOf also follows the link by which Huawei's BMCs name them.
func managersOf(system *redfish.ComputerSystem) ([]*redfish.Manager, error) {
	managers, err := system.ManagedBy()
	if err != nil || len(managers) > 0 {
		return managers, err
	}
	var raw struct {
		Links struct{ Managers common.Links }
	}
	if err := json.Unmarshal(system.RawData, &raw); err != nil {
		return nil, err
	}
	return common.GetObjects[redfish.Manager](system.GetClient(), raw.Links.Managers.ToStrings())
}

// onlyCDs sorts because gofish lists in no fixed order.
func onlyCDs(media []*redfish.VirtualMedia) []*redfish.VirtualMedia {
	slices.SortFunc(media, func(a, b *redfish.VirtualMedia) int { return strings.Compare(a.ODataID, b.ODataID) })
	return slices.DeleteFunc(slices.Clone(media), func(drive *redfish.VirtualMedia) bool {
		return !slices.Contains(drive.MediaTypes, redfish.CDMediaType) && !slices.Contains(drive.MediaTypes, redfish.DVDMediaType)
	})
}

// insertInAny tries each drive, since on Cisco and OpenBMC systems some are for the web console alone.
func insertInAny(ctx context.Context, drives []*redfish.VirtualMedia, iso string) error {
	var refusals []error
	for _, drive := range drives {
		err := insert(ctx, drive, iso)
		if status := httpStatus(err); status != http.StatusBadRequest && status != http.StatusMethodNotAllowed {
			return err
		}
		refusals = append(refusals, err)
	}
	return errors.Join(refusals...)
}

func insert(ctx context.Context, drive *redfish.VirtualMedia, iso string) error {
	return changeMedia(ctx, drive, true, func(drive *redfish.VirtualMedia) error {
		if !drive.SupportsMediaInsert {
			return drive.Patch(drive.ODataID, map[string]any{"Image": iso, "Inserted": true})
		}
		drive.DisableEtagMatch(true)
		// Supermicro rejects the optional parameters, while others insist on some. So each is added only once it is asked for.
		for request := (redfish.VirtualMediaConfig{Image: iso}); ; {
			err := drive.InsertMediaConfig(request)
			missing := func(parameter string) bool {
				return httpStatus(err) == http.StatusBadRequest && strings.Contains(err.Error(), parameter)
			}
			switch {
			case request.TransferProtocolType == "" && missing("TransferProtocolType"):
				scheme, _, _ := strings.Cut(iso, "://")
				request.TransferProtocolType = redfish.TransferProtocolType(strings.ToUpper(scheme))
			case request.TransferMethod == "" && missing("TransferMethod"):
				request.TransferMethod = redfish.StreamTransferMethod
			case request.UserName == "" && (missing("UserName") || missing("Password")):
				request.UserName, request.Password = "none", "none" // NVIDIA's DGX wants some, even for a server that does not.
			default:
				return err
			}
		}
	})
}

func ejectAll(ctx context.Context, drives []*redfish.VirtualMedia) error {
	for _, drive := range drives {
		if drive.ConnectedVia == redfish.AppletConnectedVia {
			continue // The drive belongs to somebody's console session, and cannot be changed.
		}
		if err := changeMedia(ctx, drive, false, func(drive *redfish.VirtualMedia) error {
			if !drive.SupportsMediaEject {
				return drive.Patch(drive.ODataID, map[string]any{"Image": nil, "Inserted": false})
			}
			drive.DisableEtagMatch(true)
			return drive.EjectMedia()
		}); err != nil {
			return err
		}
	}
	return nil
}

// changeMedia asks once, if need be, and reads the drive until it shows the change: some BMCs answer 202 and mount the image later.
func changeMedia(ctx context.Context, drive *redfish.VirtualMedia, inserted bool, ask func(*redfish.VirtualMedia) error) error {
	what := "the virtual CD to be ejected"
	if inserted {
		what = "the virtual CD to be inserted"
	}
	var order order
	return poll.Until(ctx, what, func(context.Context) (bool, error) {
		current, err := redfish.GetVirtualMedia(drive.GetClient(), drive.ODataID)
		if err != nil || current.Inserted == inserted {
			return err == nil, err
		}
		return false, order.give(func() error { return ask(current) })
	})
}
