package lab

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestEnvironment(t *testing.T) {
	l := Lab{Name: "a", Dir: "/labs/a"}
	caller := []string{
		"AWS_ACCESS_KEY_ID=mine", "AWS_PROFILE=mine", "AZURE_CLIENT_SECRET=mine", "GOVC_URL=mine", "https_proxy=mine",
		"KUBECONFIG=mine", "SSL_CERT_FILE=mine", "NODELIFE_SETTLE=9s", "EDITOR=vi", "PATH=/usr/bin",
	}
	env := l.environmentFrom(caller, []string{"AWS_ACCESS_KEY_ID=dummy", "SSL_CERT_FILE=ca"}, "/build", time.Minute)
	for _, want := range []string{
		"AWS_ACCESS_KEY_ID=dummy", "SSL_CERT_FILE=ca", "AWS_EC2_METADATA_DISABLED=true", "KUBECONFIG=/labs/a/kubeconfig",
		"NODELIFE_SETTLE=9s", "EDITOR=vi", "PATH=/labs/a/bin:/build:/usr/bin",
	} {
		if !slices.Contains(env, want) {
			t.Errorf("%s is not in %v", want, env)
		}
	}
	all := strings.Join(env, "\n")
	if strings.Contains(all, "mine") {
		t.Errorf("the caller's own settings survive in:\n%s", all)
	}
	if !strings.Contains(all, "boot=2m0s,client-csr=1m0s") {
		t.Errorf("the boot delay must lengthen only the stages that span a boot:\n%s", all)
	}
}

func TestDownSparesADirectoryThatIsNoLab(t *testing.T) {
	l := Lab{Name: "work", Dir: t.TempDir()}
	if err := os.WriteFile(l.Path("notes"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := l.Down(t.Context()); err == nil {
		t.Error("Down did not complain")
	}
	if _, err := os.Stat(l.Path("notes")); err != nil {
		t.Error(err)
	}
}
