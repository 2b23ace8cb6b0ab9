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
	// Way is the decimal mark or the order of dates. It is set only if some value would be another with a different one.
	Way  string `json:"way,omitempty"`
	Unit string `json:"unit,omitempty"`
	// Unread counts a spreadsheet's errors, and the values that do not fit the column. No sum or filter finds those.
	Unread int `json:"unread,omitempty"`
	// Example is one of them, and Line is where it stands.
	Example string `json:"example,omitempty"`
	Line    int    `json:"line,omitempty"`
}

func isSpreadsheetError(cell string) bool { return strings.HasPrefix(cell, "#") && isMissing(cell) }

// profile is known once the column is settled, with one of the ways to read it.
func (c *column) profile(way int) Profile {
	p := Profile{Holds: c.content()}
	read := reading{fits: c.values}
	switch p.Holds {
	case Numbers:
		p.Unit = c.unit
		if c.numbers.differ[0][1].line > 0 {
			p.Way = string(c.mark)
		}
		// Whoever has said that the column holds numbers has agreed to lose its other values.
		if c.readAs == "" {
			read = c.numbers.ways[way]
		}
	case Dates:
		read = c.dates.ways[way]
		if c.dates.conflict([]int{0, 1, 2}).line > 0 {
			p.Way = string(c.order)
		}
	}
	first := c.firstError
	if read.fits < c.values {
		first = read.misfit
	}
	p.Unread = c.errors + c.values - read.fits
	p.Example = first.text
	p.Line = first.line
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
