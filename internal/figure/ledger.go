package figure

import (
	"slices"
	"sync"
	"time"

	"github.com/samber/lo"
)

// Source is something that a run read.
type Source struct {
	// Key is that of the step which gave it, and Name is for people.
	Key, Name string
	// Query is how it was asked for. Numbers that only repeat it are no evidence.
	Query string
	// Days has the dates that the query compares with.
	Days []Day
	// Filters has the names that the query asked for.
	Filters []Filter
	// Text is JSON, CSV, Markdown or prose. Columns and Rows may stand in its place, with their numbers as Language writes them.
	Text     string
	Columns  []string
	Rows     [][]string
	Language string
	// Tabular marks the answer to a query, and Empty one with no rows.
	Tabular, Empty bool
	// Blank marks what says nothing by itself: one row of NULLs and zeros, or a dashboard's fixed text.
	Blank bool
	// Cut says that there was more than this, so that nothing may be summed or counted over it.
	Cut bool
	// Calculation is the arithmetic whose result the source is.
	Calculation string
	// Report marks an earlier answer. It is evidence for what it said, except for the figures in Doubted.
	Report  bool
	Doubted []string
	// Current says that a report is what the answer is about, as in a follow-up. Any other counts only where a sentence looks back.
	Current bool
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
	today           time.Time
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

// Dated gives the day that an answer means by "today".
func (l *Ledger) Dated(today time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.today = today
}

// Sources returns the evidence so far, in order.
func (l *Ledger) Sources() []*Source {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.sources)
}

// Source returns what a step gave, or nil if that was no data.
func (l *Ledger) Source(stepKey string) *Source {
	source, _ := lo.Find(l.Sources(), func(s *Source) bool { return s.Key == stepKey && s.Calculation == "" })
	return source
}

// NoRows reports whether there were queries, and none gave a row.
func (l *Ledger) NoRows() bool {
	queries := lo.Filter(l.Sources(), func(s *Source, _ int) bool { return s.Tabular })
	return len(queries) > 0 && lo.EveryBy(queries, func(s *Source) bool { return s.Empty })
}

// OnlyZeros reports whether the queries gave no more than NULLs and zeros, as a sum or a count over no rows does,
// and no other step has read anything.
func (l *Ledger) OnlyZeros() bool {
	sources := l.Sources()
	hasContent := func(s *Source) bool {
		isRead := s.Tabular || s.Key != "" && s.Text != "" && s.Calculation == "" && !s.Report
		return isRead && !s.Empty && !s.Blank
	}
	return slices.ContainsFunc(sources, func(s *Source) bool { return s.Tabular }) && !slices.ContainsFunc(sources, hasContent)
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
	all := lo.FlatMap(l.kept, func(e entry, _ int) []*Figure { return e.figures })
	texts, points := lo.FilterReject(all, func(f *Figure, _ int) bool { return f.InChart == nil })
	return append(texts, points...)
}
