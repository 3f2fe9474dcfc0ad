package specpatch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"golang.org/x/text/encoding/unicode"
)

func read(t *testing.T, content string) (p Patch, err error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "patch.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return p, p.Set(path)
}

func TestAPatchAsPeopleSaveIt(t *testing.T) {
	const plain = "publicIp: true\nami:\n  id: ami-1\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for name, content := range map[string]string{
		"YAML": plain, "UTF-16": utf16, "a byte order mark": "\ufeff" + plain, "CRLF": strings.ReplaceAll(plain, "\n", "\r\n"),
		"separators and comments": "# for the bug\n---\n" + plain + "---\n",
		"JSON with tabs":          "{\n\t\"publicIp\": true,\n\t\"ami\": {\"id\": \"ami-1\"}\n}",
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(read(t, content)).To(HaveField("JSON", `{"ami":{"id":"ami-1"},"publicIp":true}`))
		})
	}
}

func TestFilesThatAreNoPatch(t *testing.T) {
	for content, says := range map[string]string{
		"":                                     "changes nothing",
		"{}":                                   "changes nothing",
		"publicIp:true":                        "no merge patch",
		`[{"op": "add", "path": "/publicIp"}]`: "no merge patch",
		"a: 1\n---\nb: 2":                      "several documents",
		"a: 1\na: 2":                           "already defined",
		"a: [":                                 "line 1",
		strings.Repeat("#", mostBytes+1):       "larger than 64 KiB",

		"a: &x " + strings.Repeat("a", 30000) + "\ntags: [" + strings.Repeat("*x,", 9000) + "]": "aliases",
	} {
		_, err := read(t, content)
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("patch.yaml"), ContainSubstring(says))))
	}
}

func TestApply(t *testing.T) {
	const (
		aws  = configv1.AWSPlatformType
		spec = `{"instanceType":"m6i.large","ami":{"id":"ami-1","arn":"a"},"newerThanUs":1}`
	)
	for _, test := range []struct {
		platform             configv1.PlatformType
		patch, gives, refuse string
	}{
		{
			aws, "{publicIp: true, ami: {id: ami-2, arn: null}}",
			`{"instanceType":"m6i.large","ami":{"id":"ami-2"},"newerThanUs":1,"publicIp":true}`, "",
		},
		{aws, "{kind: K, newerThanUs: 2, ami: null, instanceType: null}", `{"kind":"K","newerThanUs":2}`, ""},
		{aws, "publicIP: true", "", `no key "publicIP": did you mean "publicIp"?`},
		{aws, "instancetype: null", "", `did you mean "instanceType"?`},
		{aws, "blockDevices: [{ebs: {volumesize: 9}}]", "", `did you mean "blockDevices[0].ebs.volumeSize"?`},
		{aws, "spec: {template: {}}", "", "only what belongs under providerSpec.value"},
		{aws, `publicIp: "true"`, "", "publicIp takes a value of type bool, and the patch gives it a string"},
		{configv1.AzurePlatformType, "publicIp: true", "", `did you mean "publicIP"?`},
		{configv1.AzurePlatformType, "zone: 1", "", "zone takes a value of type string"},
		{
			configv1.AzurePlatformType, "{tags: {anyKey: x}, ami: null}",
			`{"instanceType":"m6i.large","newerThanUs":1,"tags":{"anyKey":"x"}}`, "",
		},
		{configv1.VSpherePlatformType, "numCpus: 8", "", `did you mean "numCPUs"?`},
		{configv1.BareMetalPlatformType, "hostSelector: {labels: {a: b}}", "", `did you mean "hostSelector.matchLabels"?`},
		{configv1.NutanixPlatformType, "{anything: 1, ami: null}", `{"instanceType":"m6i.large","newerThanUs":1,"anything":1}`, ""},
	} {
		t.Run(test.patch, func(t *testing.T) {
			g := NewWithT(t)
			patch, err := read(t, test.patch)
			g.Expect(err).NotTo(HaveOccurred())
			patched, err := patch.Apply(test.platform, []byte(spec))
			if test.refuse != "" {
				g.Expect(err).To(MatchError(ContainSubstring(test.refuse)))
			} else {
				g.Expect(patched, err).To(MatchJSON(test.gives))
			}
		})
	}
}
