package chart

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"belfry/internal/i18n"
	"belfry/internal/table"
)

func cellText(cell any) string {
	switch v := cell.(type) {
	case string:
		return v
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	default:
		return fmt.Sprint(v)
	}
}

// dataset is the data with a Spec's columns resolved to positions. series is -1 when nothing splits.
type dataset struct {
	columns   []string
	rows      [][]any
	x, series int
	y         []int
	formats   []table.Column
	locale    table.Locale
}

func newTable(spec Spec, columns []string, rows [][]any) (*dataset, error) {
	switch {
	case len(rows) == 0 || len(columns) == 0:
		return nil, i18n.Errorf("there are no rows to draw")
	case len(rows) > MaxRows:
		return nil, i18n.Errorf("there are %d rows; a chart takes at most %d", len(rows), MaxRows)
	}
	for i, row := range rows {
		if len(row) != len(columns) {
			return nil, i18n.Errorf("row %d has %d values for %d columns", i+1, len(row), len(columns))
		}
	}
	t := &dataset{columns: columns, rows: rows, series: -1, formats: spec.Formats, locale: spec.locale()}
	var err error
	if spec.X != "" {
		t.x, err = t.find(spec.X)
		if err != nil {
			return nil, err
		}
	}
	if spec.Series != "" {
		t.series, err = t.find(spec.Series)
		if err != nil {
			return nil, err
		}
	} else if t.isLong(spec) {
		t.series = 1
	}
	for _, name := range spec.Y {
		i, err := t.find(name)
		if err != nil {
			return nil, err
		}
		t.y = append(t.y, i)
	}
	if len(t.y) == 0 {
		t.y = t.defaultY(spec)
	}
	if len(t.y) == 0 {
		return nil, i18n.Errorf("no column besides %q holds numbers", columns[t.x])
	}
	if t.series >= 0 || spec.Kind == Pie {
		t.y = t.y[:1]
	}
	return t, nil
}

// isLong reports whether the rows are label, series, value. A heatmap's rows may be numbers, such as hours.
func (t *dataset) isLong(spec Spec) bool {
	if len(t.columns) != 3 || t.x != 0 || spec.Kind == Pie || spec.Kind == Histogram {
		return false
	}
	if len(spec.Y) > 1 || len(spec.Y) == 1 && !strings.EqualFold(spec.Y[0], t.columns[2]) {
		return false
	}
	if spec.Kind == Heatmap {
		seen := map[string]bool{}
		for _, row := range t.rows {
			seen[t.label(row[0])] = true
		}
		if len(seen) < len(t.rows) {
			return true
		}
	}
	if !t.numeric(1) {
		return slices.ContainsFunc(t.rows, func(row []any) bool { return row[1] != nil })
	}
	return spec.Kind != Scatter && t.crosses()
}

// crosses reports whether the numbers in the second column are a second label, such as a year or a quarter:
// the first labels repeat, and these few whole numbers alone tell their rows apart.
func (t *dataset) crosses() bool {
	var firsts, seconds, pairs names
	for _, row := range t.rows {
		if v, _ := table.Number(row[1]); v != math.Trunc(v) {
			return false
		}
		firsts.add(t.label(row[0]))
		seconds.add(t.label(row[1]))
		pairs.add(t.label(row[0]) + "\x00" + t.label(row[1]))
	}
	n := len(t.rows)
	return len(firsts.list) < n && (table.IsLabel(t.columns[1], t.rows, 1) || len(pairs.list) == n && len(seconds.list)*2 <= n && len(seconds.list) <= maxSeries)
}

func (t *dataset) defaultY(spec Spec) []int {
	if spec.Kind == Histogram && spec.X != "" && t.numeric(t.x) {
		return []int{t.x}
	}
	var y []int
	for i := range t.columns {
		if i != t.x && i != t.series && t.numeric(i) {
			y = append(y, i)
		}
	}
	if amounts := slices.DeleteFunc(slices.Clone(y), func(i int) bool { return table.IsLabel(t.columns[i], t.rows, i) }); len(amounts) > 0 {
		return amounts
	}
	if len(y) == 0 && spec.Kind == Histogram {
		return []int{t.x}
	}
	return y
}

func (t *dataset) find(name string) (int, error) {
	i := slices.IndexFunc(t.columns, func(c string) bool { return strings.EqualFold(c, name) })
	if i < 0 {
		return 0, i18n.Errorf("there is no column %q; the columns are %s", name, strings.Join(t.columns, ", "))
	}
	return i, nil
}

// numeric reports whether a column holds a number.
func (t *dataset) numeric(column int) bool {
	return slices.ContainsFunc(t.rows, func(row []any) bool {
		_, ok := table.Number(row[column])
		return ok
	})
}

// value is a cell's number, or NaN for an empty cell.
func (t *dataset) value(row, column int) (float64, error) {
	cell := t.rows[row][column]
	if cell == nil || cell == "" {
		return math.NaN(), nil
	}
	n, ok := table.Number(cell)
	if !ok {
		return 0, i18n.Errorf("row %d of column %q is %.40q, which is not a number that can be drawn", row+1, t.columns[column], cellText(cell))
	}
	return n, nil
}

// each calls f for every value, with its row and the number of its series. It returns the names of the series.
func (t *dataset) each(seriesLimit int, f func(row, series int, value float64) error) ([]string, error) {
	var split names
	for r, row := range t.rows {
		for n, y := range t.y {
			value, err := t.value(r, y)
			if err != nil {
				return nil, err
			}
			if t.series >= 0 {
				n = split.add(t.label(row[t.series]))
			}
			if n >= seriesLimit {
				return nil, i18n.Errorf("there are more than %d series; keep the largest and add up the rest", seriesLimit)
			}
			if err := f(r, n, value); err != nil {
				return nil, err
			}
		}
	}
	return t.seriesNames(split.list), nil
}

// names numbers distinct names in the order they are met.
type names struct {
	list  []string
	index map[string]int
}

func (n *names) add(name string) int {
	i, ok := n.index[name]
	if !ok {
		if n.index == nil {
			n.index = map[string]int{}
		}
		i = len(n.list)
		n.index[name] = i
		n.list = append(n.list, name)
	}
	return i
}
