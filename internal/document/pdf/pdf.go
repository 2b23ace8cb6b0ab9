// Package pdf prints a document on A4 pages.
//
// Each block becomes a card of strips, which are the pieces that no page break may cut (blocks.go, prose.go, table.go,
// numbers.go, chart.go). The strips are dealt onto pages (pages.go), and draw themselves there (sheet.go).
// The file is written here too (file.go, typeface.go), since the libraries for that parse a font again for each file, and
// cannot embed the kind of font in which machines have Chinese and Japanese.
package pdf

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"belfry/internal/chart"
	"belfry/internal/document"
	"belfry/internal/font"
	"belfry/internal/i18n"
)

// Options are what a PDF needs beside its document.
type Options struct {
	Created time.Time
	// Picture reads the PNG of a chart that has no drawing, as those of release 0.2 and before.
	Picture func(c *document.Chart) ([]byte, error)
}

// Write prints a document. All its pages lie on their side if one of its tables needs that.
func Write(w io.Writer, d *document.Document, options Options) error {
	l := &layout{document: d, options: options, paper: portrait}
	cards, err := l.cards()
	if l.needsWidth && err == nil {
		l.paper = landscape
		cards, err = l.cards()
	}
	if err != nil {
		return err
	}
	f := newFile(l.paper)
	deal(f, cards)
	for i, page := range f.sheets {
		footer(page, d.Title, fmt.Sprintf("%d / %d", i+1, len(f.sheets)))
	}
	return f.write(w, d, options.Created)
}

// Unprintable lists the letters of a document that no font has, neither Belfry's own nor the machine's.
// It lays nothing out, and reads no font for a text in one of the three languages.
func Unprintable(d *document.Document) []rune {
	var missing []rune
	check := func(texts ...string) {
		for _, text := range texts {
			missing = append(missing, font.Missing(text)...)
		}
	}
	check(d.Title, d.Subtitle, d.Footnote)
	for _, b := range d.Blocks {
		check(b.Title, b.Text, b.Detail)
		for _, n := range b.Numbers {
			check(n.Label, n.Value, n.Unit, n.Change, n.Before)
		}
		if isDrawn(b) {
			check(wordsOf(b.Chart.Drawing)...)
			continue
		}
		if b.Table == nil {
			continue
		}
		for _, column := range b.Table.Columns {
			check(column.Label)
		}
		for _, row := range b.Table.Rows {
			check(row...)
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}

// wordsOf returns the texts that a chart may show.
func wordsOf(drawing *chart.Drawing) []string {
	if drawing == nil {
		return nil
	}
	texts := slices.Clone(drawing.Columns)
	for _, row := range drawing.Rows {
		for _, cell := range row {
			if text, isText := cell.(string); isText {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

// maxNamed is how many unprintable letters a sentence names.
const maxNamed = 8

// Warning says that the PDF of a document lacks letters. It is empty if the PDF is whole.
func Warning(d *document.Document) i18n.Text {
	return lacking(Unprintable(d), "%c")
}

// lacking names some letters in a format, or is empty if there are none.
func lacking(letters []rune, format string) i18n.Text {
	if len(letters) == 0 {
		return ""
	}
	var names []string
	for _, letter := range letters[:min(len(letters), maxNamed)] {
		names = append(names, fmt.Sprintf(format, letter))
	}
	if len(letters) > maxNamed {
		names = append(names, "…")
	}
	return i18n.Say("The PDF shows boxes for letters that no font on the server has: %s", strings.Join(names, " "))
}
