package text

import (
	"regexp"
	"slices"
	"strings"
)

// shape is a secret that can be told without a name before it.
type shape struct {
	// hints are in lower case. A text that holds none of them is not searched, which saves most of the time.
	hints []string
	// The secret is the first group of pattern that took part in the match.
	pattern *regexp.Regexp
	// harmless, if set, excuses a match, given the secret and the text after it.
	harmless func(secret, after string) bool
}

func newShape(hints, pattern string) shape {
	return shape{hints: strings.Fields(hints), pattern: regexp.MustCompile(pattern)}
}

func (s shape) unless(harmless func(secret, after string) bool) shape {
	s.harmless = harmless
	return s
}

const (
	// edge is the start of a word, also after an escaped line break or a URL's escape.
	edge = `(?:\b|\\[nrt]|%[[:xdigit:]]{2})`
	// argument is one word of a shell command.
	argument = `(?:\\*"([^"\n]*[^"\n\\])|'([^'\n]+)|([^\s"'\\-][^\s"']*))`
	// sameCommand is the words between a command and one of its flags.
	sameCommand = `(?: +[^\s|;&]+)*? +`
	dataURL     = `data:(?:[\w.+-]+/[\w.+-]+)?(?:; ?[\w=.+-]+)*,`
)

// blockShapes can span lines.
var blockShapes = []shape{
	newShape("private", `(?s)(-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|$))`),
	// The tail of a log can begin in the middle of a key.
	newShape("private", `((?:[A-Za-z0-9+/]{60,}\n\s*)+(?:[A-Za-z0-9+/=]+\n\s*)?)-----END [A-Z0-9 ]*PRIVATE KEY`),
}

// lineShapes are looked for in each line that has a hint.
var lineShapes = []shape{
	// The first line of each kind of private key, in base64.
	newShape("ls0tls1crudjti", `(LS0tLS1CRUdJTiB(?:SU0Eg|FQyBQ|QUklW|PUEVO|FTkNS|EU0Eg)[\w+/=]*)`),
	// A JSON web token, and JSON or gzip in base64: a pull secret or an Ignition config.
	newShape("eyj ewog h4si", edge+`(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w.-]*|(?:eyJ|ewog|H4sI)[\w+/-]{24,}=*)`),
	newShape("sha256~", `(sha256~[\w-]{20,})`),
	newShape("data:", `"`+dataURL+`([^"\n]*[^"\n\\])|`+edge+dataURL+`([^\s"]*[^\s"'\\,)}])`),
	newShape("bearer basic", `(?i)\b(?:bearer|basic) +([\w.~+/-]{8,}=*)`).
		unless(func(secret, _ string) bool { return plainWords.MatchString(secret) }),
	// Password hashes, as crypt(3) and htpasswd write them.
	newShape("$", `(\$(?:[1567]|2[abxy]?|g?y|apr1|sha1|scrypt|argon2(?:id|i|d)|pbkdf2[\w-]*)\$[\w./+=,$-]{10,})`),

	// A URL's user and password. An unescaped password can hold a slash, but a port is not one.
	newShape("@", `:(?:\\?/){2}(?:([^/\s"]+)|([\w.%-]+:\d*[^\d\s"/@][^\s"@]*))@`).
		unless(func(_, after string) bool { return strings.HasPrefix(after, "@sha256:") }),
	newShape("@tcp(", `\w:([^\s:]+)@tcp\(`),
	newShape("url= proxy=", `(?i)(?:url|proxy)=["']?[\w.@\\-]+:([^\s/"']+)@`),

	// Commands that take a password after a flag whose name does not say so.
	newShape("curl", `\bcurl`+sameCommand+`(?:-[a-zA-Z]*[uUb] *|--(?:proxy-)?user[ =])`+argument),
	newShape("creds", `--(?:[a-z]+-)?creds[ =]`+argument),
	newShape("login sshpass", `\b(?:(?:oc|az|docker|podman|skopeo|buildah|registry) login|sshpass)`+sameCommand+`-p[ =]*`+argument),
	newShape("chpasswd", `\w:([^\s"']+)["']? *\| *(?:sudo )?chpasswd`),
	newShape("mysql", `\bmysql\w*`+sameCommand+`-p`+argument),
	newShape("ipmitool", `\bipmitool`+sameCommand+`-P *`+argument),
	newShape("login", `\bmachine\s+\S+\s+login\s+\S+\s+password\s+(\S+)`),

	// Tokens that their issuers mark: AWS, Azure, Google, GitHub, GitLab, Slack, Vault, Docker, npm and others.
	newShape("akia asia", edge+`((?:AKIA|ASIA)[A-Z0-9]{16})\b`),
	newShape("b3jpz2lu zxivyxdz", `((?:IQoJb3JpZ2lu|F[wQ]o[GD]ZXIvYXdz|AgoJb3JpZ2lu)[\w+/=%]{20,})`),
	newShape("q~", `([\w~.-]{3}\dQ~[\w~.-]{31,34})`),
	newShape("aiza ya29. gocspx-", edge+`((?:AIza|ya29\.|GOCSPX-)[\w.-]{20,})`),
	newShape("ghp_ gho_ ghu_ ghs_ ghr_ _pat_ npm_ k_live_", edge+`((?:gh[pousr]|github_pat|dckr_pat|npm|[sr]k_live)_[\w-]{20,})`).
		unless(func(secret, _ string) bool { return plainWords.MatchString(secret) }),
	newShape("glpat- glrt- xox hvs. hvb.", edge+`((?:glpat-|glrt-|xox[abeprs]-|hv[sb]\.)[\w-]{16,})`),
	newShape("sk-ant- sk-proj-", edge+`(sk-(?:ant|proj)-[\w-]{32,})`),
	newShape("hooks.slack.com", `hooks\.slack\.com/services/([\w/]+)`),
}

// awsSecretKeyLength is all that marks an AWS secret key, apart from being random base64.
const awsSecretKeyLength = 40

// shapedSecrets finds the secrets of s that have a known shape.
func shapedSecrets(s string) []span {
	var found []span
	offset := 0
	for line := range strings.Lines(s) {
		lower := strings.ToLower(line)
		for _, shape := range lineShapes {
			if shape.hinted(lower) {
				found = append(found, shape.find(line, offset)...)
			}
		}
		offset += len(line)
	}
	lower := strings.ToLower(s)
	for _, shape := range blockShapes {
		if shape.hinted(lower) {
			found = append(found, shape.find(s, 0)...)
		}
	}
	return append(found, awsSecretKeys(s)...)
}

func (s shape) hinted(lower string) bool {
	return slices.ContainsFunc(s.hints, func(hint string) bool { return strings.Contains(lower, hint) })
}

func (s shape) find(text string, offset int) []span {
	var found []span
	for _, match := range s.pattern.FindAllStringSubmatchIndex(text, -1) {
		for group := match[2:]; len(group) > 0; group = group[2:] {
			if from, to := group[0], group[1]; from >= 0 {
				if s.harmless == nil || !s.harmless(text[from:to], text[to:]) {
					found = append(found, span{offset + from, offset + to})
				}
				break
			}
		}
	}
	return found
}

func awsSecretKeys(s string) []span {
	var found []span
	for from := 0; from < len(s); from++ {
		to := from
		for to < len(s) && (isNameByte(s[to]) || s[to] == '/' || s[to] == '+') {
			to++
		}
		word := strings.TrimSuffix(s[from:to], ".")
		if len(word) == awsSecretKeyLength && !strings.ContainsAny(word, "._-") && isRandom(word) && !anyPath.MatchString(word) {
			found = append(found, span{from, from + len(word)})
		}
		from = to
	}
	return found
}
