package sqltmpl

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/tmpl"
)

// decimal is a number with a fraction. One that ends in a zero is stored as text when it is typed, so that it is still shown as 1200.50.
var decimal = regexp.MustCompile(`^-?(0|[1-9]\d*)\.\d+$`)

// What stands before or after a variable shows that it is reckoned with, or that it is a name, such as the version 1.10.
var (
	beforeAmount = regexp.MustCompile(`(?i)([<>]=|[^<]>|[<+*/-]|\bbetween|\bbetween\s+\S+\s+and|nullif\()[\s'(]*$`)
	afterAmount  = regexp.MustCompile(`(?i)^[\s')]*(<[^>]|[>+*/]|-[^-]|between\b)`)
	beforeName   = regexp.MustCompile(`(?i)([^<>]=|<>|\|\||like|\bin\s*\([^()]*|(concat|lower|upper|trim|replace|substr|instr)\([^()]*)[\s']*$`)
	afterName    = regexp.MustCompile(`(?i)^[\s']*(=|!=|<>|\|\||(not\s+)?(i?like|in)\b|(::|as\s)\s*(text|(var)?char))`)
)

// amountUses returns the places where a query has a parameter or a variable as an amount.
// It has none if it takes the value for a name somewhere, and reckons with it nowhere.
func amountUses(query, name string) (uses []Span) {
	if !strings.HasPrefix(name, "params.") && !strings.HasPrefix(name, "vars.") {
		return nil
	}
	variable := regexp.MustCompile(`\{\{\s*` + regexp.QuoteMeta(name) + `\s*\}\}`)
	reckoned, named := false, false
	for _, at := range variable.FindAllStringIndex(query, -1) {
		before, after := query[max(0, at[0]-maxContext):at[0]], query[at[1]:]
		switch {
		case beforeName.MatchString(before) || afterName.MatchString(after):
			named = true
			continue
		case beforeAmount.MatchString(before) || afterAmount.MatchString(after):
			reckoned = true
		}
		uses = append(uses, Span{at[0], at[1]})
	}
	if named && !reckoned {
		return nil
	}
	return uses
}

// maxContext is how many bytes before a variable are looked at.
const maxContext = 200

// amountIn returns a text such as 1200.50 as a number, unless the query only matches it: SQLite ranks any text above every number.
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
		uses := amountUses(query, name)
		if len(uses) == 0 || !decimal.MatchString(vars.Lookup(name).Text) {
			continue
		}
		quoted := piece.FindAllStringIndex(query, -1)
		for _, use := range slices.Backward(uses) {
			inQuotes := slices.ContainsFunc(quoted, func(at []int) bool { return at[0] < use.Start && use.End <= at[1] })
			if !inQuotes && !strings.HasSuffix(query[:use.Start], toDecimal) {
				query = query[:use.Start] + AsDecimal(query[use.Start:use.End]) + query[use.End:]
			}
		}
	}
	return query
}
