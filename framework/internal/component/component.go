// Package component says whose bug a failure is: which component of the OCPBUGS project in Jira should look at it first.
//
// The likely cause decides if it has an owner, then the cause, and last the stage. Only codes count, so a sentence may be reworded.
package component

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodelife/nodelife/framework/stage"
)

// Failure is all that the choice rests on. Any field may be empty.
type Failure struct {
	Stage            stage.Stage
	Code, LikelyCode string
	Platform         configv1.PlatformType
	// TestOwner is the component in the name of the test that failed.
	TestOwner string
	// RestsOn is the line behind the likely cause.
	RestsOn string
	// ClusterAPI is true if Cluster API is authoritative for the host's Machine.
	ClusterAPI bool
}

// Of returns the failure's component. It is "" for a fault that is no bug of OpenShift's, such as a lack of quota.
// A code that the tables lack, such as an outside check's, goes by its stage. An outside stage goes to the test's owner.
func Of(f Failure) string {
	code := strings.TrimPrefix(f.Code, bystanderPrefix)
	for _, choose := range []owner{likelyCauses.find(f.LikelyCode), causes.find(code), stages[f.Stage]} {
		if choose == nil {
			continue
		}
		switch name := choose(f); name {
		case noOpinion:
		case noBug:
			return ""
		case machineAPIName:
			if f.ClusterAPI {
				return clusterAPIName
			}
			return name
		default:
			return name
		}
	}
	return cmp.Or(f.TestOwner, unknown)
}

var jiraTag = regexp.MustCompile(`\[Jira:"([^"]+)"\]`)

// InTestName returns the component that a test's name is tagged with, or "".
func InTestName(name string) string {
	if match := jiraTag.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

// bystanderPrefix starts the code of a fault on a node that the scenario was not given.
const bystanderPrefix = "on-bystander-"

// owner returns a component's name, noOpinion or noBug.
type owner func(Failure) string

const (
	noOpinion = ""
	noBug     = "-"
)

// row gives codes to an owner. Spaces part the codes, and a star in one stands for any text.
type row struct {
	owner owner
	codes string
}

// table finds a code's owner. A code that is written out outranks the patterns, of which the first that matches decides.
type table struct {
	exact    map[string]owner
	patterns []row
}

func newTable(rows []row) table {
	t := table{exact: map[string]owner{}}
	for _, each := range rows {
		for code := range strings.FieldsSeq(each.codes) {
			if strings.Contains(code, "*") {
				t.patterns = append(t.patterns, row{each.owner, code})
			} else {
				t.exact[code] = each.owner
			}
		}
	}
	return t
}

// find returns nil for a code that the table lacks.
func (t table) find(code string) owner {
	if found, ok := t.exact[code]; ok {
		return found
	}
	for _, pattern := range t.patterns {
		if matches, _ := path.Match(pattern.codes, code); matches { // A star cannot make a pattern malformed.
			return pattern.owner
		}
	}
	return nil
}
