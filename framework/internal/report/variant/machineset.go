package variant

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// machineSetName is a name as the installer makes it, INFRASTRUCTURE-POOL-ZONE. Only the pool is the same on a job's next cluster.
type machineSetName struct{ infrastructure, pool, zone string }

const compass = `(?:north|south|east|west|central)`

// zoneEnding matches us-east-1a and us-east-1-nyc-1a on AWS, eastus21 and uksouth3 on Azure, a on GCP, and 0 elsewhere.
var zoneEnding = regexp.MustCompile(`-([a-z]{2}-(?:gov-|iso[a-z]?-)?` + compass + `+-\d.*` +
	`|` + compass + `+(?:us|europe|asia|india)\d*|[a-z]{2,}` + compass + `\d*|usgov[a-z]+\d*|[a-z]|\d+)$`)

// parseMachineSet takes the cluster's infrastructure name if the result has it, and otherwise guesses where that ends.
func parseMachineSet(name, infrastructure string) machineSetName {
	parsed, rest := machineSetName{infrastructure: infrastructure}, name
	if infrastructure != "" {
		rest = strings.Trim(strings.Replace(rest, infrastructure, "", 1), "-")
	}
	if zone := zoneEnding.FindStringSubmatch(rest); zone != nil {
		parsed.zone, rest = zone[1], strings.TrimSuffix(rest, zone[0])
	}
	if infrastructure == "" {
		parsed.infrastructure = guessInfrastructure(rest)
		rest = strings.TrimPrefix(rest, parsed.infrastructure+"-")
	}
	parsed.pool = cmp.Or(rest, name)
	return parsed
}

// The installer ends an infrastructure name with five random characters, which are never vowels, 0, 1 or 3.
var randomEnding = regexp.MustCompile(`^(.+-[bcdfghjklmnpqrstvwxz2456789]{5})-.`)

// poolWords have five characters too.
var poolWords = []string{"amd64", "arm64", "s390x", "infra", "metal", "large", "local"}

func guessInfrastructure(name string) string {
	if match := randomEnding.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	// Other tools than the installer draw from all letters and digits.
	words := strings.Split(name, "-")
	for i := len(words) - 2; i > 0; i-- {
		if len(words[i]) == 5 && !slices.Contains(poolWords, words[i]) {
			return strings.Join(words[:i+1], "-")
		}
	}
	return ""
}

// generalise takes the cluster's own names out of a patch, such as those in the name of a subnet.
func (n machineSetName) generalise(patch string) string {
	if n.infrastructure != "" {
		patch = strings.ReplaceAll(patch, n.infrastructure, "INFRA_ID")
	}
	if len(n.zone) > 3 { // A zone such as "a" or "0" would be found in any text.
		patch = strings.ReplaceAll(patch, n.zone, "ZONE")
	}
	return patch
}
