package markup

import (
	"slices"
	"strings"

	"golang.org/x/text/width"
)

const (
	bullet = "•"
	rule   = "――――――――"
	// indent is one level of a list. Chat services collapse ordinary spaces.
	indent = "\u00a0\u00a0\u00a0\u00a0"
)

// Linear rewrites blocks as paragraphs and code alone, for channels that have no headings, lists
// or tables. A table of at most gridWidth columns of text becomes aligned code; a wider one, or one
// with links or line breaks, becomes a labelled record for each row.
func Linear(blocks []Block, gridWidth int) []Block {
	var out []Block
	for _, block := range blocks {
		lead := strings.Repeat(indent, max(block.Depth-1, 0)) + block.Marker
		if block.Marker != "" {
			lead += " "
		} else if block.Depth > 0 {
			lead += indent
		}
		line := Block{Spans: block.Spans, Quote: block.Quote, Tight: block.Tight, Inset: block.Inset}
		switch block.Kind {
		case Code, Table:
			if block.Marker != "" {
				line.Spans = []Span{{Text: lead}}
				out = append(out, line)
			}
			if block.Kind == Table {
				out = append(out, linearTable(block, gridWidth)...)
			} else {
				out = append(out, Block{Kind: Code, Spans: block.Spans, Tight: block.Tight})
			}
			continue
		case Heading:
			line.Spans = bold(line.Spans)
		case Rule:
			line.Spans = []Span{{Text: rule}}
		}
		if lead != "" {
			line.Spans = slices.Concat([]Span{{Text: lead}}, line.Spans)
		}
		out = append(out, line)
	}
	return slices.DeleteFunc(out, blank)
}

func blank(block Block) bool {
	return !slices.ContainsFunc(block.Spans, func(span Span) bool { return strings.TrimSpace(span.Text) != "" })
}

// bold also joins the spans that it makes alike, since two marks in a row would read as another mark.
func bold(spans []Span) []Span {
	var w spanWriter
	for _, span := range spans {
		span.Bold = true
		w.write(span.Text, span.Style)
	}
	w.flush()
	return w.spans
}

func linearTable(table Block, gridWidth int) []Block {
	if text, ok := grid(table, gridWidth); ok {
		return []Block{{Kind: Code, Spans: []Span{{Text: text}}}}
	}
	header := table.Rows[0]
	if len(table.Rows) == 1 {
		table.Rows = append(table.Rows, make([][]Span, len(header)))
	}
	var records []Block
	labels := make([]string, len(header))
	for i, cell := range header {
		labels[i] = Visible(cell)
	}
	// A header that is too long to repeat in each record stands once, as the first.
	if len(strings.Join(labels, ""))*len(table.Rows) > 4*MaxSource {
		table.Rows, labels = slices.Insert(slices.Clone(table.Rows), 0, header), make([]string, len(header))
	}
	for _, row := range table.Rows[1:] {
		var spans []Span
		for i, cell := range row {
			if i > 0 {
				spans = append(spans, Span{Text: "\n"})
			}
			if label := labels[i]; label != "" {
				spans = append(spans, Span{Text: label + ":", Style: Style{Bold: true}}, Span{Text: " "})
			}
			spans = append(spans, cell...)
		}
		records = append(records, Block{Spans: spans})
	}
	return records
}

func grid(table Block, gridWidth int) (string, bool) {
	widths := make([]int, len(table.Right))
	total := 2 * (len(widths) - 1)
	for _, row := range table.Rows {
		for i, cell := range row {
			grown := max(widths[i], Columns(Visible(cell)))
			total += grown - widths[i]
			widths[i] = grown
			hasLinkOrBreak := slices.ContainsFunc(cell, func(span Span) bool { return span.URL != "" || strings.Contains(span.Text, "\n") })
			if total > gridWidth || hasLinkOrBreak {
				return "", false
			}
		}
	}
	var lines []string
	for _, row := range table.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			text := Visible(cell)
			padding := strings.Repeat(" ", widths[i]-Columns(text))
			cells[i] = text + padding
			if table.Right[i] {
				cells[i] = padding + text
			}
		}
		lines = append(lines, strings.TrimRight(strings.Join(cells, "  "), " "))
	}
	return strings.Join(slices.Insert(lines, 1, strings.Repeat("-", total)), "\n"), true
}

// Columns is the width of text in a fixed-width font, where Hangul takes two.
func Columns(text string) int {
	n := 0
	for _, r := range text {
		n++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}

// Plain writes blocks as plain text, with each link's address after its label.
func Plain(blocks []Block) string {
	text := Join(Linear(blocks, 100), func(block Block) string {
		text := Visible(unlinked(block).Spans)
		if block.Quote {
			return Quoted(text, "> ")
		}
		return text
	})
	return strings.ReplaceAll(text, indent, "    ")
}

// unlinked turns a block's links into text.
func unlinked(block Block) Block {
	block.Spans = slices.Clone(block.Spans)
	for i, span := range block.Spans {
		if span.URL != "" && span.URL != safeURL(span.Text) {
			span.Text += " (" + span.URL + ")"
		}
		span.URL = ""
		block.Spans[i] = span
	}
	return block
}
