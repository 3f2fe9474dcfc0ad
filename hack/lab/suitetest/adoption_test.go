package suitetest

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// standIns returns a PATH that has these scripts before the programs of the same names.
func (l lab) standIns(scripts map[string]string) string {
	l.Helper()
	dir := l.TempDir()
	for name, script := range scripts {
		l.check(os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/bash\nset -euo pipefail\nPATH=${PATH#*"+dir+":}\n"+script), 0o700))
	}
	return "PATH=" + dir + ":" + os.Getenv("PATH")
}

// TestAdoption runs what a team first meets: the archive for a laptop, and the steps that need programs of OpenShift's which the lab lacks.
func TestAdoption(t *testing.T) {
	const archivesVariable = "NODELIFE_TEST_ARCHIVES"
	if os.Getenv(insideVariable) == "" {
		labProgram(t)
		// It is set for the whole process, as a parallel test cannot use t.Setenv.
		if err := os.Setenv(archivesVariable, t.TempDir()); err != nil {
			t.Fatal(err)
		}
		dist := exec.CommandContext(t.Context(), checkout+"/hack/dist.sh")
		dist.Env = append(os.Environ(),
			"VERSION=v0.0.0-test", "DIST_DIR="+os.Getenv(archivesVariable), "DIST_TARGETS="+runtime.GOOS+"/"+runtime.GOARCH)
		if output, err := dist.CombinedOutput(); err != nil {
			t.Fatalf("%v:\n%s", err, output)
		}
	}
	onLab(t, "baremetal-upi", func(l lab) {
		l.step("the archive runs a scenario", func(l lab) {
			unpacked := l.TempDir()
			l.sh("cd %s; sha256sum --check SHA256SUMS; tar -xzf nodelife_*.tar.gz -C %s", os.Getenv(archivesVariable), unpacked)
			l.sh("bash -c 'source %s/completions/nodelife.bash; complete -p nodelife'", unpacked)
			l.command(unpacked+"/nodelife", "run", "host-network-api").wait().is(0, "nodelife v0.0.0-test")
		})
		l.longStep("the spare boots from the image step's ISO", spareFromImageStep)
		l.step("the extension step", extensionStep)
	})
}

// spareFromImageStep has the lab's ISO stand in for that of oc adm node-image, and a directory for the auxiliary host.
func spareFromImageStep(l lab) {
	html := l.TempDir()
	server := httptest.NewUnstartedServer(http.FileServer(http.Dir(html)))
	listener, err := new(net.ListenConfig).Listen(l.Context(), "tcp", provider.Gateway.String()+":0")
	l.check(err)
	server.Listener = listener
	server.Start()
	defer server.Close()

	l.awaitFit("baremetal-worker")
	before := l.snapshot()
	job := append(l.job("equinix-ocp-metal"), "NODELIFE_BAREMETAL_ISO=", "AUX_HOST="+listener.Addr().String())
	// The lab's hosts have no domain, so only the image step is given one.
	profile := l.TempDir()
	l.sh("echo lab.invalid >%s/base_domain; echo ci-op-lab >%s/cluster_name", profile, job.value("SHARED_DIR"))
	job.step(l, "metal-image").with("CLUSTER_PROFILE_DIR="+profile, l.standIns(map[string]string{
		"oc": fmt.Sprintf(`[[ "$1 $2 $3" == "adm node-image create" ]]
			curl -fsS %s -o "${4#--dir=}/node.iso"`, os.Getenv("NODELIFE_BAREMETAL_ISO")),
		"scp": fmt.Sprintf(`to=${*: -1}; install -D "${*: -2:1}" "%s/${to#*:/opt/html/}"`, html),
	})).wait().is(0)
	job.step(l, "run").with("NODELIFE_SCENARIOS=baremetal-worker").wait().is(0)
	l.unchanged(before)
}

// openshiftTests does what origin's source says of the two commands that the step uses. It finds the binary on PATH, and not in the image.
const openshiftTests = `if [[ "$1 $2" == "extension-admission install-crd" ]]; then exec oc create -f "$ADMISSION_CRD"; fi
[[ $1 == run && $3 == --junit-dir ]]
IFS=/ read -r namespace stream <<<"$(oc get testextensionadmissions -o jsonpath='{.items[*].spec.permit[*]}'; echo)"
binary=$(oc -n "$namespace" get imagestream "$stream" -o jsonpath='{.spec.tags[0].annotations.testextension\.redhat\.io/binary}')
EXTENSION_ARTIFACT_DIR=$4 "${binary##*/}" run-suite "$2" -o jsonl
`

func extensionStep(l lab) {
	crd := func(group, kind, scope string) string {
		return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
 metadata: {name: %[3]ss.%[1]s}, spec: {group: %[1]s, scope: %[4]s, names: {kind: %[2]s, plural: %[3]ss},
 versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
			group, kind, strings.ToLower(kind), scope)
	}
	l.apply(crd("image.openshift.io", "ImageStream", "Namespaced"))
	l.awaitFit("node-reregister")
	step := l.job("equinix-ocp-metal").step(l, "extension").with(l.standIns(map[string]string{"openshift-tests": openshiftTests}),
		"ADMISSION_CRD="+l.write("crd.yaml", crd("testextension.redhat.io", "TestExtensionAdmission", "Cluster")),
		"EXTENSION_IMAGE=lab.invalid/nodelife@sha256:0", "NODELIFE_LIFECYCLE=informing")
	step.reach("imagestream.image.openshift.io/nodelife created")
	const imported = `{"status": {"tags": [{"tag": "latest", "items": [{"image": "sha256:0"}]}]}}`
	l.sh("oc -n test-extension-nodelife patch imagestream nodelife --type=merge -p '%s'", imported)
	end := step.wait().is(0, "nodelife host-network-api:", `"result":"passed"`, `"lifecycle":"informing"`)
	if doubled := l.sh("find %s -name 'junit*.xml' -o -name '*.html'", end.artifacts); doubled != "" {
		l.Errorf("nodelife wrote reports that openshift-tests writes too: %s", doubled)
	}
}
