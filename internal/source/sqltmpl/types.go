package sqltmpl

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/source/sqlread"
	"belfry/internal/tmpl"
)

// decimal is a number with a fraction. One that ends in a zero is stored as text when it is typed, so that it is still shown as 1200.50.
var decimal = regexp.MustCompile(`^-?(0|[1-9]\d*)\.\d+$`)

// amountUses returns the places where a query calculates with a parameter or a variable, or compares it by size.
func amountUses(query, name string) []token {
	if !strings.HasPrefix(name, "params.") && !strings.HasPrefix(name, "vars.") {
		return nil
	}
	alone := regexp.MustCompile(`^'?\{\{\s*` + regexp.QuoteMeta(name) + `\s*\}\}'?$`)
	tokens := parse(sqlread.SQLite, query)
	var uses []token
	for at, t := range tokens {
		if alone.MatchString(t.text) && tokens.isAmount(expression{at, at}, map[string]bool{}) {
			uses = append(uses, t)
		}
	}
	return uses
}

// amountIn returns a text such as 1200.50 as a number if the query treats it as one, because SQLite ranks any text above every number.
// In any other query it stays the text that it is, which may be the version 2.10.
func amountIn(query string, value tmpl.Value) (float64, bool) {
	if !decimal.MatchString(value.Text) || !strings.HasSuffix(value.Text, "0") {
		return 0, false
	}
	if len(amountUses(query, value.Name)) == 0 {
		return 0, false
	}
	amount, err := strconv.ParseFloat(value.Text, 64)
	return amount, err == nil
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
	for _, name := range lo.Uniq(tmpl.Names(query)) {
		if !decimal.MatchString(vars.Lookup(name).Text) {
			continue
		}
		for _, use := range slices.Backward(amountUses(query, name)) {
			if !isString(use.text) && !strings.HasSuffix(query[:use.start], toDecimal) {
				query = query[:use.start] + AsDecimal(use.text) + query[use.end:]
			}
		}
	}
	return query
}
