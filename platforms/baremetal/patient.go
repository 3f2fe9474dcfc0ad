package baremetal

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"syscall"

	"github.com/nodelife/nodelife/platforms/internal/poll"
)

// How often a request is made. The caller's context ends them sooner.
const (
	// notReadyAttempts spans five minutes, which a host's power-on self-test can take.
	notReadyAttempts = 66
	// faultAttempts spans half a minute. An internal error of the BMC may well be permanent.
	faultAttempts = 12
	// mostErrorBytes is far more than a BMC says in an error.
	mostErrorBytes = 64 << 10
)

// notReady matches the refusals that only mean "not yet", as Ironic and sushy record them for iDRAC and iLO.
var notReady = regexp.MustCompile(`SYS518|ActionParameterValueConflict|InvalidOperationForSystemState|UnableToModifyDuringSystemPOST`)

// patient repeats a request that the BMC was not ready for, or lost. Every change that is asked of a BMC here is safe to repeat.
type patient struct{ next http.RoundTripper }

func (p patient) RoundTrip(request *http.Request) (response *http.Response, err error) {
	attempts := 0
	err = poll.Until(request.Context(), "an answer", func(ctx context.Context) (bool, error) {
		again := request.Clone(ctx)
		if request.GetBody != nil {
			if again.Body, err = request.GetBody(); err != nil {
				return false, err
			}
		}
		attempts++
		if response, err = p.next.RoundTrip(again); err != nil { //nolint:bodyclose // attemptsFor or the caller closes it.
			dropped := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
			if dropped && attempts < faultAttempts {
				return false, nil
			}
			return false, err
		}
		allowed, err := attemptsFor(response)
		return attempts >= allowed, err
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}

// attemptsFor says how often a request is worth making that gets this response. It leaves an error's body to be read again.
func attemptsFor(response *http.Response) (int, error) {
	status := response.StatusCode
	if status < http.StatusBadRequest {
		return 1, nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, mostErrorBytes))
	err = errors.Join(err, response.Body.Close())
	response.Body = io.NopCloser(bytes.NewReader(body))
	switch {
	case status == http.StatusUnauthorized: // A BMC locks the account after a few of these.
	case notReady.Match(body):
		return notReadyAttempts, err
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError && status != http.StatusNotImplemented:
		return faultAttempts, err
	}
	return 1, err
}
