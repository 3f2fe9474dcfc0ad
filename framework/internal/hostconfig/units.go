package hostconfig

import (
	"reflect"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/state/probed"
)

// The states of a unit that matter here, in systemctl's words.
const enabled, disabled, notFound = "enabled", "disabled", "not-found"

func unitsOf(c config) map[string]unit {
	units := map[string]unit{}
	for _, u := range c.Systemd.Units {
		units[u.Name] = u
	}
	return units
}

// enablementClaims cover every unit that has changed at all, as the daemon disables a unit before it writes it again.
func enablementClaims(want, other config) (claims []claim) {
	wanted, others := unitsOf(want), unitsOf(other)
	for _, name := range keysOf(wanted, others) {
		is, was := wanted[name], others[name]
		var judge func(unitState) ruling
		switch {
		case reflect.DeepEqual(is, was), is.Mask:
			continue
		case is.Enabled != nil:
			judge = func(found unitState) ruling { return found.is(is) }
		case was.Enabled != nil:
			judge = func(found unitState) ruling { return found.isBackFrom(*was.Enabled) }
		default:
			continue
		}
		subject := "the enablement of unit " + name
		if strings.Contains(name, "@.") {
			claims = append(claims, cannotJudge(probed.SystemdUnit, subject, "a template is enabled only through its instances"))
			continue
		}
		claims = append(claims, claim{
			part: probed.SystemdUnit, subject: subject, questions: []question{ask("unit", name, 40)},
			judge: func(answers []string) ruling {
				words := fieldsOf(answers[0], 3)
				return judge(unitState{state: words[0], preset: words[1], linked: words[2] != "0"})
			},
		})
	}
	return claims
}

// unitState is the host's answer about a unit.
type unitState struct {
	state, preset string
	// linked is true if a .wants or .requires directory in /etc has a link of the unit's name.
	linked bool
}

// is accepts states such as static, of a unit that has no [Install] section and so can be neither enabled nor disabled.
func (found unitState) is(want unit) ruling {
	on := ptr.Deref(want.Enabled, false)
	switch {
	case found.state == notFound && want.Contents == "":
		return right // The daemon passes over a unit that neither the config nor the OS has a file for.
	case on && (found.state == disabled || found.state == notFound || strings.HasPrefix(found.state, masked)):
		return wrong("is %s, not enabled", found.state)
	case !on && found.state == enabled:
		return wrong("is enabled, not disabled")
	}
	return right
}

// isBackFrom judges a unit that only the other config enables or disables. The daemon gives it its preset.
func (found unitState) isBackFrom(wasEnabled bool) ruling {
	switch {
	case found.state == notFound && found.linked:
		return wrong("has left a link in %s", unitDirectory)
	case found.state != enabled && found.state != disabled, found.state == found.preset:
		return right
	case found.preset != enabled && found.preset != disabled:
		return unjudged("systemd names no preset for it")
	case wasEnabled == (found.state == enabled):
		return wrong("is still %s, and its preset is %s", found.state, found.preset)
	}
	return unjudged("it is neither as the config had it nor as its preset says, and what it was before is not known")
}
