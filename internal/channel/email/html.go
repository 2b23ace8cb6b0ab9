package email

import (
	"cmp"
	_ "embed"
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"

	"belfry/internal/channel"
	"belfry/internal/document"
	"belfry/internal/i18n"
	"belfry/internal/markup"
	"belfry/internal/tmpl"
)

// Outlook lays out only tables, and some programs drop style sheets. So the layout is tables, every tag carries its own style,
// and the style sheet in frame.html adds only the dark colours. It finds the tags by their classes.

//go:embed frame.html
var frame string

const (
	layoutTable = `<table role="presentation" width="100%" cellpadding="0" cellspacing="0" style="table-layout:fixed"`
	mutedText   = `class="muted" style="margin:0;font-size:13px;line-height:1.45;color:#5b6476"`
	cardStyle   = "border:1px solid #e3e6ec;border-radius:10px"
)

var textAttributes = markup.Attributes{
	"h2":              `style="margin:20px 0 8px;font-size:17px;line-height:1.3"`,
	"p":               `style="margin:0 0 12px"`,
	"ul":              `style="margin:0 0 12px;padding-left:22px"`,
	"ol":              `style="margin:0 0 12px;padding-left:22px"`,
	"blockquote":      `class="line muted" style="margin:0 0 12px;padding-left:12px;border-left:3px solid #e3e6ec;color:#5b6476"`,
	"pre":             `class="well" style="margin:0 0 12px;padding:12px;background:#f4f5f8;border-radius:8px;font-size:13px;white-space:pre-wrap"`,
	"hr":              `class="line" style="border:0;border-top:1px solid #e3e6ec;margin:16px 0"`,
	markup.TableFrame: `style="margin:0 0 12px;overflow-x:auto"`,
	"table":           `class="rows" width="100%" cellpadding="6" cellspacing="0" style="border-collapse:collapse;font-size:14px;line-height:1.35"`,
	"th":              `valign="bottom" style="font-size:12px;color:#5b6476"`,
	"td":              `style="border-top:1px solid #e3e6ec"`,
}

var footerAttributes = markup.Attributes{"p": `class="muted" style="margin:8px 0 0;font-size:13px;line-height:1.45;color:#5b6476"`}

var (
	stripes = map[channel.Outcome]string{channel.Warning: "#f08c00", channel.Failed: "#e03131"}
	tones   = map[document.Tone]string{
		document.Info:    `class="well muted" style="padding:10px 14px;border-radius:8px;background:#f4f5f8;color:#5b6476"`,
		document.Warning: `class="warning" style="padding:10px 14px;border-radius:8px;background:#fff4e0;color:#7a4100"`,
		document.Failure: `class="failure" style="padding:10px 14px;border-radius:8px;background:#fdecec;color:#a61e1e"`,
	}
)

// page puts the cards into the frame, with the button to the whole report and the small print below them.
func (l *letter) page(cards string, smallPrint []markup.Block) string {
	var head strings.Builder
	if l.document.Subtitle != "" {
		fmt.Fprintf(&head, `<p class="accent" style="margin:0 0 4px;font-size:13px;font-weight:600;color:#3b5bdb">%s</p>`, html.EscapeString(l.document.Subtitle))
	}
	fmt.Fprintf(&head, `<h1 style="margin:0 0 18px;font-size:24px;line-height:1.25">%s</h1>`, html.EscapeString(l.document.Title))
	return strings.NewReplacer(
		"{{language}}", cmp.Or(l.Language, "en"),
		"{{stripe}}", cmp.Or(stripes[l.Outcome], "#3b5bdb"),
		"{{title}}", html.EscapeString(l.document.Title),
		"{{content}}", head.String()+cards+l.button()+markup.HTML(smallPrint, footerAttributes),
	).Replace(frame)
}

func (l *letter) button() string {
	link := l.LinkToAll()
	if link.URL == "" {
		return ""
	}
	const button = `<table role="presentation" cellpadding="0" cellspacing="0" style="margin:6px 0 10px"><tr>` +
		`<td bgcolor="#3b5bdb" style="padding:10px 18px;border-radius:8px">` +
		`<a class="button" href="%s" style="color:#fff;font-size:14px;font-weight:600;text-decoration:none">%s</a></td></tr></table>`
	return fmt.Sprintf(button, html.EscapeString(link.URL), html.EscapeString(link.Text))
}

// block writes one block, of whose text or table it is given what fits.
func (l *letter) block(b document.Block, content []markup.Block) string {
	var inner string
	switch {
	case b.Kind == document.KindHeading:
		return markup.HTML(slices.Concat(b.TitleLine(), content), textAttributes)
	case b.Kind == document.KindNumbers:
		return l.numbers(b.Numbers)
	case b.Kind == document.KindNotice:
		inner = box(tones[b.Tone], markup.HTML(content, markup.Attributes{"p": `style="margin:0"`, "pre": `style="margin:8px 0 0;font-size:12px;white-space:pre-wrap"`}))
	case l.pictureOf(b) >= 0:
		const picture = `<img src="cid:%s" alt="%s" width="562" style="display:block;width:100%%;height:auto;margin:0 0 12px;border:0;border-radius:6px">`
		inner = fmt.Sprintf(picture, imageName(l.pictureOf(b)), html.EscapeString(b.Title))
	default:
		inner = markup.HTML(narrowed(content), textAttributes)
	}
	if b.Title == "" && b.Kind != document.KindChart {
		return inner
	}
	title := `<h2 style="margin:0 0 8px;font-size:15px;line-height:1.35">` + html.EscapeString(b.Title) + "</h2>"
	return box(`class="line" style="padding:14px 14px 2px;`+cardStyle+`"`, title+inner)
}

// box is a cell of the whole width, with a gap below it.
func box(attributes, content string) string {
	return layoutTable + "><tr><td " + attributes + ">" + content + `</td></tr><tr><td height="12"></td></tr></table>` + "\n"
}

// The room for key numbers on a phone of 390 pixels, and what a cell's edges and its gap take of it.
const (
	phoneRoom = 346
	cellEdges = 32
)

// numbers sets key numbers side by side: three in a row if they are short, and otherwise two, or one.
func (l *letter) numbers(numbers []document.Number) string {
	longest := lo.Max(lo.Map(numbers, func(n document.Number, _ int) int { return utf8.RuneCountInString(n.Value) + min(len(n.Unit), 1) }))
	// A bold digit is about 0.6 of the type's size wide.
	sizeFor := func(perRow int) int { return min(30, (phoneRoom/perRow-cellEdges)*10/(6*max(longest, 1))) }
	perRow := 2
	if len(numbers)%3 == 0 && sizeFor(3) >= 22 {
		perRow = 3
	} else if sizeFor(2) < 16 {
		perRow = 1
	}
	var out strings.Builder
	// A row that is not full comes first, where its larger cells give weight to the first numbers.
	rest := len(numbers) % perRow
	for _, row := range slices.Concat(lo.Chunk(numbers[:rest], perRow), lo.Chunk(numbers[rest:], perRow)) {
		cells := lo.Map(row, func(n document.Number, _ int) string { return l.number(n, sizeFor(len(row))) })
		out.WriteString(layoutTable + "><tr>" + strings.Join(cells, `<td width="10"></td>`) + `</tr><tr><td height="12"></td></tr></table>` + "\n")
	}
	return out.String()
}

func (l *letter) number(n document.Number, size int) string {
	unit := n.Unit
	if n.Value == "" {
		unit = l.Say(i18n.Say("no data"))
	}
	var cell strings.Builder
	fmt.Fprintf(&cell, `<td class="well" valign="top" style="padding:12px;border-radius:10px;background:#f4f5f8"><p %s>%s</p>`, mutedText, html.EscapeString(n.Label))
	fmt.Fprintf(&cell, `<p style="margin:0;font-size:%dpx;line-height:1.3;font-weight:700">%s`, size, html.EscapeString(n.Value))
	if unit != "" {
		fmt.Fprintf(&cell, ` <span class="muted" style="font-size:14px;font-weight:400;color:#5b6476">%s</span>`, html.EscapeString(tmpl.OneLine(unit, 40)))
	}
	cell.WriteString("</p>")
	if comparison := n.Comparison(l.Language); comparison != "" {
		fmt.Fprintf(&cell, "<p %s>%s</p>", mutedText, html.EscapeString(comparison))
	}
	return cell.String() + "</td>"
}

// tableWidth is how many characters fit across a phone, in the smaller type that frame.html gives a table there.
// A table that scrolled would hide columns unsaid.
const tableWidth = 50

// narrowed splits each table that is wider than the mail into several, which repeat its first column.
func narrowed(blocks []markup.Block) []markup.Block {
	return lo.FlatMap(blocks, func(block markup.Block, _ int) []markup.Block { return markup.SplitColumns(block, tableWidth) })
}
