// Package figure traces the figures of a model's answer to the evidence that it had, with no model call.
package figure

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/samber/lo"
)

// Status says how a figure was traced. The values are the API's.
type Status string

// The statuses.
const (
	Found    Status = "FOUND"
	Derived  Status = "DERIVED"
	Untraced Status = "UNTRACED"
)

// Figure is a quantity that an answer states. Runs store it as JSON.
type Figure struct {
	Text    string  `json:"text"`
	Status  Status  `json:"status"`
	StepKey *string `json:"stepKey,omitempty"`
	// Source says where it stands or how it follows.
	Source *string `json:"source,omitempty"`
	// InChart is the title of the chart whose point it is.
	InChart  *string  `json:"inChart,omitempty"`
	Evidence *Excerpt `json:"evidence,omitempty"`
}

// Excerpt is the rows of a source that a figure rests on.
type Excerpt struct {
	Query   string     `json:"query,omitempty"`
	Columns []string   `json:"columns,omitempty"`
	Rows    [][]string `json:"rows,omitempty"`
	// Lit has a row and a column for each cell that was used.
	Lit [][]int `json:"lit,omitempty"`
}

// Source is something that a run read.
type Source struct {
	// Key is that of the step which gave it, and Name is for people.
	Key, Name string
	// Query is how it was asked for. Numbers that only repeat it are no evidence.
	Query string
	// Text is JSON, Markdown or prose. Columns and Rows may stand in its place.
	Text    string
	Columns []string
	Rows    [][]string
	// Tabular marks the answer to a query, and Empty one with no rows.
	Tabular, Empty bool
}

// MaxFigures is the most that one run traces. What is past it counts as untraced.
const MaxFigures = 2000

// Ledger gathers a run's evidence and its answers' figures. It is safe for several goroutines.
type Ledger struct {
	mu      sync.Mutex
	sources []*Source
	// tables are those of the first read sources.
	tables []*table
	read   int
	told   []string
	kept   []entry
}

type entry struct {
	key     string
	figures []*Figure
}

// Saw adds evidence.
func (l *Ledger) Saw(s Source) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sources = append(l.sources, &s)
}

// Told adds words of the task itself, whose numbers are no figures.
func (l *Ledger) Told(texts ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.told = append(l.told, texts...)
}

// Sources returns the evidence so far, in order.
func (l *Ledger) Sources() []*Source {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.sources)
}

// NoRows reports whether there were queries, and none gave a row.
func (l *Ledger) NoRows() bool {
	queries := lo.Filter(l.Sources(), func(s *Source, _ int) bool { return s.Tabular })
	return len(queries) > 0 && lo.EveryBy(queries, func(s *Source) bool { return s.Empty })
}

// Keep makes figures a part of the run's, in place of those under the same key.
func (l *Ledger) Keep(key string, figures []*Figure) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.kept = append(slices.DeleteFunc(l.kept, func(e entry) bool { return e.key == key }), entry{key, figures})
}

// Kept returns the figures under a key.
func (l *Ledger) Kept(key string) []*Figure {
	l.mu.Lock()
	defer l.mu.Unlock()
	kept, _ := lo.Find(l.kept, func(e entry) bool { return e.key == key })
	return kept.figures
}

// Figures returns those that were kept: the texts' first, and then the charts'.
func (l *Ledger) Figures() []*Figure {
	l.mu.Lock()
	defer l.mu.Unlock()
	texts, points := lo.FilterReject(lo.FlatMap(l.kept, func(e entry, _ int) []*Figure { return e.figures }), func(f *Figure, _ int) bool { return f.InChart == nil })
	return append(texts, points...)
}

// Missing lists the untraced figures, each once.
func Missing(figures []*Figure) []string {
	return lo.Uniq(lo.FilterMap(figures, func(f *Figure, _ int) (string, bool) { return f.Text, f.Status == Untraced }))
}

// Trace finds the figures of an answer, which is Markdown or JSON, and traces each. With no evidence there are none.
func (l *Ledger) Trace(answer string) (figures []*Figure) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.sources) == 0 {
		return nil
	}
	for ; l.read < len(l.sources); l.read++ {
		l.tables = append(l.tables, tablesOf(l.sources[l.read])...)
	}
	given, asked := valuesIn(strings.Join(l.told, "\n")), constants(strings.Join(lo.Map(l.sources, func(s *Source, _ int) string { return s.Query }), " "))
	task := l.taskCells()
	for _, c := range claimsOf(answer) {
		c.numbers = slices.DeleteFunc(c.numbers, func(n number) bool {
			return slices.ContainsFunc(n.readings, func(r reading) bool {
				return given[r.value*n.scale] || asked[r.value*n.scale] && threshold.MatchString(c.text[max(0, n.start-16):n.start])
			})
		})
		if len(figures) >= MaxFigures && len(c.numbers) > 0 {
			return append(figures, &Figure{Text: c.text[c.numbers[0].start:c.numbers[0].end] + " …", Status: Untraced})
		}
		figures = append(figures, l.trace(c, task)...)
	}
	return figures
}

// taskCells are the first amounts that the task names, such as a target.
func (l *Ledger) taskCells() (cells []*cell) {
	for _, t := range tablesOf(&Source{Name: "task", Text: fmt.Sprintf("%.4000s", strings.Join(l.told, "\n"))}) {
		for _, r := range t.rows {
			cells = append(cells, lo.Filter(r.cells, func(c *cell, _ int) bool { return !c.other && c.value > 100 })...)
		}
	}
	return lo.Slice(cells, 0, 4)
}

func valuesIn(text string) map[float64]bool {
	values := map[float64]bool{}
	for _, n := range figuresIn(text) {
		values[n.readings[0].value*n.scale] = true
	}
	return values
}

func (l *Ledger) trace(c claim, task []*cell) (figures []*Figure) {
	if len(c.numbers) == 0 {
		return nil
	}
	// A figure's own digits name no row.
	around := []byte(c.text)
	for _, n := range c.numbers {
		copy(around[n.start:n.end], strings.Repeat(" ", n.end-n.start))
	}
	said := map[string]bool{}
	for _, word := range words(c.context + " " + string(around)) {
		said[word] = true
	}
	focuses := lo.Map(l.tables, func(t *table, _ int) *focus { return t.focus(said) })
	searches, costs := make([]*search, len(c.numbers)), operationCosts(c.context+" "+c.text)
	var neighbours []*cell
	for i, n := range c.numbers {
		searches[i] = &search{figure: n, opCosts: costs}
		for _, f := range focuses {
			searches[i].inTable(f)
		}
		if len(focuses) > 1 {
			searches[i].acrossTables(focuses)
		}
		if source := searches[i].verdict(); source != nil && source.op == found && len(neighbours) < maxWide {
			neighbours = append(neighbours, source.from[0])
		}
	}
	for _, s := range searches {
		source, n := s.verdict(), s.figure
		if source == nil && len(neighbours) > 0 {
			beside := &search{figure: n}
			beside.amongNeighbours(neighbours, task, costs)
			source = beside.verdict()
		}
		// People count small things, such as three regions, in ways that no arithmetic follows.
		if f := describe(c.text[n.start:n.end], source); f.Status == Found || !n.bare || n.readings[0].value >= 10 {
			figures = append(figures, f)
		}
	}
	return figures
}

// Calculated takes the result of a calculation as evidence, if each of its numbers is traced itself or is as plain as 7 or 100.
func (l *Ledger) Calculated(key, expression, result string) {
	for _, operand := range literal.FindAllString(expression, -1) {
		if value, _ := strconv.ParseFloat(operand, 64); value == math.Trunc(value) && (value <= 31 || slices.Contains([]float64{52, 60, 100, 365, 1e3, 1e6}, value)) {
			continue
		}
		if len(Missing(l.Trace("total: $"+operand))) > 0 {
			return
		}
	}
	if len(Missing(l.Trace("$"+result))) == 0 || slices.ContainsFunc(l.Trace(strings.NewReplacer("-", " ", "/", " ").Replace(expression)), func(f *Figure) bool { return f.Status != Untraced }) {
		l.Saw(Source{Key: key, Name: calculation, Text: `{"result":` + result + `}`, Columns: []string{expression}})
	}
}

// calculation is the name of a source whose one column is an expression.
const calculation = "="
