package ci

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// recorder stands in for nodelife. With HANG set it waits for a signal, and then takes a while to clean up.
const recorder = `#!/bin/bash
echo "$*" >"${RECORD}/args"
env >"${RECORD}/env"
if [[ "$1" == run ]]; then echo entries >"${ARTIFACT_DIR}/nodelife-ledger.json"; fi
if [[ -n "${HANG:-}" ]]; then
  trap 'echo TERM >>"${RECORD}/signals"' TERM
  touch "${RECORD}/ready"
  until [[ -f "${RECORD}/release" ]] || ((SECONDS > 60)); do sleep 0.02; done
fi
exit "${EXIT:-0}"
`

// job is a directory laid out as a step finds it: shared, profile, and artifacts for each step.
type job struct {
	t   *testing.T
	dir string
	env []string
}

func newJob(t *testing.T, files map[string]string, env ...string) *job {
	t.Helper()
	j := &job{t: t, dir: t.TempDir(), env: env}
	j.write("bin/nodelife", recorder)
	j.write("shared/kubeconfig", "kind: Config")
	for name, text := range files {
		j.write(name, text)
	}
	return j
}

func (j *job) path(name string) string { return filepath.Join(j.dir, name) }

func (j *job) write(name, text string) {
	j.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(j.path(name)), 0o700), os.WriteFile(j.path(name), []byte(text), 0o700)); err != nil {
		j.t.Fatal(err)
	}
}

func (j *job) has(name string) bool {
	_, err := os.Stat(j.path(name))
	return err == nil
}

func (j *job) await(name string) {
	j.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !j.has(name); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			j.t.Fatalf("%s did not appear", name)
		}
	}
}

// start runs a step as ci-operator does: its text as an argument of bash, and nothing of our environment.
func (j *job) start(step string) (cmd *exec.Cmd, output *strings.Builder) {
	j.t.Helper()
	ctx, cancel := context.WithTimeout(j.t.Context(), 3*time.Minute)
	j.t.Cleanup(cancel)
	script := read(j.t, filepath.Join(registryRoot, "nodelife", strings.ReplaceAll(step, "-", "/"), "nodelife-"+step+"-commands.sh"))
	cmd = exec.CommandContext(ctx, "bash", "-c", "set -eu\n"+script)
	cmd.Dir = j.dir
	cmd.Env = append([]string{
		"PATH=" + j.path("bin") + ":" + os.Getenv("PATH"), "RECORD=" + j.dir,
		"SHARED_DIR=" + j.path("shared"), "CLUSTER_PROFILE_DIR=" + j.path("profile"), "ARTIFACT_DIR=" + j.path(step),
	}, j.env...)
	output = &strings.Builder{}
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Start(); err != nil {
		j.t.Fatal(err)
	}
	return cmd, output
}

func (j *job) run(step string, wantExit int) string {
	j.t.Helper()
	cmd, output := j.start(step)
	err := cmd.Wait()
	if cmd.ProcessState.ExitCode() != wantExit {
		j.t.Fatalf("the %s step ended with %v, want exit %d:\n%s", step, err, wantExit, output)
	}
	return output.String()
}

// recorded returns the lines of one of the recorder's files, with the job's directory left out.
func (j *job) recorded(name string) []string {
	j.t.Helper()
	return strings.Split(strings.TrimSpace(strings.ReplaceAll(read(j.t, j.path(name)), j.dir+"/", "")), "\n")
}

const hosts = `- name: worker-00
  bmc_pass: s3cret
- ip: 192.0.2.5
  name: worker-a-00
- name: "worker-a-01"
`

func TestStepsPassOnEachPlatformsSettings(t *testing.T) {
	for name, tc := range map[string]struct {
		files      map[string]string
		env        []string
		want, lack []string
	}{
		"aws": {
			files: map[string]string{"profile/.awscred": "s3cret"},
			env:   []string{"CLUSTER_TYPE=aws", "NODELIFE_REQUIRE=a,b", "NODELIFE_SHARD="},
			want:  []string{"AWS_SHARED_CREDENTIALS_FILE=profile/.awscred", "KUBECONFIG=shared/kubeconfig", "NODELIFE_REQUIRE=a,b"},
			lack:  []string{"NODELIFE_SHARD"},
		},
		"azure": {
			files: map[string]string{"profile/osServicePrincipal.json": "s3cret", "profile/.awscred": "for DNS"},
			env:   []string{"CLUSTER_TYPE=azure4", "KUBECONFIG=a:b"},
			want:  []string{"AZURE_AUTH_LOCATION=profile/osServicePrincipal.json", "KUBECONFIG=a:b"},
			lack:  []string{"AWS_"},
		},
		"aws with the role chain alone": {
			files: map[string]string{"roles": "[default]"},
			env:   []string{"CLUSTER_TYPE=aws", "NODELIFE_AWS_CONFIG=roles"},
			want:  []string{"AWS_CONFIG_FILE=roles"},
			lack:  []string{"AWS_SHARED"},
		},
		"azure stack hub": {
			files: map[string]string{"shared/osServicePrincipal.json": "s3cret", "profile/ca.pem": "PEM"},
			env:   []string{"CLUSTER_TYPE=azurestack"},
			want:  []string{"AZURE_AUTH_LOCATION=shared/osServicePrincipal.json", "NODELIFE_AZURE_CA_FILE=profile/ca.pem"},
		},
		"the bare-metal lab": {
			files: map[string]string{
				"shared/hosts.yaml":   hosts,
				"shared/cluster_name": "ci-op-x\n",
				"profile/base_domain": "lab.example\n",
			},
			want: []string{"NODELIFE_BAREMETAL_DOMAIN=ci-op-x.lab.example"},
		},
		"vsphere": {
			files: map[string]string{"shared/govc.sh": "export GOVC_PASSWORD=s3cret GOVC_NETWORK=$unset"},
			env:   []string{"CLUSTER_TYPE=vsphere"},
			want:  []string{"GOVC_PASSWORD=s3cret"},
		},
		"metal with day-2 hosts": {
			files: map[string]string{
				"shared/hosts.yaml": hosts, "shared/proxy-conf.sh": "export HTTPS_PROXY=p",
				"shared/nodelife-env.sh": "export NODELIFE_BAREMETAL_ISO=iso",
			},
			env: []string{"ADDITIONAL_WORKERS_DAY2=true", "NODELIFE_BAREMETAL_SPARES="},
			want: []string{
				"NODELIFE_BAREMETAL_HOSTS=shared/hosts.yaml", "NODELIFE_BAREMETAL_SPARES=worker-a-00,worker-a-01",
				"HTTPS_PROXY=p", "NODELIFE_BAREMETAL_ISO=iso",
			},
		},
		"metal with a named spare": {
			files: map[string]string{"shared/hosts.yaml": hosts},
			env:   []string{"ADDITIONAL_WORKERS_DAY2=true", "NODELIFE_BAREMETAL_SPARES=mine"},
			want:  []string{"NODELIFE_BAREMETAL_SPARES=mine"},
		},
		"metal whose additional hosts were installed": {
			files: map[string]string{"shared/hosts.yaml": hosts},
			lack:  []string{"NODELIFE_BAREMETAL_SPARES"},
		},
	} {
		for _, step := range []string{"run", "cleanup"} {
			t.Run(name+"/"+step, func(t *testing.T) {
				j := newJob(t, tc.files, tc.env...)
				if output := j.run(step, 0); output != "" {
					t.Errorf("the step printed %q", output)
				}
				env := j.recorded("env")
				for _, want := range tc.want {
					if !slices.Contains(env, want) {
						t.Errorf("%s is not in %q", want, env)
					}
				}
				for _, prefix := range tc.lack {
					if slices.ContainsFunc(env, func(v string) bool { return strings.HasPrefix(v, prefix) }) {
						t.Errorf("%s is in %q", prefix, env)
					}
				}
			})
		}
	}
}

func TestRunStepPassesOnScenariosTemplateAndExitCode(t *testing.T) {
	j := newJob(t, map[string]string{"shared/ova_url.txt": "https://mirror.example/x/rhcos.ova\n"}, "NODELIFE_SCENARIOS=a, b\n*", "EXIT=10")
	j.run("run", 10)
	if got := j.recorded("args")[0]; got != "run --allow-disruption a b *" {
		t.Errorf("ran nodelife %s", got)
	}
	if env := j.recorded("env"); !slices.Contains(env, "NODELIFE_VSPHERE_TEMPLATE=rhcos.ova") {
		t.Errorf("no template in %q", env)
	}
}

func TestAnAbortIsOneSignalAndTheLedgerReachesCleanup(t *testing.T) {
	j := newJob(t, nil, "HANG=1", "EXIT=130")
	cmd, output := j.start("run")
	j.await("ready")
	if err := cmd.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	j.await("signals")
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	// Time for a second signal to arrive, or for the step to exit early, if it is going to.
	time.Sleep(300 * time.Millisecond)
	if j.has("shared/nodelife-ledger.json") {
		t.Error("the step did not wait for nodelife")
	}
	j.write("release", "")
	err := cmd.Wait()
	if cmd.ProcessState.ExitCode() != 130 || len(j.recorded("signals")) != 1 {
		t.Fatalf("the step ended with %v after passing on %v:\n%s", err, j.recorded("signals"), output)
	}

	j.env = []string{"EXIT=12"}
	j.run("cleanup", 12)
	if args := j.recorded("args")[0]; args != "cleanup --artifact-dir cleanup" || !j.has("cleanup/nodelife-ledger.json") {
		t.Errorf("nodelife %s did not get the ledger", args)
	}
}

func TestCleanupAfterAFailedInstallSucceeds(t *testing.T) {
	j := newJob(t, map[string]string{"shared/kubeconfig": ""})
	if output := j.run("cleanup", 0); j.has("args") || !strings.Contains(output, "nothing to clean up") {
		t.Errorf("the step should say that there is no cluster, and not run nodelife: %q", output)
	}
}

func TestProwgensShardBecomesOurs(t *testing.T) {
	j := newJob(t, nil, "SHARD_ARGS=--shard-count 4 --shard-id 2")
	j.run("run", 0)
	if !slices.Contains(j.recorded("env"), "NODELIFE_SHARD=2/4") {
		t.Errorf("no shard in %q", j.recorded("env"))
	}
	if output := newJob(t, nil, "SHARD_ARGS=--shard 2").run("run", 2); !strings.Contains(output, "SHARD_ARGS is '--shard 2'") {
		t.Errorf("the step printed %q", output)
	}
}

func TestOnlyADisruptiveSuiteRunsWithoutTheNodeMonitor(t *testing.T) {
	files := map[string]string{"bin/openshift-tests": recorder, "bin/oc": "#!/bin/bash\necho found\n"}
	for suite, want := range map[string]string{
		"":             "run nodelife/harmless --junit-dir extension/junit",
		"nodelife/all": "run nodelife/all --junit-dir extension/junit --disable-monitor=node-lifecycle",
	} {
		j := newJob(t, files, "NODELIFE_SUITE="+suite, "EXTENSION_IMAGE=image")
		j.write("extension/.keep", "")
		j.run("extension", 0)
		if got := j.recorded("args")[0]; got != want {
			t.Errorf("openshift-tests was called with %q, want %q", got, want)
		}
	}
}

func TestTheExtensionStepPassesOnTheTemplate(t *testing.T) {
	j := newJob(t, map[string]string{
		"bin/openshift-tests": recorder, "bin/oc": "#!/bin/bash\necho found\n",
		"shared/ova_url.txt": "https://mirror.example/x/rhcos.ova\n",
	}, "EXTENSION_IMAGE=image", "NODELIFE_VSPHERE_TEMPLATE=")
	j.run("extension", 0)
	if env := j.recorded("env"); !slices.Contains(env, "NODELIFE_VSPHERE_TEMPLATE=rhcos.ova") {
		t.Errorf("no template in %q", env)
	}
}

func TestTheImageIsMadeForTheFirstDayTwoHost(t *testing.T) {
	const note = "#!/bin/bash\necho \"$*\" >\"${RECORD}/${0##*/}\"\n"
	files := map[string]string{
		"bin/oc": note, "bin/scp": note, "shared/cluster_name": "ci-op-x\n", "profile/base_domain": "lab.example\n",
		"shared/hosts.yaml": "- mac: 52:54:00:00:00:01\n  name: worker-00\n  root_device: /dev/sdz\n" +
			"- mac: \"52:54:00:00:00:02\"\n  provisioning_mac: 52:54:00:00:00:ff\n  name: 'worker-a-00'\n  root_device: /dev/sda\n" +
			"- mac: 52:54:00:00:00:03\n  name: worker-a-01\n",
	}
	j := newJob(t, files, "AUX_HOST=aux.example")
	j.run("metal-image", 0)
	const hostFlags = "--mac-address=52:54:00:00:00:02 --hostname=worker-a-00.ci-op-x.lab.example --root-device-hint=deviceName:/dev/sda"
	if oc := j.recorded("oc")[0]; !strings.HasSuffix(oc, hostFlags) {
		t.Errorf("it ran oc %s", oc)
	}
	j.run("run", 0)
	for _, want := range []string{
		"NODELIFE_BAREMETAL_ISO=http://aux.example/ci-op-x/nodelife.iso",
		"NODELIFE_BAREMETAL_SPARES=worker-a-00",
	} {
		if !slices.Contains(j.recorded("env"), want) {
			t.Errorf("the run step lacks %s", want)
		}
	}
	if output := newJob(t, files).run("metal-image", 11); !strings.Contains(output, "must set AUX_HOST") {
		t.Errorf("without AUX_HOST the step printed %q", output)
	}
	files["shared/hosts.yaml"] = "- name: worker-00\n  mac: 52:54:00:00:00:01\n"
	if output := newJob(t, files, "AUX_HOST=aux.example").run("metal-image", 11); !strings.Contains(output, "no day-2 host") {
		t.Errorf("without a spare the step printed %q", output)
	}
}
