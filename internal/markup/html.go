package markup

import (
	"strconv"
	"strings"
)

// EscapeHTML escapes text for use between tags.
var EscapeHTML = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

// InlineHTML writes spans with the tags that every channel which takes HTML knows:
// b, i, s and a, and code if withCode. Line breaks stay as they are.
func InlineHTML(spans []Span, withCode bool) string {
	var out strings.Builder
	for _, span := range spans {
		text := EscapeHTML(span.Text)
		tag := func(on bool, name string) {
			if on {
				text = "<" + name + ">" + text + "</" + name + ">"
			}
		}
		// Telegram allows no other style around code.
		if withCode && span.Code && span.URL == "" {
			tag(true, "code")
		} else {
			tag(span.Strike, "s")
			tag(span.Italic, "i")
			tag(span.Bold, "b")
		}
		if span.URL != "" {
			text = `<a href="` + EscapeHTML(span.URL) + `">` + text + "</a>"
		}
		out.WriteString(text)
	}
	return out.String()
}

// Attributes has the attributes that each tag of a name gets, such as the styles that mail needs.
type Attributes map[string]string

// TableFrame is the tag around a table, which is written only if it has attributes. It lets a wide table scroll.
const TableFrame = "div"

// HTML writes blocks as a fragment. attributes may be nil.
func HTML(blocks []Block, attributes Attributes) string {
	w := htmlWriter{attributes: attributes}
	for _, block := range blocks {
		w.enterLists(block)
		if block.Quote {
			w.open("blockquote", "")
		}
		w.block(block)
		if block.Quote {
			w.WriteString("</blockquote>")
		}
		w.WriteString("\n")
	}
	w.enterLists(Block{})
	return w.String()
}

type htmlWriter struct {
	strings.Builder
	attributes Attributes
	// lists are the open lists, each with an item open.
	lists []openList
}

type openList struct {
	tag string
	// next is the marker of an item that would go on with it.
	next string
}

func (w *htmlWriter) open(tag, attributes string) {
	if given := w.attributes[tag]; given != "" {
		attributes += " " + given
	}
	w.WriteString("<" + tag + attributes + ">")
}

func (w *htmlWriter) element(tag, attributes, content string) {
	w.open(tag, attributes)
	w.WriteString(content + "</" + tag + ">")
}

// enterLists closes and opens lists and items until the block's place is reached.
func (w *htmlWriter) enterLists(block Block) {
	list, start := openList{"ul", bullet}, ""
	if number, err := strconv.Atoi(strings.TrimSuffix(block.Marker, ".")); err == nil {
		list, start = openList{"ol", strconv.Itoa(number+1) + "."}, ` start="`+strconv.Itoa(number)+`"`
	}
	for n := len(w.lists); n > block.Depth || n == block.Depth && block.Marker != "" && w.lists[n-1].next != block.Marker; n-- {
		w.WriteString("</li></" + w.lists[n-1].tag + ">")
		w.lists = w.lists[:n-1]
	}
	if block.Marker == "" {
		return
	}
	if len(w.lists) == block.Depth {
		w.WriteString("</li><li>")
		w.lists[block.Depth-1] = list
	}
	for len(w.lists) < block.Depth {
		w.open(list.tag, start)
		w.WriteString("<li>")
		w.lists = append(w.lists, list)
	}
}

func (w *htmlWriter) block(block Block) {
	switch {
	case block.Kind == Heading:
		w.element("h2", "", richText(block.Spans))
	case block.Kind == Code:
		w.element("pre", "", EscapeHTML(Visible(block.Spans)))
	case block.Kind == Rule:
		w.open("hr", "")
	case block.Kind == Table:
		w.table(block)
	case block.Marker != "":
		w.WriteString(richText(block.Spans))
	default:
		w.element("p", "", richText(block.Spans))
	}
}

func (w *htmlWriter) table(table Block) {
	if w.attributes[TableFrame] != "" {
		w.open(TableFrame, "")
		defer w.WriteString("</" + TableFrame + ">")
	}
	w.open("table", "")
	tag := "th"
	for _, row := range table.Rows {
		w.WriteString("<tr>")
		for i, cell := range row {
			align := ` align="left"`
			if table.Right[i] {
				align = ` align="right"`
			}
			if tag == "td" && staysOnOneLine(Visible(cell)) {
				align += " nowrap"
			}
			w.element(tag, align, richText(cell))
		}
		w.WriteString("</tr>\n")
		tag = "td"
	}
	w.WriteString("</table>")
}

// staysOnOneLine reports whether a cell is a number or a date, which a break would make hard to read.
func staysOnOneLine(cell string) bool {
	return quantity.MatchString(cell) || len(cell) <= 28 && date.MatchString(cell)
}

func richText(spans []Span) string { return strings.ReplaceAll(InlineHTML(spans, true), "\n", "<br>") }
