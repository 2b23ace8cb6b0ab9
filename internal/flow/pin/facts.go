package pin

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/i18n"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/tmpl"
)

// fact is a value that the run was given: a parameter, a field of its event, or a variable that its prompt names.
type fact struct {
	variable string
	text     string
	// named says that the prompt has the variable.
	named bool
}

const (
	maxFacts    = 500
	maxFactSize = 1000
)

// plainKey is a key that a variable's path can hold.
var plainKey = regexp.MustCompile(`^[\pL\pN_]([\pL\pN_ -]*[\pL\pN_])?$`)

func factsOf(run Run) []fact {
	variables := leaves(nil, "params", gjson.ParseBytes(run.Vars.Params))
	variables = leaves(variables, "event", gjson.ParseBytes(run.Vars.Event))
	named := tmpl.Names(run.Prompt)
	for _, root := range []string{"vars", "event"} {
		for _, path := range tmpl.Below(root, run.Prompt) {
			variables = append(variables, root+"."+path)
		}
	}

	var facts []fact
	for _, variable := range lo.Uniq(variables) {
		value := run.Vars.Lookup(variable)
		if value.Text == "" || len(value.Text) > maxFactSize || gjson.Parse(value.JSON).Type == gjson.JSON {
			continue
		}
		facts = append(facts, fact{variable: variable, text: value.Text, named: slices.Contains(named, variable)})
	}
	return facts
}

// leaves adds the paths of a document's plain values.
func leaves(paths []string, path string, node gjson.Result) []string {
	if node.Type != gjson.JSON {
		return append(paths, path)
	}
	for key, child := range node.ForEach {
		if len(paths) < maxFacts && plainKey.MatchString(key.String()) {
			paths = leaves(paths, path+"."+key.String(), child)
		}
	}
	return paths
}

func (d *drafter) isFact(variable string) bool {
	return slices.ContainsFunc(d.facts, func(f fact) bool { return f.variable == variable })
}

func (f fact) reading(likely bool) reading {
	root, name, _ := strings.Cut(f.variable, ".")
	switch root {
	case "params":
		return variableReading(f.variable, i18n.Say("The parameter “%s”", name), likely)
	case "vars":
		return variableReading(f.variable, i18n.Say("The variable “%s”", name), likely)
	}
	return variableReading(f.variable, i18n.Say("The field “%s” of the event", name), likely)
}

// factParts finds the run's facts in a literal.
func (d *drafter) factParts(l literal) []spot {
	text := tmpl.Blank(l.inner)
	core := l.core()
	var parts []spot
	for _, f := range d.facts {
		spans := occurrences(text, strings.ReplaceAll(f.text, "'", "''"))
		if sameNumber(l.inner, f.text) && (!l.IsString || l.inner == f.text) {
			spans = []sqltmpl.Span{core}
		}
		if escaped := strings.ReplaceAll(f.text, `\`, `\\`); escaped != f.text && unquote(l.inner) == escaped {
			spans = []sqltmpl.Span{core}
		}
		for _, span := range spans {
			// The 1 of count(1) or of round(x, 1) equals a parameter mostly by chance.
			byChance := d.isStructural(l)
			likely := span == core && f.fits(l) && !byChance
			parts = append(parts, spot{Span: span, readings: []reading{f.reading(likely)}, keepFirst: byChance})
		}
	}
	return parts
}

// fits reports whether a literal that has a fact's value is that fact, and not equal to it by chance.
func (f fact) fits(l literal) bool {
	core := l.core()
	written := unquote(l.inner[core.Start:core.End])
	spelled := []string{f.text, strings.ToLower(f.text), strings.ToUpper(f.text)}
	switch {
	case !slices.Contains(spelled, written) && !sameNumber(written, f.text):
		return false
	case !l.isCompared() || l.hasRivals:
		return false
	case related(l.Subject, f.variable):
		return true
	case !l.alone || slices.Contains(tmpl.Names(l.query.written), f.variable):
		return false
	}
	return distinctive(f.text) && l.isEquated() || f.named && len(f.text) > 1 && f.text != "true" && f.text != "false"
}

// resemblesFact reports whether a text could have been made from a fact, as 'North%' from Northland.
func (d *drafter) resemblesFact(text string) bool {
	return slices.ContainsFunc(d.facts, func(f fact) bool { return resembles(text, f.text) })
}

// isPersonal reports whether the run is one of several that may each be for someone else: it has parameters, or an audience.
func (d *drafter) isPersonal() bool {
	return d.HasAudience || len(gjson.ParseBytes(d.Vars.Params).Map()) > 0
}

// varies reports whether more than the tick differs from run to run. Then any value may stand for what the run was given,
// as 101 or 'AKL' may for Auckland, or a target that the task lists for each store.
func (d *drafter) varies() bool {
	return d.isPersonal() || slices.ContainsFunc(d.facts, func(f fact) bool { return f.named })
}

// resembles reports whether a text or a pattern has a part of a source, or all of it, in any case and with any punctuation.
func resembles(text, source string) bool {
	if distinctive(source) && mentions(text, source) {
		return true
	}
	source = bare(source)
	return slices.ContainsFunc(strings.FieldsFunc(text, isWildcard), func(piece string) bool {
		piece = bare(piece)
		return piece != "" && strings.HasPrefix(source, piece) || len(piece) >= 3 && strings.Contains(source, piece)
	})
}

func isWildcard(r rune) bool { return r == '%' || r == '*' }

// bare is the letters and digits of a text, in lower case.
func bare(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

var nameWord = regexp.MustCompile(`\p{Lu}?[\p{Ll}\p{Lo}]+|\p{Lu}+`)

// related reports whether a column and a variable share a word, as s.store_id and params.store do.
func related(subject, variable string) bool {
	name := variable[strings.LastIndexByte(variable, '.')+1:]
	wanted := nameWord.FindAllString(name, -1)
	for i := range wanted {
		wanted[i] = strings.ToLower(wanted[i])
	}
	if telling := lo.Without(wanted, "id", "name", "no", "code", "key"); len(telling) > 0 {
		wanted = telling
	}
	return lo.Some(nameWord.FindAllString(subject, -1), wanted)
}

var plainNumber = regexp.MustCompile(`^-?\d+(\.\d+)?$`)

// distinctive reports whether two things are unlikely to have a value by chance.
func distinctive(value string) bool {
	if !plainNumber.MatchString(value) {
		return utf8.RuneCountInString(value) > 1 && !strings.EqualFold(value, "true") && !strings.EqualFold(value, "false")
	}
	digits := strings.Trim(strings.NewReplacer("-", "", ".", "").Replace(value), "0")
	return len(digits) >= 3
}

// sameNumber reports whether two texts are one number, as 5000 and 5000.00 are.
func sameNumber(a, b string) bool {
	withoutZeros := func(number string) string {
		if !strings.Contains(number, ".") {
			return number
		}
		return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
	}
	return plainNumber.MatchString(a) && plainNumber.MatchString(b) && withoutZeros(a) == withoutZeros(b)
}

// rounds reports whether a written number is an exact one, or that one rounded.
func rounds(written string, exact gjson.Result) bool {
	if sameNumber(written, exact.String()) {
		return true
	}
	if !plainNumber.MatchString(written) || !plainNumber.MatchString(exact.String()) || !strings.Contains(exact.String(), ".") {
		return false
	}
	_, decimals, _ := strings.Cut(written, ".")
	return strconv.FormatFloat(exact.Float(), 'f', len(decimals), 64) == written
}

// occurrences finds a value in a text, in any case, where it is not a part of a longer word or number.
func occurrences(text, value string) []sqltmpl.Span {
	var spans []sqltmpl.Span
	for start := 0; value != "" && start+len(value) <= len(text); start++ {
		end := start + len(value)
		if strings.EqualFold(text[start:end], value) && !isWordEnd(text[:start]) && !isWordStart(text[end:]) {
			spans = append(spans, sqltmpl.Span{Start: start, End: end})
			start = end - 1
		}
	}
	return spans
}

func mentions(text, value string) bool { return len(occurrences(text, value)) > 0 }

func isWordEnd(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return isWordRune(last)
}

func isWordStart(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return isWordRune(first)
}

// Korean joins its endings to a word, as in 101호점, so Hangul ends none.
func isWordRune(r rune) bool {
	return unicode.IsDigit(r) || unicode.IsLetter(r) && !unicode.Is(unicode.Hangul, r)
}
