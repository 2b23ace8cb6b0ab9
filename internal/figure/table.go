package figure

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
)

// table is a part of a source. Prose is one too, with a row for each sentence.
type table struct {
	source  *Source
	columns []*column
	rows    []*row
	// byHand says that it is laid out for people, so that its numbers may have separators, and be in thousands or millions.
	byHand, prose bool
	// scales are those that its words name, such as "in thousands".
	scales []float64
	// byStem has the labels that have a word.
	byStem map[string][]*label
	// countries has the labels that are countries, by their codes.
	countries map[string]*label
	// filters has the names that its query asked for, by column. They are labels of every row.
	filters [][]*label
	// when is the time that its query asked for, if that is known.
	when period
}

// row is a row of a table.
type row struct {
	shown []string
	// cells has a place for each column, which is nil where there is no number.
	cells  []*cell
	labels []*label
	when   period
	// day orders the rows in time, in days. It is zero for a row whose date has no year.
	day int
	// nextDoor is the day before or after, for a time near midnight. The data and the answer may be in different zones.
	nextDoor period
	// isTotal says that it adds up other rows: by its name, or by having none among rows that have.
	isTotal bool
}

// cell is a number of the evidence.
type cell struct {
	value  float64
	unit   unit
	row    *row
	column *column
}

// label is a text that names one or more rows.
type label struct {
	text string
	// column is nil for the name of a section.
	column *column
	stems  []string
	rows   []*row
	// country is the code of the country that it names, if any.
	country string
	// isAsked says that it comes from the query, and so names a total too.
	isAsked bool
}

func (r *row) at(c *column) *cell {
	if c.place >= len(r.cells) {
		return nil
	}
	return r.cells[c.place]
}

var totalName = regexp.MustCompile(`(?i)^(?:grand )?total|^all$|^gesamt|^summe|^합계|^전체$`)

// name is what the row is called: its texts before the first number that measures something, or else its first text.
func (r *row) name() string {
	var texts []string
	for i, text := range r.shown {
		if c := lo.NthOrEmpty(r.cells, i); text != "" && (c == nil || c.unit == identifier) && len(texts) < 3 {
			texts = append(texts, firstLetters(text, 80))
		}
	}
	return strings.Join(texts, ", ")
}

// when is the time that the cell is about: by its row, its column, or else its query.
func (c *cell) when() period {
	return lo.CoalesceOrEmpty(c.row.when, c.column.when, c.column.about, c.column.table.when)
}

// newTable reads the texts of a grid.
func newTable(source *Source, header []string, grid [][]string, byHand bool) *table {
	t := &table{source: source, byHand: byHand, byStem: map[string][]*label{}, countries: map[string]*label{}, when: source.period()}
	width := min(maxColumns, max(len(header), lo.Max(lo.Map(grid, func(texts []string, _ int) int { return len(texts) }))))
	for i := range width {
		t.columns = append(t.columns, newColumn(t, firstLetters(lo.NthOrEmpty(header, i), maxHeader)))
		t.noteScale(t.columns[i].name)
	}
	decimalComma := byHand && usesDecimalComma(grid, source.Language == "de")
	for _, texts := range grid {
		t.rows = append(t.rows, t.readNumbers(lo.Slice(texts, 0, width), decimalComma))
	}
	t.dropConstants()
	for _, c := range t.columns {
		c.unit = c.guessUnit()
		t.readNames(c)
	}
	t.findSections()
	t.takeFilters()
	t.widenDates()
	return t
}

// findSections marks the totals. In a table for people, it also has a row without numbers name the rows below it.
func (t *table) findSections() {
	var section *label
	for _, r := range t.rows {
		hasNumbers := slices.ContainsFunc(r.cells, func(c *cell) bool { return c != nil })
		isNameless := t.byHand && hasNumbers && len(t.byStem) > 0 && r.shown[0] == "" && len(r.labels) == 0
		r.isTotal = isNameless || len(r.labels) > 0 && len(r.labels[0].text) < maxLabel && totalName.MatchString(r.labels[0].text)
		switch {
		case t.byHand && !hasNumbers && len(r.labels) == 1:
			section = t.newLabel(nil, r.labels[0].text)
			section.rows = []*row{r}
		case section != nil:
			section.rows = append(section.rows, r)
			r.labels = append(r.labels, section)
		}
	}
}

// readNames settles the units of a column's numbers, and makes dates and labels of its other texts.
func (t *table) readNames(c *column) {
	known := map[string]*label{}
	for _, r := range t.rows {
		text, number := lo.NthOrEmpty(r.shown, c.place), r.at(c)
		if d, isDate := c.asDate(number); isDate {
			number.unit = identifier
			r.takeDate(d)
			continue
		}
		if number != nil {
			number.unit = lo.CoalesceOrEmpty(number.unit, c.unit)
			isYear := len(text) == 4 && number.value >= 1800 && number.value <= 2200
			if isYear && t.byHand && c.place == 0 && len(r.shown) > 1 {
				number.unit = identifier
			}
			if number.unit != identifier {
				c.measures = true
				continue
			}
			// A short number names its row only after the column's word, as in "store 101".
			if !isYear && len(text) < 5 || isYear && c.unit == identifier && !timeName.MatchString(c.key()) && !strings.Contains(c.key(), "year") {
				text = lo.FirstOrEmpty(c.stems) + " " + text
			}
		}
		if known[text] == nil && text != "" {
			if day, isDate := asDate(text); isDate {
				// The day of something's last order is a fact about it, and not the time of its other numbers.
				if !c.cues.has(latest) && !slices.Contains(c.stems, "first") {
					r.takeDate(day)
					r.nextDoor = dayNextTo(text)
				}
				continue
			}
			known[text] = t.newLabel(c, text)
		}
		if l := known[text]; l != nil {
			l.rows = append(l.rows, r)
			r.labels = append(r.labels, l)
		}
	}
}

var footnote = regexp.MustCompile(`\(\d\)`)

func (t *table) newLabel(c *column, text string) *label {
	l := &label{text: text, column: c, stems: stemsOf(footnote.ReplaceAllString(text, ""))}
	for _, stem := range lo.Uniq(l.stems) {
		t.byStem[stem] = append(t.byStem[stem], l)
	}
	l.country = countryOf(text, c)
	if l.country != "" && c != nil {
		t.countries[l.country] = l
	}
	t.noteScale(text)
	return l
}

// takeDate adds a date to a row. A second one ends the row's period, unless it only has other parts, as a weekday has.
func (r *row) takeDate(d date) {
	if r.when.from.compare(d) != 0 {
		r.when = through(r.when.from, d)
		return
	}
	r.when = period{r.when.from.or(d), r.when.to.or(d)}
	if r.when.from.year > 0 {
		r.day = int(r.when.from.time().Unix()/secondsInDay) + daysBeforeUnix
	}
}

const (
	secondsInDay = 24 * 60 * 60
	// daysBeforeUnix keeps the number of any day above zero.
	daysBeforeUnix = 1_000_000
)

// widenDates has the rows of a monthly table stand for their months, and those of a weekly one for the days around them.
func (t *table) widenDates() {
	dated := lo.Filter(t.rows, func(r *row, _ int) bool { return r.day > 0 && r.when.from.day > 0 && r.when.from == r.when.to })
	if len(dated) == 0 {
		return
	}
	names := t.columns[0].cues
	several := slices.ContainsFunc(dated, func(r *row) bool { return r.day != dated[0].day })
	monthly := (several || names.has(month)) && lo.EveryBy(dated, func(r *row) bool { return r.when.from.day == 1 })
	weekly := (several || names.has(week)) && lo.EveryBy(dated, func(r *row) bool { return (r.day-dated[0].day)%7 == 0 })
	for _, r := range dated {
		around := func(days time.Duration) date { return dateOf(r.when.from.time().Add(days * 24 * time.Hour)) }
		if whole := (date{year: r.when.from.year, month: r.when.from.month}); monthly {
			r.when = period{whole, whole}
		} else if weekly {
			r.when = period{around(-6), around(6)}
		}
	}
}

func (t *table) noteScale(text string) {
	if !t.byHand && len(t.rows) > 0 {
		return
	}
	for _, w := range wordsOf(text) {
		if scale := scales[strings.TrimSuffix(w.text, "원")]; scale > 0 && len(w.text) > 1 && !slices.Contains(t.scales, scale) {
			t.scales = append(t.scales, scale)
		}
	}
}

// newProse makes a table of sentences. Each reading of each number is a cell.
func newProse(source *Source, sentences []string) *table {
	t := &table{source: source, prose: true}
	t.columns = []*column{{table: t}}
	written := writtenConstants(source.Query)
	for _, sentence := range sentences {
		r := &row{shown: []string{strings.TrimSpace(sentence)}}
		for _, n := range numbers(sentence) {
			for i := range n.readings {
				c := &cell{row: r, column: t.columns[0], unit: lo.Ternary(n.bare, lo.Ternary(n.isCountOf(sentence[n.end:]), count, amount), anyUnit)}
				c.take(n, i)
				if !written[math.Abs(c.value)] {
					r.cells = append(r.cells, c)
				}
			}
		}
		t.rows = append(t.rows, r)
	}
	return t
}

// cellsIn returns the numbers of some rows in a column. It leaves out totals, unless there is nothing else.
func cellsIn(rows []*row, c *column) []*cell {
	return lo.FilterMap(rows, func(r *row, _ int) (*cell, bool) { return r.at(c), r.at(c) != nil && (len(rows) == 1 || !r.isTotal) })
}
