package tabular

import (
	"context"
	"slices"
	"strings"
)

// namesakes finds rows of data in which a value is just a word for a total, as a filling station called Total is.
// Such a row is filled like the others, and has a date or an ID that no other row has.
type namesakes struct {
	// model is the first row of data, and key its column with an ID or a date, or -1.
	model row
	key   int
	// candidates are the rows with such a value.
	candidates []row
}

func (n *namesakes) add(e entry) {
	switch {
	case e.label.bare && e.isNamedTotal() && readLabel(e.cell(0)).figure == noFigure:
		cells := make([]string, len(e.cells))
		for i, cell := range e.cells {
			cells[i] = strings.Clone(cell)
		}
		n.candidates = append(n.candidates, row{line: e.line, cells: cells})
	case n.model.line == 0 && e.label.figure == noFigure && e.hasAmount():
		n.model = e.clone().row
		n.key = slices.IndexFunc(e.cells, isDate)
		if hasDigit(e.cell(0)) {
			n.key = 0
		}
	}
}

func (n *namesakes) isLikeModel(r row) bool {
	own := r.cell(n.key)
	other := n.model.cell(n.key)
	return r.filled() >= n.model.filled() && (isDate(own) && isDate(other) || areIDs(own, other))
}

// lines reads the table again to see whose date or ID is its own, and returns their lines in order.
func (n *namesakes) lines(ctx context.Context, l *layout, s sheet) ([]int, error) {
	if n.model.line == 0 || n.key < 0 {
		return nil, nil
	}
	alike := slices.DeleteFunc(n.candidates, func(r row) bool { return !n.isLikeModel(r) })
	if len(alike) == 0 {
		return nil, nil
	}
	uses := map[string]int{}
	for _, r := range alike {
		uses[r.cell(n.key)] = 0
	}
	_, err := l.dataRows(s, func(r row) error {
		key := r.cell(n.key)
		if _, wanted := uses[key]; wanted {
			uses[key]++
		}
		return ctx.Err()
	})
	var found []int
	for _, r := range alike {
		if uses[r.cell(n.key)] == 1 {
			found = append(found, r.line)
		}
	}
	return found, err
}
