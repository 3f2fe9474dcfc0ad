package text_test

import (
	"strings"
	"testing"

	"github.com/nodelife/nodelife/framework/internal/text"
)

func TestSecretNamedMetadataLosesItsValue(t *testing.T) {
	for _, pair := range [][2]string{
		{"example.com/bmc-password", "made-up"},
		{"example.com/join-token", "made-up"},
		{"example.com/api-token-prod", "made-up"},
		{"example.com/apiKeyOld", "made-up"},
		{"example.com/secrets", "made-up"},
		{"secret.example.com/bmc", "made-up"},
		{"example.com/credentials", "https://made-up"},
		{"example.com/agent", `{"apiToken":"made-up"}`},
		{"example.com/agent", `{"bmc":[{"password":{"current":"made-up"}}]}`},
		{"example.com/agent", `{"env":[{"name":"DB_TOKEN_2","value":"made-up"}]}`},
		{"example.com/agent", `{"config":"{\"secret\":\"made-up\"}"}`},
		{"example.com/note", "log in with password=made-up"},
	} {
		if got := (text.Redactor{}).CleanMetadata(pair[0], pair[1]); strings.Contains(got, "made-up") {
			t.Errorf("%s=%s became %s", pair[0], pair[1], got)
		}
	}
}

func TestOtherMetadataKeepsItsValue(t *testing.T) {
	for key, value := range map[string]string{
		"node-role.kubernetes.io/secrets":                 "",
		"example.com/has-token":                           "true",
		"example.com/partition-key":                       "shop",
		"example.com/passthrough":                         "gpu",
		"example.com/rack":                                `{"row":4}`,
		"machineconfiguration.openshift.io/currentConfig": "rendered-worker-0123456789abcdef0123456789abcdef",
		"machine.openshift.io/machine":                    "openshift-machine-api/worker-a",
	} {
		if got := (text.Redactor{}).CleanMetadata(key, value); got != value {
			t.Errorf("%s=%s became %s", key, value, got)
		}
	}
}
