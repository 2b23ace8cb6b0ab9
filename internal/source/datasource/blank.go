package datasource

import (
	"fmt"
	"regexp"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"
)

// zero is the number 0, also as a database writes a decimal. A code such as 000 is not.
var zero = regexp.MustCompile(`^-?0(\.0+)?$`)

// Blank reports whether an answer is one row of NULLs and zeros, which is what sums and counts give for no rows.
func Blank(rows [][]any) bool {
	return len(rows) == 1 && lo.EveryBy(rows[0], func(cell any) bool { return cell == nil || zero.MatchString(fmt.Sprint(cell)) })
}

// blankAnswer is Blank for JSON whose rows are lists or objects.
func blankAnswer(answer string) bool {
	if gjson.Get(answer, "rows.1").Exists() {
		return false
	}
	cells := gjson.Get(answer, "rows.0.@values").Array()
	return len(cells) > 0 && Blank([][]any{lo.Map(cells, func(cell gjson.Result, _ int) any { return cell.Value() })})
}
