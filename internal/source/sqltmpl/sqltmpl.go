// Package sqltmpl turns the {{variables}} of a query into bound parameters.
// No value ever becomes part of the query's text.
package sqltmpl

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"belfry/internal/apperr"
	"belfry/internal/source/sqlread"
	"belfry/internal/tmpl"
)

// MaxQuery is the longest query, in characters.
const MaxQuery = 20_000

// piece finds a query's comments, quoted names and strings. Two plain braces are matched too, since their quotes open nothing.
var piece = regexp.MustCompile("(?s)\\{\\{\"\\{\\{\"\\}\\}|--[^\n]*|/\\*.*?\\*/|\"[^\"]*\"|`[^`]*`|(?:\\b[EeNn])?'(?:[^']|'')*'")

// Check refuses a query that is empty, too long, or has a variable where no parameter can stand.
func Check(field, query string) error {
	if strings.TrimSpace(query) == "" {
		return apperr.Invalid(field, "must not be empty")
	}
	if err := apperr.Text(field, query, MaxQuery); err != nil {
		return err
	}
	for _, quoted := range piece.FindAllString(query, -1) {
		if names := tmpl.Names(quoted); len(names) > 0 && (quoted[0] == '"' || quoted[0] == '`') {
			return apperr.Invalid(field, "{{%s}} stands inside quotes for a name, and a name cannot be a parameter; text goes in single quotes", names[0])
		}
	}
	return nil
}

// Bind returns the query with :name parameters, and their values. A string that holds variables becomes one parameter.
// The same variable or string gets the same name, unless it is needed in two types. A variable whose name ends in _utc is a sqlread.UTC.
func Bind(query string, vars *tmpl.Vars) (string, map[string]any) {
	b := bind(query, vars)
	return b.statement.String(), b.params
}

// BindKnown is Bind before a run, when some variables have no value yet. A parameter that needs one of those is NULL.
func BindKnown(query string, vars *tmpl.Vars) (statement string, params map[string]any, allKnown bool) {
	b := bind(query, vars)
	allKnown = true
	for i, p := range b.parameters {
		if slices.ContainsFunc(tmpl.Names(p.template), func(name string) bool { return vars.Lookup(name).Text == "" }) {
			b.params["p"+strconv.Itoa(i+1)] = nil
			allKnown = false
		}
	}
	return b.statement.String(), b.params, allKnown
}

// Explain returns a template that shows a query as it is run: with its parameters, and a comment that gives the value of each.
func Explain(query string) string {
	b := bind(query, &tmpl.Vars{})
	lines := []string{tmpl.Literal(strings.TrimSpace(b.statement.String()))}
	for i, p := range b.parameters {
		lines = append(lines, "-- :p"+strconv.Itoa(i+1)+" is "+p.template)
	}
	return strings.Join(lines, "\n")
}

// parameter is what one :name stands for.
type parameter struct {
	template string
	value    any
}

// binder writes a query again, with parameters in place of its variables.
type binder struct {
	query string
	vars  *tmpl.Vars
	// uses are those that lie ahead.
	uses []use

	statement  strings.Builder
	parameters []parameter
	params     map[string]any
}

func bind(query string, vars *tmpl.Vars) *binder {
	b := &binder{query: query, vars: vars, uses: usesIn(query), params: map[string]any{}}
	from := 0
	for _, at := range piece.FindAllStringIndex(query, -1) {
		text, isString := strings.CutPrefix(strings.TrimLeft(query[at[0]:at[1]], "EeNn"), "'")
		if !isString || len(tmpl.Names(text)) == 0 {
			continue
		}
		b.writeCode(from, at[0])
		b.writeString(text[:len(text)-1], at[1])
		from = at[1]
	}
	b.writeCode(from, len(query))
	return b
}

// writeCode writes a part of the query that has no string with a variable.
func (b *binder) writeCode(from, to int) {
	for len(b.uses) > 0 && b.uses[0].end <= to {
		u := b.uses[0]
		b.uses = b.uses[1:]
		if u.start < from {
			continue
		}
		b.expand(b.query[from:u.start], wanted{})
		b.expand(u.text, u.wants)
		from = u.end
	}
	b.expand(b.query[from:to], wanted{})
}

// writeString writes the parameter for a string, given without its quotes, that ends at a place.
func (b *binder) writeString(text string, end int) {
	isOneVariable := tmpl.Expand(text, b.vars, func(string, tmpl.Value) string { return "." }) == "."
	switch {
	case !isOneVariable:
		template := strings.ReplaceAll(text, "''", "'")
		b.statement.WriteString(b.placeholder(parameter{template, renderString(template, b.vars)}))
	case len(b.uses) > 0 && b.uses[0].end == end:
		b.expand(text, b.uses[0].wants)
	default:
		b.expand(text, wanted{})
	}
}

func (b *binder) expand(text string, wants wanted) {
	b.statement.WriteString(tmpl.Expand(text, b.vars, func(_ string, value tmpl.Value) string {
		p := parameter{"{{" + value.Name + "}}", valueFor(wants, value)}
		if strings.HasSuffix(value.Name, "_utc") && !strings.Contains(value.Name, ".") {
			p.value = sqlread.UTC(value.Text)
		}
		return b.placeholder(p)
	}))
}

func (b *binder) placeholder(p parameter) string {
	if !slices.Contains(b.parameters, p) {
		b.parameters = append(b.parameters, p)
	}
	name := "p" + strconv.Itoa(slices.Index(b.parameters, p)+1)
	b.params[name] = p.value
	// The blank keeps a parameter's name apart from what follows it.
	return ":" + name + " "
}
