// Package figure traces the figures of a model's answer to the evidence that it had, with no model call.
//
// The evidence is read into tables (read.go, table.go), and the answer into sentences (claim.go, sentence.go).
// A figure with a citation is worked out from that (cite.go, proof.go). Any other is looked for in the cells (find.go), and then in
// simple arithmetic on the values that its sentence names (naming.go, derive.go). Last, what was found is compared with
// what the sentence says of it: its date and its row (subject.go, place.go), its rank (rank.go) and its direction (direction.go).
package figure

import (
	"github.com/samber/lo"

	"belfry/internal/i18n"
)

// Status says how a figure was traced. The values are the API's.
type Status string

// The statuses.
const (
	Found     Status = "FOUND"
	Derived   Status = "DERIVED"
	Misplaced Status = "MISPLACED"
	Untraced  Status = "UNTRACED"
)

// Figure is a quantity that an answer states. Runs store it as JSON.
type Figure struct {
	Text   string `json:"text"`
	Status Status `json:"status"`
	// Cited says that the model named its source, and that this gave the figure.
	Cited   bool    `json:"cited,omitempty"`
	StepKey *string `json:"stepKey,omitempty"`
	// From is the name of the source that it was traced to.
	From string `json:"from,omitempty"`
	// Source says where it stands or how it follows.
	Source *string `json:"source,omitempty"`
	// Note says what is wrong with a figure that is in doubt.
	Note *i18n.Text `json:"note,omitempty"`
	// Lead is the text just before a figure that is in doubt. It tells the figure from an equal one elsewhere in a report.
	Lead string `json:"lead,omitempty"`
	// InChart is the title of the chart whose point it is.
	InChart  *string  `json:"inChart,omitempty"`
	Evidence *Excerpt `json:"evidence,omitempty"`
	// Unchecked marks an untraced figure for which the evidence was too large to search.
	Unchecked bool `json:"unchecked,omitempty"`
}

// Excerpt is the rows of a source that a figure rests on.
type Excerpt struct {
	Query   string     `json:"query,omitempty"`
	Columns []string   `json:"columns,omitempty"`
	Rows    [][]string `json:"rows,omitempty"`
	// Lit has a row and a column for each cell that was used.
	Lit [][]int `json:"lit,omitempty"`
}

// InDoubt reports whether a reader should not rely on the figure.
func (f *Figure) InDoubt() bool { return f.Status == Untraced || f.Status == Misplaced }

// IsAmong reports whether one of some figures has the same value, though it may be written or rounded in another way.
func (f *Figure) IsAmong(others []*Figure) bool {
	own := numbers(f.Text)
	return lo.SomeBy(others, func(other *Figure) bool {
		if other.Text == f.Text {
			return true
		}
		theirs := numbers(other.Text)
		return len(own) > 0 && len(theirs) > 0 && (own[0].equals(theirs[0].size()) || theirs[0].equals(own[0].size()))
	})
}

// Doubted returns the figures that are in doubt.
func Doubted(figures []*Figure) []*Figure {
	return lo.Filter(figures, func(f *Figure, _ int) bool { return f.InDoubt() })
}

// Missing lists the texts of the figures that are in doubt, each once.
func Missing(figures []*Figure) []string {
	return lo.Uniq(lo.Map(Doubted(figures), func(f *Figure, _ int) string { return f.Text }))
}
