package tabular

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
)

var errNoRows = apperr.Invalid("uploadId", "the file has no rows of data")

// planAll plans and names the tables of all the sheets that are not skipped.
func planAll(ctx context.Context, sheets []sheet, opts Options) (plans []*plan, err error) {
	for _, title := range slices.Concat(lo.Keys(opts.Sheets), lo.Keys(opts.Parts)) {
		if !slices.ContainsFunc(sheets, func(s sheet) bool { return s.title == title }) {
			return nil, apperr.Invalid("sheets", "the file has no visible sheet called %q", title)
		}
	}
	var leftOut []i18n.Text
	for _, s := range sheets {
		if opts.Sheets[s.title].Skip {
			continue
		}
		s.secondary = len(plans) > 0
		own, err := planSheet(ctx, s, opts)
		switch refusal := apperr.As(err); {
		case errors.Is(err, errNoRows):
			leftOut = slices.Concat(leftOut, s.notes, []i18n.Text{i18n.Say("The sheet %s has no rows of data.", s.title)})
		case refusal != nil && len(sheets) > 1:
			return nil, &apperr.Error{Code: refusal.Code, Field: refusal.Field, Message: i18n.Say("sheet %s: %s", s.title, refusal.Message)}
		case err != nil:
			return nil, err
		}
		plans = append(plans, own...)
	}
	if len(plans) == 0 && len(leftOut) > 1 {
		return nil, apperr.Invalid("uploadId", "%s", i18n.Join(leftOut, " "))
	}
	if len(plans) == 0 {
		return nil, errNoRows
	}
	plans[0].table.Notes = append(plans[0].table.Notes, leftOut...)
	nameTables(plans, opts)
	return plans, checkColumns(plans)
}

// planSheet plans the tables of a sheet, from the top.
func planSheet(ctx context.Context, s sheet, opts Options) (plans []*plan, err error) {
	rest := []sheet{s}
	for part := 1; len(rest) > 0; part++ {
		p := &plan{sheet: rest[0], part: part, opts: opts.of(s.title, part)}
		err := p.learn(ctx)
		rest = slices.Concat(p.rest, rest[1:])
		question := questionOf(err)
		p.table.DoubtfulRows = p.layout.doubtful
		switch {
		case err != nil && question == nil:
			return nil, err
		case p.opts.Skip:
		case errors.Is(err, errNoRows) && len(rest) == 0 && part == 1:
			return nil, err
		case err == nil:
			plans = append(plans, p)
		case opts.Preview:
			p.table = Table{Sheet: s.title, Part: part, Question: question, DoubtfulRows: p.layout.doubtful}
			plans = append(plans, p)
		default:
			return nil, err
		}
	}
	return plans, nil
}

// Question is what must be said before a table can be read.
type Question struct {
	// Field is the option that answers it. Column is set when that is columns.
	Field, Column string
	Message       i18n.Text
}

// columnError is a refusal that is about one column.
type columnError struct {
	error
	column string
}

func (e columnError) Unwrap() error { return e.error }

// questionOf is nil for an error that is no refusal.
func questionOf(err error) *Question {
	refusal := apperr.As(err)
	if refusal == nil {
		return nil
	}
	about, _ := errors.AsType[columnError](err)
	return &Question{Field: refusal.Field, Column: about.column, Message: refusal.Message}
}

// nameTables names a table after its sheet, unless it was given a name. A sheet's further tables are numbered.
func nameTables(plans []*plan, opts Options) {
	oneSheet := plans[0].sheet.title == plans[len(plans)-1].sheet.title
	for _, p := range plans {
		name := cmp.Or(opts.Sheets[p.sheet.title].Table, p.sheet.name)
		if oneSheet {
			name = cmp.Or(opts.Sheets[p.sheet.title].Table, opts.Table, name)
		}
		if p.part > 1 {
			name = fmt.Sprint(furtherTables(name), p.part)
		}
		p.table.Name = Identifier(cmp.Or(p.opts.Table, name), "data")
	}
}

// furtherTables is how the names of the tables begin that follow a sheet's first.
func furtherTables(first string) string { return fmt.Sprintf("%.80s_table_", first) }

// checkColumns refuses an option for a column that no table has, which is most likely misspelt.
func checkColumns(plans []*plan) error {
	var given, known []string
	for _, p := range plans {
		if p.table.Question != nil {
			return nil
		}
		given = append(given, lo.Keys(p.opts.Columns)...)
		known = append(known, lo.Map(p.table.Columns, func(c Column, _ int) string { return c.Name })...)
	}
	unknown := lo.Without(given, known...)
	if len(unknown) > 0 {
		return apperr.Invalid("columns", "the file has no column called %q", slices.Min(unknown))
	}
	return nil
}
