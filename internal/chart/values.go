package chart

import (
	"math"

	"belfry/internal/i18n"
	"belfry/internal/table"
)

// Values are what a chart shows, as a table: its bars as they were added up, its slices, its bins or its dots.
// They hold no column and no row that the picture does not give away.
type Values struct {
	Columns []table.Column
	Rows    [][]any
}

// Values reads them from the drawing. The error says in words what is wrong with the data.
func (d *Drawing) Values() (*Values, error) {
	t, err := newTable(d.Spec, d.Columns, d.Rows)
	if err != nil {
		return nil, err
	}
	switch d.Kind {
	case Scatter:
		return t.dotValues(), nil
	case Histogram:
		return t.binValues()
	}
	g, err := t.grid(seriesLimitOf(d.Kind))
	switch {
	case err != nil:
		return nil, err
	case d.Kind == Pie:
		return t.sliceValues(g)
	case t.series >= 0:
		return t.splitValues(g), nil
	}
	return t.sideBySideValues(g), nil
}

// labelColumn is a column whose cells are already written for people.
func (t *dataset) labelColumn(column int) table.Column {
	return table.Column{Name: t.columns[column], Label: t.name(column), Type: table.TypeText}
}

func (t *dataset) dotValues() *Values {
	drawn := []int{t.x}
	if t.series >= 0 {
		drawn = append(drawn, t.series)
	}
	drawn = append(drawn, t.y...)
	values := &Values{Rows: make([][]any, len(t.rows))}
	for _, column := range drawn {
		values.Columns = append(values.Columns, t.column(column))
		for i, row := range t.rows {
			values.Rows[i] = append(values.Rows[i], row[column])
		}
	}
	return values
}

func (t *dataset) binValues() (*Values, error) {
	observations, err := t.observations()
	if err != nil {
		return nil, err
	}
	bins, counts := countBins(observations)
	edges := t.notation(t.y[0]).ticks(bins)
	count := table.Column{Name: "count", Label: i18n.Say("Count").In(t.locale.Language), Type: table.TypeNumber}
	values := &Values{Columns: []table.Column{t.labelColumn(t.y[0]), count}}
	for i, inBin := range counts {
		values.Rows = append(values.Rows, []any{binName(edges, i), inBin})
	}
	return values, nil
}

func (t *dataset) sliceValues(g *grid) (*Values, error) {
	parts, _, err := pieSlices(g, t.locale.Language)
	values := &Values{Columns: []table.Column{t.labelColumn(t.x), t.column(t.y[0])}}
	for _, part := range parts {
		values.Rows = append(values.Rows, []any{part.name, part.value})
	}
	return values, err
}

// splitValues has a row for each label and series that has a value.
func (t *dataset) splitValues(g *grid) *Values {
	values := &Values{Columns: []table.Column{t.labelColumn(t.x), t.labelColumn(t.series), t.column(t.y[0])}}
	for i := range g.labels {
		for n, series := range g.series {
			if value := g.values[n][i]; !math.IsNaN(value) {
				values.Rows = append(values.Rows, []any{g.label(i), series, value})
			}
		}
	}
	return values
}

// sideBySideValues has a row for each label, and a column for each series.
func (t *dataset) sideBySideValues(g *grid) *Values {
	values := &Values{Columns: []table.Column{t.labelColumn(t.x)}}
	for _, column := range t.y {
		values.Columns = append(values.Columns, t.column(column))
	}
	for i := range g.labels {
		row := make([]any, len(values.Columns))
		row[0] = g.label(i)
		for n, series := range g.values {
			if !math.IsNaN(series[i]) {
				row[n+1] = series[i]
			}
		}
		values.Rows = append(values.Rows, row)
	}
	return values
}
