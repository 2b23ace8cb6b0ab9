package report

import (
	"bytes"
	"image"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"
	"github.com/signintech/gopdf"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/text/unicode/norm"

	"belfry/internal/api"
	"belfry/internal/chart"
	"belfry/internal/document"
	"belfry/internal/i18n"
	"belfry/internal/markup"
)

// A4, in points.
const (
	pageWidth, pageHeight = 595.0, 842.0
	margin                = 48.0
	textWidth             = pageWidth - 2*margin
	// chartWidth gives a chart about 170 dots to the inch, and its text the size of the page's.
	chartWidth   = 410.0
	textSize     = 10.0
	footnoteSize = 8.5
	leading      = 1.5
)

// printer sets a document from the top down. It keeps its first error.
type printer struct {
	gopdf.GoPdf
	y, size float64
	err     error
}

func (p *printer) check(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (r *Report) writePDF(w io.Writer, content func(id string) io.Reader) error {
	font, err := chart.Font()
	if err != nil {
		return err
	}
	p := &printer{}
	p.Start(gopdf.Config{PageSize: gopdf.Rect{W: pageWidth, H: pageHeight}})
	options := gopdf.TtfOption{OnGlyphNotFoundSubstitute: func(rune) rune { return '□' }}
	if err := p.AddTTFFontDataWithOption("text", font, options); err != nil {
		return err
	}
	p.check(p.AddTTFFontData("other", goregular.TTF))
	d := r.Document()
	p.SetInfo(gopdf.PdfInfo{Title: d.Title, Producer: "Belfry", CreationDate: api.Or(r.Run.FinishedAt, r.Run.ScheduledAt)})
	p.turn()
	p.paragraph(d.Title, 18, 0, "")
	p.paragraph(d.Subtitle, textSize, 0, "")
	for _, block := range document.WithoutDetails(d.Blocks) {
		if block.Chart != nil {
			png, err := io.ReadAll(content(block.Chart.ID))
			p.check(err)
			p.chart(block.Title, png)
			continue
		}
		blocks, cut := block.Markup(d.Language)
		if cut {
			blocks = append(blocks, markup.Text(d.Say(i18n.Say("This message is cut. The rest is in Belfry."))))
		}
		for _, b := range append(block.TitleLine(), blocks...) {
			p.block(b)
		}
	}
	p.paragraph(d.Footnote, footnoteSize, 0, "")
	if p.err != nil {
		return p.err
	}
	_, err = p.WriteTo(w)
	return err
}

func (p *printer) turn() {
	p.AddPage()
	p.use(8)
	p.put(strconv.Itoa(p.GetNumberOfPages()), pageWidth/2, pageHeight-margin/2)
	p.y = margin
}

// room turns the page unless a height is left on it, and reports whether it did.
func (p *printer) room(height float64) bool {
	full := p.y+height > pageHeight-margin && p.y > margin
	if full {
		p.turn()
	}
	return full
}

func (p *printer) use(size float64) {
	p.size = size
	p.check(p.SetFont("text", "", size))
}

// inFonts calls f for each stretch of a text, with the font set that has its letters.
// The main font has Hangul, and the other has Polish, Czech and Turkish letters.
func (p *printer) inFonts(text string, f func(stretch string)) {
	foreign := func(r rune) bool {
		has, _ := p.IsCurrFontContainGlyph(r)
		return !has && r < 0x530
	}
	for at := strings.IndexFunc(text, foreign); at >= 0; at = strings.IndexFunc(text, foreign) {
		_, size := utf8.DecodeRuneInString(text[at:])
		f(text[:at])
		p.check(p.SetFont("other", "", p.size))
		f(text[at : at+size])
		p.use(p.size)
		text = text[at+size:]
	}
	f(text)
}

func (p *printer) put(text string, x, baseline float64) {
	p.SetXY(x, baseline)
	p.inFonts(text, func(stretch string) { p.check(p.Text(stretch)) })
}

func (p *printer) measure(text string) (total float64) {
	p.inFonts(text, func(stretch string) {
		width, err := p.MeasureTextWidth(stretch)
		total += width
		p.check(err)
	})
	return total
}

// wrap breaks text into lines of a width, at blanks where it can.
func (p *printer) wrap(text string, size, width float64) (lines []string) {
	p.use(size)
	for line := range strings.Lines(norm.NFC.String(strings.ReplaceAll(text, "\t", "    "))) {
		line = strings.Map(func(r rune) rune { return lo.Ternary(unicode.IsControl(r), -1, r) }, line)
		if p.measure(line) <= width {
			lines = append(lines, line)
			continue
		}
		parts, err := p.SplitTextWithWordWrap(line, max(width, 2*size))
		p.check(err)
		lines = append(lines, parts...)
	}
	return lines
}

func (p *printer) paragraph(text string, size, indent float64, marker string) {
	for i, line := range p.wrap(text, size, textWidth-indent) {
		p.room(size * leading)
		p.use(size)
		if i == 0 && marker != "" {
			p.put(marker, margin+indent-p.measure(marker)-4, p.y+size)
		}
		p.put(line, margin+indent, p.y+size)
		p.y += size * leading
	}
	p.y += size / 2
}

func (p *printer) block(b markup.Block) {
	switch b.Kind {
	case markup.Heading:
		p.y += textSize / 2
		p.room(8 * textSize)
		p.paragraph(markup.Visible(b.Spans), 13, 0, "")
	case markup.Table:
		p.table(lo.Map(b.Rows, func(row [][]markup.Span, _ int) []string {
			return lo.Map(row, func(cell []markup.Span, _ int) string { return markup.Visible(cell) })
		}), b.Right)
	default:
		p.paragraph(markup.Visible(b.Spans), textSize, 16*float64(min(b.Depth, 8)), b.Marker)
	}
}

func (p *printer) chart(title string, png []byte) {
	size, _, err := image.DecodeConfig(bytes.NewReader(png))
	if err != nil {
		p.check(err)
		return
	}
	picture, err := gopdf.ImageHolderByBytes(png)
	if err != nil {
		p.check(err)
		return
	}
	height := chartWidth * float64(size.Height) / float64(size.Width)
	p.room(height + 4*textSize)
	p.paragraph(title, 13, 0, "")
	p.check(p.ImageByHolder(picture, (pageWidth-chartWidth)/2, p.y, &gopdf.Rect{W: chartWidth, H: height}))
	p.y += height + textSize
}
