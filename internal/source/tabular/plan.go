package tabular

import (
	"context"
	"fmt"
	"slices"

	"belfry/internal/apperr"
)

// plan is a sheet after its first reading. A column with neither name nor values is nil.
type plan struct {
	sheet   sheet
	layout  layout
	columns []*column
	table   Table
}

func newPlan(ctx context.Context, s sheet, opts Options) (*plan, error) {
	l, err := findLayout(s, opts.HeaderRow)
	if err != nil {
		return nil, err
	}
	p := &plan{sheet: s, layout: l, table: Table{Name: s.name}}
	taken := map[string]bool{}
	for i, name := range l.names {
		p.columns = append(p.columns, &column{Column: Column{Name: unique(taken, Identifier(name, fmt.Sprintf("column_%d", i+1)))}})
	}
	left, err := l.dataRows(s, func(r row) error {
		for i, cell := range r.cells {
			if cell != "" {
				p.columns[i].observe(r.line, cell)
			}
		}
		p.table.Rows++
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	if p.table.Rows == 0 {
		return nil, errNoRows
	}
	p.table.Notes = slices.Concat(l.notes, left)
	return p, p.settle(opts)
}

// settle types every column. What a column leaves open is taken from the options, then from the
// other columns, then from the format; if it is still open, the person is asked.
func (p *plan) settle(opts Options) error {
	var numbers, dates []*choice
	for _, c := range p.columns {
		if c.isNumbers() {
			numbers = append(numbers, &c.numbers)
		} else if c.isDates() {
			dates = append(dates, &c.dates)
		}
	}
	mark := firstKnown(slices.Index(marks[:], opts.DecimalMark), agreed(numbers), slices.Index(marks[:], p.sheet.mark))
	order := firstKnown(slices.Index(orders[:], opts.DateOrder), agreed(dates))

	for i, c := range p.columns {
		if p.layout.names[i] == "" && c.values+c.missing == 0 {
			p.columns[i] = nil
			continue
		}
		way := 0
		if c.isNumbers() {
			if way = firstKnown(c.numbers.settled(), mark); way < 0 && c.numbers.differ.line > 0 {
				return ambiguous("decimalMark", c, c.numbers.differ, "may have a decimal mark or a thousands mark; say which mark stands before fractions")
			}
		} else if c.isDates() {
			if way = firstKnown(c.dates.settled(), order); way < 0 && c.dates.differ.line > 0 {
				return ambiguous("dateOrder", c, c.dates.differ, "may have the day or the month first; say which")
			}
		}
		p.table.Notes = append(p.table.Notes, c.settle(max(way, 0))...)
		p.table.Columns = append(p.table.Columns, c.Column)
	}
	return nil
}

func ambiguous(option string, c *column, e example, why string) error {
	return apperr.Invalid(option, "line %d, column %s: %q %s", e.line, c.Name, e.text, why)
}

// agreed returns the way that all settled choices share, or -1.
func agreed(choices []*choice) int {
	way := -1
	for _, c := range choices {
		if own := c.settled(); own >= 0 && way >= 0 && own != way {
			return -1
		} else if own >= 0 {
			way = own
		}
	}
	return way
}

// firstKnown returns the first of ways that is not -1, or -1.
func firstKnown(ways ...int) int {
	for _, way := range ways {
		if way >= 0 {
			return way
		}
	}
	return -1
}

// each reads the sheet again, and passes every row's converted values to f.
func (p *plan) each(f func(values []any) error) error {
	values := make([]any, 0, len(p.columns))
	_, err := p.layout.dataRows(p.sheet, func(r row) error {
		values = values[:0]
		for i, c := range p.columns {
			if c != nil {
				values = append(values, c.convert(r.cell(i)))
			}
		}
		return f(values)
	})
	return err
}
