package approver

import (
	"slices"
	"strings"
	"time"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// fixes are those of the real approver's history that a fault can revert.
type fixes struct{ trailingDot, letterCase, usages, window, linkRace, addressRace bool }

func revertedBy(faults provider.Faults) fixes {
	return fixes{
		trailingDot: faults.Active(fault.ApproverMindsTrailingDot),
		letterCase:  faults.Active(fault.ApproverMindsCase),
		usages:      faults.Active(fault.ApproverWantsKeyEncipherment),
		window:      faults.Active(fault.ApproverWindowTooShort),
		linkRace:    faults.Active(fault.ApproverGivesUpBeforeLink),
		addressRace: faults.Active(fault.ApproverGivesUpOnAddresses),
	}
}

func (c cluster) hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(listed string) bool {
		if !c.reverted.trailingDot {
			listed = strings.TrimSuffix(listed, ".")
		}
		return listed == name || !c.reverted.letterCase && strings.EqualFold(listed, name)
	})
}

// window is how long after its Machine's creation a host may ask to join.
func (c cluster) window() time.Duration {
	if c.reverted.window {
		return time.Second / 2 // The real window was ten minutes, too short for a slow host. This is too short for the lab's.
	}
	return 2 * time.Hour
}

func finalIf(givesUp bool, err error) error {
	if givesUp {
		return final{err}
	}
	return err
}
