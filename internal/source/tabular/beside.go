package tabular

import (
	"errors"
	"slices"

	"belfry/internal/apperr"
)

// between is the part of a sheet from one column up to another, counted from 0.
func (s sheet) between(first, end int) sheet {
	all := s.rows
	s.stored = s.stored[min(first, len(s.stored)):min(end, len(s.stored))]
	s.rows = func(f func(int, []string) error) error {
		return all(func(line int, cells []string) error {
			return f(line, cells[min(first, len(cells)):min(end, len(cells))])
		})
	}
	return s
}

// columnUse counts what a column's first rows hold.
type columnUse struct{ filled, numbers int }

// tableBeside returns the column, from 0, at which another table starts to the right of the one that l describes, or 0.
// An empty column may as well be a spacer within one table, so the person decides.
func tableBeside(s sheet, l layout, sideBySide *bool) (int, error) {
	if sideBySide != nil && !*sideBySide {
		return 0, nil
	}
	uses, err := columnUses(s, l)
	if err != nil {
		return 0, err
	}
	isEmpty := func(i int) bool { return i >= len(uses) || uses[i].filled == 0 && l.name(i) == "" }
	for i := 2; i < len(uses); i++ {
		startsBlock := isEmpty(i-1) && !isEmpty(i) && slices.ContainsFunc(uses[:i], func(u columnUse) bool { return u.filled > 0 })
		if !startsBlock {
			continue
		}
		if sideBySide != nil {
			return i, nil
		}
		hasLabels := uses[i].numbers*2 < uses[i].filled || l.name(i) != "" && l.name(i) == l.name(0)
		hasNumbers := slices.ContainsFunc(uses[i+1:], func(u columnUse) bool { return u.numbers > 0 })
		if hasLabels && hasNumbers && !isEmpty(i+1) {
			return 0, apperr.Invalid("sideBySide", "column %d is empty, and what stands to its right may be another table; say whether it is", i)
		}
	}
	return 0, nil
}

func columnUses(s sheet, l layout) (uses []columnUse, err error) {
	seen := 0
	err = s.rows(func(line int, cells []string) error {
		cells = tidy(cells)
		if line <= l.after || len(cells) == 0 {
			return nil
		}
		if len(cells) > maxColumns {
			return tooWide(line, len(cells))
		}
		uses = append(uses, make([]columnUse, max(0, len(cells)-len(uses)))...)
		for i, cell := range cells {
			if cell != "" {
				uses[i].filled++
			}
			if isNumber(cell) {
				uses[i].numbers++
			}
		}
		seen++
		if seen == sampleRows {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return uses, nil
	}
	return uses, err
}
