package ci

import (
	"slices"
	"strings"
	"testing"
)

// watcher stands in for nodelife watch, which has a finding once the upgrade has started.
const watcher = `#!/bin/bash
trap 'exit 0' TERM
sleep 0.3; touch "${RECORD}/read"; echo "the watch has read the cluster"
until [[ -f "${RECORD}/upgraded" ]] || ((SECONDS > 30)); do sleep 0.02; done
exit 10
`

// scriptedOC prints CRD and STATE for the two reads, and fails the call whose arguments match the pattern REFUSE.
const scriptedOC = `#!/bin/bash
echo "$*" >>"${RECORD}/oc"
if [[ "$*" == ${REFUSE:-} ]]; then echo "the server says no" >&2; exit 1; fi
case "$1 $2" in
"get crd") printf %s "${CRD-found}" ;;
get*) printf %s "${STATE:-}" ;;
adm*) [[ -f "${RECORD}/read" && "$3" == --to-image=payload ]] && touch "${RECORD}/upgraded" ;;
esac
`

func newUpgradeJob(t *testing.T, oc string, env ...string) *job {
	t.Helper()
	files := map[string]string{"bin/nodelife": watcher, "bin/oc": oc}
	return newJob(t, files, append(env, "OPENSHIFT_UPGRADE_RELEASE_IMAGE_OVERRIDE=payload")...)
}

func TestTheUpgradeStepOptsOutOfNewBootImagesAsEachReleaseAllows(t *testing.T) {
	const (
		skewOff   = `"bootImageSkewEnforcement": {"mode": "None"}`
		awaitSkew = "--for=jsonpath={.status.bootImageSkewEnforcementStatus.mode}=None"
		modeNone  = `"selection": {"mode": "None"}`
		emptyList = `"machineManagers": []`
		upgrade   = "adm upgrade"
	)
	for name, tc := range map[string]struct {
		cluster string
		calls   []string
	}{
		"no CRD":                       {"CRD=", []string{upgrade}},
		"no object":                    {"STATE=", []string{upgrade}},
		"4.18":                         {"STATE=,", []string{emptyList, upgrade}},
		"4.21":                         {"STATE=,All", []string{modeNone, upgrade}},
		"4.22":                         {"STATE=Automatic,All None", []string{skewOff, awaitSkew, modeNone, upgrade}},
		"4.22 with manual enforcement": {"STATE=Manual,None None", []string{modeNone, upgrade}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := newUpgradeJob(t, scriptedOC, tc.cluster)
			// The exit code is the watch's, which it gives only if the upgrade started after it had read the cluster.
			j.run("upgrade", 10)
			calls := slices.DeleteFunc(j.recorded("oc"), func(call string) bool { return strings.HasPrefix(call, "get ") })
			if !slices.EqualFunc(calls, tc.calls, strings.Contains) {
				t.Errorf("oc was called with %q, want %q", calls, tc.calls)
			}
		})
	}
}

func TestTheUpgradeStepCouldNotTestIfACallIsRefused(t *testing.T) {
	for refused, want := range map[string]string{
		"get crd*":                 "Could not look for the MachineConfiguration CRD",
		"get machine*":             "Could not read the MachineConfiguration",
		"patch*SkewEnforcement*":   "Could not turn boot-image skew enforcement off",
		"wait*":                    "Could not see the machine-config operator",
		"patch*managedBootImages*": "Could not turn boot-image management off",
		"adm*":                     "The upgrade could not be started",
	} {
		t.Run(refused, func(t *testing.T) {
			t.Parallel()
			j := newUpgradeJob(t, scriptedOC, "STATE=Automatic,All None", "REFUSE="+refused)
			output := j.run("upgrade", 11)
			if !strings.Contains(output, want) || !strings.Contains(output, "the server says no") || j.has("upgraded") {
				t.Errorf("the step must say %q with oc's reason, and start no upgrade:\n%s", want, output)
			}
		})
	}
}
