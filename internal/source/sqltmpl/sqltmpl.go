// Package sqltmpl turns the {{variables}} of a query into bound parameters.
// No value ever becomes part of the query's text.
package sqltmpl

import (
	"regexp"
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
// The same variable or string gets the same name. A variable whose name ends in _utc is a sqlread.UTC.
func Bind(query string, vars *tmpl.Vars) (string, map[string]any) {
	statement, params, _ := parameterize(query, vars)
	return statement, params
}

// Explain returns a template that shows a query as it is run: with its parameters, and a comment that gives the value of each.
func Explain(query string) string {
	statement, _, templates := parameterize(query, &tmpl.Vars{})
	lines := []string{tmpl.Literal(strings.TrimSpace(statement))}
	for i, template := range templates {
		lines = append(lines, "-- :p"+strconv.Itoa(i+1)+" is "+template)
	}
	return strings.Join(lines, "\n")
}

// parameterize is Bind. It also returns the template of each parameter, in order.
func parameterize(query string, vars *tmpl.Vars) (string, map[string]any, []string) {
	params, names := map[string]any{}, map[string]string{}
	var templates []string
	bind := func(source string, value any) string {
		if names[source] == "" {
			names[source] = "p" + strconv.Itoa(len(names)+1)
			params[names[source]] = value
			templates = append(templates, source)
		}
		// The blank keeps a parameter's name apart from what follows it.
		return ":" + names[source] + " "
	}
	variable := func(_ string, value tmpl.Value) string {
		source := "{{" + value.Name + "}}"
		if strings.HasSuffix(value.Name, "_utc") && !strings.Contains(value.Name, ".") {
			return bind(source, sqlread.UTC(value.Text))
		}
		if name, bound := names[source]; bound {
			return bind(source, params[name])
		}
		if amount, isAmount := amountIn(query, value); isAmount {
			return bind(source, amount)
		}
		return bind(source, value.Native())
	}
	var out strings.Builder
	from := 0
	for _, at := range piece.FindAllStringIndex(query, -1) {
		text, isString := strings.CutPrefix(strings.TrimLeft(query[at[0]:at[1]], "EeNn"), "'")
		if !isString || len(tmpl.Names(text)) == 0 {
			continue
		}
		out.WriteString(tmpl.Expand(query[from:at[0]], vars, variable))
		if text, from = text[:len(text)-1], at[1]; tmpl.Expand(text, vars, func(string, tmpl.Value) string { return "." }) == "." {
			out.WriteString(tmpl.Expand(text, vars, variable))
		} else {
			source := strings.ReplaceAll(text, "''", "'")
			out.WriteString(bind(source, tmpl.Render(source, vars)))
		}
	}
	return out.String() + tmpl.Expand(query[from:], vars, variable), params, templates
}
