package catalogue

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/nodelife/nodelife/framework/internal/program"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/scenario"
)

// commonLabels mean something in every suite, even in one where no scenario has them.
var commonLabels = []string{
	string(scenario.Harmless), string(scenario.AddsNode), string(scenario.DisruptsNode), "disruptive", scenario.Core, "on-request",
}

// filterTerm finds the operands of Ginkgo's label expressions: /a pattern/, KEY: OPERATION {VALUES}, or a label.
var filterTerm = regexp.MustCompile(`/(?P<pattern>[^/]*)/` +
	`|(?P<key>[^&|!,()/:]+): *(?i:containsAny|containsAll|consistsOf|isSubsetOf|isEmpty) *(?P<values>\{[^}]*\}|[^&|!,()/]*)` +
	`|[^&|!,()/]+`)

// ParseLabelFilter refuses a label that none of the scenarios has. Ginkgo would take it for one that never matches,
// so a mistyped exclusion would run the very scenario that it was to leave out.
func ParseLabelFilter(expression string, scenarios []scenario.Scenario) (types.LabelFilter, error) {
	matches, err := types.ParseLabelFilter(expression)
	if err != nil {
		return nil, fmt.Errorf("--label-filter %q is not a label expression, such as 'disruptive && !needs:power-switch'", expression)
	}
	known := slices.Clone(commonLabels)
	for _, each := range scenarios {
		known = append(known, each.Labels()...)
	}
	for _, term := range filterTerm.FindAllStringSubmatch(expression, -1) {
		if err := checkTerm(term, known); err != nil {
			return nil, fmt.Errorf("--label-filter: %w", err)
		}
	}
	return matches, nil
}

func checkTerm(term, known []string) error {
	group := func(name string) string { return term[filterTerm.SubexpIndex(name)] }
	if pattern := group("pattern"); pattern != "" {
		compiled, err := regexp.Compile(pattern)
		if err == nil && !slices.ContainsFunc(known, compiled.MatchString) {
			err = fmt.Errorf("no label matches /%s/; %s list -o json shows them all", pattern, program.Name())
		}
		return err
	}
	key := strings.TrimSpace(group("key"))
	if key == "" {
		return checkLabel(strings.Trim(term[0], " /"), known)
	}
	values := strings.Trim(group("values"), "{} ")
	if values == "" {
		return checkLabel(key+":", keysOf(known))
	}
	for value := range strings.SplitSeq(values, ",") {
		if err := checkLabel(key+":"+strings.TrimSpace(value), known); err != nil {
			return err
		}
	}
	return nil
}

// keysOf returns the beginnings of labels such as needs:power-switch.
func keysOf(labels []string) (keys []string) {
	for _, label := range labels {
		if key, _, found := strings.Cut(label, ":"); found {
			keys = append(keys, key+":")
		}
	}
	return keys
}

func checkLabel(label string, known []string) error {
	if label == "" || slices.ContainsFunc(known, func(other string) bool { return strings.EqualFold(label, other) }) {
		return nil
	}
	return fmt.Errorf("unknown label %q: did you mean %s? %s list -o json shows them all",
		label, text.Nearest(label, known), program.Name())
}
