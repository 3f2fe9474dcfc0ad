package ci

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/util/keyutil"
)

const machineConfiguration = "machineconfigurations.operator.openshift.io/cluster"

// TestARealAPIServerAdmitsTheUpgradeStepsPatches needs no root. The test plays the machine-config operator.
func TestARealAPIServerAdmitsTheUpgradeStepsPatches(t *testing.T) {
	if os.Getenv("NODELIFE_TEST_LONG") != "true" {
		t.Skip("make test-long runs this")
	}
	const (
		release421  = "@v0.0.0-20260710095909-1cb630ce7109"
		machineSets = `{"apiGroup":"machine.openshift.io","resource":"machinesets","selection":{"mode":"%s"}}`
		automatic   = `"bootImageSkewEnforcementStatus":{"mode":"Automatic","automatic":{"ocpVersion":"4.22.0"}}`
	)
	managed := `"managedBootImagesStatus":{"machineManagers":[` + fmt.Sprintf(machineSets, "All") + `]}`
	optedOut := "[" + fmt.Sprintf(machineSets, "None") + "]"
	api := startAPIServer(t)

	t.Run("no CRD", func(t *testing.T) { api.upgradeJob(t).run("upgrade", 10) })
	for _, release := range []struct {
		// version is that of the module openshift/api, from the release's branch. Without one it is that of go.mod.
		name, version, featureSet string
		status, want              string
	}{
		{"4.21", release421, "-Default", managed, optedOut},
		// Before 4.19 no cluster has that status. Since then, one on a platform without boot-image updates has none.
		{"4.21 without a boot-image status", release421, "-Default", `"observedGeneration":1`, "[]"},
		{"4.22 and later", "", "", managed + "," + automatic, optedOut},
	} {
		t.Run(release.name, func(t *testing.T) {
			crd := machineConfigurationCRD(t, release.version, release.featureSet)
			api.oc(t, "create", "-f", crd)
			defer api.oc(t, "delete", "-f", crd)
			api.oc(t, "wait", "-f", crd, "--for=condition=Established", "--timeout=2m")
			j := api.upgradeJob(t)
			j.write("object.yaml", "{apiVersion: operator.openshift.io/v1, kind: MachineConfiguration, "+
				"metadata: {name: cluster}, spec: {managementState: Managed}}")
			api.oc(t, "create", "-f", j.path("object.yaml"))
			api.setStatus(t, release.status)

			step, printed := j.start("upgrade")
			if strings.Contains(release.status, automatic) {
				api.oc(t, "wait", machineConfiguration, "--for=jsonpath={.spec.bootImageSkewEnforcement.mode}=None", "--timeout=1m")
				// A step that did not wait for the status would send its second patch meanwhile.
				time.Sleep(5 * time.Second)
				api.setStatus(t, `"bootImageSkewEnforcementStatus":{"mode":"None","automatic":null}`)
			}
			if err := step.Wait(); !j.has("upgraded") {
				t.Fatalf("the step ended with %v, and started no upgrade:\n%s", err, printed)
			}
			got := api.oc(t, "get", machineConfiguration, "-o", "jsonpath={.spec.managedBootImages.machineManagers}")
			if got != release.want {
				t.Errorf("the machine managers are %q, want %s", got, release.want)
			}
		})
	}
}

func machineConfigurationCRD(t *testing.T, version, featureSet string) string {
	t.Helper()
	var module struct{ Dir string }
	downloaded := outputOf(t, "go", "mod", "download", "-json", "github.com/openshift/api"+version)
	if err := json.Unmarshal([]byte(downloaded), &module); err != nil {
		t.Fatal(err)
	}
	name := "0000_80_machine-config_01_machineconfigurations" + featureSet + ".crd.yaml"
	return filepath.Join(module.Dir, "operator/v1/zz_generated.crd-manifests", name)
}

func outputOf(t *testing.T, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// apiServer is the lab's kube-apiserver and etcd, alone on loopback.
type apiServer struct {
	// programs is the directory that make tools fills, and dir holds the server's files.
	programs, dir string
}

func startAPIServer(t *testing.T) apiServer {
	t.Helper()
	api := apiServer{dir: t.TempDir()}
	for _, dir := range filepath.SplitList(outputOf(t, "../hack/tools.sh", "path")) {
		if _, err := os.Stat(filepath.Join(dir, "kube-apiserver")); err == nil {
			api.programs = dir
		}
	}
	if api.programs == "" {
		t.Fatal("there is no kube-apiserver: run hack/tools.sh programs")
	}

	ports := freePorts(t, 3)
	clients, peers, port := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1], ports[2]
	token := rand.Text()
	api.write(t, "tokens.csv", token+",admin,admin,system:masters\n")
	api.write(t, "signing.key", signingKey(t))
	api.write(t, "kubeconfig", fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c,
  contexts: [{name: c, context: {cluster: c, user: c}}], users: [{name: c, user: {token: %q}}],
  clusters: [{name: c, cluster: {server: "https://127.0.0.1:%s", certificate-authority: apiserver.crt}}]}`, token, port))

	api.start(t, "etcd", "--data-dir=etcd", "--listen-client-urls="+clients, "--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)
	api.start(t, "kube-apiserver", "--etcd-servers="+clients, "--cert-dir=.", "--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port, "--endpoint-reconciler-type=none",
		"--service-account-issuer=test", "--service-account-key-file=signing.key", "--service-account-signing-key-file=signing.key")

	for deadline := time.Now().Add(5 * time.Minute); ; time.Sleep(2 * time.Second) {
		ready := exec.CommandContext(t.Context(), filepath.Join(api.programs, "oc"), append(api.ocFlags(), "get", "--raw=/readyz")...)
		out, err := ready.CombinedOutput()
		if err == nil {
			return api
		}
		if time.Now().After(deadline) {
			t.Fatalf("the API server is not ready: %s\n%s", out, read(t, filepath.Join(api.dir, "kube-apiserver.log")))
		}
	}
}

func signingKey(t *testing.T) string {
	t.Helper()
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		t.Fatal(err)
	}
	return string(key)
}

func freePorts(t *testing.T, count int) (ports []string) {
	t.Helper()
	for range count {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		// Each stays open until the last is chosen, so that they differ.
		defer func() { _ = listener.Close() }()
		ports = append(ports, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

func (a apiServer) write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(a.dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// start runs a program until the test ends.
func (a apiServer) start(t *testing.T, program string, args ...string) {
	t.Helper()
	log, err := os.Create(filepath.Join(a.dir, program+".log"))
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), filepath.Join(a.programs, program), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = a.dir, log, log
	// Without this, etcd 3.4 does not start on arm64.
	cmd.Env = []string{"ETCD_UNSUPPORTED_ARCH=" + runtime.GOARCH}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Wait(), log.Close() })
}

func (a apiServer) ocFlags() []string {
	return []string{"--kubeconfig=" + filepath.Join(a.dir, "kubeconfig"), "--cache-dir=" + filepath.Join(a.dir, "cache")}
}

func (a apiServer) oc(t *testing.T, args ...string) string {
	t.Helper()
	return outputOf(t, filepath.Join(a.programs, "oc"), append(a.ocFlags(), args...)...)
}

func (a apiServer) setStatus(t *testing.T, fields string) {
	t.Helper()
	a.oc(t, "patch", machineConfiguration, "--subresource=status", "--type=merge", `--patch={"status":{`+fields+`}}`)
}

// upgradeJob has the real oc for all but the order to upgrade, as there is no ClusterVersion.
func (a apiServer) upgradeJob(t *testing.T) *job {
	t.Helper()
	const oc = `#!/bin/bash
if [[ $1 == adm ]]; then touch "${RECORD}/upgraded"; else exec "${REAL_OC}" "$@"; fi
`
	return newUpgradeJob(t, oc,
		"REAL_OC="+filepath.Join(a.programs, "oc"), "KUBECONFIG="+filepath.Join(a.dir, "kubeconfig"), "HOME="+t.TempDir())
}
