// Package catalog tells a model what a database holds and means, within a bounded number of tokens.
//
// A catalog is the tables that the owner has chosen, with the database's own comments and the owner's notes. A small one goes
// into the prompt whole (prompt.go). Of a large one the prompt has the names, and the tables that match the task (search.go).
package catalog

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
	"github.com/samber/lo"

	"belfry/internal/api"
	"belfry/internal/source/sqlread"
)

// Catalog does not change, and is safe for several goroutines.
type Catalog struct {
	Tables []*Table
	// Zone is the time zone in which queries run.
	Zone string
	// Cut says that the database has more columns than Belfry reads.
	Cut bool

	byName map[string]*Table
	index  func() index
}

// Table is a table with its notes, by the column's name in lower case. The table's own has no name.
type Table struct {
	sqlread.Table
	notes map[string]string
}

// New takes the tables of a schema that match one of some patterns, or all if there is none.
func New(schema *sqlread.Schema, patterns []string, notes []api.DatabaseNote) *Catalog {
	c := &Catalog{Zone: schema.Zone, Cut: schema.Cut, byName: map[string]*Table{}}
	for _, t := range schema.Tables {
		if IsChosen(t.Name, patterns) {
			chosen := &Table{Table: t}
			c.Tables = append(c.Tables, chosen)
			c.byName[bare(t.Name)] = chosen
		}
	}
	for _, note := range notes {
		t := c.Table(note.Table)
		if t == nil {
			continue
		}
		if t.notes == nil {
			t.notes = map[string]string{}
		}
		column := bare(lo.FromPtr(note.Column))
		t.notes[column] = strings.TrimSpace(t.notes[column] + " " + note.Text)
	}
	c.index = sync.OnceValue(c.buildIndex)
	return c
}

var quotes = strings.NewReplacer(`"`, "", "`", "")

// bare is a name as people write it: in any case, with no quotes, and without PostgreSQL's usual schema.
func bare(name string) string {
	return strings.TrimPrefix(strings.ToLower(quotes.Replace(strings.TrimSpace(name))), "public.")
}

// IsChosen reports whether a table has one of some names, lies in a schema of such a name, or matches a pattern with *.
func IsChosen(table string, patterns []string) bool {
	name := bare(table)
	schema, _, isQualified := strings.Cut(name, ".")
	if !isQualified {
		schema = "public"
	}
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(given string) bool {
		pattern := bare(given)
		if pattern == "*" && strings.Contains(given, ".") {
			return !isQualified
		}
		matches, _ := path.Match(pattern, name)
		return matches || pattern == name || pattern == schema
	})
}

// Table finds a table by its name, or by that without its schema if only one has it. It is nil if there is none.
func (c *Catalog) Table(name string) *Table {
	if t := c.byName[bare(name)]; t != nil {
		return t
	}
	namesakes := lo.Filter(c.Tables, func(t *Table, _ int) bool { return strings.HasSuffix(bare(t.Name), "."+bare(name)) })
	if len(namesakes) != 1 {
		return nil
	}
	return namesakes[0]
}

// Column finds a column in any case.
func (t *Table) Column(name string) (sqlread.Column, bool) {
	return lo.Find(t.Columns, func(c sqlread.Column) bool { return bare(c.Name) == bare(name) })
}

// Names lists the tables.
func (c *Catalog) Names() []string {
	return lo.Map(c.Tables, func(t *Table, _ int) string { return t.Name })
}

// NamedIn returns the tables whose names stand in a statement.
func (c *Catalog) NamedIn(statement string) []*Table {
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\r\n,;()", r) }
	words := lo.Keyify(lo.Map(strings.FieldsFunc(statement, isSeparator), func(word string, _ int) string { return bare(word) }))
	return lo.Filter(c.Tables, func(t *Table, _ int) bool {
		name := bare(t.Name)
		return lo.HasKey(words, name) || strings.Contains(name, " ") && strings.Contains(bare(statement), name)
	})
}

// ColumnNames lists the columns of some tables as a query needs them, each name once.
func ColumnNames(tables ...*Table) []string {
	var names []string
	for _, t := range tables {
		for _, c := range t.Columns {
			names = append(names, cmp.Or(c.Quoted, c.Name))
		}
	}
	return lo.Uniq(names)
}

// ValuesOfType lists what the columns of a type may hold, as far as some tables have one.
func ValuesOfType(name string, tables ...*Table) []string {
	for _, t := range tables {
		for _, c := range t.Columns {
			if bare(c.Type) == bare(name) && c.Values != "" {
				return []string{c.Values}
			}
		}
	}
	return nil
}

// maxNearest is how many names an error suggests.
const maxNearest = 5

// Nearest returns the names that are most like one which does not exist, the likest first.
func Nearest(name string, among []string) []string {
	wanted := bare(name)
	distances := map[string]float64{}
	for _, other := range among {
		own := bare(other)
		distance := float64(levenshtein.ComputeDistance(wanted, own)) / float64(max(len([]rune(wanted)), len([]rune(own)), 1))
		if min(len(own), len(wanted)) > 2 && (strings.Contains(own, wanted) || strings.Contains(wanted, own)) {
			distance /= 2
		}
		if strings.HasSuffix(own, "."+wanted) {
			distance = 0 // it lacks only its schema
		}
		if distance <= 0.5 {
			distances[other] = distance
		}
	}
	near := lo.Filter(lo.Uniq(among), func(other string, _ int) bool { return lo.HasKey(distances, other) })
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	return lo.Slice(near, 0, maxNearest)
}
