package watch

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/expression"
	"belfry/internal/i18n"
	"belfry/internal/plainjson"
	"belfry/internal/table"
	"belfry/internal/tmpl"
	"belfry/internal/watch/decide"
	"belfry/internal/watch/extract"
)

// conditionReads reports whether the condition reads any of some variables.
func (w spec) conditionReads(variables ...string) bool {
	paths, _ := expression.Reads("", w.Condition) // it was checked on save, and may be empty
	return lo.Some(paths, variables)
}

// judge decides the condition, and words why it holds or does not.
func (c *check) judge(ctx context.Context, read reading) (decide.Verdict, error) {
	items := read.items()
	vars := *c.vars
	vars.Extra = map[string]json.RawMessage{"count": plainjson.Encode(len(items) + read.unfetched)}
	if c.conditionReads("items") {
		vars.Extra["items"] = plainjson.Encode(lo.Map(items, func(item extract.Item, _ int) json.RawMessage { return item.Value }))
	}
	maps.Copy(vars.Extra, read.fields)
	judgement, err := extract.Judge(ctx, c.criterionFor(read), &vars)
	if err != nil {
		return decide.Verdict{}, err
	}
	clauses := lo.Map(judgement.Reasons, func(reason expression.Reason, _ int) i18n.Text { return c.clauseFor(reason) })
	verdict := decide.Verdict{Holds: judgement.Holds, Sentence: i18n.Join(lo.Uniq(clauses), ". "), Values: plainjson.Encode(judgement.Values)}
	if !judgement.Holds {
		return verdict, nil
	}
	selections := lo.FilterMap(judgement.Reasons, func(reason expression.Reason, _ int) (*expression.Selection, bool) {
		return reason.Selected, reason.Selected != nil
	})
	switch {
	case len(selections) > 0:
		verdict.Detail = listSelected(selections, items)
	case len(items) > 1 && c.conditionReads("rows", "items", "count") || c.Source.Mailbox != nil && len(items) > 0:
		verdict.Detail = listFirst(items, expression.MaxSelected)
	}
	verdict.Anew = c.Source.Mailbox != nil && len(items) > 0 && slices.ContainsFunc(judgement.Reasons, restsOnItems)
	return verdict, nil
}

func (c *check) criterionFor(read reading) expression.Criterion {
	// A query gives no value for a sum over no rows.
	criterion := expression.Criterion{Source: c.Condition, EmptyIsZero: c.Source.SQL != nil}
	for _, column := range gjson.ParseBytes(read.fields["columns"]).Array() {
		criterion.Columns = append(criterion.Columns, column.Str)
	}
	if bytes.HasPrefix(read.fields["body"], []byte(`"`)) {
		criterion.NotJSON = "body"
	}
	return criterion
}

// restsOnItems reports whether a reason is about items that are there, and not about those that are missing.
func restsOnItems(reason expression.Reason) bool {
	tooFew := []relation{{"<", true}, {"<=", true}, {">", false}, {">=", false}}
	if slices.Contains(tooFew, relation{reason.Operator, reason.Holds}) {
		return false
	}
	return reason.Selected == nil || len(reason.Selected.At) > 0
}

// listSelected writes the items that decided a condition. Those of the source itself are written as it gave them.
func listSelected(selections []*expression.Selection, ofSource []extract.Item) string {
	var lists []string
	for _, selected := range selections {
		items := lo.Map(selected.Values, func(value json.RawMessage, _ int) extract.Item { return extract.Item{Value: value} })
		if selected.List == "items" || selected.List == "rows" && len(ofSource) > 0 {
			items = lo.Map(selected.At, func(index, _ int) extract.Item { return ofSource[index] })
		}
		if len(items) > 0 {
			lists = append(lists, listFirst(items, expression.MaxSelected))
		}
	}
	return strings.Join(lo.Uniq(lists), "\n\n")
}

// relation is an operator, and whether it held.
type relation struct {
	operator string
	holds    bool
}

// comparisonFormats take the subject, its value, and what that was compared with.
var comparisonFormats = map[relation]string{
	{">", true}:   i18n.Mark("%s is %s, above %s"),
	{">", false}:  i18n.Mark("%s is %s, not above %s"),
	{">=", true}:  i18n.Mark("%s is %s, at least %s"),
	{">=", false}: i18n.Mark("%s is %s, below %s"),
	{"<", true}:   i18n.Mark("%s is %s, below %s"),
	{"<", false}:  i18n.Mark("%s is %s, not below %s"),
	{"<=", true}:  i18n.Mark("%s is %s, at most %s"),
	{"<=", false}: i18n.Mark("%s is %s, above %s"),
	{"==", false}: i18n.Mark("%s is %s, not %s"),
	{"!=", true}:  i18n.Mark("%s is %s, not %s"),
}

// clauseFor words one reason, as in "Refunds is 23, above 20".
func (c *check) clauseFor(reason expression.Reason) i18n.Text {
	subject := c.subjectOf(reason)
	value, bound := c.valuesOf(reason)
	format, compares := comparisonFormats[relation{reason.Operator, reason.Holds}]
	switch {
	case reason.Selected != nil && reason.Operator == "":
		return clauseForItems(*reason.Selected)
	case compares:
		return i18n.Say(format, subject, value, bound)
	case reason.Operator == "contains" && reason.Holds:
		return i18n.Say("%s contains %s", subject, bound)
	case reason.Operator == "contains":
		return i18n.Say("%s does not contain %s", subject, bound)
	case reason.Value != nil:
		return i18n.Say("%s is %s", subject, value)
	case reason.Holds:
		return i18n.Say("The condition %s holds", reason.Subject)
	}
	return i18n.Say("The condition %s does not hold", reason.Subject)
}

// clauseForItems words a test on the items of a list.
func clauseForItems(selected expression.Selection) i18n.Text {
	count := len(selected.At)
	switch {
	case selected.Failing && count == 0:
		return i18n.Say("All items match")
	case selected.Failing:
		return i18n.Say("%d items do not match", count)
	case count == 0:
		return i18n.Say("No item matches")
	}
	return i18n.Say("%d items match", count)
}

// meaningless matches the names that queries give to a value for want of a better one.
var meaningless = regexp.MustCompile(`^(?i:[a-z]\d?|cnt|num|val|value|result|\?column\?|.*\(.*)$`)

// subjectOf names what a reason is about.
func (c *check) subjectOf(reason expression.Reason) i18n.Text {
	switch {
	case reason.First && c.Label != "":
		return i18n.Plain(c.Label)
	case reason.Selected != nil:
		return i18n.Say("The number of matching items")
	case reason.Subject == "count" && c.Source.SQL != nil:
		return i18n.Say("The number of rows")
	case reason.Subject == "count" && c.Source.Mailbox != nil:
		return i18n.Say("The number of new mails")
	case reason.Subject == "count":
		return i18n.Say("The number of items")
	case reason.Subject == "status":
		return i18n.Say("The status of the answer")
	case reason.Subject == "body":
		return i18n.Say("The answer")
	case reason.Field == "" && reason.Subject != "items[0]":
		return i18n.Plain(strings.NewReplacer("rows[0].", "", "body.", "").Replace(reason.Subject))
	case reason.Field != "" && !meaningless.MatchString(reason.Field):
		return i18n.Plain(readableName(reason.Field))
	case reason.First && len(strings.Fields(c.name)) == 1:
		// A longer name is more often a sentence, such as "Sales are low", than the name of a value.
		return i18n.Plain(c.name)
	}
	return i18n.Say("The value")
}

// readableName makes "Open orders" of open_orders and of openOrders.
func readableName(field string) string {
	isJoined := !strings.Contains(field, " ") && field != strings.ToUpper(field)
	if isJoined {
		field = strings.ToLower(wordStart.ReplaceAllString(field, "$1 $2"))
	}
	field = strings.ReplaceAll(field, "_", " ")
	first, size := utf8.DecodeRuneInString(field)
	return string(unicode.ToUpper(first)) + field[size:]
}

var wordStart = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)

// valuesOf writes the two sides of a reason. Numbers get the decimals that tell them apart.
func (c *check) valuesOf(reason expression.Reason) (value, bound i18n.Text) {
	left, right := gjson.ParseBytes(reason.Value), gjson.ParseBytes(reason.Bound)
	format := table.Format{Language: c.language, Ungrouped: table.IsLabel(reason.Field, [][]any{{left.Num}}, 0)}
	format.Decimals = table.Decimals(left.Num, right.Num)
	value = writeValue(left, format)
	format.Decimals = table.Decimals(right.Num)
	bound = writeValue(right, format)
	if left.Type == gjson.Null && right.Type == gjson.Number && c.Source.SQL != nil {
		value = i18n.Say("empty, which counts as 0")
	}
	return value, bound
}

func writeValue(value gjson.Result, format table.Format) i18n.Text {
	switch value.Type {
	case gjson.Null:
		return i18n.Say("empty")
	case gjson.String:
		return i18n.Say("“%s”", tmpl.OneLine(value.Str, 100))
	case gjson.Number:
		isWhole := !strings.ContainsAny(value.Raw, ".eE")
		if isWhole {
			format.Decimals = 0
		}
		if text, ok := format.Write(json.Number(value.Raw)); ok {
			return i18n.Plain(text)
		}
	}
	return i18n.Plain(tmpl.OneLine(value.Raw, 100))
}

// valueNames are those that a template can read below {{values}}, sorted.
func (w spec) valueNames() []string {
	return slices.Sorted(slices.Values(expression.Criterion{Source: w.Condition}.ValueNames()))
}
