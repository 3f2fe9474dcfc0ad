// Package hostconfig compares a host with a rendered config, in everything in which that differs from another one.
//
// Its rules follow the machine-config daemon's source. Files, keys and password hashes are secrets: the script that it sends to the
// host holds only paths and names, the host answers with digests, and neither gets into a finding.
package hostconfig

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/state/probed"
)

// Functions starts every script. A line for each question follows, which calls one of the functions and prints one line.
//
//go:embed look.sh
var Functions string

// OnHost runs a script on the host, and returns up to 4 KB of its output.
type OnHost func(ctx context.Context, script string) (string, error)

// Plan holds what must be true of a host.
type Plan struct {
	wanted, other string
	claims        []claim
}

// claim is one thing in which the configs differ.
type claim struct {
	part    probed.Part
	subject string
	// questions are put to the host, and judge gets an answer to each.
	questions []question
	judge     func(answers []string) ruling
}

// question is a line of the script, and the most bytes that its answer is expected to take.
type question struct {
	line string
	size int
}

func ask(function, subject string, size int) question {
	return question{function + " " + text.ShellWord(subject), size}
}

// ruling is a claim's outcome. The zero value says that the host is right.
type ruling struct{ wrong, unjudged string }

var right = ruling{}

func wrong(format string, args ...any) ruling { return ruling{wrong: fmt.Sprintf(format, args...)} }

func unjudged(why string) ruling { return ruling{unjudged: why} }

// cannotJudge is a difference about which no answer of the host's could decide.
func cannotJudge(part probed.Part, subject, why string) claim {
	return claim{part: part, subject: subject, judge: func([]string) ruling { return unjudged(why) }}
}

// Compare returns what must be true of a host that is as wanted says, wherever that differs from other.
// What only other has must have gone. Before, which may be nil, is the host's kernel command line from before it had either.
func Compare(wanted, other *mcfgv1.MachineConfig, before Arguments) (*Plan, error) {
	want, wantErr := parse(wanted)
	was, otherErr := parse(other)
	if err := errors.Join(wantErr, otherErr); err != nil {
		return nil, err
	}
	claims := slices.Concat(
		pathClaims(want, was), enablementClaims(want, was), userClaims(want, was),
		argumentClaims(want, was, before), extensionClaims(want, was), kernelClaims(want, was), imageClaims(want, was),
		sectionClaims(want, was))
	return &Plan{wanted: wanted.Name, other: other.Name, claims: claims}, nil
}

// judgedSections have claims of their own, or say nothing about the host.
var judgedSections = []string{"storage.files", "systemd.units", "passwd.users"}

func sectionClaims(want, other config) (claims []claim) {
	const why = "the daemon does not apply it to a running host"
	for _, name := range keysOf(want.sections, other.sections) {
		differs := !reflect.DeepEqual(want.sections[name], other.sections[name])
		if differs && !slices.Contains(judgedSections, name) && !strings.HasPrefix(name, "ignition.") {
			claims = append(claims, cannotJudge(probed.Section, "section "+name, why))
		}
	}
	if want.FIPS != other.FIPS {
		claims = append(claims, cannotJudge(probed.Section, "FIPS mode", why))
	}
	return claims
}

// keysOf returns the keys of both maps, sorted.
func keysOf[T any](a, b map[string]T) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Look asks the host, and judges every claim.
func (p *Plan) Look(ctx context.Context, onHost OnHost) (probed.HostConfig, error) {
	var questions []question
	for _, each := range p.claims {
		questions = append(questions, each.questions...)
	}
	answered, err := askAll(ctx, onHost, questions)
	if err != nil {
		return probed.HostConfig{}, err
	}
	found := probed.HostConfig{Wanted: p.wanted, Other: p.other}
	for _, each := range p.claims {
		var answers []string
		for _, asked := range each.questions {
			answers = append(answers, answered[asked.line])
		}
		r := each.judge(answers)
		difference := probed.Difference{Part: each.part, Subject: each.subject, Detail: r.wrong + r.unjudged}
		switch {
		case r.wrong != "":
			found.Wrong = append(found.Wrong, difference)
		case r.unjudged != "":
			found.Unjudged = append(found.Unjudged, difference)
		default:
			found.Right = append(found.Right, difference)
		}
	}
	return found, nil
}

// mostAnswered leaves a margin below the 4 KB that a pod's status holds.
const mostAnswered = 3900

// askAll puts each question once, in as few scripts as the size of the answers allows.
func askAll(ctx context.Context, onHost OnHost, questions []question) (map[string]string, error) {
	var batches [][]string
	answered, room := map[string]string{}, 0
	for _, each := range questions {
		if _, asked := answered[each.line]; asked {
			continue
		}
		answered[each.line] = ""
		if each.size > room {
			batches, room = append(batches, nil), mostAnswered
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], each.line)
		room -= each.size
	}
	for _, lines := range batches {
		output, err := onHost(ctx, Functions+strings.Join(lines, "\n")+"\n")
		if err != nil {
			return nil, withoutAnswers(err)
		}
		// The kubelet drops the start of an output that is too long, so the first line shows that all is there.
		answers, whole := strings.CutPrefix(output, Heading+"\n")
		if !whole || strings.Count(answers, "\n") != len(lines) {
			return nil, fmt.Errorf("the host did not answer each of %d questions with one line", len(lines))
		}
		for i, answer := range strings.Split(answers, "\n")[:len(lines)] {
			answered[lines[i]] = answer
		}
	}
	return answered, nil
}

// withoutAnswers drops what a script had printed before it failed, as that holds digests.
func withoutAnswers(err error) error {
	if failed, ok := errors.AsType[*check.ScriptError](err); ok {
		return &check.ScriptError{Status: failed.Status, Stderr: failed.Stderr}
	}
	return err
}

// Heading is the first line of a script's output.
const Heading = "answers"
