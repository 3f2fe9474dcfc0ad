package text

import (
	"regexp"
	"strings"
)

// field is a secret's name in a text. Its methods find the value, in whichever syntax surrounds the name.
// They return an empty span if there is no value, or a harmless one.
type field struct {
	text string
	name span
	kind kind
}

// lookAhead bounds what is read to decide about a value, so that a line full of names takes linear time.
const lookAhead = 256

func ahead(s string) string { return s[:min(len(s), lookAhead)] }

// Text is often quoted inside other text, so each piece of syntax is also matched in its escaped forms.
const (
	quote       = `(?:\\*["'` + "`" + `]|&quot;|&#3[49];|%22|\\+u002[27])`
	lessThan    = `(?:<|&lt;)`
	greaterThan = `(?:>|&gt;)`
	lineBreak   = `(?:\n|(?:\\+r)?\\+n)`
)

var (
	// valueField follows a name that is itself a value: {"name": "DB_PASSWORD", "value": "x"}.
	valueField = regexp.MustCompile(`^` + quote + `?(?:(?:` + lessThan + `/\w+)?` + greaterThan + `)?(?:[,\s]|` + lineBreak + `)*` +
		`(?:` + lessThan + `|` + quote + `)?(?:\w+:)?[vV]alue\b`)
	assignment = regexp.MustCompile(`^(` + quote + `?)\]?([ \t]*)(:=|=>|==|[:=]|%3[ADad])([ \t]*)`)
	// nextArgument is the gap after a flag, on a command line or in a list.
	nextArgument = regexp.MustCompile(`^(?:` + quote + `(?:,\s*| )|[ \t]+(?:\\\n\s*)?|` + lineBreak + ` *- )`)
	isOrWas      = regexp.MustCompile(`^ (?:is|was):? ` + quote + `?`)
	openingTag   = regexp.MustCompile(lessThan + `(?:\w+:)?$`)
	endOfTag     = regexp.MustCompile(`^` + quote + `?(?: [^<>]*?[^/<>])??` + greaterThan)
	// namingAttribute is the start of <entry key="password">.
	namingAttribute = regexp.MustCompile(`<[\w:]+ (?:key|name)=` + quote + `$`)
	nextTag         = regexp.MustCompile(lessThan + `(\\?/)?`)

	// typeName is what Go, Python and YAML may print before a value.
	typeName     = regexp.MustCompile(`^(?:\(\*?string\) (?:\(len=\d+\) )?|\[\](?:string|byte|uint8)|!!\w+ |[bu$]\\*['"])`)
	openingQuote = regexp.MustCompile(`^(?:(?:\\*"){3}|'''|` + quote + `)`)
	structure    = regexp.MustCompile(`^(?:\{\s*(?:\}|$|` + quote + `|\\+n|[\w.-]+[:=])|&[\w.]*\{|map\[|\(?\*?\w+\.\w+\)?[{(]|\[\s*[{\]])`)
	blockHeader  = regexp.MustCompile(`^([|>][-+\d]{0,2})?[ \t]*(` + lineBreak + `)`)
	mappingEntry = regexp.MustCompile(`^(?:- )?"?[\w./-]+"?:(?:\s|$)`)
	lineStart    = regexp.MustCompile(`(?:^|\n|\\n|\t|  |[\]:] |[=:]\\*")(?:[-<>] |export )?$`)

	scheme = regexp.MustCompile(`^(?i:bearer|basic|digest|negotiate|ntlm|token|oauth|apikey|sharedkey\w*|splunk|sign|aws[\w-]*) +`)
	pairs  = regexp.MustCompile(`^[\w.-]+=(?:\\*"[^"\s]+"|[^\s;,"']*)(?:[;,] ?[\w.-]+=(?:\\*"[^"\n]*"|[^\s;,"']*))*`)

	endOfWord = regexp.MustCompile(`\s|\\+[nr]|\\*["'](?:[\s,:;)}\]]|/?>|$)|</|&quot;|%22`)
	// endOfPhrase ends a value that may hold spaces: at the end of the line, or where the next field begins.
	endOfPhrase = regexp.MustCompile(`\n|\\+[nr]|\\*"(?:[\s,:)}\]]|$)| +[\w.-]+=`)
	// endOfMember ends a value in Go's print of a struct or a map, or in a connection string.
	endOfMember = regexp.MustCompile(`^[^\n"]*?( [\w.-]+:\S|[}\]](?:[\s,:}\]"\\]|$)|;)`)
	nextPair    = regexp.MustCompile(`(&|%26|[;,])(?:amp;)?[A-Za-z][\w.-]*(?:[=:]|%3D)`)
)

func (f field) is(name string) bool { return f.text[f.name.from:f.name.to] == name }

func (f field) before() string { return f.text[max(0, f.name.from-32):f.name.from] }

func (f field) value() span {
	at := f.name.to
	isElement := openingTag.MatchString(f.before()) || namingAttribute.MatchString(f.before())
	if gap := valueField.FindString(ahead(f.text[at:])); gap != "" {
		at += len(gap)
		isElement = nextTag.MatchString(gap)
	}
	rest := ahead(f.text[at:])
	if tag := endOfTag.FindString(rest); isElement && tag != "" {
		return f.element(at + len(tag))
	}
	if match := assignment.FindStringSubmatch(rest); match != nil {
		return f.assigned(at+len(match[0]), syntax{
			quotedName: match[1] != "", spaceBefore: match[2] != "", operator: match[3], spaceAfter: match[4] != "",
		})
	}
	if verb := isOrWas.FindString(rest); verb != "" {
		return f.wordIfSuspicious(at + len(verb))
	}
	if gap := nextArgument.FindString(rest); gap != "" {
		return f.following(at+len(gap), gap)
	}
	return span{}
}

// syntax is what stands between a name and its value.
type syntax struct {
	operator                            string
	quotedName, spaceBefore, spaceAfter bool
}

// assigned reads the value after "name:" or "name=".
func (f field) assigned(at int, s syntax) span {
	rest := ahead(f.text[at:])
	colon := s.operator == ":"
	if colon && f.is("PASS") {
		return span{} // A test's result.
	}
	if colon && !s.quotedName && strings.HasSuffix(f.before(), "/") && !openingQuote.MatchString(rest) {
		// The name ends a path or an image, as in "open /etc/passwd: ...", unless a secret plainly follows.
		return f.wordIfSuspicious(at)
	}
	if match := blockHeader.FindStringSubmatch(rest); match != nil && colon {
		return f.block(at+len(match[0]), match[2], match[1] != "")
	}
	if value, ok := f.delimited(at); ok {
		return value
	}
	switch {
	case s.operator == "=" && s.spaceAfter && !s.spaceBefore && pairs.MatchString(rest):
		return span{} // The value is empty, and the next field follows.
	case f.kind == header && scheme.MatchString(rest) && !errorOpening.MatchString(rest[len(scheme.FindString(rest)):]):
		return f.credentials(at + len(scheme.FindString(rest)))
	case colon && s.spaceAfter && f.prose(rest):
		return span{}
	case f.kind == header:
		return f.credentials(at)
	}
	word := f.unlessHarmless(f.word(at))
	if f.kind != password || word.to == word.from {
		return word
	}
	return f.phrase(word, s)
}

// following reads the word after a flag, or after a name in a sentence.
func (f field) following(at int, gap string) span {
	rest := ahead(f.text[at:])
	if f.text[f.name.from] == '-' {
		if strings.HasPrefix(strings.TrimLeft(rest, `\"'`), "-") || errorOpening.MatchString(rest) {
			return span{}
		}
		if value, ok := f.delimited(at); ok {
			return value
		}
		return f.unlessHarmless(f.word(at))
	}
	if strings.TrimSpace(gap) != "" || f.is("pass") {
		return span{}
	}
	opening := openingQuote.FindString(rest)
	switch {
	case opening == "":
		return f.wordIfSuspicious(at)
	case f.kind == password:
		return f.unlessHarmless(f.quoted(at, opening))
	}
	return f.wordIfSuspicious(at + len(opening))
}

// delimited reads a value that has quotes or brackets. The fields of a structure are judged by their own names.
func (f field) delimited(at int) (value span, ok bool) {
	at += len(strings.TrimRight(typeName.FindString(ahead(f.text[at:])), `\'"`))
	rest := ahead(f.text[at:])
	switch opening := openingQuote.FindString(rest); {
	case f.kind == vague:
		return f.unlessHarmless(f.word(at + len(opening))), true
	case opening != "":
		return f.unlessHarmless(f.quoted(at, opening)), true
	case strings.HasPrefix(rest, redacted):
		return span{}, false
	case structure.MatchString(rest) && !strings.HasSuffix(f.text[:at], "[]string"):
		return span{}, true
	case strings.HasPrefix(rest, "["):
		return f.bracketed(at, "]"), true
	case strings.HasPrefix(rest, "{"):
		return f.bracketed(at, "}"), true
	}
	return span{}, false
}

// quoted reads up to the closing quote or, in text that was cut short, to the end of the line.
func (f field) quoted(at int, opening string) span {
	from := at + len(opening)
	if strings.Count(opening, `"`) == 3 || opening == `'''` {
		content, _, _ := strings.Cut(f.text[from:], opening)
		return span{from, from + len(content)}
	}
	// Each level of quoting doubles the backslashes, so their number tells a closing quote from an escaped one.
	mark := strings.TrimLeft(opening, `\`)
	depth, backslashes := len(opening)-len(mark), 0
	for i := from; i < len(f.text); i++ {
		switch rest := f.text[i:]; {
		case rest[0] == '\n' && !strings.HasPrefix(rest, "\n"+strings.Repeat(" ", f.indent()+1)):
			return span{from, i}
		case mark == "'" && strings.HasPrefix(rest, "''") && i > from:
			i++ // YAML and SQL double a quote to escape it.
		case strings.HasPrefix(rest, mark) && backslashes%(2*depth+2) == depth:
			return span{from, i - depth}
		}
		backslashes++
		if f.text[i] != '\\' {
			backslashes = 0
		}
	}
	return span{from, len(f.text)}
}

// bracketed reads a list of strings or of bytes, with its brackets.
func (f field) bracketed(at int, closing string) span {
	depth := 0
	for i := at; i < len(f.text); i++ {
		switch c := f.text[i]; {
		case c == f.text[at]:
			depth++
		case c == closing[0] && depth == 1:
			if f.harmless(strings.Trim(f.text[at+1:i], `"`)) {
				return span{}
			}
			return span{at, max(i+1, f.word(i).to)}
		case c == closing[0]:
			depth--
		case c == '\n' && !strings.HasPrefix(f.text[i:], "\n "):
			return span{at, i}
		}
	}
	return span{at, len(f.text)}
}

// element reads the content of an XML element. With no closing tag it is a placeholder, or was cut short.
func (f field) element(at int) span {
	rest := f.text[at:]
	if strings.HasPrefix(rest, "<![CDATA[") {
		content, _, _ := strings.Cut(rest, "]]>")
		return span{at + len("<![CDATA["), at + len(content)}
	}
	switch tag := nextTag.FindStringSubmatchIndex(rest); {
	case tag == nil && rest != "" && isAlphanumeric(rest[0]):
		return f.unlessHarmless(f.word(at))
	case tag != nil && tag[2] >= 0:
		return f.unlessHarmless(span{at, at + tag[0]})
	}
	return span{}
}

// indent is the width of the spaces and list marker before the name.
func (f field) indent() int {
	before := f.text[max(0, f.name.from-lookAhead):f.name.from]
	return len(before) - len(strings.TrimRight(before, " -"))
}

// block reads the YAML lines that are indented under the name. With no | or > before them, they may be a mapping.
func (f field) block(at int, newline string, scalar bool) span {
	// The name's line begins after a line break or, in quoted text, after the opening quote.
	before := f.text[max(0, f.name.from-lookAhead):f.name.from]
	if i := strings.LastIndex(before, newline); i >= 0 {
		before = before[i+len(newline):]
	} else if newline != "\n" {
		before = before[strings.LastIndexByte(before, '"')+1:]
	}
	column := len(before)
	var value span
	for at < len(f.text) {
		line, _, _ := strings.Cut(f.text[at:], newline)
		content := strings.TrimLeft(line, " ")
		indented := len(line)-len(content) > f.indent()
		if !indented && scalar && column > 0 && len(line) > column && line[column-1:column+1] == "  " {
			// A journal puts the same prefix before every line.
			content, indented = strings.TrimLeft(line[column:], " "), true
		}
		if content != "" && !indented {
			break
		}
		if content != "" && value.to == 0 {
			if head := ahead(content); f.kind == vague && f.harmless(head) ||
				!scalar && (mappingEntry.MatchString(head) || f.prose(head) || f.harmless(head)) {
				return span{}
			}
			value.from = at + len(line) - len(content)
		}
		if content != "" {
			value.to = at + len(line)
		}
		at += len(line) + len(newline)
	}
	return value
}

// credentials reads a list of cookies or of a signature's parameters, or else one word.
func (f field) credentials(at int) span {
	if value, ok := f.delimited(at); ok {
		return value
	}
	if pairs.MatchString(ahead(f.text[at:])) {
		return span{at, max(at+len(pairs.FindString(f.text[at:])), f.word(at).to)}
	}
	return f.unlessHarmless(f.word(at))
}

// word reads up to white space or the next field, and leaves out the punctuation that closes what surrounds it.
func (f field) word(at int) span {
	word := f.wordWithin(ahead(f.text[at:]))
	// Only a value that will be removed, and so is not read again, may be read to any length.
	for limit := 2 * lookAhead; len(word) > limit/4 && !f.harmless(word); limit *= 2 {
		word = f.wordWithin(f.text[at:min(len(f.text), at+limit)])
	}
	return span{at, at + len(word)}
}

func (f field) wordWithin(s string) string {
	if end := endOfWord.FindStringIndex(s); end != nil {
		s = s[:end[0]]
	}
	// A password can hold any separator, so only the one before its name ends it.
	for from := 0; ; {
		next := nextPair.FindStringSubmatchIndex(s[from:])
		if next == nil {
			return trimClosers(s)
		}
		separator := s[from+next[2] : from+next[3]]
		if before := f.before(); f.kind != password || strings.HasSuffix(before, separator) || strings.HasSuffix(before, "?") {
			return trimClosers(s[:from+next[0]])
		}
		from += next[1]
	}
}

func trimClosers(s string) string {
	for s != "" && strings.IndexByte(",;)}]", s[len(s)-1]) >= 0 && !strings.HasSuffix(s, redacted) {
		s = s[:len(s)-1]
	}
	return s
}

// phrase extends the first word of a password over the others, where the syntax allows spaces without quotes.
func (f field) phrase(word span, s syntax) span {
	name, rest := f.text[f.name.from:f.name.to], f.text[word.to:]
	switch {
	case !strings.HasPrefix(strings.TrimLeft(ahead(rest), ",;"), " "):
	case s.spaceBefore, lineStart.MatchString(f.before()) && (s.spaceAfter || name == strings.ToUpper(name)):
		// YAML, INI, or a dump of the environment.
		if end := endOfPhrase.FindStringIndex(rest); end != nil {
			rest = rest[:end[0]]
		}
		word.to += len(rest)
	case s.operator == ":" && !s.spaceAfter, strings.HasSuffix(strings.TrimSuffix(f.before(), " "), ";") && rest[0] == ' ':
		if end := endOfMember.FindStringSubmatchIndex(ahead(rest)); end != nil {
			word.to += end[2]
		}
	}
	return word
}

func (f field) unlessHarmless(value span) span {
	if f.harmless(f.text[value.from:value.to]) {
		return span{}
	}
	return value
}

func (f field) wordIfSuspicious(at int) span {
	if !f.suspicious(f.wordWithin(ahead(f.text[at:]))) {
		return span{}
	}
	return f.unlessHarmless(f.word(at))
}
