package suitetest

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestEveryLongTestIsInOneShard runs this package's tests without labs, and holds their names against the runner's list.
func TestEveryLongTestIsInOneShard(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the tests with -short, and would run itself")
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	output := func(sample, program string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Env = append(os.Environ(), "NODELIFE_TEST_LONG=true", "NODELIFE_TEST_SAMPLE="+sample, "SUITETEST="+self)
		printed, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, printed)
		}
		return string(printed)
	}
	// These take no lab under make test-long: make soak and make busy have their own.
	outside := []string{t.Name(), "TestSoak", "TestBusy"}
	skipped := regexp.MustCompile(`--- SKIP: (\S+)`)
	// The runner makes a pattern for -run, and a file's name, of a shard's name. Go adds a # to a name that is taken.
	plain := regexp.MustCompile(`^[\w=/-]+$`)

	for _, sample := range []string{"false", "true"} {
		shards := strings.Fields(output(sample, checkout+"/hack/test-long.sh", "--list"))
		for _, match := range skipped.FindAllStringSubmatch(output(sample, self, "-test.short", "-test.v"), -1) {
			if test := match[1]; slices.Contains(shards, test) == slices.Contains(outside, test) {
				t.Errorf("%s is in no shard, or in one that it should not be in", test)
			}
		}
		for _, shard := range shards {
			if !plain.MatchString(shard) {
				t.Errorf("the shard %s needs a name of letters, digits, and _ = / -", shard)
			}
			if slices.ContainsFunc(shards, func(other string) bool { return strings.HasPrefix(other, shard+"/") }) {
				t.Errorf("the shard %s holds another", shard)
			}
		}
	}
}
