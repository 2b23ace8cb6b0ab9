package figure

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/samber/lo"
)

// maxTerms is the most values that are combined for one figure.
const maxTerms = 300

// term is a value that a sentence names: a cell, or the sum or the mean of some cells.
type term struct {
	value float64
	cells []*cell
	// subject says which rows it is of. It is the same for the same rows of another column, or of another table.
	subject string
	column  *column
	// function is sum or mean, or empty for one cell.
	function string
	// isNamed says that the sentence names its column, and isStated that the sentence or the one before gives it as a figure.
	isNamed, isStated bool
	// isBaseline says that it is stated as what another figure is compared with.
	isBaseline bool
	// isImplied marks the earlier value of another term, which a change goes back to without naming it.
	isImplied bool
	// isGuessed marks one whose row the sentence does not name. It serves only for a change.
	isGuessed bool
}

func (t term) unit() unit { return t.cells[0].unit }

// isWhole reports whether the term is the sum of a whole column.
func (t term) isWhole() bool { return t.function == "sum" && t.subject == "" }

// isSumOver reports whether the term is a sum that takes in a cell of another.
func (t term) isSumOver(other term) bool {
	return t.function == "sum" && slices.Contains(t.cells, other.cells[0])
}

func termOf(c *cell) term {
	return term{value: c.value, cells: []*cell{c}, subject: c.row.name(), column: c.column}
}

// isBefore reports whether a term is an earlier value of another.
func (t term) isBefore(other term) bool {
	return len(t.cells) > 0 && len(other.cells) > 0 && t.cells[len(t.cells)-1].isBefore(other.cells[len(other.cells)-1])
}

// subject is some rows that a sentence names.
type subject struct {
	name string
	rows []*row
}

// terms lists the values that the sentence names. stated are those that it and the sentence before give as figures.
func (st *statement) terms(namings []*naming, stated []term) []term {
	terms := slices.Clone(stated)
	for _, n := range namings {
		if n.prose || n.source.Report && !n.source.Current {
			continue
		}
		own := lo.Filter(stated, func(t term, _ int) bool { return t.column.table == n.table })
		for _, s := range st.subjectsIn(n, own) {
			for _, c := range st.columnsIn(n, own) {
				for _, t := range st.termsOf(s, c, slices.Contains(n.named, c)) {
					t.isGuessed = len(t.cells) == 1 && !st.namesRow(n, t.cells[0].row, own)
					terms = append(terms, t)
				}
			}
		}
	}
	return lo.Slice(terms, 0, maxTerms)
}

// namesRow reports whether the sentence or the one before names a row by a label, a date or a figure, or whether there is no other.
func (st *statement) namesRow(n *naming, r *row, stated []term) bool {
	isDated := slices.ContainsFunc(slices.Concat(st.dates, st.datesBefore), func(m mention) bool { return m.period.covers(r.when) })
	return len(n.rows) == 1 || r.isTotal || n.names(r) || isDated || slices.ContainsFunc(stated, func(t term) bool { return t.cells[0].row == r })
}

// columnsIn returns the columns that the sentence names or has a figure from, and after them the others.
// If it names the dates of several columns, it leaves out those of other dates.
func (st *statement) columnsIn(n *naming, stated []term) []*column {
	dates := slices.Concat(st.dates, st.datesBefore)
	isMeant := func(c *column) bool {
		return slices.ContainsFunc(dates, func(m mention) bool { return m.period.covers(c.when) })
	}
	others := n.measures()
	if len(lo.UniqBy(lo.Filter(others, func(c *column, _ int) bool { return isMeant(c) }), func(c *column) period { return c.when })) > 1 {
		others = lo.Filter(others, func(c *column, _ int) bool { return c.when.isZero() || isMeant(c) })
	}
	used := lo.Map(stated, func(t term, _ int) *column { return t.column })
	return lo.Slice(lo.Uniq(slices.Concat(n.named, used, others)), 0, maxNamed)
}

// subjectsIn returns the rows and the groups of rows that the sentence names in a table.
func (st *statement) subjectsIn(n *naming, stated []term) []subject {
	whole := subject{"", n.rows}
	groups := lo.Map(n.labels, func(l *label, _ int) subject { return subject{l.text, l.rows} })
	if len(n.mentions) == 0 && (len(groups) == 0 || len(st.dates)+len(st.datesBefore) > 0 && n.rows[0].day > 0) {
		groups = append(groups, whole)
	}
	subjects := st.inPeriods(groups)
	for _, s := range subjects {
		// Rows of the same name may stand in different sections.
		if len(s.rows) > 1 && len(s.rows) <= 5 && (s.name != "" || len(s.rows) == 2) {
			subjects = append(subjects, lo.Map(s.rows, func(r *row, i int) subject { return subject{fmt.Sprint(r.name(), " ", i), []*row{r}} })...)
		}
	}
	for _, t := range stated {
		if len(t.cells) == 1 {
			subjects = append(subjects, subject{t.subject, []*row{t.cells[0].row}})
		}
	}
	if latest := lo.MaxBy(n.rows, func(a, b *row) bool { return a.day > b.day }); latest.day > 0 && len(n.labels) == 0 && len(st.dates) == 0 {
		subjects = append(subjects, subject{latest.name(), []*row{latest}})
	}
	if st.hints().has(sums|averages) || len(n.labels) == 0 {
		subjects = append(subjects, whole)
		subjects = append(subjects, totalsOf(n.table)...)
	}
	subjects = append(subjects, st.together(n)...)
	return lo.UniqBy(subjects, func(s subject) string { return fmt.Sprintf("%p %d", s.rows[0], len(s.rows)) })
}

// inPeriods narrows groups of rows to the periods that the sentence or the one before names. It keeps a group that has none of them.
func (st *statement) inPeriods(groups []subject) (subjects []subject) {
	dates := lo.Slice(slices.Concat(st.dates, st.datesBefore), 0, maxNamed)
	for _, group := range groups {
		before := len(subjects)
		for _, m := range dates {
			rows := lo.Filter(group.rows, func(r *row, _ int) bool { return m.period.covers(r.when) })
			if len(rows) > 0 {
				subjects = append(subjects, subject{lo.Ternary(len(rows) == 1, rows[0].name(), fmt.Sprint(group.name, m.period)), rows})
			}
		}
		if len(subjects) == before || len(st.dates) == 0 {
			subjects = append(subjects, subject{lo.Ternary(len(group.rows) == 1, group.rows[0].name(), group.name), group.rows})
		}
	}
	return subjects
}

// totalsOf returns the first rows of a table that are totals.
func totalsOf(t *table) []subject {
	totals := lo.Filter(t.rows, func(r *row, _ int) bool { return r.isTotal })
	return lo.Map(lo.Slice(totals, 0, 4), func(r *row, i int) subject { return subject{fmt.Sprint(r.name(), " ", i), []*row{r}} })
}

var smallNumbers = map[string]int{
	"two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "ten": 10, "twelve": 12, "fourteen": 14, "thirty": 30,
	"zwei": 2, "beiden": 2, "drei": 3, "vier": 4, "fünf": 5, "sechs": 6, "sieben": 7, "zehn": 10, "zwölf": 12, "vierzehn": 14,
}

// together returns the rows that a sentence takes as one: all that it names, or the first few, as in "the top three".
func (st *statement) together(n *naming) (subjects []subject) {
	parts := lo.Filter(n.labels, func(l *label, _ int) bool { return !l.rows[0].isTotal })
	exact := lo.Intersect(parts, lo.Map(n.mentions, func(m mention, _ int) *label { return m.label }))
	for _, labels := range [][]*label{exact, parts} {
		if rows := lo.Uniq(lo.FlatMap(labels, func(l *label, _ int) []*row { return l.rows })); len(labels) > 1 && len(rows) < len(n.rows) {
			subjects = append(subjects, subject{fmt.Sprint(len(labels), " together"), rows})
		}
	}
	for i, w := range st.words {
		size, _ := strconv.Atoi(w.stem)
		size = cmp.Or(size, smallNumbers[w.text])
		isRanked := (st.word(i-1).cues | st.word(i+1).cues).has(rank)
		if measures := lo.CoalesceSliceOrEmpty(n.named, n.measures()); size > 1 && size < len(n.rows) && isRanked && len(measures) > 0 {
			cells := cellsIn(n.rows, measures[0])
			slices.SortStableFunc(cells, func(a, b *cell) int { return cmp.Compare(b.value, a.value) })
			subjects = append(subjects, subject{fmt.Sprint("top ", size), lo.Map(lo.Slice(cells, 0, size), func(c *cell, _ int) *row { return c.row })})
		}
	}
	return lo.Filter(subjects, func(s subject, _ int) bool { return len(s.rows) > 0 })
}

// termsOf gives the value of some rows in a column, with what goes without saying beside it.
func (st *statement) termsOf(s subject, c *column, isNamed bool) []term {
	cells := cellsIn(s.rows, c)
	t := term{cells: cells, subject: s.name, column: c, isNamed: isNamed}
	switch {
	case len(cells) == 0:
		return nil
	case len(s.rows) == 1:
		t.value = cells[0].value
		return append([]term{t}, st.earlierThan(t)...)
	case len(s.rows) == len(c.table.rows) && st.takesRankingForAll(c.table):
		return nil
	case c.table.source.Cut || s.name == "" && c.table.byHand && len(totalsOf(c.table)) > 0 && !st.hints().has(averages):
		return nil
	}
	t.function = "sum"
	t.value = lo.SumBy(cells, func(c *cell) float64 { return c.value })
	terms := []term{t}
	if st.hints().has(averages) {
		t.function = "mean"
		t.value /= float64(len(cells))
		terms = append(terms, t)
	}
	return terms
}

// earlierThan returns the row's predecessor in time: that of a week, a month or a year before if the sentence says so, and else the last.
func (st *statement) earlierThan(t term) []term {
	own := t.cells[0]
	if own.row.day == 0 {
		return nil
	}
	least, most := 1, own.row.day
	switch cues := cuesOfAll(st.between(st.at-4, st.at+9)); {
	case cues.has(year):
		least, most = 364, 366
	case cues.has(month):
		least, most = 28, 31
	case cues.has(week):
		least, most = 7, 7
	}
	var last *cell
	for _, r := range own.column.table.rows {
		gap := own.row.day - r.day
		fits := r.at(own.column) != nil && gap >= least && gap <= most && slices.Equal(r.labels, own.row.labels)
		if fits && (last == nil || r.day > last.row.day) {
			last = r.at(own.column)
		}
	}
	if last == nil {
		return nil
	}
	earlier := termOf(last)
	earlier.isImplied = true
	earlier.isNamed = t.isNamed
	return []term{earlier}
}

// hints are the cues that say how the figure was worked out: those of its sentence, or for a lone figure those of the one before.
func (st *statement) hints() cue {
	hints := lo.Ternary(st.cues.has(operation) || len(st.numbers) > 1, st.cues, st.cues|st.cuesBefore)
	return hints | st.change | lo.Ternary(st.sign != 0, changes, 0)
}
