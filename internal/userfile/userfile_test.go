package userfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
)

func TestReadStopsAtItsLimit(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "file")
	g.Expect(os.WriteFile(path, make([]byte, 1<<20), 0o600)).To(Succeed())
	g.Expect(Read(path, 1)).To(HaveLen(1 << 20))
	g.Expect(os.Truncate(path, 9<<30)).To(Succeed())
	for _, large := range []string{path, "/dev/zero"} {
		_, err := Read(large, 1)
		g.Expect(err).To(MatchError(large + ": it is larger than the 1 MiB that such a file may be"))
	}
}

func TestAliasesThatExpandTooFar(t *testing.T) {
	long := "x: &x " + strings.Repeat("a", 30000) + "\n"
	wide := long + "y: [" + strings.Repeat("*x,", 9000) + "]\n"
	nested := "l0: &l0 [a, a]\n"
	for level := range 100 {
		nested += fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d]\n", level+1, level)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(wide)
	NewWithT(t).Expect(err).To(Succeed())
	for name, text := range map[string]string{
		"of one long string":   wide,
		"in UTF-16":            utf16,
		"in a later document":  "a: b\n---\n" + wide,
		"across documents":     long + strings.Repeat("---\ny: *x\n", 100),
		"merged":               "base: &base\n  " + long + "all:\n" + strings.Repeat("- <<: *base\n", 900),
		"nested":               nested,
		"inside its own value": "a: &a [*a]",
	} {
		NewWithT(t).Expect(CheckAliases([]byte(text))).To(MatchError(ErrAliases), name)
	}
}

func TestOrdinaryAliasesAreAccepted(t *testing.T) {
	for _, text := range []string{
		"", "a: b", "script: ls *x &x", "a: &x [1, 2]\nb: *x",
		"- &first {bmc_user: admin, root_device: /dev/sda}\n" + strings.Repeat("- {<<: *first, name: worker}\n", 500),
	} {
		NewWithT(t).Expect(CheckAliases([]byte(text))).To(Succeed(), text)
	}
}
