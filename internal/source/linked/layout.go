package linked

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/source/tabular"
)

const percent = "%"

// Layout is what is remembered of a table's copy. Nobody looks at a refresh, so each is held against it. It is stored as JSON.
type Layout struct {
	Columns []Column    `json:"columns"`
	Notes   []i18n.Text `json:"notes,omitempty"`
	// Doubted are the names of the rows of which a person has said whether they are data.
	Doubted []string `json:"doubted,omitempty"`

	// isAnsweredAnew says that the link's answers have changed since, and so may read the source in another way.
	isAnsweredAnew bool
}

// Column is a column that queries may rely on.
type Column struct {
	Name string `json:"name"`
	tabular.Profile
}

// AnsweredAnew returns the layout for the first refresh after a person has edited the link.
func (l Layout) AnsweredAnew() Layout {
	l.isAnsweredAnew = true
	return l
}

// Next is the layout of a new copy. What the copy does not show, as of a column that is empty for now, stays as it was.
func (l Layout) Next(table tabular.Table) Layout {
	doubted := lo.Map(table.DoubtfulRows, func(row tabular.DoubtfulRow, _ int) string { return row.Name })
	next := Layout{Notes: table.Notes, Doubted: lo.Union(l.Doubted, doubted)}
	for i, column := range table.Columns {
		profile := table.Profiles[i]
		if earlier := l.find(column.Name); earlier != nil {
			if profile.Holds == "" || earlier.Unit != percent {
				profile.Unit = cmp.Or(profile.Unit, earlier.Unit)
			}
			profile.Holds = cmp.Or(profile.Holds, earlier.Holds)
			profile.Way = cmp.Or(profile.Way, earlier.Way)
		}
		next.Columns = append(next.Columns, Column{Name: column.Name, Profile: profile})
	}
	return next
}

func (l Layout) find(name string) *Column {
	i := slices.IndexFunc(l.Columns, func(c Column) bool { return c.Name == name })
	if i < 0 {
		return nil
	}
	return &l.Columns[i]
}

// Fits refuses a new layout on which the queries that were written for this one would fail, or quietly give other figures.
func (l Layout) Fits(next Layout) error {
	if err := l.keepsColumns(next); err != nil {
		return err
	}
	for _, column := range l.Columns {
		if err := l.keepsValues(column, *next.find(column.Name)); err != nil {
			return err
		}
	}
	unanswered := lo.Without(next.Doubted, l.Doubted...)
	if len(unanswered) > 0 && len(l.Columns) > 0 && !l.isAnsweredAnew {
		return apperr.Conflict("the row %.80q may be no data, and is not one of those that the link's answer was given for", unanswered[0])
	}
	return nil
}

func (l Layout) keepsColumns(next Layout) error {
	for _, column := range next.Columns {
		if l.find(column.Repeats) != nil && l.find(column.Name) == nil {
			return apperr.Conflict("the source now has a second column called %s", column.Repeats)
		}
	}
	var vanished, changed []string
	for _, column := range l.Columns {
		now := next.find(column.Name)
		switch {
		case now == nil:
			vanished = append(vanished, column.Name)
		case column.Holds != "" && column.Holds != tabular.Texts && now.Holds != column.Holds:
			changed = append(changed, column.Name)
		}
	}
	if len(vanished) > 0 {
		return apperr.Conflict("the source no longer has these columns: %s", strings.Join(vanished, ", "))
	}
	if len(changed) > 0 {
		return apperr.Conflict("these columns no longer hold numbers or dates as they did: %s", strings.Join(changed, ", "))
	}
	return nil
}

func (l Layout) keepsValues(before, now Column) error {
	unread, isNew := now.Errors.NewSince(before.Errors)
	// The placeholders of a column that is being filled in were there before.
	if !isNew && before.Holds != tabular.Texts {
		unread, isNew = now.Misfits.NewSince(before.Misfits)
	}
	switch {
	case isNew:
		return apperr.Conflict("column %s has new values that cannot be read, such as %.40q on line %d, and figures would leave them out", now.Name, unread.Text, unread.Line)
	case before.Holds == tabular.Numbers && (before.Unit == percent) != (now.Unit == percent):
		return apperr.Conflict("column %s has gained or lost its percent signs, so its numbers may be a hundred times as large or as small", now.Name)
	// The codes 1.10 and 1.1 would become one number on the day that the last code with a letter goes.
	case before.HasDigits && now.Holds != before.Holds && !l.isAnsweredAnew:
		return apperr.Conflict("column %s held text, and would now be read as numbers or dates; if it holds codes, say that it is to be read as text", now.Name)
	case before.Unit != "" && now.Unit != before.Unit:
		return apperr.Conflict("column %s now has amounts in %s, and had them in %s", now.Name, now.Unit, before.Unit)
	case now.Ambiguous && before.Way != "" && now.Way != before.Way && !l.isAnsweredAnew:
		return apperr.Conflict("column %s has a value with another decimal mark or order of dates, which would change how its other values are read", now.Name)
	}
	return nil
}
