package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/samber/lo"

	"belfry/internal/source/sqlread"
	"belfry/internal/tmpl"
)

const (
	// maxMatched is how many tables of a large catalog a prompt has in full.
	maxMatched = 12
	// maxComment is the most characters of a database's comment, and of a list of values. A note is never cut.
	maxComment = 300
	// explanation is the room, in tokens, for the sentences around the lists.
	explanation = 120
)

// Prompt is a catalog as a model is first told of it.
type Prompt struct {
	// Stable is the same for every task, so that a provider can cache it. Matched is the tables for this one.
	Stable, Matched string
	// IsWhole says that there is nothing more to look up.
	IsWhole bool
}

// Prompt describes the catalog in at most so many tokens, for a task that some texts describe, the most telling first.
func (c *Catalog) Prompt(budget int, task ...string) Prompt {
	if whole, fits := c.whole(budget); fits && !c.Cut {
		return Prompt{Stable: whole, IsWhole: true}
	}
	budget -= explanation
	names := c.nameList(budget / 2)
	p := Prompt{Stable: names}
	if matched := Describe(c.Find(maxMatched, task...), budget-Tokens(names)); matched != "" {
		p.Matched = "These seem to match the task:\n" + matched
	}
	return p
}

func (c *Catalog) whole(budget int) (text string, fits bool) {
	lines := make([]string, len(c.Tables))
	for i, t := range c.Tables {
		lines[i] = t.describe(t.Columns)
		budget -= Tokens(lines[i]) + 1
		if budget < 0 {
			return "", false
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "It has no tables that you may use."), true
}

// nameList has every name that fits. Those with notes or comments, and then the larger ones, are kept first.
func (c *Catalog) nameList(budget int) string {
	weight := func(t *Table) int { return min(len(t.notes), 1)*2 + min(len(t.Comment), 1) }
	ranked := slices.SortedStableFunc(slices.Values(c.Tables), func(a, b *Table) int {
		return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(rough(b.Rows), rough(a.Rows)))
	})
	var names []string
	for _, t := range ranked {
		budget -= Tokens(t.Name) + 1
		if budget < 0 {
			break
		}
		names = append(names, t.Name)
	}
	slices.Sort(names)
	text := fmt.Sprintf("It has %d tables, too many to describe here. Use find_tables to search them, and describe_tables before you query one that is not described below.", len(c.Tables))
	if c.Cut {
		text += " It has still more, which could not be read."
	}
	if left := len(c.Tables) - len(names); left > 0 {
		text += fmt.Sprintf(" This list leaves out %d of them.", left)
	}
	return text + "\n" + strings.Join(names, ", ")
}

// Describe gives tables in full, as far as they fit into so many tokens. None takes more than a third while others wait.
func Describe(tables []*Table, budget int) string {
	var lines []string
	for i, t := range tables {
		room := budget
		if i < len(tables)-1 {
			room = max(budget/3, min(budget, 400))
		}
		line, fits := t.describeWithin(room)
		if fits {
			lines = append(lines, line)
			budget -= Tokens(line) + 1
		}
	}
	return strings.Join(lines, "\n")
}

// describeWithin leaves out the last columns of a table that is too wide, but not its keys or those with notes, and says so.
func (t *Table) describeWithin(budget int) (text string, fits bool) {
	if text := t.describe(t.Columns); Tokens(text) <= budget {
		return text, true
	}
	for count := len(t.Columns) * 3 / 4; count > 0; count = count * 3 / 4 {
		kept := lo.Filter(t.Columns, func(c sqlread.Column, at int) bool {
			return at < count || c.IsKey || c.References != "" || t.notes[bare(c.Name)] != ""
		})
		text := t.describe(kept) + fmt.Sprintf("\n  It has %d more columns; ask describe_tables for this table alone.", len(t.Columns)-len(kept))
		if Tokens(text) <= budget {
			return text, true
		}
	}
	return "", false
}

func (t *Table) describe(columns []sqlread.Column) string {
	text := fmt.Sprintf("- %s(%s)", t.Name, strings.Join(lo.Map(columns, func(c sqlread.Column, _ int) string { return declare(c) }), ", "))
	var facts []string
	if t.IsView {
		facts = append(facts, "a view")
	}
	if t.Rows > 0 {
		facts = append(facts, "about "+strconv.FormatInt(rough(t.Rows), 10)+" rows")
	}
	if len(facts) > 0 {
		text += " " + strings.Join(facts, ", ")
	}
	if said := t.meaning("", t.Comment); said != "" {
		text += "\n  " + said
	}
	for _, c := range columns {
		if said := t.meaning(c.Name, c.Comment); said != "" {
			text += "\n  " + c.Name + ": " + said
		}
	}
	return text
}

func declare(c sqlread.Column) string {
	text := strings.TrimSpace(cmp.Or(c.Quoted, c.Name) + " " + tmpl.OneLine(c.Type, maxComment))
	if c.IsKey {
		text += " PRIMARY KEY"
	}
	if c.References != "" {
		text += " REFERENCES " + c.References
	}
	if c.Values != "" {
		text += " [" + tmpl.OneLine(c.Values, maxComment) + "]"
	}
	return text
}

// meaning is the database's comment and the owner's note on a column, or with no name on the table.
func (t *Table) meaning(column, comment string) string {
	said := tmpl.OneLine(comment, maxComment)
	if note := t.notes[bare(column)]; note != "" {
		said += " Note from the owner: " + strings.Join(strings.Fields(note), " ")
	}
	return strings.TrimSpace(said)
}

// rough keeps the first digit of a count, so that the prompt stays the same while a table grows.
func rough(count int64) int64 {
	unit := int64(1)
	for count/unit >= 10 {
		unit *= 10
	}
	return (count + unit/2) / unit * unit
}

// Summary is one line for a list of search results.
func (t *Table) Summary() string {
	return strings.TrimSpace("- " + t.Name + "(" + tmpl.OneLine(strings.Join(ColumnNames(t), ", "), 200) + ") " + tmpl.OneLine(t.meaning("", t.Comment), 200))
}

// Tokens is a count that the tokenizers in use stay below for names and short sentences: a token for four letters, for two digits,
// and for each other character but a space.
func Tokens(text string) int {
	tokens := 0
	var letters, digits int
	for _, r := range text {
		switch {
		case r < unicode.MaxASCII && unicode.IsLetter(r):
			tokens += lo.Ternary(letters%4 == 0, 1, 0)
			letters++
			digits = 0
		case unicode.IsDigit(r):
			tokens += lo.Ternary(digits%2 == 0, 1, 0)
			digits++
			letters = 0
		default:
			tokens += lo.Ternary(r == ' ', 0, 1)
			letters, digits = 0, 0
		}
	}
	return max(tokens, len(text)/4)
}
