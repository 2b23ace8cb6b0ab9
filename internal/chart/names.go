package chart

import (
	"cmp"
	"slices"
	"strings"

	"belfry/internal/i18n"
	"belfry/internal/table"
)

var (
	// emptyNames say nothing about any column.
	emptyNames = []string{"x", "y", "label", "name", "key", "value", "values", "bucket", "?column?", "wert", "값", "이름"}
	// timeNames say nothing that a date, a year or a month's name does not show.
	timeNames = []string{
		"d", "dt", "ts", "at", "date", "day", "weekday", "month", "quarter", "year", "time", "timestamp", "hour", "minute", "period",
		"datum", "tag", "wochentag", "monat", "quartal", "jahr", "zeit", "stunde", "zeitraum",
		"날짜", "일자", "일", "요일", "월", "분기", "연도", "년도", "시간", "시각", "일시", "기간",
	}
)

// chosen finds the format that someone has set for a column.
func (t *dataset) chosen(column int) (table.Column, bool) {
	i := slices.IndexFunc(t.formats, func(c table.Column) bool { return strings.EqualFold(c.Name, t.columns[column]) })
	if i < 0 {
		return table.Column{}, false
	}
	return t.formats[i], true
}

// name is a column's name for people.
func (t *dataset) name(column int) string {
	if t.columns[column] == "n" && t.numeric(column) {
		return i18n.Say("Count").In(t.locale.Language)
	}
	own, _ := t.chosen(column)
	return cmp.Or(own.Label, table.Label(t.columns[column]))
}

// axisName is a column's name, unless that says nothing.
func (t *dataset) axisName(column int) string {
	if slices.Contains(emptyNames, strings.ToLower(t.columns[column])) {
		return ""
	}
	return t.name(column)
}

// xName names an axis of labels. Bare numbers, such as hours, need their name even if it is one for a time.
func (t *dataset) xName() string {
	isTime := slices.Contains(timeNames, strings.ToLower(t.columns[t.x]))
	if isTime && (!t.numeric(t.x) || table.IsLabel(t.columns[t.x], t.rows, t.x)) {
		return ""
	}
	return t.axisName(t.x)
}

// yName heads the value axis, unless the legend names several columns.
func (t *dataset) yName() string {
	if len(t.y) > 1 {
		return ""
	}
	return t.axisName(t.y[0])
}

// label is a cell as the name of a bar, a slice or a series.
func (t *dataset) label(cell any) string {
	if cell == nil {
		return i18n.Say("(empty)").In(t.locale.Language)
	}
	return cellText(cell)
}

// seriesNames are what a legend says: the labels that split the rows, or else the columns' names.
func (t *dataset) seriesNames(labels []string) []string {
	if t.series >= 0 {
		return readable(labels, readDates(labels, t.locale))
	}
	names := make([]string, len(t.y))
	for n, column := range t.y {
		names[n] = t.name(column)
	}
	return names
}

// readable writes labels whole, and in the language's way if they are dates.
func readable(labels []string, as *dates) []string {
	if as == nil {
		return labels
	}
	written := make([]string, len(labels))
	for i := range labels {
		written[i] = as.full(i)
	}
	return written
}

// column has the name and the format that a table would give a column.
func (t *dataset) column(column int) table.Column {
	own, chosen := t.chosen(column)
	if !chosen {
		cells := make([][]any, len(t.rows))
		for i, row := range t.rows {
			cells[i] = row[column : column+1]
		}
		own = table.Describe(t.columns[column:column+1], cells, nil)[0]
	}
	own.Label = t.name(column)
	return own
}

// notation says how a column's numbers are written.
func (t *dataset) notation(column int) notation {
	_, chosen := t.chosen(column)
	format := t.column(column).Format
	format.Language = t.locale.Language
	return notation{Format: format, chosen: chosen}
}

// sharedNotation is that of an axis for several series. It is in percent only if all of them are.
func sharedNotation(all []notation) notation {
	shared := all[0]
	for _, n := range all {
		shared.Percent = shared.Percent && n.Percent
		shared.Ungrouped = shared.Ungrouped && n.Ungrouped
	}
	return shared
}

// notations has one notation for each of so many series.
func (t *dataset) notations(series int) []notation {
	if t.series >= 0 {
		return slices.Repeat([]notation{t.notation(t.y[0])}, series)
	}
	all := make([]notation, series)
	for n := range all {
		all[n] = t.notation(t.y[n])
	}
	return all
}
