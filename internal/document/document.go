// Package document is a report as a list of typed blocks. Every run has one, and every form renders it:
// the mail, each chat service, the PDF, the HTML file, the reader's page and the app.
//
// Its numbers and dates are already written for people, by package table, so that no two forms can differ in a digit.
package document

import (
	"cmp"
	"slices"

	"belfry/internal/chart"
	"belfry/internal/i18n"
)

// Document is a whole report, or what a message holds of one.
type Document struct {
	// Title heads it, and Subtitle says whose report it is, and of which day.
	Title    string  `json:"title"`
	Subtitle string  `json:"subtitle,omitempty"`
	Language string  `json:"language,omitempty"`
	Blocks   []Block `json:"blocks"`
	// Footnote explains the marks on figures that are in doubt.
	Footnote string `json:"footnote,omitempty"`
}

// Say puts one of Belfry's own sentences into the document's language.
func (d *Document) Say(sentence i18n.Text) string { return sentence.In(d.Language) }

// Kind is the sort of a block. The values are the API's.
type Kind string

// The kinds of block.
const (
	KindHeading Kind = "HEADING"
	KindText    Kind = "TEXT"
	KindNumbers Kind = "NUMBERS"
	KindTable   Kind = "TABLE"
	KindChart   Kind = "CHART"
	KindNotice  Kind = "NOTICE"
)

// Tone says how grave a notice is. The values are the API's.
type Tone string

// The tones.
const (
	Info    Tone = "INFO"
	Warning Tone = "WARNING"
	Failure Tone = "FAILURE"
)

// Block is one part of a report. Runs store it as JSON.
type Block struct {
	Kind Kind `json:"kind"`
	// Title is a heading's words. Any other block with a title is shown as a card under it.
	Title string `json:"title,omitempty"`
	// Text is Markdown in a text block. In a notice, and as the line below a heading, it is plain.
	Text string `json:"text,omitempty"`
	// Detail is the error behind a notice. It is only for people with an account, since it may name hosts, tables or paths.
	// The lines after its first are a program's output.
	Detail string `json:"detail,omitempty"`
	// Instead takes the place of a notice's text where that says nothing without its detail.
	Instead string `json:"instead,omitempty"`
	Tone    Tone   `json:"tone,omitempty"`
	// Wide asks for a whole row, where cards stand side by side.
	Wide    bool     `json:"wide,omitempty"`
	Numbers []Number `json:"numbers,omitempty"`
	// Table is also set for a chart, and has the first of the values that it shows.
	Table *Table `json:"table,omitempty"`
	Chart *Chart `json:"chart,omitempty"`
}

// Number is a key number. All its fields are plain text.
type Number struct {
	Label string `json:"label"`
	// Value is empty if there is no data.
	Value string `json:"value,omitempty"`
	Unit  string `json:"unit,omitempty"`
	// Change, such as +4.2%, is from the value Before.
	Change string `json:"change,omitempty"`
	Before string `json:"before,omitempty"`
	Trend  Trend  `json:"trend,omitempty"`
}

// Trend is the direction of a change. The values are the API's.
type Trend string

// The trends. A number that has not moved has none.
const (
	Up   Trend = "UP"
	Down Trend = "DOWN"
)

// Arrow is the sign of a trend, or nothing.
func (t Trend) Arrow() string { return map[Trend]string{Up: "▲", Down: "▼"}[t] }

// Amount is the value with its unit, or says that there is none.
func (n Number) Amount(language string) string {
	if n.Value == "" {
		return i18n.Say("no data").In(language)
	}
	if n.Unit == "" {
		return n.Value
	}
	return n.Value + " " + n.Unit
}

// Comparison says how the number has changed, as in "▲ +4.2% from 1,200". It is empty if there is nothing to compare with.
func (n Number) Comparison(language string) string {
	switch {
	case n.Before == "":
		return n.Change
	case n.Change == "":
		return i18n.Say("before: %s", n.Before).In(language)
	case n.Trend == "":
		return i18n.Say("%s from %s", n.Change, n.Before).In(language)
	}
	return n.Trend.Arrow() + " " + i18n.Say("%s from %s", n.Change, n.Before).In(language)
}

// Chart names the attachment that has a chart's picture.
type Chart struct {
	// Name finds it within its run. ID is set when the document is read, since a restart copies attachments.
	Name string `json:"name"`
	ID   string `json:"id,omitempty"`
	// Drawing is read with the document. A chart of release 0.2 or before has none, and only its picture.
	Drawing *chart.Drawing `json:"-"`
}

// Text returns a block of Markdown.
func Text(markdown string) Block { return Block{Kind: KindText, Text: markdown} }

// Notice returns a block that tells the reader of something amiss.
func Notice(tone Tone, text, detail string) Block {
	return Block{Kind: KindNotice, Tone: tone, Text: text, Detail: detail}
}

// WithoutDetails returns blocks as a reader with no account may see them.
func WithoutDetails(blocks []Block) []Block {
	blocks = slices.Clone(blocks)
	for i := range blocks {
		blocks[i].Text = cmp.Or(blocks[i].Instead, blocks[i].Text)
		blocks[i].Detail = ""
	}
	return blocks
}
