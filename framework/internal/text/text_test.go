package text

import (
	"os/exec"
	"strings"
	"testing"
)

func TestALongLineKeepsItsEnd(t *testing.T) {
	line := Line("failed to update: " + strings.Repeat("wrapped: ", 200) + "no space left on device")
	if len(line) > 410 || !strings.HasPrefix(line, "failed to update") || !strings.HasSuffix(line, "no space left on device") {
		t.Errorf("got %q", line)
	}
}

func TestSecretsAreRedactedAndDiagnosesAreNot(t *testing.T) {
	r := NewRedactor([]string{"GOVC_PASSWORD=from-the-environment", "HOME=/home/someone"}, "from-the-kubeconfig")
	for line, secret := range map[string]string{
		"login from-the-environment failed":                 "from-the-environment",
		"sent from-the-kubeconfig":                          "from-the-kubeconfig",
		"proxy http://me:hunter22@proxy:3128 refused":       "hunter22",
		"Authorization: Bearer abcdefghijklmnopqrstuvwxyz":  "abcdefgh",
		"using sha256~abcdefghijklmnopqrstuvwxyz0123456789": "abcdefgh",
		"eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJ4In0xx.c2ln":       "eyJzdWIi",
		`{"clientSecret":"hunter22"}`:                       "hunter22",
		"https://blob/log?sv=1&sig=hunter22&se=2":           "hunter22",
		"source data:text/plain;charset=utf-8;base64,aHVu":  "aHVu",
		"-----BEGIN EC PRIVATE KEY-----\nhunter22":          "hunter22",
	} {
		if got := r.Clean(line); strings.Contains(got, secret) || !strings.Contains(got, redacted) {
			t.Errorf("%q became %q", line, got)
		}
	}
	for _, line := range []string{
		"wrong login (check GOVC_PASSWORD)", "/home/someone/.kube/config", "release@sha256:0123456789abcdef0123456789abcdef",
		`failed to read initial annotations from "/etc/machine-config-daemon/node-annotations.json"`,
	} {
		if got := r.Clean(line); got != line {
			t.Errorf("%q became %q", line, got)
		}
	}
}

func TestAShellReadsAWordBackUnchanged(t *testing.T) {
	for _, word := range []string{"plain-1.a", "", "two words", "it's", "$(echo x)`echo y`", "a;b\nc", "*"} {
		out, err := exec.CommandContext(t.Context(), "sh", "-c", "printf '[%s]' "+ShellWord(word)).Output()
		if err != nil || string(out) != "["+word+"]" {
			t.Errorf("%q came back as %s, %v", word, out, err)
		}
	}
}

func TestNearest(t *testing.T) {
	names := []string{"host-network-api", "machineset-scale", "machineset-public-ip", "node-reregister"}
	for typed, want := range map[string]string{
		"node-register":    "node-reregister",
		"public-ip":        "machineset-public-ip",
		"Host_Network_API": "host-network-api",
	} {
		if got := Nearest(typed, names); got != want {
			t.Errorf("%s: got %s", typed, got)
		}
	}
}
