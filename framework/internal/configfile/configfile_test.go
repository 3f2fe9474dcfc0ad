package configfile_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/nodelife/nodelife/framework/internal/configfile"
)

const secret = "marker-1234"

const machineConfig = `apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata:
  name: 99-worker-example
  labels:
    machineconfiguration.openshift.io/role: worker
spec:
  kernelArguments: [nosmt]
  config:
    ignition:
      version: 3.2.0
    storage:
      files:
      - path: /etc/example
        mode: 0644
        contents:
          source: data:,login%20` + secret + `
    systemd:
      units:
      - name: example.service
        contents: |
          [Service]
          ExecStart=/bin/true
`

const kubeletConfig = `apiVersion: machineconfiguration.openshift.io/v1
kind: KubeletConfig
metadata:
  name: pods
spec:
  machineConfigPoolSelector:
    matchLabels:
      pools.operator.machineconfiguration.openshift.io/worker: ""
  kubeletConfig:
    maxPods: 200
`

const clean = machineConfig + "---\n" + kubeletConfig

func parse(t *testing.T, text string) configfile.File {
	t.Helper()
	file, err := configfile.Parse([]byte(text))
	NewWithT(t).Expect(err).To(Succeed())
	return file
}

func asItem(document string) string {
	return "- " + strings.ReplaceAll(strings.TrimSpace(document), "\n", "\n  ") + "\n"
}

func TestAFileAsPeoplePasteItGivesTheSameConfig(t *testing.T) {
	want := parse(t, clean)
	NewWithT(t).Expect(json.Marshal(want.Objects[0])).To(And(ContainSubstring(`"mode":420`), ContainSubstring(`/bin/true\n"`)))
	list := "apiVersion: v1\nkind: List\nmetadata:\n  resourceVersion: \"\"\nitems:\n" + asItem(machineConfig) + asItem(kubeletConfig)
	asJSON, _ := yaml.YAMLToJSON([]byte(list))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	fromCluster := strings.ReplaceAll(clean, "metadata:\n", `metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  uid: 0b6f3c1e
  finalizers: [99-worker-generated-kubelet]
  managedFields: [{manager: oc, fieldsV1: {"f:spec": {}}}]
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"kind": "x"}'}
`) + "status:\n  conditions: [{type: Success}]\n"
	for name, text := range map[string]string{
		"a List":               list,
		"JSON":                 string(asJSON),
		"oc get -o yaml":       fromCluster,
		"a BOM":                "\ufeff" + clean,
		"CRLF":                 strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":               utf16,
		"another order":        kubeletConfig + "--- # next\n" + strings.TrimSuffix(machineConfig, "\n"),
		"empty documents":      "---\n# oc apply -f this\n---\n" + clean + "...\n---\n",
		"for the masters":      strings.ReplaceAll(clean, "worker", "master"),
		"for both roles":       clean + "---\n" + strings.ReplaceAll(clean, "worker", "master"),
		"with a pool":          clean + "---\nkind: MachineConfigPool\nmetadata: {name: infra}\nspec: {}\n",
		"Markdown":             "Steps:\n```yaml\n" + machineConfig + "```\nand:\n~~~\n" + kubeletConfig + "~~~\n```\nx: y: z\n```\n",
		"Jira":                 "{code:yaml}\n" + machineConfig + "{code}\n{noformat}\n" + kubeletConfig + "{noformat}\n",
		"a terminal":           "$ oc get mc x -o yaml\n" + clean + "$ oc get nodes\nNAME STATUS\n",
		"a here-document":      "cat <<EOF | oc apply -f -\n" + clean + "EOF\n",
		"indented":             regexp.MustCompile(`(?m)^([^-])`).ReplaceAllString(strings.TrimSpace(clean), "    $1"),
		"with no-break spaces": strings.NewReplacer("  ", "\u00a0 ", "kind: ", "kind:\u00a0").Replace(clean),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, got := NewWithT(t), parse(t, text)
			g.Expect(got.Digest).To(Equal(want.Digest))
			g.Expect(got.Objects).To(HaveLen(2))
			g.Expect(got.Objects).To(HaveEach(HaveField("ObjectMeta.Finalizers", BeEmpty())))
		})
	}
}

func TestAnotherConfigHasAnotherDigest(t *testing.T) {
	NewWithT(t).Expect(parse(t, strings.Replace(clean, secret, "other", 1)).Digest).NotTo(Equal(parse(t, clean).Digest))
}

func TestMachineConfigsAreMergedInTheOrderOfTheirNames(t *testing.T) {
	earlier := strings.NewReplacer("99-worker", "50-worker", "nosmt", "quiet").Replace(machineConfig)
	NewWithT(t).Expect(parse(t, clean+"---\n"+earlier).Names).
		To(Equal([]string{"MachineConfig 50-worker-example", "MachineConfig 99-worker-example", "KubeletConfig pods"}))
}

func TestABadFileIsRefusedWithoutItsSecrets(t *testing.T) {
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	file := func(path, text string) string { return edit("/etc/example", path, "login%20", text+"%0A") }
	var bomb bytes.Buffer
	packer := gzip.NewWriter(&bomb)
	_, _ = packer.Write(make([]byte, 3<<20)) // A buffer takes everything.
	_ = packer.Close()
	var many string
	for i := range 11 {
		many += "---\n" + strings.NewReplacer("pods", fmt.Sprint("pods", i), "200", fmt.Sprint(i)).Replace(kubeletConfig)
	}
	for text, says := range map[string]string{
		"":                                       "holds no MachineConfig",
		"The node is " + secret:                  "no Kubernetes object",
		"\x1f\x8b\x08\x00" + secret:              "neither YAML nor JSON",
		machineConfig + kubeletConfig:            "is a line of --- missing",
		`{"kind": "A"} {"kind": "B"}`:            "YAML",
		edit("data:,login", "*"+secret):          "YAML",
		edit("    storage", "\tstorage"):         "near line 1",
		edit("kernelArguments", "kernelArgs"):    `its spec has the unknown field "kernelArgs"`,
		edit("  kernelArg", "kernelArg"):         "YAML",
		clean + "kernelType: realtime\n":         `unknown field "kernelType"`,
		clean + "---\nkernelType: realtime\n":    "it has no kind",
		edit("[nosmt]", secret):                  "spec.kernelArguments takes a value of type []string",
		edit("0644", `"0644"`):                   "spec.config.storage.files.mode has a value of the wrong type",
		edit("version: 3.2.0", "v: 3"):           "lacks ignition.version",
		edit("data:,", "data:;base64,!"):         "file /etc/example: its source is no data URL",
		edit("/etc/example", "etc"):              "no absolute path",
		edit("openshift.io/v1", "io/v2"):         "its apiVersion is not",
		edit("99-worker-example", "Example"):     "its name is not",
		edit("99-worker", "rendered-worker"):     "the operator generated it",
		edit("kind: Kub", "kind: Secret #"):      "Secret pods: only a MachineConfig",
		edit("maxPods: 200", "providerID: a"):    "it sets providerID",
		edit("nosmt", "'ip=10.0.0.5::a:b'"):      "fixed address",
		edit("ExecStart", "KUBELET_NODE_NAME=a"): "unit example.service is refused",
		"variant: openshift\nversion: 4.20.0\n":  "Butane",
		clean + "---\n" + edit("nosmt", "a"):     "two versions of MachineConfig 99-worker-example",
		many:                                     "more than 10 of kind KubeletConfig",
		"cat <<EOF\n" + edit("true", "$HOME"):    "a shell would replace",
		file("/etc/hostname", ""):                "take over another Node",
		file("/etc/kubernetes//manifests/a", ""): "static pod",
		file("/var/lib/kubelet/kubeconfig", ""):  "another cluster",
		file("/root/.ssh/authorized_keys", ""):   "let a stranger in",
		file("/etc/NetworkManager/system-connections/a", "address1=10.0.0.5"): "fixed address",
		edit("source: data:,login%20"+secret, "compression: gzip\n          source: data:;base64,"+
			base64.StdEncoding.EncodeToString(bomb.Bytes())): "unpacks to too much",
	} {
		_, err := configfile.Parse([]byte(text))
		if err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
	parse(t, file("/etc/NetworkManager/system-connections/bond0", "method=auto"))
}

func TestALargeFileIsRefused(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "must-gather")
	g.Expect(os.WriteFile(path, make([]byte, 1<<20+1), 0o600)).To(Succeed())
	g.Expect(new(configfile.File).Set(path)).To(MatchError(ContainSubstring("larger than the 1 MiB")))
}

func TestAReportsKeysAndPasswordLetNobodyIn(t *testing.T) {
	const users = "    passwd: {users: [{name: core, passwordHash: $6$their-hash, " +
		"sshAuthorizedKeys: [ssh-rsa their-key-1, ssh-rsa their-key-2]}]}\n"
	g := NewWithT(t)
	for _, text := range []string{machineConfig + users, machineConfig + strings.Replace(users, "passwordHash", "PasswordHash", 1)} {
		file := parse(t, text)
		made, err := json.Marshal(file.Objects)
		g.Expect(err).To(Succeed())
		g.Expect(string(made)).To(And(Not(ContainSubstring("their")), ContainSubstring(`Hash":"!`)))
		g.Expect(strings.Count(string(made), "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI")).To(Equal(2))
		g.Expect(file.Notes).To(ConsistOf(ContainSubstring("let nobody in")))
		g.Expect(file.Digest).To(Equal(parse(t, text).Digest))
		g.Expect(file.Secrets).To(ContainElements("$6$their-hash", "their-key-1", secret, "login "+secret, "ExecStart=/bin/true"))
	}
}
