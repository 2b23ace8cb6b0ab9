package sqltmpl

import (
	"regexp"
	"strconv"
	"strings"

	"belfry/internal/tmpl"
)

// trailingZero is a number that is stored as text when it is typed, so that it is still shown as 1200.50.
var trailingZero = regexp.MustCompile(`^-?(0|[1-9]\d*)\.\d*0$`)

// A variable is an amount where one of these stands before or after it.
const (
	beforeAmount = `(?:[<>]=|[^<]>|[<+*/-]|\bbetween|\bbetween\s+\S+\s+and)`
	afterAmount  = `(?:<[^>]|[>+*/]|-[^-]|between\b)`
)

// amountIn returns such a parameter or variable as a number, if the query reckons with it: SQLite ranks any text above every number.
// Where it is only tested for equality or quoted, it may be a version such as 1.10, and stays text.
func amountIn(query string, value tmpl.Value) (float64, bool) {
	typed := strings.HasPrefix(value.Name, "params.") || strings.HasPrefix(value.Name, "vars.")
	if !typed || !trailingZero.MatchString(value.Text) {
		return 0, false
	}
	variable := `\{\{\s*` + regexp.QuoteMeta(value.Name) + `\s*\}\}`
	reckoned := regexp.MustCompile(`(?i)` + beforeAmount + `[\s(]*` + variable + `|` + variable + `[\s)]*` + afterAmount)
	if !reckoned.MatchString(query) {
		return 0, false
	}
	amount, err := strconv.ParseFloat(value.Text, 64)
	return amount, err == nil
}
