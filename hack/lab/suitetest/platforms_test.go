package suitetest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// share is what a platform's lab runs in the short test.
// In the long test each runs the whole suite, and may skip only what it lists. It then requires those that no short test has time for.
type share struct {
	platform, clusterType string
	runs, requires, skips string
	more                  func(lab)
}

const (
	onlyByHand     = "vsphere-upi-worker upi-same-name-replacement "
	needMachineSet = "machineset-scale machineset-public-ip invalid-provider-spec machine-replace drain-respects-budget " +
		"instance-terminated scale-down-victim health-check-remediation machine-delete-lost-node serving-cert-renewal machine-metadata " +
		"pre-terminate-hook health-check-brake volume-follows-pod pool-rollout-order " +
		"minimal-provider-spec old-boot-image spot-interruption "
	noVolumes = "volume-follows-pod "
	// The azure lab is an Azure Stack, which has no spot VMs.
	noSpot = "spot-interruption "
)

var shares = []share{{
	platform: "aws", clusterType: "aws", more: func(l lab) { abortedStep(l); awkwardButHealthy(l) },
	runs: "host-network-api machineset-public-ip instance-terminated machine-delete-lost-node pre-terminate-hook",
	requires: "every-machineset-joins machineset-burst autoscale-from-zero health-check-brake " +
		"old-boot-image spot-interruption " +
		"pool-rollout-order config-drift bad-config-recovery",
	skips: onlyByHand + noVolumes + "baremetal-worker",
}, {
	platform: "azure", clusterType: "azure4", more: func(l lab) { outOfQuota(l); sharedWorkers(l) },
	runs:     "service-network-matrix machineset-public-ip node-power-cycle scale-down-victim",
	requires: "minimal-provider-spec uncordon-during-drain update-fails-midway",
	skips:    onlyByHand + noVolumes + noSpot + "baremetal-worker",
}, {
	platform: "vsphere", clusterType: "vsphere", more: restartsInAJoin,
	runs:     "cluster-audit invalid-provider-spec machineset-scale machine-replace health-check-remediation drain-respects-budget",
	requires: "volume-follows-pod config-host-content kubelet-config os-changes os-image",
	skips:    onlyByHand + noSpot + "baremetal-worker machineset-public-ip",
}, {
	platform: "vsphere-upi", clusterType: "vsphere", more: vSphereByHand,
	runs:     "vsphere-upi-worker node-reregister",
	requires: "config-without-reboot config-from-file",
	skips:    needMachineSet + "baremetal-worker",
}, {
	platform: "baremetal", clusterType: "equinix-ocp-metal",
	runs:     "baremetal-worker machine-config-rollout",
	requires: "client-cert-recovery serving-cert-renewal machine-metadata kubelet-restart",
	skips: onlyByHand + noVolumes + noSpot + "machineset-public-ip invalid-provider-spec instance-terminated scale-down-victim " +
		"minimal-provider-spec health-check-remediation health-check-brake pool-rollout-order",
}, {
	platform: "baremetal-upi", clusterType: "equinix-ocp-metal", more: metalByHand,
	runs:  "upi-same-name-replacement node-reboot",
	skips: needMachineSet + "vsphere-upi-worker",
}}

func TestEveryScenarioHasItsTurn(t *testing.T) {
	list, err := exec.CommandContext(t.Context(), filepath.Join(filepath.Dir(labProgram(t)), "nodelife"), "list").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range strings.Split(strings.TrimSpace(string(list)), "\n")[1:] {
		fields := strings.Fields(row)
		id, impact := fields[0], fields[1]
		inShare := slices.ContainsFunc(shares, func(s share) bool { return slices.Contains(strings.Fields(s.runs+" "+s.requires), id) })
		if !inShare && id != onlyWithBothAPIs {
			t.Errorf("no platform's share has %s", id)
		}
		if impact != "harmless" && !slices.ContainsFunc(sweeps, func(s sweep) bool { return s.args == id }) {
			t.Errorf("%s is never killed", id)
		}
	}
}

// TestPlatforms runs the suite through CI's own step scripts, on a cluster old enough to have no CSRs.
func TestPlatforms(t *testing.T) {
	t.Parallel() // Or every other test would wait for the slowest platform.
	for _, share := range shares {
		t.Run(share.platform, func(t *testing.T) {
			onLab(t, share.platform, func(l lab) {
				l.writesUnderRealNames(share.platform)
				l.isDocumentedAs(share.platform)
				l.sh("oc delete csr --all")
				l.makeLivedIn()
				l.step("suite", func(l lab) {
					l.awaitFit("node-reregister")
					before, job := l.snapshot(), l.job(share.clusterType)
					run := job.step(l, "run")
					if long() {
						run.with("NODELIFE_REQUIRE=" + strings.ReplaceAll(share.requires, " ", ","))
					} else {
						run.with("NODELIFE_SCENARIOS=" + share.runs)
					}
					end := l.withinLimit(run)
					l.Log(end.output[strings.LastIndex(end.output, "cleaning up"):])
					for _, scenario := range end.result().Scenarios {
						skipped, mustSkip := scenario.Result == "skipped", slices.Contains(strings.Fields(share.skips), scenario.ID)
						if skipped != mustSkip || (skipped && scenario.Message == "") {
							l.Errorf("%s is %s: %s", scenario.ID, scenario.Result, scenario.Message)
						}
					}
					l.unchanged(before)
					job.step(l, "cleanup").wait().is(0, "nothing to clean up")
				})
				if share.more != nil {
					share.more(l)
				}
			})
		})
	}
}

// job is the environment of a CI job, in which the platform's settings are files and not variables.
type job []string

func (l lab) job(clusterType string) job {
	l.Helper()
	shared, profile := l.TempDir(), l.TempDir()
	l.sh(`cd %s; profile=%s
		cp "$KUBECONFIG" kubeconfig
		if [[ -v AWS_ACCESS_KEY_ID ]]; then
			printf '[default]\naws_access_key_id=%%s\naws_secret_access_key=%%s\n' \
				"$AWS_ACCESS_KEY_ID" "$AWS_SECRET_ACCESS_KEY" >"$profile/.awscred"
		fi
		if [[ -v AZURE_AUTH_LOCATION ]]; then cp "$AZURE_AUTH_LOCATION" "$profile/osServicePrincipal.json"; fi
		if [[ -v GOVC_URL ]]; then export -p | grep ' GOVC_' | sed 's/^declare -x/export/' >govc.sh; fi
		if [[ -v NODELIFE_VSPHERE_TEMPLATE ]]; then echo "https://images.invalid/$NODELIFE_VSPHERE_TEMPLATE" >ova_url.txt; fi
		if [[ -v NODELIFE_BAREMETAL_HOSTS ]]; then grep -v 'spare:' "$NODELIFE_BAREMETAL_HOSTS" >hosts.yaml; fi`, shared, profile)
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc([]string{
			"AWS_ACCESS", "AWS_SECRET", "AWS_SHARED", "AZURE_AUTH", "GOVC_", "NODELIFE_VSPHERE_TEMPLATE", "NODELIFE_BAREMETAL_HOSTS",
		}, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
	return append(env, "OPENSHIFT_CI=true", "SHARED_DIR="+shared, "KUBECONFIG="+shared+"/kubeconfig", "CLUSTER_PROFILE_DIR="+profile,
		"CLUSTER_TYPE="+clusterType, "ADDITIONAL_WORKERS_DAY2=true", "NODELIFE_SHARD=", "NODELIFE_REQUIRE=")
}

// value returns the last value that the job gives a variable.
func (j job) value(name string) (value string) {
	for _, variable := range j {
		if rest, ok := strings.CutPrefix(variable, name+"="); ok {
			value = rest
		}
	}
	return value
}

func (j job) step(l lab, name string) *process {
	l.Helper()
	dir := filepath.Join(checkout, "ci/step-registry/nodelife", strings.ReplaceAll(name, "-", "/"))
	script, err := filepath.Abs(filepath.Join(dir, "nodelife-"+name+"-commands.sh"))
	l.check(err)
	p := l.command("bash", script)
	p.cmd.Env = append(slices.Clone(j), "ARTIFACT_DIR="+p.artifacts)
	return p
}

func abortedStep(l lab) {
	l.step("an aborted step and the post step leave nothing", func(l lab) {
		l.awaitFit("machineset-scale")
		before, job := l.snapshot(), l.job("aws")
		run := job.step(l, "run").with("NODELIFE_SCENARIOS=machineset-scale", "NODELIFE_SETTLE=5m")
		run.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		// The grace period runs out while the instance is still being deleted.
		run.reach(joined).signal(syscall.SIGINT, syscall.SIGTERM).reach("cleaning up: MachineSet")
		l.check(syscall.Kill(-run.cmd.Process.Pid, syscall.SIGKILL))
		if result := run.wait().result(); result.Verdict != "interrupted" || len(result.Leftovers) == 0 {
			l.Errorf("result.json has %+v", result)
		}
		job.step(l, "cleanup").wait().is(0, "the cluster is clean")
		l.unchanged(before)
	})
}

func awkwardButHealthy(l lab) {
	l.longStep("a trailing dot, upper case and late addresses pass", func(l lab) {
		l.awaitFit("machineset-scale")
		for _, quirk := range []string{"name-has-trailing-dot", "name-in-upper-case", "addresses-come-late"} {
			l.fault(quirk)
		}
		before := l.snapshot()
		l.disrupt("machineset-scale").wait().is(0)
		l.unchanged(before)
	})
}

func outOfQuota(l lab) {
	l.longStep("a full account is not a regression", func(l lab) {
		l.awaitFit("machineset-scale")
		before := l.snapshot()
		l.fault("cloud-out-of-quota")
		l.disrupt("machineset-scale").wait().is(11, "out of quota or capacity")
		l.unchanged(before)
	})
}

// refusals checks that each wrong setting ends a scenario with the name of the setting, having made nothing.
func (l lab) refusals(scenario string, cases map[string][]string) {
	for want, variables := range cases {
		l.step("refused with "+want, func(l lab) {
			l.awaitFit(scenario)
			before, writes := l.snapshot(), l.writes()
			l.disrupt(scenario).with(variables...).wait().is(11, want)
			for _, write := range l.writes()[len(writes):] {
				if !strings.Contains(write, "/leases") {
					l.Errorf("it made a change: %s", write)
				}
			}
			l.unchanged(before)
		})
	}
}

func TestAHostIsEnrolledWhenNoneIsFree(t *testing.T) {
	onLab(t, "baremetal", func(l lab) {
		l.awaitFit("baremetal-worker")
		l.sh(machineAPI + "delete baremetalhost spare-0 --wait")
		before := l.snapshot()
		l.disrupt("machineset-scale").wait().is(0, "cleaning up: baremetalhosts")
		l.unchanged(before)

		l.sh(machineAPI + "delete secret extraworkers-secret")
		before = l.snapshot()
		l.disrupt("baremetal-worker").wait().is(11, "extraworkers-secret")
		l.unchanged(before)
	})
}

func metalByHand(l lab) {
	hosts, err := os.ReadFile(os.Getenv("NODELIFE_BAREMETAL_HOSTS"))
	l.check(err)
	file := func(old, replacement string) string {
		return "NODELIFE_BAREMETAL_HOSTS=" + l.write("hosts.yaml", strings.ReplaceAll(string(hosts), old, replacement))
	}
	member := l.workers()[0]
	noSpare := file("spare: true", "spare: false")
	l.refusals("baremetal-worker", map[string][]string{
		"NODELIFE_BAREMETAL_HOSTS":  {"NODELIFE_BAREMETAL_HOSTS="},
		"NODELIFE_BAREMETAL_ISO":    {"NODELIFE_BAREMETAL_ISO="},
		"NODELIFE_BAREMETAL_SPARES": {noSpare},
		"bmc_pass":                  {file(secretPrefix, secretPrefix+"wrong-")},
		"Node " + member:            {noSpare, "NODELIFE_BAREMETAL_SPARES=" + strings.Split(member, ".")[0]},
	})
	l.step("a sample of kill points", func(l lab) { l.sample(l.killer(), "baremetal-worker", 8) })
}

func vSphereByHand(l lab) {
	l.refusals("vsphere-upi-worker", map[string][]string{
		"GOVC_PASSWORD":             {"GOVC_PASSWORD=" + secretPrefix + "wrong"},
		"GOVC_URL":                  {"GOVC_URL=", "GOVC_USERNAME=", "GOVC_PASSWORD=", "GOVC_TLS_CA_CERTS=/nonexistent"},
		"no-such-template":          {"NODELIFE_VSPHERE_TEMPLATE=no-such-template"},
		"NODELIFE_VSPHERE_TEMPLATE": {"NODELIFE_VSPHERE_TEMPLATE="},
	})
	l.step("strangers' CSRs stay pending", strangersStayPending)
	l.longStep("a VM that outlives its cluster", func(l lab) {
		l.awaitFit("vsphere-upi-worker")
		before, k := l.snapshot(), l.killer()
		run := l.disrupt("vsphere-upi-worker")
		k.run(run, func(_ int, write string) bool { return write == "vCenter CloneVM" })
		ours := func() bool { return strings.Contains(l.sh("nodelife-lab inventory"), "nodelife-") }
		l.until(func() error { // The clone is a task, which goes on without the run.
			if !ours() {
				return errors.New("no VM was made")
			}
			return nil
		})
		l.nodelife("cleanup", "--kubeconfig=/nonexistent", "--artifact-dir", run.artifacts).with(k.env...).wait().is(12, "is gone")
		if ours() {
			l.Error("the VM is still there")
		}
		l.nodelife("cleanup").with(k.env...).wait().is(0)
		l.unchanged(before)
	})
}
