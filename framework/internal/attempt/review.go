package attempt

import (
	"context"
	"errors"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt/premise"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/result"
)

// Review decides how the scenario's steps ended. Call it before anything is undone.
//
// If a premise of a failure no longer holds, it returns an error that names the act and does not blame the product.
// It then judges what has happened to the scenario's workers, and to every node if no check of the bystanders is to follow.
func (a *Attempt) Review(ctx context.Context, err error, bystandersFollow bool) error {
	err = a.reviewPremises(ctx, err)
	if outcome := OutcomeOf(err); outcome == result.Failed || outcome == result.Skipped || a.account.name == "" || ctx.Err() != nil {
		a.account.closed = true
		return err
	}
	of := everyNode
	if bystandersFollow {
		of = ownWorkers
	}
	accountErr := a.judgeAccount(ctx, of)
	a.account.closed = accountErr != nil
	// A worker that failed while it was being prepared says nothing of the scenario's claim.
	if err == nil || (isFinding(accountErr) && !is[*Setup](err)) {
		return accountErr
	}
	a.account.closed = true
	return err
}

func (a *Attempt) reviewPremises(ctx context.Context, err error) error {
	if err == nil && a.premises.watchesPods {
		// A pod that went with its namespace would pass for one that a drain evicted.
		act, readErr := a.namespaceDeleted(ctx, Failed{})
		if act != nil {
			return &Interference{Act: *act}
		}
		return readErr
	}
	rules := []Rule{a.namespaceDeleted, a.processSuspended}
	rules = append(rules, a.premises.own...)
	return a.review(ctx, err, append(rules, a.hostDeleted, a.hostTakenDown, a.hostHeld, a.poolChanged)...)
}

func (a *Attempt) review(ctx context.Context, err error, rules ...Rule) error {
	if _, named := errors.AsType[*Interference](err); err == nil || named || Skips(err) || ctx.Err() != nil {
		return err
	}
	var f Failed
	failure, stuck := errors.AsType[*wait.Failure](err)
	_, inSetup := errors.AsType[*Setup](err)
	if stuck && !inSetup && len(failure.Parts()) > 1 { // One host's excuse is not another's.
		var reviewed []error
		for _, part := range failure.Parts() {
			reviewed = append(reviewed, a.review(ctx, part, rules...))
		}
		return wait.Merge(reviewed)
	}
	if stuck {
		f = Failed{failure.Stage, failure.Code, failure.Host(), !failure.Inconclusive && !inSetup, failure.Terminal}
	} else if assertion, ok := errors.AsType[*Assertion](err); ok {
		f = Failed{Stage: assertion.Stage, blamed: true}
	}
	for _, rule := range rules {
		act, readErr := rule(ctx, f)
		if readErr != nil && f.blamed {
			fault := check.NewFault("premise-unreadable", "whether somebody else caused this could not be read")
			act = &premise.Act{Fault: fault, Detail: readErr.Error()}
		}
		switch {
		case act == nil:
		case stuck && !inSetup:
			return failure.Excuse(act.Fault, act.Detail)
		default:
			return &Interference{*act, err}
		}
	}
	return err
}
