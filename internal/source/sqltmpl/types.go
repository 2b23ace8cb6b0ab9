package sqltmpl

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"belfry/internal/source/sqlread"
	"belfry/internal/tmpl"
)

// decimal is a number with a fraction. One that ends in a zero is stored as text when it is typed, so that it is still shown as 1200.50.
var decimal = regexp.MustCompile(`^-?(0|[1-9]\d*)\.\d+$`)

// wanted is the type in which a query needs a variable at one place. The zero value takes it as it is.
type wanted struct {
	number bool
	// digits is the length of the text that it is compared with.
	digits int
	// quoted says that it stands in quotes where nothing shows its type, and matched that it is tested for being equal there.
	quoted, matched bool
}

// use is a place where a variable stands alone, with or without quotes.
type use struct {
	token
	name  string
	wants wanted
}

var loneVariable = regexp.MustCompile(`^'?\{\{[^{}]*\}\}'?$`)

// usesIn works out what type each variable is needed in. People type 2026 for a text and 1200.50 for a number,
// and SQLite neither matches a number with a text nor ranks them together.
func usesIn(query string) []use {
	if !strings.Contains(query, "{{") {
		return nil
	}
	tokens := follow(parse(sqlread.SQLite, query))
	var uses []use
	var roles []role
	isName := map[string]bool{}
	for at, t := range tokens.statement {
		names := tmpl.Names(t.text)
		if len(names) != 1 || !loneVariable.MatchString(t.text) {
			continue
		}
		found := tokens.usageOf(expression{at, at})
		isName[names[0]] = isName[names[0]] || found.role == matched || found.role == asDigits
		_, isColumn := tokens.columnOf(expression{at, at})
		quoted := isString(t.text) && found.role != asNumber && !isColumn
		if quoted && found.againstText {
			found.digits = 1
		}
		uses = append(uses, use{token: t, name: names[0], wants: wanted{digits: found.digits, quoted: quoted, matched: found.role == matched}})
		roles = append(roles, found.role)
	}
	// What is matched in one place is a name, such as a version, also where it is compared by size.
	for i, u := range uses {
		uses[i].wants.number = roles[i] == asNumber || roles[i] == ranked && !isName[u.name]
	}
	return uses
}

// valueFor returns a variable's value in the wanted type. The only text that becomes a number is an amount that someone typed.
func valueFor(wants wanted, value tmpl.Value) any {
	switch native := value.Native().(type) {
	case int64:
		if wants.digits > 0 {
			return fmt.Sprintf("%0*d", wants.digits, native)
		}
		if wants.quoted {
			return sqlread.Quoted{Text: value.Text, Number: native}
		}
	case bool:
		if wants.digits > 0 {
			return value.Text
		}
	case float64:
		// As a text, a fraction could not be ranked against a column of whole numbers.
		if wants.quoted && wants.matched {
			return sqlread.Quoted{Text: value.Text, Number: native}
		}
	case string:
		amount, err := strconv.ParseFloat(native, 64)
		isAmount := err == nil && decimal.MatchString(native) && strings.HasSuffix(native, "0")
		if wants.number && isAmount && isTyped(value.Name) {
			return amount
		}
	}
	return value.Native()
}

// isTyped reports whether people type a variable's value.
func isTyped(name string) bool {
	return strings.HasPrefix(name, "params.") || strings.HasPrefix(name, "vars.")
}

// AsDecimal makes a number's expression one that is not divided as a whole number.
func AsDecimal(expression string) string { return toDecimal + expression + ")" }

const toDecimal = "(1.0 * "

// KeepDecimals wraps each parameter that has a fraction in this run, if the query divides.
// Another run's value may be whole, and the database would then drop the remainder.
func KeepDecimals(query string, vars *tmpl.Vars) string {
	if !strings.Contains(query, "/") {
		return query
	}
	for _, u := range slices.Backward(usesIn(query)) {
		hasFraction := u.wants.number && isTyped(u.name) && decimal.MatchString(vars.Lookup(u.name).Text)
		if hasFraction && !isString(u.text) && !strings.HasSuffix(query[:u.start], toDecimal) {
			query = query[:u.start] + AsDecimal(u.text) + query[u.end:]
		}
	}
	return query
}

var (
	monthOrDay = regexp.MustCompile(`(?i)[._](m|mm|mo|d|dd|일)$|month|monat|day|tag|월`)
	// startOfDate is a text that a month or a day would go on with.
	startOfDate = regexp.MustCompile(`^(19|20)\d\d[-/]?(\d\d[-/]?)?$`)
)

// NamesMonthOrDay reports whether a variable is called like such a part of a date.
func NamesMonthOrDay(variable string) bool { return monthOrDay.MatchString(variable) }

// renderString fills a string that has variables. A month or a day that goes on a date gets its leading zero, as in 2026-09.
func renderString(template string, vars *tmpl.Vars) string {
	written := ""
	return tmpl.Expand(template, vars, func(before string, value tmpl.Value) string {
		text := value.Text
		_, isWhole := value.Native().(int64)
		if isWhole && len(text) == 1 && NamesMonthOrDay(value.Name) && startOfDate.MatchString(written+before) {
			text = "0" + text
		}
		written += before + text
		return text
	})
}
