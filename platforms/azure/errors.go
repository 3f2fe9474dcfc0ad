package azure

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/setting"
	"github.com/nodelife/nodelife/platforms/internal/trust"
)

// misplacedCodes are 404s that say nothing about the VM: the adapter is looking in the wrong place.
var misplacedCodes = []string{"ResourceGroupNotFound", "SubscriptionNotFound"}

func (id identity) secrets() []string { return []string{id.Secret, id.CertificatePassword} }

// explain says what was being done, and names the setting if the SDK's error shows that one is wrong.
func (c *client) explain(doing string, err error) error {
	var known *platform.SettingError
	if err == nil || errors.As(err, &known) {
		return err
	}
	response := &azcore.ResponseError{}
	if errors.As(err, &response) {
		err = summarize(response)
	}
	err = platform.RedactError(err, c.identity.secrets()...)
	switch {
	case trust.Refused(err):
		return setting.Wrong(envCAFile, "%s: %w", doing, err)
	case errors.Is(err, errSignIn), response.StatusCode == http.StatusUnauthorized, response.StatusCode == http.StatusForbidden,
		slices.Contains(misplacedCodes, response.ErrorCode):
		return setting.Wrong(c.identity.source, "%s: %w", doing, err)
	default:
		return fmt.Errorf("%s: %w", doing, err)
	}
}

// summarize puts in one line what the SDK prints as a dump of the whole exchange.
func summarize(response *azcore.ResponseError) error {
	var body struct{ Error struct{ Message string } }
	summary := fmt.Sprintf("%s (HTTP %d)", response.ErrorCode, response.StatusCode)
	payload, err := runtime.Payload(response.RawResponse)
	if err == nil && json.Unmarshal(payload, &body) == nil && body.Error.Message != "" {
		summary += ": " + body.Error.Message
	}
	return errors.New(strings.TrimSpace(summary))
}

func notFound(err error) bool {
	var response *azcore.ResponseError
	return errors.As(err, &response) && response.StatusCode == http.StatusNotFound && !slices.Contains(misplacedCodes, response.ErrorCode)
}

// reserved reports a NIC that Azure holds for three minutes after its VM failed to be created.
func reserved(err error) bool {
	var response *azcore.ResponseError
	return errors.As(err, &response) && response.ErrorCode == "NicReservedForAnotherVm"
}
