package container

import (
	"fmt"
	"go/version"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// programs are shell scripts by name. An empty one is not installed.
type programs map[string]string

// fitDebian is a machine on which root can run the lab directly.
var fitDebian = programs{
	"uname":   `[ "$1" = -s ] && echo Linux || echo 6.1.0-18-amd64`,
	"id":      "echo 0",
	"unshare": "true",
	"go":      goProgram("1.99.0", "auto"),
	"apt-get": "true",
	"curl":    "true",
	"python3": "true",
	"stat":    "echo ext2/ext3",
	"getconf": `[ "$1" = PAGE_SIZE ] && echo 4096 || echo 4000000`,
	"sudo":    `case $1 in --*) echo "sudo $1" >&2; shift;; esac; BY_SUDO=sudo- exec "$@"`,
	"git":     "echo /",
	"make":    `echo "directly: $* $NODELIFE_ON_LAB_HOST"`,
}

const (
	user       = "echo 1000"
	mac        = "echo Darwin"
	rootful    = "6.8.0 16000000000"
	debian12   = "ID=debian\nVERSION_ID=\"12\""
	fedora     = "ID=fedora\nVERSION_ID=43"
	inTheImage = "hack/container/inside.sh make test"
)

func goProgram(release, toolchain string) string {
	return fmt.Sprintf(`[ "$2" = GOVERSION ] && echo go%s || echo %s`, release, toolchain)
}

// engine answers info with that line, has no image, and prints any other command.
func engine(info string) string {
	return `case $1 in info) echo "` + info + `";; image) false;; *) echo "$BY_SUDO${0##*/} $*";; esac`
}

// machine is fitDebian with differences.
type machine struct {
	osRelease string
	programs  programs
	env       []string
}

// makeTest runs hack/lab-host.sh as make test does. It returns the output, the exit code, and the inotify limit afterwards.
func (m machine) makeTest(t *testing.T) (string, int, string) {
	t.Helper()
	dir := t.TempDir()
	write := func(name, content string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(content+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		return path
	}
	installed := maps.Clone(fitDebian)
	maps.Copy(installed, m.programs)
	for name, script := range installed {
		if script != "" {
			write(name, "#!/bin/sh\n"+script)
		}
	}
	for _, name := range []string{"awk", "bash", "cat", "cksum", "cut", "dirname", "head", "sort"} {
		path, err := exec.LookPath(name)
		if err == nil {
			err = os.Symlink(path, filepath.Join(dir, name))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	limit := write("limit", "128")
	cmd := exec.CommandContext(t.Context(), "../lab-host.sh", "make", "test")
	cmd.Env = append(m.env, "PATH="+dir, "OS_RELEASE="+write("os-release", m.osRelease), "INOTIFY_LIMIT="+limit, "NODELIFE_LABS_AT_ONCE=4")
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(output), cmd.ProcessState.ExitCode(), strings.TrimSpace(read(t, limit))
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestWhereTheLabRuns(t *testing.T) {
	const directly = "directly: test true"
	podman, docker := engine(rootful), engine(rootful+" [name=seccomp]")
	for name, test := range map[string]struct {
		machine
		want string
	}{
		"root on Debian 12":       {machine{debian12, programs{"podman": podman}, nil}, directly},
		"Go that fetches its own": {machine{debian12, programs{"go": goProgram("1.22.0", "auto")}, nil}, directly},
		"Debian 13 and no engine": {machine{"ID=debian\nVERSION_ID=13", nil, nil}, directly},
		"Ubuntu 24.04":            {machine{"ID=ubuntu\nVERSION_ID=24.04", programs{"docker": docker}, nil}, "docker run"},
		"Debian without Go":       {machine{debian12, programs{"go": "", "podman": podman}, nil}, "podman run"},
		"podman by choice":        {machine{debian12, programs{"podman": podman}, []string{"NODELIFE_CONTAINER=podman"}}, "podman run"},
		"a user on Fedora":        {machine{fedora, programs{"id": user, "podman": podman}, nil}, "sudo-podman run"},
		"a user of Docker":        {machine{fedora, programs{"id": user, "podman": podman, "docker": docker}, nil}, "docker run"},
		"Docker's client alone":   {machine{fedora, programs{"podman": podman, "docker": "false"}, nil}, "podman run"},
		"a Mac":                   {machine{"false", programs{"uname": mac, "id": user, "podman": podman}, nil}, "podman run"},
	} {
		t.Run(name, func(t *testing.T) {
			output, code, limit := test.makeTest(t)
			lines := strings.Split(strings.TrimSpace(output), "\n")
			last := lines[len(lines)-1]
			if code != 0 || !strings.HasPrefix(last, test.want) {
				t.Fatalf("exit code %d, want 0 and %q:\n%s", code, test.want, output)
			}
			if test.want != directly && !strings.HasSuffix(last, inTheImage) {
				t.Errorf("the container does not run %q: %s", inTheImage, last)
			}
			if raised := limit == "2048"; raised != (test.want == directly) {
				t.Errorf("the inotify limit is %s; only the machine that runs the labs raises it", limit)
			}
		})
	}
}

func TestAllThatIsMissingIsNamedAtOnce(t *testing.T) {
	for name, test := range map[string]struct {
		machine
		want []string
	}{
		"a user on a bare Debian": {
			machine{debian12, programs{"id": user, "go": "", "curl": "", "python3": "false"}, nil},
			[]string{"apt-get install podman", `sudo env "PATH=$PATH" make test`, "install Go", "install curl", "install python3-venv"},
		},
		"sudo hides Go": {
			machine{debian12, programs{"go": ""}, []string{"SUDO_USER=me"}},
			[]string{"install podman", `sudo resets PATH, so use sudo env "PATH=$PATH" make test`},
		},
		"an old Go that stays local": {
			machine{debian12, programs{"go": goProgram("1.26.2", "local")}, nil},
			[]string{"install podman", "GOTOOLCHAIN=auto"},
		},
		"Debian's own Go": {
			machine{debian12, programs{"go": goProgram("1.19.8", "")}, nil},
			[]string{"install podman", "Go 1.19.8 is too old"},
		},
		"a plain container": {
			machine{debian12, programs{"unshare": "false", "stat": "echo overlayfs"}, []string{"NODELIFE_CONTAINER=none"}},
			[]string{"--privileged", "NODELIFE_LAB_DIR"},
		},
		"Fedora":       {machine{fedora, programs{"apt-get": ""}, nil}, []string{"sudo dnf install podman"}},
		"Ubuntu 22.04": {machine{"ID=ubuntu\nVERSION_ID=22.04", nil, nil}, []string{"sudo apt-get install podman"}},
		"RHEL 8":       {machine{"ID=rhel", programs{"podman": engine("4.18.0-553.el8 16000000000")}, nil}, []string{"older than 5.13"}},
		"a bare Mac":   {machine{"false", programs{"uname": mac}, nil}, []string{"brew install podman"}},
		"a Mac's default machine": {
			machine{"false", programs{"uname": mac, "podman": engine("6.8.0 2000000000 rootless")}, nil},
			[]string{"podman machine set --rootful", "podman machine set --memory"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			output, code, _ := test.makeTest(t)
			if code != 2 || strings.Count(output, "\n  - ") != len(test.want) {
				t.Errorf("exit code %d, want 2 and %d things named:\n%s", code, len(test.want), output)
			}
			for _, want := range test.want {
				if !strings.Contains(output, want) {
					t.Errorf("the message lacks %q:\n%s", want, output)
				}
			}
		})
	}
}

func TestSettingsPassSudoByName(t *testing.T) {
	env := []string{"LABS=2", "NODELIFE_TEST_LONG=true", "https_proxy=http://me:hunter2@proxy.test"}
	output, _, _ := machine{fedora, programs{"id": user, "podman": engine(rootful)}, env}.makeTest(t)
	for _, want := range []string{
		"sudo --preserve-env=https_proxy,LABS,NODELIFE_TEST_LONG", "--build-arg https_proxy ", "--env LABS ", "--env NODELIFE_TEST_LONG ",
	} {
		if !strings.Contains(output, want) {
			t.Errorf("the commands lack %q:\n%s", want, output)
		}
	}
	if strings.Contains(output, "hunter2") {
		t.Errorf("a command line holds the proxy's password:\n%s", output)
	}
}

// The container's go would otherwise fetch a second toolchain at each new volume.
func TestTheContainerHasTheGoThatTheModulesNeed(t *testing.T) {
	has := regexp.MustCompile(`GO_VERSION=(\S+)`).FindStringSubmatch(read(t, "Containerfile"))[1]
	for _, module := range []string{"../../go.mod", "../lab/go.mod"} {
		needs := regexp.MustCompile(`(?m)^go (\S+)`).FindStringSubmatch(read(t, module))[1]
		if version.Compare("go"+has, "go"+needs) < 0 {
			t.Errorf("%s needs Go %s, and the container has %s", module, needs, has)
		}
	}
}
