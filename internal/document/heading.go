package document

import (
	"slices"
	"strings"

	"belfry/internal/markup"
)

// Titled returns a document whose opening heading has become its title. One with no such heading is titled name.
// The subtitle has the name and the context, as far as the title does not say them already.
func Titled(blocks []Block, language, name string, context ...string) *Document {
	d := &Document{Title: name, Language: language, Blocks: blocks}
	if heading, found := openingHeading(blocks); found {
		d.Title = heading
		d.Blocks = withoutOpeningHeading(blocks)
	}
	unsaid := slices.DeleteFunc(slices.Concat([]string{name}, context), func(part string) bool { return strings.Contains(d.Title, part) })
	d.Subtitle = strings.Join(unsaid, " · ")
	return d
}

// Named returns a document with a title that someone has chosen. An opening heading that the title ends with is dropped.
func Named(blocks []Block, language, title, day string) *Document {
	d := &Document{Title: title, Language: language, Blocks: blocks}
	if heading, found := openingHeading(blocks); found && strings.HasSuffix(" "+title, " "+heading) {
		d.Blocks = withoutOpeningHeading(blocks)
	}
	if !strings.Contains(title, day) {
		d.Subtitle = day
	}
	return d
}

// opening is the place of the heading that follows nothing but notices, or -1. A heading that is all there is does not count.
func opening(blocks []Block) int {
	at := slices.IndexFunc(blocks, func(b Block) bool { return b.Kind != KindNotice })
	if at < 0 || at == len(blocks)-1 || blocks[at].Kind != KindHeading {
		return -1
	}
	return at
}

// openingHeading returns the words of the heading with which a report begins.
func openingHeading(blocks []Block) (string, bool) {
	at := opening(blocks)
	if at < 0 {
		return "", false
	}
	return blocks[at].Title, true
}

// withoutOpeningHeading drops that heading, for a form whose title says the same. The line below it stays.
func withoutOpeningHeading(blocks []Block) []Block {
	at := opening(blocks)
	if at < 0 {
		return blocks
	}
	if blocks[at].Text == "" {
		return slices.Concat(blocks[:at], blocks[at+1:])
	}
	return slices.Concat(blocks[:at], []Block{Text(markup.Escape(blocks[at].Text))}, blocks[at+1:])
}

// LiftHeading makes a block of the heading with which a first text begins, so that it can serve as a title.
func LiftHeading(blocks []Block) []Block {
	if len(blocks) == 0 || blocks[0].Kind != KindText || blocks[0].Title != "" {
		return blocks
	}
	line, rest, _ := strings.Cut(strings.TrimLeft(blocks[0].Text, "\r\n"), "\n")
	if !strings.HasPrefix(line, "#") {
		return blocks
	}
	parsed, _ := markup.Parse(line)
	if len(parsed) != 1 || parsed[0].Kind != markup.Heading || slices.ContainsFunc(parsed[0].Spans, isLink) {
		return blocks
	}
	heading := Block{Kind: KindHeading, Title: markup.Visible(parsed[0].Spans)}
	return slices.Concat([]Block{heading}, textUnlessBlank(rest), blocks[1:])
}

func isLink(span markup.Span) bool { return span.URL != "" }

func textUnlessBlank(markdown string) []Block {
	if strings.TrimSpace(markdown) == "" {
		return nil
	}
	return []Block{Text(strings.Trim(markdown, "\n"))}
}
