package tabular

import "strings"

// Content is the kind of value that a column holds. It is empty for a column with no value.
type Content string

// The kinds of value.
const (
	Numbers  Content = "numbers"
	Dates    Content = "dates"
	Booleans Content = "booleans"
	Texts    Content = "texts"
)

// Profile says how a column was read, so that two versions of a file can be compared. It is stored as JSON.
type Profile struct {
	Holds Content `json:"holds,omitempty"`
	// HasDigits says that some of a column's texts have digits, as codes do, and placeholders such as TBD do not.
	HasDigits bool `json:"hasDigits,omitempty"`
	// Way is the decimal mark or the order of dates, unless the values are the same in every way. Ambiguous says that
	// some value would be another in another way.
	Way       string `json:"way,omitempty"`
	Ambiguous bool   `json:"-"`
	Unit      string `json:"unit,omitempty"`
	// Errors are a spreadsheet's, and Misfits the other values that do not fit the column. No sum or filter finds either.
	Errors  Unread `json:"errors,omitzero"`
	Misfits Unread `json:"misfits,omitzero"`
}

// Unread counts some values of a column, and has the first of them with its line.
type Unread struct {
	Count int    `json:"count"`
	First string `json:"-"`
	Line  int    `json:"-"`
}

func isSpreadsheetError(cell string) bool { return strings.HasPrefix(cell, "#") && isMissing(cell) }

// profile is known once the column is settled, with one of the ways to read it.
func (c *column) profile(way int) Profile {
	p := Profile{Holds: c.content(), Errors: Unread{c.errors, c.firstError.text, c.firstError.line}}
	var read *choice
	switch p.Holds {
	case Numbers:
		read = &c.numbers
		p.Way = string(c.mark)
		p.Unit = c.unit
	case Dates:
		read = &c.dates
		p.Way = string(c.order)
	default:
		p.HasDigits = c.hasDigits
		return p
	}
	p.Ambiguous = read.conflict([]int{0, 1, 2}).line > 0
	if !p.Ambiguous && len(read.best()) > 1 {
		p.Way = ""
	}
	chosen := read.ways[way]
	p.Misfits = Unread{c.values - chosen.fits, chosen.misfit.text, chosen.misfit.line}
	return p
}

func (c *column) content() Content {
	switch {
	case c.values == 0:
		return ""
	case c.Type == typeInteger || c.Type == typeReal:
		return Numbers
	case c.Type == typeDate || c.Type == typeDateTime:
		return Dates
	case c.Type == typeBoolean:
		return Booleans
	}
	return Texts
}
