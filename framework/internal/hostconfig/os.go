package hostconfig

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/state/probed"
)

// unknown is the answer of a host that lacks the means to give another.
const unknown = "unknown"

// Arguments counts a host's kernel arguments by their digests.
type Arguments map[string]int

// argumentsQuestion has room for 100, where RHCOS comes with about 12.
var argumentsQuestion = ask("arguments", "/proc/cmdline", 100*(digestLength+1))

// ReadArguments reads the host's kernel command line. An OS image has arguments of its own, which a config may repeat.
func ReadArguments(ctx context.Context, onHost OnHost) (Arguments, error) {
	answered, err := askAll(ctx, onHost, []question{argumentsQuestion})
	return countOf(strings.Fields(answered[argumentsQuestion.line])), err
}

func countOf(words []string) map[string]int {
	counts := map[string]int{}
	for _, word := range words {
		counts[word]++
	}
	return counts
}

// oneArgument ends at a space outside quotes. An entry of a config may hold several.
var oneArgument = regexp.MustCompile(`(?:"[^"]*"|[^\s"])+`)

func argumentsOf(c config) map[string]int {
	var words []string
	for _, entry := range c.KernelArguments {
		for _, word := range oneArgument.FindAllString(entry, -1) {
			words = append(words, strings.ReplaceAll(word, `"`, ""))
		}
	}
	return countOf(words)
}

// argumentClaims cover the arguments that stay too: for any change, the daemon deletes all of the old ones and appends all of the new.
func argumentClaims(want, other config, before Arguments) (claims []claim) {
	if slices.Equal(want.KernelArguments, other.KernelArguments) {
		return nil
	}
	wanted, others := argumentsOf(want), argumentsOf(other)
	for _, argument := range keysOf(wanted, others) {
		digest, same := Digest(argument), wanted[argument] == others[argument]
		claims = append(claims, claim{
			part: probed.KernelArgument, subject: "kernel argument " + argument, questions: []question{argumentsQuestion},
			judge: func(answers []string) ruling {
				found, most := countOf(strings.Fields(answers[0]))[digest], wanted[argument]+before[digest]
				switch {
				case found == 0 && wanted[argument] > 0:
					return wrong("is not in /proc/cmdline")
				case found <= most, same && before == nil:
					return right
				case most == 0:
					return wrong("is still in /proc/cmdline")
				}
				return wrong("is in /proc/cmdline %d times, not %d", found, most)
			},
		})
	}
	return claims
}

// extensionPackages holds the packages that an extension has had in every release that offers it.
var extensionPackages = map[string][]string{
	"ipsec":                {"NetworkManager-libreswan", "libreswan"},
	"kerberos":             {"krb5-workstation", "libkadm5"},
	"kernel-devel":         {"kernel-devel", "kernel-headers"},
	"sandboxed-containers": {"kata-containers"},
	"sysstat":              {"sysstat"},
	"two-node-ha":          {"pacemaker", "pcs", "fence-agents-all"},
	"usbguard":             {"usbguard"},
	"wasm":                 {"crun-wasm"},
}

// extensionClaims cover the extensions that stay too, if the image changes: the daemon then installs them again.
func extensionClaims(want, other config) (claims []claim) {
	for _, name := range keysOf(countOf(want.Extensions), countOf(other.Extensions)) {
		wanted, had := slices.Contains(want.Extensions, name), slices.Contains(other.Extensions, name)
		if wanted && had && want.OSImageURL == other.OSImageURL {
			continue
		}
		if extensionPackages[name] == nil {
			claims = append(claims, cannotJudge(probed.Extension, "extension "+name, "nodelife does not know its packages"))
		}
		for _, rpm := range extensionPackages[name] {
			questions := []question{ask("package", rpm, 12)}
			if !wanted {
				questions = append(questions, ask("deployments", requestedPackages, 1200))
			}
			claims = append(claims, claim{
				part: probed.Extension, subject: "package " + rpm + " of extension " + name, questions: questions,
				judge: func(answers []string) ruling { return judgePackage(rpm, wanted, answers) },
			})
		}
	}
	return claims
}

func judgePackage(rpm string, wanted bool, answers []string) ruling {
	switch installed := answers[0] == "installed"; {
	case answers[0] == unknown:
		return unjudged("the host has no rpm")
	case installed == wanted:
		return right
	case wanted:
		return wrong("is not installed")
	case strings.Contains(ofBootedDeployment(answers[1], requestedPackages), `"`+rpm+`"`):
		return wrong("is still installed")
	}
	return unjudged("it is installed, and not as a layered package, so the OS image or another package may have brought it")
}

func kernelClaims(want, other config) []claim {
	const usual = "default"
	wanted := cmp.Or(want.KernelType, usual)
	if wanted == cmp.Or(other.KernelType, usual) && (wanted == usual || want.OSImageURL == other.OSImageURL) {
		return nil
	}
	judge := func(answers []string) ruling {
		release, found := answers[0], usual
		switch {
		case fedoraKernel.MatchString(release):
			return unjudged("the daemon does not change the kernel of Fedora CoreOS")
		case realtimeKernel.MatchString(release):
			found = "realtime"
		case strings.HasSuffix(release, "+64k"):
			found = "64k-pages"
		}
		if found != wanted {
			return wrong("is %s (%s), not %s", found, release, wanted)
		}
		return right
	}
	return []claim{{part: probed.KernelType, subject: "the kernel type", questions: []question{ask("kernel", "-r", 70)}, judge: judge}}
}

var (
	// Up to RHEL 9.2 the release has a part such as .rt14, and since then it ends in +rt.
	realtimeKernel = regexp.MustCompile(`\.rt\d+\.|\+rt$`)
	fedoraKernel   = regexp.MustCompile(`\.fc\d+\.`)
)

// The members of a deployment in rpm-ostree's status.
const imageReference, requestedPackages = "container-image-reference", "requested-packages"

func imageClaims(want, other config) []claim {
	if want.OSImageURL == other.OSImageURL || want.OSImageURL == "" {
		return nil
	}
	judge := func(answers []string) ruling {
		booted := strings.Trim(ofBootedDeployment(answers[0], imageReference), `"`)
		switch {
		case booted == "":
			return unjudged("rpm-ostree names no image for the booted deployment")
		case isImage(booted, want.OSImageURL):
			return right
		}
		return wrong("is %s, not %s", booted, want.OSImageURL)
	}
	questions := []question{ask("deployments", imageReference, 1000)}
	return []claim{{part: probed.BootedImage, subject: "the booted image", questions: questions, judge: judge}}
}

// isImage compares a pull spec with rpm-ostree's reference, which starts with a transport.
// An image that was on the host already may go by another repository's name.
func isImage(reference, pullSpec string) bool {
	if _, digest, pinned := strings.Cut(pullSpec, "@"); pinned {
		return strings.HasSuffix(reference, "@"+digest)
	}
	return strings.HasSuffix(reference, ":"+pullSpec) || strings.HasSuffix(reference, "://"+pullSpec)
}

// ofBootedDeployment returns a member of the booted deployment as JSON, or "". The answer has the deployments in order,
// and within one the members in any order. Only the oldest, from a boot image, can lack the member.
func ofBootedDeployment(answer, member string) string {
	var booted, values []string
	for word := range strings.FieldsSeq(answer) {
		if value, found := strings.CutPrefix(word, `"booted":`); found {
			booted = append(booted, value)
		} else if value, found := strings.CutPrefix(word, `"`+member+`":`); found {
			values = append(values, strings.ReplaceAll(value, `\/`, "/"))
		}
	}
	if i := slices.Index(booted, "true"); i >= 0 && i < len(values) {
		return values[i]
	}
	return ""
}
