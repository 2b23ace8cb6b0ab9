package figure

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"
)

// cell is a number of the evidence, or one that sums several up.
type cell struct {
	value  float64
	row    *row
	column int
	// other marks the second reading of digits such as 1.234.
	other bool
}

// row is a row of a table, or stands for the rows in members.
type row struct {
	table *table
	// place is its index among the table's rows.
	place int
	label string
	shown []string
	cells []*cell
	// sums says what its cells are of the members: sum or mean.
	sums    string
	members []*row
	// closing marks a last row with no label that adds up the others.
	closing bool
}

func (r *row) at(column int) *cell {
	for _, c := range r.cells {
		if c.column == column {
			return c
		}
	}
	return nil
}

// mean is that of a row's numbers.
func (r *row) mean() *cell {
	return &cell{row: r, column: r.cells[0].column, value: lo.MeanBy(lo.Filter(r.cells, func(c *cell, _ int) bool { return !c.other }), func(c *cell) float64 { return c.value })}
}

// summary is the sums and the means of some rows.
type summary struct{ total, mean *row }

// table is a part of a source. Prose is one too, with a row for each sentence.
type table struct {
	source  *Source
	columns []string
	rows    []*row
	prose   bool
	// scales are those that its words name, such as "in thousands".
	scales []float64
	// byWord has the rows whose labels have a word, and byLabel those that share a whole label.
	byWord, byLabel map[string][]*row
	columnWords     [][]string
	// total and mean are over all rows. groups has the same two for a label, once they are needed.
	total, mean *row
	groups      map[string]summary
	// ranked holds, by column, the rows with the largest first.
	ranked map[int][]*row
}

var currencyCode = regexp.MustCompile(`^(?:USD|EUR|KRW)`)

func startsWithDate(text string) bool { return len(text) >= 7 && text[4] == '-' && text[0] <= '9' }

func isQuantity(text string) bool {
	return quantity(text, false) != nil && !numbers(text)[0].isYear() && !strings.Contains(text, "000s") && !strings.Contains(text, "'000")
}

// quantity reads a cell that holds one number and no more than its unit. A program writes 1.234 in one way only.
func quantity(text string, byProgram bool) (cells []*cell) {
	if value, err := strconv.ParseFloat(text, 64); err == nil && byProgram && text[len(text)-1] <= '9' {
		return []*cell{{value: value}}
	}
	if text == "" || len(text) > 40 || unicode.IsLetter(rune(text[0])) && text[0] < utf8.RuneSelf && !currencyCode.MatchString(text) || startsWithDate(text) || !strings.ContainsAny(text, "0123456789") {
		return nil
	}
	found := numbers(text)
	if len(found) != 1 {
		return nil
	}
	n := found[0]
	before, after := text[:n.start], text[n.end:]
	if strings.ContainsFunc(before, unicode.IsLetter) || len(strings.Fields(strings.Trim(after, " )%*"))) > 1 {
		return nil
	}
	n.negative = n.negative || strings.Contains(before, "(")
	return n.cells()
}

func (n number) cells() []*cell {
	return lo.Map(n.readings, func(r reading, i int) *cell {
		return &cell{value: r.value * n.scale * lo.Ternary(n.negative, -1.0, 1), other: i > 0}
	})
}

func (t *table) addSentence(sentence string) {
	added := &row{table: t, place: len(t.rows), shown: []string{strings.TrimSpace(sentence)}}
	for column, n := range numbers(sentence) {
		for _, c := range n.cells() {
			c.row, c.column = added, column
			added.cells = append(added.cells, c)
		}
	}
	if added.cells != nil {
		t.add(added, added.shown)
	}
}

func (t *table) add(r *row, labels []string) {
	r.label, t.rows = strings.Join(labels, ", "), append(t.rows, r)
	for _, label := range labels {
		if t.byLabel[label] == nil && !t.prose {
			t.noteScale(label)
		}
		t.byLabel[label] = append(t.byLabel[label], r)
	}
	for _, word := range lo.Uniq(words(r.label)) {
		t.byWord[word] = append(t.byWord[word], r)
	}
}

func (t *table) noteScale(text string) {
	for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !isWordy(r) }) {
		if scale := scales[strings.TrimSuffix(word, "원")]; scale > 0 && len(word) > 1 && !slices.Contains(t.scales, scale) {
			t.scales = append(t.scales, scale)
		}
	}
}

// dropConstants takes out the numbers that only repeat what the model wrote into its query: in a table, whole columns of them.
func (t *table) dropConstants() {
	written := constants(conditions.ReplaceAllString(t.source.Query, "$1$2"))
	invented := selects.MatchString(t.source.Query) && !reads.MatchString(t.source.Query) && t.source.Tabular
	own := map[int]bool{}
	for _, r := range t.rows {
		for _, c := range r.cells {
			own[c.column] = own[c.column] || !invented && !c.other && !written[math.Abs(c.value)]
		}
	}
	for _, r := range t.rows {
		r.cells = slices.DeleteFunc(r.cells, func(c *cell) bool { return !own[c.column] || t.prose && written[math.Abs(c.value)] })
	}
}

var (
	// conditions only choose among rows, so their numbers come into no result.
	conditions     = regexp.MustCompile(`(?is)(\bfrom\b[^()]*?)\b(?:where|having)\b.*?(\bselect\b|\bvalues\b|$)`)
	selects, reads = regexp.MustCompile(`(?i)\bselect\b`), regexp.MustCompile(`(?i)\bfrom\b`)
)

var literal = regexp.MustCompile(`\d+(?:\.\d+)?`)

// constants leaves out 0 and 1, which stand in most queries and are also true counts.
func constants(query string) map[float64]bool {
	written := map[float64]bool{}
	for _, text := range literal.FindAllString(calendarDate.ReplaceAllString(query, ""), -1) {
		value, _ := strconv.ParseFloat(text, 64)
		written[value] = value > 1 || value != math.Trunc(value)
	}
	return written
}

var calendarDate = regexp.MustCompile(`(?i)\d{4}-\d\d(-\d\d)?([ T][\d:]+)?|\b(limit|order by|group by) [\d, ]+`)

// sumUp returns the sums and the means of some rows. Rows that are totals themselves stay out.
func sumUp(t *table, label string, members []*row) (total, mean *row) {
	total, mean = &row{table: t, label: label, sums: "sum", members: members}, &row{table: t, label: label, sums: "mean", members: members}
	sums, counts := map[int]float64{}, map[int]float64{}
	for _, r := range members {
		for _, c := range r.cells {
			if !c.other && !t.prose && !r.isTotal() {
				sums[c.column], counts[c.column] = sums[c.column]+c.value, counts[c.column]+1
			}
		}
	}
	for _, column := range slices.Sorted(maps.Keys(sums)) {
		if counts[column] > 1 {
			total.cells = append(total.cells, &cell{value: sums[column], row: total, column: column})
			mean.cells = append(mean.cells, &cell{value: sums[column] / counts[column], row: mean, column: column})
		}
	}
	return total, mean
}

func (r *row) isTotal() bool { return r.sums == "sum" || r.closing || namesTotal(r.label) }

func namesTotal(label string) bool {
	return slices.ContainsFunc([]string{"Total", "total", "TOTAL", "Gesamt", "Summe", "합계"}, func(word string) bool { return strings.HasPrefix(label, word) })
}

func (t *table) findClosing() {
	last := lo.LastOrEmpty(t.rows)
	if len(t.rows) < 3 || last.label != "" || len(last.cells) == 0 || t.rows[0].label == "" {
		return
	}
	own := last.cells[0]
	above := lo.SumBy(t.rows[:last.place], func(r *row) float64 { return lo.FromPtr(r.at(own.column)).value })
	last.closing = math.Abs(above-own.value) <= 1e-3*math.Abs(own.value)
}

// rank returns the rows that have a column, the largest first.
func (t *table) rank(column int) []*row {
	if t.ranked[column] == nil {
		t.ranked[column] = lo.Filter(t.rows, func(r *row, _ int) bool { return r.at(column) != nil && !r.isTotal() })
		slices.SortFunc(t.ranked[column], func(a, b *row) int {
			return cmp.Or(cmp.Compare(b.at(column).value, a.at(column).value), a.place-b.place)
		})
	}
	return t.ranked[column]
}
