// Package figure traces the figures of a model's answer to the evidence that it had, with no model call.
package figure

import (
	"slices"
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
	// Unchecked marks an untraced figure for which the evidence was too large to search.
	Unchecked bool `json:"unchecked,omitempty"`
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
	// small is the evidence as far as it was read. Once it is large, each trace reads it anew, unless it is tooLarge.
	small           evidence
	large, tooLarge bool
	told            []string
	kept            []entry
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
