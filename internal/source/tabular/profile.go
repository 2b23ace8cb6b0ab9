package tabular

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
)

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
	// Repeats is the name of an earlier column, if this one had it too in the file.
	Repeats string `json:"-"`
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

// Unread counts some values of a column, and lists the first of them.
type Unread struct {
	Count int           `json:"count"`
	First []UnreadValue `json:"first"`
}

// UnreadValue is a cell that could not be read. Its key stands for its text and its row's first cell, since lines move.
type UnreadValue struct {
	Key  string `json:"key"`
	Text string `json:"-"`
	Line int    `json:"-"`
}

const maxUnread = 100

func (u *Unread) add(r row, cell string) {
	u.Count++
	if len(u.First) < maxUnread {
		key := fmt.Sprintf("%.6x", sha256.Sum256([]byte(r.cell(0)+"\x00"+cell)))
		u.First = append(u.First, UnreadValue{Key: key, Text: fmt.Sprintf("%.40s", cell), Line: r.line})
	}
}

// NewSince returns a value that an earlier version of the column did not have.
func (u Unread) NewSince(earlier Unread) (UnreadValue, bool) {
	isNew := func(v UnreadValue) bool {
		return !slices.ContainsFunc(earlier.First, func(known UnreadValue) bool { return known.Key == v.Key })
	}
	if value, found := lo.Find(u.First, isNew); found && earlier.Count <= maxUnread {
		return value, true
	}
	return lo.LastOrEmpty(u.First), u.Count > earlier.Count
}

// unitSign is what a column's name loses in the table, as in Amount (€).
var unitSign = regexp.MustCompile(`[%\p{Sc}]`)

func isSpreadsheetError(cell string) bool { return strings.HasPrefix(cell, "#") && isMissing(cell) }

// profile is known once the column is settled, with one of the ways to read it.
func (c *column) profile(way int) Profile {
	p := Profile{Holds: c.content(), Errors: c.errors, Repeats: c.repeats}
	var read *choice
	switch p.Holds {
	case Numbers:
		read = &c.numbers
		p.Way = string(c.mark)
		p.Unit = cmp.Or(c.unit, c.signInName)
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
	p.Misfits = c.words
	if chosen.fits+c.words.Count < c.values {
		// Others are numbers or dates, but not in the way of the rest.
		p.Misfits.First = append(p.Misfits.First, UnreadValue{Text: chosen.misfit.text, Line: chosen.misfit.line})
	}
	p.Misfits.Count = c.values - chosen.fits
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
