// Package markup reads Markdown into a flat list of blocks, which each channel writes in its own form.
// Text in a block is always literal: HTML in the source is text, and only http and https links are links.
package markup

import (
	"strings"
	"unicode"
	"unicode/utf16"
)

// Kind is the sort of a block.
type Kind int

// The kinds of block. Linear leaves only Paragraph and Code.
const (
	Paragraph Kind = iota
	Heading
	Code
	Table
	Rule
)

// Style is how a span looks.
type Style struct {
	Bold, Italic, Strike, Code bool
	// URL is an http or https address with no character that any channel's markup treats as its own, but &.
	URL string
}

// Span is literal text in one style. It may hold line breaks.
type Span struct {
	Text string
	Style
}

// Block is one paragraph, heading, piece of code, table or rule.
type Block struct {
	Kind  Kind
	Spans []Span
	Quote bool
	// Depth counts the lists around the block.
	Depth int
	// Marker is set on the first block of a list item: a bullet, or a number with its dot.
	Marker string
	// Tight says that no empty line goes before the block.
	Tight bool
	// Rows are a table's cells, the header first. Right marks its right-aligned columns.
	Rows  [][][]Span
	Right []bool
	// Inset is what a channel may show in place of the spans, such as a picture. Splitting the block drops it.
	Inset any
}

// Text returns a paragraph of plain text.
func Text(text string) Block { return Block{Spans: []Span{{Text: text}}} }

// Styled returns a paragraph in one style.
func Styled(text string, style Style) Block { return Block{Spans: []Span{{Text: text, Style: style}}} }

// Linked returns plain text in which each address is a link.
func Linked(text string) []Span {
	if !strings.Contains(text, "://") {
		return []Span{{Text: text}}
	}
	var w spanWriter
	w.write(text, Style{})
	w.flush()
	return w.spans
}

// Link returns a span that links to an address.
func Link(label, address string) Span { return Span{Text: label, Style: Style{URL: safeURL(address)}} }

// Visible returns the characters of spans, without their styles.
func Visible(spans []Span) string {
	var out strings.Builder
	for _, span := range spans {
		out.WriteString(span.Text)
	}
	return out.String()
}

// Join writes blocks one below another. It puts at most two line breaks between them.
func Join(blocks []Block, write func(Block) string) string {
	var out strings.Builder
	for i, block := range blocks {
		if i > 0 {
			out.WriteString("\n")
			if !block.Tight {
				out.WriteString("\n")
			}
		}
		out.WriteString(write(block))
	}
	return out.String()
}

// Wrap puts marks around each line of text, inside the line's own blanks,
// since chat services end a style at a line break and ignore a mark beside a blank.
func Wrap(text, before, after string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if core := strings.TrimSpace(line); core != "" {
			start := strings.Index(line, core)
			lines[i] = line[:start] + before + core + after + line[start+len(core):]
		}
	}
	return strings.Join(lines, "\n")
}

// Quoted starts each line with a prefix.
func Quoted(text, prefix string) string { return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix) }

// Units counts UTF-16 code units, which is never less than what a service means by characters.
func Units(text string) int {
	n := 0
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// InWord reports whether the character at i has a letter or digit on both sides.
func InWord(text []rune, i int) bool {
	word := func(r rune) bool { return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	return i > 0 && i < len(text)-1 && word(text[i-1]) && word(text[i+1])
}
