package text

import (
	"regexp"
	"strings"
	"unicode"
)

// What follows a secret's name is often no secret, and a diagnosis needs it.
var (
	placeholder = regexp.MustCompile(`^(?:(?i:true|false|yes|no|null|nil|none)|<[A-Za-z_ -]*>?|\*+|\$\{?[A-Z_]+\}?|\$\(\w+\)?|%[svqwd])$`)
	filePath    = regexp.MustCompile(`^(?:~|\.\.?|/(?:etc|var|run|home|root|tmp|usr|opt|mnt|srv|host|rootfs|secrets?))/[\w./@-]*:?$`)
	// anyPath is too loose for a password, which may well begin with a slash.
	anyPath     = regexp.MustCompile(`^/[a-z]{2,12}/[\w./@-]*:?$`)
	taintValue  = regexp.MustCompile(`^[\w.-]*:(?:NoSchedule|PreferNoSchedule|NoExecute)\b`)
	smallNumber = regexp.MustCompile(`^\d{1,5}$`)
	webAddress  = regexp.MustCompile(`^https?://`)
	// objectName has a hyphen or a namespace, and a part that is a word, which a UUID lacks.
	objectName = regexp.MustCompile(`^[a-z0-9]+(?:[-/.][a-z0-9]+)+:?$`)
	namePart   = regexp.MustCompile(`(?:^|[-/.])[a-z]*[g-z][a-z]*(?:[-/.:]|$)`)
	usualName  = regexp.MustCompile(`/|-secret:?$|user-?data|\b(?:worker|master|openshift|kube\w*|machine|cloud|aws|azure|vsphere|bmc|` +
		`cred\w*|tls|certs?|ca|serving|signer|config|dockercfg|pull|bootstrap)\b`)
	plainWords = regexp.MustCompile(`^[A-Za-z][a-z]{0,14}(?:[-_/.][a-z]{1,15})*\.?$`)

	// errorOpening is how the cause begins in an error such as "reading the password: permission denied".
	errorOpening = regexp.MustCompile(`^(?:(?i:an?|the|this|is|was|has|and|or|to|for|from|with|in|not?|must|may|flag|option|` +
		`can(?:not|'t)?|could(?:n't)?|does(?:n't)?|unable|failed|failure|error|invalid|incorrect|wrong|missing|empty|unset|required|` +
		`expired|denied|rejected|unauthorized|forbidden|unknown|unexpected|illegal|permission|authentication|connection|context|` +
		`timed|timeout|i/o|(?:not)?ready|eof|dial|too)[.,:;)]?(?:\s|\\*"|$)|` +
		`(?i:secrets?|serviceaccounts?|get|post|put) \\*"|(?:open|read|stat) /|` +
		`(?i:token|password) (?:has|is|was|expired|not)\b|[45]\d\d [A-Z]|` +
		`(?:[A-Za-z/]+|x509|oauth2|ec2imds|AADSTS\d+): )`)
	// sentence is a plain word with more to come.
	sentence = regexp.MustCompile(`^(?:[A-Za-z][a-z]{0,13}|[A-Z]{2,5}|[A-Z][a-z]+(?:[A-Z][a-z]{2,})+)` +
		`,? +(?:[A-Za-z]+(?:[ :,.]|$)|[\\"/(\d])`)

	longHex        = regexp.MustCompile(`^[[:xdigit:]]{32,}$`)
	bootstrapToken = regexp.MustCompile(`^[a-z0-9]{6}\.[a-z0-9]{16}$`)
	base64Word     = regexp.MustCompile(`^[\w+/~-]{16,}=*$`)
)

// harmless reports whether value is known not to be the secret that the field's name suggests.
func (f field) harmless(value string) bool {
	if len(value) > lookAhead {
		return f.kind == vague && !isRandom(value[:lookAhead])
	}
	switch {
	case strings.TrimSpace(value) == "", placeholder.MatchString(value), filePath.MatchString(value), taintValue.MatchString(value):
		return true
	case f.kind == password:
		return f.is("PWD") && value[0] == '/'
	case f.kind == vague && strings.HasSuffix(strings.ToLower(f.text[f.name.from:f.name.to]), "session"):
		// A login session has a short number, and a cookie a long value.
		return len(value) < 8 || plainWords.MatchString(value) || strings.HasSuffix(value, ".scope")
	case f.kind == vague:
		return !isRandom(value) && !longHex.MatchString(value)
	case f.kind == reference && objectName.MatchString(value) && namePart.MatchString(value):
		// A field such as userDataSecret is made to hold a name. A plain "secret" can as well hold words joined by hyphens.
		name := f.text[f.name.from:f.name.to]
		return len(name) > len("secret") && strings.HasSuffix(name, "Secret") || usualName.MatchString(value)
	}
	return webAddress.MatchString(value) || smallNumber.MatchString(value) || anyPath.MatchString(value)
}

// prose reports whether rest, which follows the name and a colon or a space, goes on as a sentence.
func (f field) prose(rest string) bool {
	// Sentences do not spell a name with an underscore.
	inSentence := f.kind != password && !strings.Contains(f.text[f.name.from:f.name.to], "_")
	return errorOpening.MatchString(rest) || inSentence && sentence.MatchString(rest)
}

// suspicious reports whether a word that merely follows the name in a sentence is the secret itself.
func (f field) suspicious(word string) bool {
	word = strings.TrimRight(word, ".:")
	if f.kind == password && len(word) >= 6 && !objectName.MatchString(word) && !strings.Contains(word, "=") {
		return strings.ContainsAny(word, "0123456789!#$") && strings.ContainsFunc(word, unicode.IsLetter)
	}
	return isRandom(word) || f.kind == token && (bootstrapToken.MatchString(word) || longHex.MatchString(word))
}

// isRandom tells base64 from a name in CamelCase, which has fewer capitals and seldom a digit.
func isRandom(word string) bool {
	if !base64Word.MatchString(word) {
		return false
	}
	capitals, lower := 0, 0
	for i := range len(word) {
		if isUpper(word[i]) {
			capitals++
		} else if 'a' <= word[i] && word[i] <= 'z' {
			lower++
		}
	}
	return lower > 0 && capitals*5 > capitals+lower && strings.ContainsAny(word, "0123456789+")
}
