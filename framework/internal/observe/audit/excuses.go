package audit

import (
	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/judge"
	"github.com/nodelife/nodelife/framework/state"
)

// excusedCordon is unmet if somebody has cordoned the node who may keep it so for as long as they like.
func excusedCordon(host state.Host) check.Verdict { return judge.StrangersCordon(host) }
