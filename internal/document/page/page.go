// Package page writes a document as one HTML file that needs nothing else: no script, and no request to anywhere.
// It serves for a dashboard's export and for the reader's page.
package page

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"

	"belfry/internal/document"
	"belfry/internal/i18n"
	"belfry/internal/markup"
)

// ContentSecurityPolicy is all that a page needs.
const ContentSecurityPolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"

// Page is a document with what stands around it.
type Page struct {
	*document.Document
	// Pictures has the PNG of each chart that has no drawing, by the chart's name.
	Pictures map[string][]byte
	// After follows the document, and Footer is a last line of plain text.
	After  template.HTML
	Footer string
}

var (
	//go:embed page.html
	source string
	//go:embed page.css
	styles string

	layout = template.Must(template.New("page").Parse(source))
)

// HTML writes the page.
func (p *Page) HTML() ([]byte, error) {
	var out bytes.Buffer
	if err := layout.Execute(&out, view{p}); err != nil {
		return nil, fmt.Errorf("writing the page: %w", err)
	}
	return out.Bytes(), nil
}

// view is what page.html reads.
type view struct{ *Page }

func (view) Policy() string       { return ContentSecurityPolicy }
func (view) Styles() template.CSS { return template.CSS(styles) }
func (v view) Lang() string       { return cmp.Or(v.Language, "en") }
func (v view) RowsLabel() string  { return v.Say(i18n.Say("Figures")) }
func (v view) NoData() string     { return v.Say(i18n.Say("no data")) }

// Width is the class of a page whose cards may stand side by side, or of one that is read as a text.
func (v view) Width() string {
	narrowCards := 0
	for _, b := range v.Blocks {
		if b.Kind == document.KindText && b.Title == "" || b.Kind == document.KindHeading {
			narrowCards = 0
		} else if b.Title != "" && !b.Wide {
			narrowCards++
		}
		if narrowCards == 2 {
			return "board"
		}
	}
	return "article"
}

// Content is a block's text or table.
func (v view) Content(b document.Block) template.HTML {
	blocks, cut := b.Markup(v.Language)
	if cut {
		blocks = append(blocks, markup.Styled(v.Say(i18n.Say("This message is cut. The rest is in Belfry.")), markup.Style{Italic: true}))
	}
	return template.HTML(markup.HTML(blocks, markup.Attributes{markup.TableFrame: `class="rows" tabindex="0"`}))
}

// Picture is a chart's drawing, or else its stored image.
func (v view) Picture(b document.Block) (template.HTML, error) {
	if b.Chart.Drawing != nil {
		svg, err := b.Chart.Drawing.SVG()
		return template.HTML(svg), err
	}
	png := v.Pictures[b.Chart.Name]
	if png == nil {
		return "", nil
	}
	return template.HTML(fmt.Sprintf(`<img alt="%s" src="%s">`, template.HTMLEscapeString(b.Title), DataURL(png))), nil
}

// DataURL is an address that holds the image itself.
func DataURL(png []byte) string {
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(png)
}
