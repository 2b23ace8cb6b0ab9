package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Type is what the cells of a column hold.
type Type string

// The types of column.
const (
	TypeText   Type = "TEXT"
	TypeNumber Type = "NUMBER"
	// TypeDate is a day, and TypeTime a day with a time.
	TypeDate Type = "DATE"
	TypeTime Type = "TIME"
)

// Column says what a column is called, and how its cells are written.
type Column struct {
	// Name is the query's own, and Label is for people.
	Name   string `json:"name"`
	Label  string `json:"label,omitempty"`
	Type   Type   `json:"type,omitempty"`
	Format Format `json:"format,omitzero"`
	// ReadsText says that text which spells a number is written as that number.
	ReadsText bool `json:"readsText,omitempty"`
}

// Setting is the format that someone has chosen for a column of numbers.
type Setting struct {
	Column    string `json:"column"`
	Percent   bool   `json:"percent,omitempty"`
	Ungrouped bool   `json:"ungrouped,omitempty"`
	// Decimals is nil for as many as the values need.
	Decimals *int `json:"decimals,omitempty"`
}

// Locale is the language and the zone in which cells are written. The zero value is English in UTC.
type Locale struct {
	Language string
	Zone     *time.Location
}

// Describe finds the type and the format of each column from its cells, unless a setting names the column.
func Describe(names []string, rows [][]any, settings []Setting) []Column {
	columns := make([]Column, len(names))
	for at, name := range names {
		columns[at] = describe(name, rows, at, settings)
	}
	return columns
}

func describe(name string, rows [][]any, at int, settings []Setting) Column {
	c := Column{Name: name, Label: Label(name), Type: typeOf(rows, at)}
	setting := Setting{Ungrouped: IsLabel(name, rows, at)}
	for _, own := range settings {
		if strings.EqualFold(own.Column, name) {
			setting = own
			c.ReadsText = true
			c.Type = TypeNumber
		}
	}
	c.Format = Format{Percent: setting.Percent, Ungrouped: setting.Ungrouped}
	c.Format.Decimals = c.Format.NeededDecimals(rows, at)
	if c.Format.Decimals == 1 && !setting.Percent && !setting.Ungrouped {
		c.Format.Decimals = 2 // it is most often money
	}
	if setting.Decimals != nil {
		c.Format.Decimals = *setting.Decimals
	}
	return c
}

// typeOf is the type that all filled cells of a column have, or else text. Days among times count as times,
// and times that are all midnight count as days.
func typeOf(rows [][]any, at int) Type {
	var found Type
	for _, row := range rows {
		if row[at] == nil || row[at] == "" {
			continue
		}
		own := typeOfCell(row[at])
		switch {
		case found == "" || found == own:
			found = own
		case found.IsTime() && own.IsTime():
			found = TypeTime
		default:
			return TypeText
		}
	}
	return cmp.Or(found, TypeText)
}

func typeOfCell(cell any) Type {
	if IsNumber(cell) {
		return TypeNumber
	}
	if IsDay(cell) {
		return TypeDate
	}
	if _, isTime := ReadTime(cell, time.UTC); isTime {
		return TypeTime
	}
	return TypeText
}

// IsTime reports whether a type is that of days or of times.
func (t Type) IsTime() bool { return t == TypeDate || t == TypeTime }

// Write gives a cell as people read it.
func (c Column) Write(cell any, in Locale) string {
	if cell == nil {
		return ""
	}
	if c.ReadsText || IsNumber(cell) {
		format := c.Format
		format.Language = in.Language
		if text, ok := format.Write(cell); ok {
			return text
		}
	}
	if c.Type.IsTime() {
		if moment, ok := c.Moment(cell, in.Zone); ok {
			return moment.In(in.Language)
		}
	}
	return strings.TrimSpace(fmt.Sprint(cell))
}

// acronyms are written in capitals in a label.
var acronyms = []string{
	"id", "url", "sku", "vat", "eur", "usd", "gbp", "chf", "krw", "jpy", "utc", "ip", "cpu", "api", "aov", "arr", "mrr", "ctr", "roi",
	"kpi", "nps", "sla", "ytd", "mtd", "ean", "plz", "kw", "mb", "gb", "tb",
}

// Label makes a readable name of a column's: net_revenue and netRevenue give "Net revenue".
// A name that is no plain identifier was written for people, or is an expression, and stays as it is.
func Label(name string) string {
	isIdentifier := !strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	first, _ := utf8.DecodeRuneInString(name)
	if !isIdentifier || unicode.IsDigit(first) {
		return name
	}
	words := strings.Fields(strings.ReplaceAll(wordStart.ReplaceAllString(name, "$1 $2"), "_", " "))
	if len(words) == 0 {
		return name
	}
	for i, word := range words {
		lower := strings.ToLower(word)
		switch {
		case slices.Contains(acronyms, lower):
			words[i] = strings.ToUpper(word)
		case i > 0 && word != strings.ToUpper(word) && !strings.Contains(name, "_"):
			words[i] = lower
		}
	}
	label := strings.Join(words, " ")
	first, size := utf8.DecodeRuneInString(label)
	return string(unicode.ToUpper(first)) + label[size:]
}
