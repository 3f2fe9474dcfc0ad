package hostconfig

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/state/probed"
)

const (
	unitDirectory = "/etc/systemd/system"
	defaultMode   = 0o644
	// What a path may hold besides a regular file, in the script's words.
	nothing, masked = "none", "masked"
)

// content is what a config puts at one path: a file, a unit, a unit's mask or a drop-in.
type content struct {
	part    probed.Part
	subject string
	// holds is a digest, or masked.
	holds       string
	mode        int
	user, group string
	// unreadable says why the digest is not known.
	unreadable string
}

func contentsOf(c config) map[string]content {
	all := map[string]content{}
	for _, file := range c.Storage.Files {
		// The daemon drops the setuid, setgid and sticky bits.
		at := content{
			part: probed.File, subject: "file " + file.Path,
			mode: ptr.Deref(file.Mode, defaultMode) & 0o777, user: file.User.String(), group: file.Group.String(),
		}
		text, err := Contents(file.Contents.Source, file.Contents.Compression, mostUnpacked)
		at.holds = Digest(text)
		if err != nil {
			at.holds, at.unreadable = Digest(file.Contents.Source), err.Error()
		}
		all[file.Path] = at
	}
	ofUnit := func(subject, holds string) content {
		return content{part: probed.SystemdUnit, subject: subject, holds: holds, mode: defaultMode, user: "0", group: "0"}
	}
	for _, u := range c.Systemd.Units {
		if u.Mask {
			all[path.Join(unitDirectory, u.Name)] = ofUnit("unit "+u.Name, masked)
		} else if u.Contents != "" {
			all[path.Join(unitDirectory, u.Name)] = ofUnit("unit "+u.Name, Digest(u.Contents))
		}
		for _, dropin := range u.Dropins {
			if dropin.Contents != "" { // The daemon removes an empty one.
				subject := fmt.Sprintf("drop-in %s of unit %s", dropin.Name, u.Name)
				all[path.Join(unitDirectory, u.Name+".d", dropin.Name)] = ofUnit(subject, Digest(dropin.Contents))
			}
		}
	}
	return all
}

// rewrittenByDaemon holds the files that the daemon keeps current from other sources, whatever a config says of them.
var rewrittenByDaemon = map[string]bool{
	"/etc/kubernetes/kubelet-ca.crt":                                             true,
	"/etc/kubernetes/static-pod-resources/configmaps/cloud-config/ca-bundle.pem": true,
	"/etc/mco/internal-registry-pull-secret.json":                                true,
}

// whyKept says why the daemon is within its rights to leave a path as an earlier config had it, or returns "".
func whyKept(at string, want config) string {
	if at == "/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt" || strings.HasPrefix(at, "/etc/docker/certs.d/") {
		return "the daemon never removes a certificate there"
	}
	for _, u := range want.Systemd.Units {
		if at == path.Join(unitDirectory, u.Name) {
			return "the daemon leaves a unit's file or mask while any MachineConfig still names the unit"
		}
	}
	return ""
}

func pathClaims(want, other config) (claims []claim) {
	wanted, others := contentsOf(want), contentsOf(other)
	for _, at := range keysOf(wanted, others) {
		is, stays := wanted[at]
		was := others[at]
		named := cmp.Or(is, was)
		switch {
		case is == was:
		case rewrittenByDaemon[at]:
			claims = append(claims, cannotJudge(named.part, named.subject, "the daemon writes it from another source too"))
		case named.unreadable != "":
			claims = append(claims, cannotJudge(named.part, named.subject, named.unreadable))
		case stays:
			claims = append(claims, pathClaim(at, is, func(found onDisk) ruling { return found.is(is, was) }))
		default:
			kept := whyKept(at, want)
			claims = append(claims, pathClaim(at, was, func(found onDisk) ruling { return found.isRidOf(was, kept) }))
		}
	}
	return claims
}

// onDisk is the host's answer about a path.
type onDisk struct {
	// shipped is what the OS image has for a path in /etc.
	holds, shipped        string
	mode                  int
	uid, user, gid, group string
}

func pathClaim(at string, named content, judge func(onDisk) ruling) claim {
	return claim{part: named.part, subject: named.subject, questions: []question{askPath(at)}, judge: func(answers []string) ruling {
		return judge(readPath(answers[0]))
	}}
}

func askPath(at string) question { return ask("path", at, 2*digestLength+96) }

func readPath(answer string) onDisk {
	words := fieldsOf(answer, 7)
	mode, _ := strconv.ParseInt(words[2], 8, 32) // A path that holds nothing has no mode.
	return onDisk{words[0], words[1], int(mode) & 0o777, words[3], words[4], words[5], words[6]}
}

// fieldsOf returns at least that many words of an answer. The missing ones are empty.
func fieldsOf(answer string, count int) []string {
	return append(strings.Fields(answer), make([]string, count)...)
}

func (found onDisk) is(want, other content) ruling {
	switch {
	case want.holds == masked && found.holds != masked:
		return wrong("is not masked")
	case want.holds == masked:
		return right
	case found.holds == nothing:
		return wrong("is missing")
	case found.holds == masked:
		return wrong("is masked")
	case found.holds != want.holds && found.holds == other.holds:
		return wrong("has the other config's contents")
	case found.holds != want.holds:
		return wrong("has other contents")
	case found.mode != want.mode:
		return wrong("has mode %04o, not %04o", found.mode, want.mode)
	case want.user != found.uid && want.user != found.user:
		return wrong("belongs to user %s (%s), not %s", found.user, found.uid, want.user)
	case want.group != found.gid && want.group != found.group:
		return wrong("belongs to group %s (%s), not %s", found.group, found.gid, want.group)
	}
	return right
}

// isRidOf judges a path that only the other config has. The daemon puts back a file that came with the OS, and removes any other.
func (found onDisk) isRidOf(other content, whyKept string) ruling {
	switch {
	case found.holds == found.shipped:
		return right
	case whyKept != "":
		return unjudged(whyKept)
	case found.holds == masked && other.holds == masked:
		return wrong("is still masked")
	case found.holds == other.holds:
		return wrong("is still there")
	case found.holds == nothing && other.holds == masked:
		return unjudged("the daemon keeps no copy of what a mask replaces")
	case found.holds == nothing:
		return wrong("is missing, and the OS's own should be back")
	}
	return unjudged("it holds neither the config's contents nor the OS image's, and what it held before is not known")
}
