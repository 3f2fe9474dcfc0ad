package main

import (
	"context"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// systemdUnits holds while no systemd unit on the host has failed.
var systemdUnits = check.Definition{
	Check:   check.Polled("systemd-units", "failed-units", listFailedUnits, noneFailed),
	After:   stage.KubeletService,
	Timeout: 5 * time.Minute,
	Inspect: func(state.Host) string { return "systemctl --failed   # on the host" },
}

func listFailedUnits(ctx context.Context, access check.Access, _ state.Host) ([]string, error) {
	output, err := access.OnHost(ctx, "set -o pipefail; systemctl list-units --failed --plain --no-legend | cut -d' ' -f1")
	return strings.Fields(output), err
}

func noneFailed(_ state.Host, failed []string) check.Verdict {
	if len(failed) > 0 {
		return check.Unmet(check.Blocked, "a systemd unit has failed", failed...)
	}
	return check.Met()
}
