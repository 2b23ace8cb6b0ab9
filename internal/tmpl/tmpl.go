// Package tmpl fills the {{name}} variables of prompts, titles and messages.
// A value is inserted once and is never read as a template again.
package tmpl

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"belfry/internal/apperr"
)

const (
	// MaxOutput is the most bytes that a template renders to. What is past it is cut.
	MaxOutput = 6 << 20
	// MaxVariables is the most variables that Check accepts in one template.
	MaxVariables = 500

	maxNameBytes = 256
	// literalBraces is how a template writes two braces that open no variable.
	literalBraces = `{{"{{"}}`
)

// Literal is the template that renders to a text.
func Literal(text string) string { return strings.ReplaceAll(text, "{{", literalBraces) }

// Render fills a template as plain text. A variable with no value renders empty.
func Render(template string, v *Vars) string {
	return Expand(template, v, func(_ string, value Value) string { return value.Text })
}

// Expand fills a template with what insert returns for each variable, in order. Insert also
// gets the template's own text since the previous variable, to tell where the value will stand.
func Expand(template string, v *Vars, insert func(before string, value Value) string) string {
	if !strings.Contains(template, "{{") {
		return template
	}
	var out strings.Builder
	values := map[string]Value{}
	for text, name := range scan(template) {
		out.WriteString(text)
		if name != "" {
			value, ok := values[name]
			if !ok {
				value = v.Lookup(name)
				values[name] = value
			}
			out.WriteString(insert(text, value))
		}
		if out.Len() > MaxOutput {
			return strings.ToValidUTF8(out.String()[:MaxOutput-len(ellipsis)], "") + ellipsis
		}
	}
	return out.String()
}

// Names lists the variables of a template in order, as dot paths: "steps.fetch.rows.0".
func Names(template string) []string {
	var names []string
	for _, name := range scan(template) {
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

// Check refuses a template that names an unknown variable. Paths below result, event
// and extraRoots are not checked, since they differ from run to run.
func Check(field, template string, extraRoots ...string) error {
	names := Names(template)
	if len(names) > MaxVariables {
		return apperr.Limit(field, "has %d variables; the limit is %d", len(names), MaxVariables)
	}
	for _, name := range names {
		root, _, hasPath := strings.Cut(name, ".")
		_, plain := plainVariables[root]
		switch {
		case root == "secrets" && !slices.Contains(extraRoots, root):
			return apperr.Invalid(field, "{{%s}} is a secret, and those go only into HTTP requests and the inputs of scripts", name)
		case Everywhere(name), root == "result" || root == "event" || root == "news" || slices.Contains(extraRoots, root):
		case plain && hasPath:
			return apperr.Invalid(field, "unknown variable {{%s}}: %s has no fields", name, root)
		case !plain:
			known := slices.Concat(slices.Collect(maps.Keys(plainVariables)), []string{"result", "event", "params.NAME", "vars.NAME"}, countedDays(), extraRoots)
			slices.Sort(known)
			return apperr.Invalid(field, "unknown variable {{%s}}; use one of %s, or write %s for two plain braces",
				name, strings.Join(known, ", "), literalBraces)
		}
	}
	return nil
}

// CheckLiteral refuses a password or a key that names a variable, since it is sent as it is written.
func CheckLiteral(field, value string) error {
	if len(Below("secrets", value)) > 0 || len(Below("vars", value)) > 0 {
		return apperr.Invalid(field, "is sent as it is written, so it cannot name a secret or a variable; enter the value itself")
	}
	return nil
}

// Known lists those variables of a text that can have a value. In a header, other braces are the header's own text.
func Known(text string) []string {
	return slices.DeleteFunc(Names(text), func(name string) bool {
		root, _, _ := strings.Cut(name, ".")
		_, plain := plainVariables[name]
		return !plain && !Everywhere(name) && !slices.Contains([]string{"secrets", "event", "news", "steps", "item", "index"}, root)
	})
}

var named = regexp.MustCompile(`^(?:params|vars)\..+$`)

// Everywhere reports whether any template may have a variable: a parameter, a named value, or a day counted from the tick.
func Everywhere(name string) bool {
	_, isDay := parseDay(name)
	return isDay || named.MatchString(name)
}

// Below lists the names that templates read under a root, such as secrets.
func Below(root string, templates ...string) (names []string) {
	for _, template := range templates {
		for _, path := range Names(template) {
			if name, ok := strings.CutPrefix(path, root+"."); ok && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// scan yields each stretch of text with the variable that follows it, or with "" when none does.
func scan(template string) iter.Seq2[string, string] {
	return func(yield func(text, name string) bool) {
		var text strings.Builder
		for {
			before, _, found := strings.Cut(template, "{{")
			text.WriteString(before)
			if !found {
				yield(text.String(), "")
				return
			}
			template = template[len(before):]
			if rest, ok := strings.CutPrefix(template, literalBraces); ok {
				text.WriteString("{{")
				template = rest
				continue
			}
			name, size := variableAt(template)
			if name == "" {
				text.WriteByte('{')
				template = template[1:]
				continue
			}
			if !yield(text.String(), name) {
				return
			}
			text.Reset()
			template = template[size:]
		}
	}
}

var indexToPath = strings.NewReplacer("[", ".", "]", "")

// variableAt reads the variable that s starts with. Braces around JSON or code are not one.
func variableAt(s string) (name string, size int) {
	inner := s[2:min(len(s), maxNameBytes)]
	end := strings.IndexAny(inner, "{}\"':,=(\n")
	if end < 0 || !strings.HasPrefix(inner[end:], "}}") {
		return "", 0
	}
	name = strings.TrimSpace(inner[:end])
	if first, _ := utf8.DecodeRuneInString(name); !unicode.IsLetter(first) && first != '_' {
		return "", 0
	}
	return indexToPath.Replace(name), end + 4
}
