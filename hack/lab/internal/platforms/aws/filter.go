package aws

import (
	"fmt"
	"iter"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// parseFilters returns a test that holds when every filter has a value that matches.
func parseFilters(form url.Values) (func(instance) bool, error) {
	var tests []func(instance) bool
	for name, patterns := range filtersIn(form) {
		field, ok := filterField(name)
		if !ok {
			return nil, invalidFilter(name)
		}
		tests = append(tests, func(i instance) bool {
			return slices.ContainsFunc(field(i), func(value string) bool { return matchesAny(patterns, value) })
		})
	}
	return func(i instance) bool {
		return !slices.ContainsFunc(tests, func(test func(instance) bool) bool { return !test(i) })
	}, nil
}

// filtersIn yields the name and the values of each filter.
func filtersIn(form url.Values) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		for n, name := range list(form, "Filter.%d.Name") {
			if !yield(name, list(form, fmt.Sprintf("Filter.%d.Value.%%d", n+1))) {
				return
			}
		}
	}
}

func invalidFilter(name string) error {
	return badRequest("InvalidParameterValue", "The filter '%s' is invalid", name)
}

func filterField(name string) (func(instance) []string, bool) {
	if key, ok := strings.CutPrefix(name, "tag:"); ok {
		return func(i instance) []string {
			if value, ok := i.tags[key]; ok {
				return []string{value}
			}
			return nil
		}, true
	}
	field, ok := map[string]func(instance) []string{
		"tag-key":             func(i instance) []string { return slices.Collect(maps.Keys(i.tags)) },
		"instance-id":         func(i instance) []string { return []string{i.id} },
		"instance-state-name": func(i instance) []string { return []string{i.stateName()} },
		"availability-zone":   func(i instance) []string { return []string{i.zone} },
		"private-dns-name":    func(i instance) []string { return []string{describe(i).PrivateDNS} },
		"private-ip-address":  func(i instance) []string { return []string{describe(i).PrivateIP} },
	}[name]
	return field, ok
}

// wildcards turns a quoted filter value into a regular expression: * is any run of
// characters, ? is at most one, and a backslash makes either literal.
var wildcards = strings.NewReplacer(`\\\*`, `\*`, `\\\?`, `\?`, `\\\\`, `\\`, `\*`, `.*`, `\?`, `.?`)

func matchesAny(patterns []string, value string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, err := regexp.MatchString("^"+wildcards.Replace(regexp.QuoteMeta(pattern))+"$", value)
		return err == nil && matched
	})
}
