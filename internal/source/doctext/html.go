package doctext

import (
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
)

// breaks is what an element puts before its content. Those that start a line also end one.
var breaks = map[atom.Atom]string{
	atom.H1: "\n\n# ", atom.H2: "\n\n## ", atom.H3: "\n\n### ", atom.H4: "\n\n#### ", atom.H5: "\n\n", atom.H6: "\n\n",
	atom.Title: "\n\n# ", atom.P: "\n\n", atom.Pre: "\n\n", atom.Table: "\n\n", atom.Blockquote: "\n\n", atom.Hr: "\n\n",
	atom.Ul: "\n", atom.Ol: "\n", atom.Li: "\n- ", atom.Dt: "\n", atom.Dd: "\n", atom.Tr: "\n", atom.Br: "\n",
	atom.Div: "\n", atom.Section: "\n", atom.Article: "\n", atom.Header: "\n", atom.Footer: "\n", atom.Nav: "\n",
	atom.Main: "\n", atom.Aside: "\n", atom.Figcaption: "\n", atom.Caption: "\n", atom.Option: "\n", atom.Summary: "\n",
	atom.Td: " | ", atom.Th: " | ",
}

// unseen are the elements whose content is not text for a reader.
var unseen = map[atom.Atom]bool{
	atom.Script: true, atom.Style: true, atom.Noscript: true, atom.Template: true, atom.Svg: true, atom.Iframe: true,
}

func readHTML(src Source) (string, error) {
	if src.Encoding == "" && !utf8.Valid(src.Data) {
		_, src.Encoding, _ = charset.DetermineEncoding(src.Data, "text/html")
	}
	source, err := decode(src)
	if err != nil {
		return "", err
	}
	return HTMLText(source, src.Base), nil
}

// HTMLText is the readable text of HTML. With a base, it has the addresses of links.
func HTMLText(source string, base *url.URL) string { return (&htmlWriter{base: base}).document(source) }

// BareText is the readable text of HTML, without the marks of headings and lists.
func BareText(source string) string { return withCents((&htmlWriter{bare: true}).document(source)) }

func (w *htmlWriter) document(source string) string {
	// Tokens, unlike a tree, cost nothing for deep nesting.
	tokens := html.NewTokenizer(strings.NewReader(source))
	for tokens.Next() != html.ErrorToken && w.out.Len() <= MaxText {
		w.token(tokens.Token())
	}
	return w.out.String()
}

// NodeText is the start of the bare text of an element. It reads no further than it needs for limit bytes.
func NodeText(node *html.Node, limit int) string {
	w := htmlWriter{bare: true, oneValue: true}
	w.node(node, limit)
	return withCents(w.out.String())
}

func (w *htmlWriter) node(node *html.Node, limit int) {
	if node.Type == html.TextNode {
		w.textUpTo(node.Data, limit)
		return
	}
	if unseen[node.DataAtom] {
		return
	}
	w.token(html.Token{Type: html.StartTagToken, DataAtom: node.DataAtom, Attr: node.Attr})
	for child := node.FirstChild; child != nil && w.out.Len() < limit; child = child.NextSibling {
		w.node(child, limit)
	}
	w.token(html.Token{Type: html.EndTagToken, DataAtom: node.DataAtom})
}

// textUpTo writes a text in pieces that end between characters, until there are limit bytes.
func (w *htmlWriter) textUpTo(text string, limit int) {
	for text != "" && w.out.Len() < limit {
		end := min(len(text), limit)
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		w.text(text[:end])
		text = text[end:]
	}
}

// htmlWriter writes HTML as text with a little Markdown. A gap is held back until text follows it.
type htmlWriter struct {
	out         strings.Builder
	base        *url.URL
	gap, link   string
	hidden, pre int
	// linked says that the open link has text.
	linked bool
	// bare leaves out the marks of headings and lists.
	bare bool
	// oneValue says that the lines will be read as one.
	oneValue bool
	// parted says that a tag stands behind the last text, and raised that it opens an element for small digits.
	parted, raised bool
}

func (w *htmlWriter) token(t html.Token) {
	switch {
	case unseen[t.DataAtom] && t.Type == html.StartTagToken:
		w.hidden++
	case unseen[t.DataAtom] && t.Type == html.EndTagToken:
		w.hidden = max(0, w.hidden-1)
	case w.hidden > 0:
	case t.Type == html.TextToken:
		w.text(t.Data)
	case t.Type == html.StartTagToken, t.Type == html.SelfClosingTagToken:
		w.part(breaks[t.DataAtom])
		w.parted = true
		w.raised = w.raised || raises(t)
		if t.DataAtom == atom.Pre {
			w.pre++
		} else if t.DataAtom == atom.A && w.base != nil {
			w.link = w.href(t)
			w.linked = false
		}
	case t.Type == html.EndTagToken:
		w.part(strings.TrimRight(breaks[t.DataAtom], "#-| "))
		w.parted, w.raised = true, false
		if t.DataAtom == atom.Pre {
			w.pre = max(0, w.pre-1)
		} else if t.DataAtom == atom.A && w.link != "" && w.linked {
			w.out.WriteString(" <" + w.link + ">")
			w.link = ""
		}
	}
}

// part keeps the wider of two gaps, with the marker of the later one.
func (w *htmlWriter) part(gap string) {
	if w.bare && strings.HasPrefix(gap, "\n") {
		gap = strings.TrimRight(gap, "#- ")
	}
	held := strings.Count(w.gap, "\n")
	lines := strings.Count(gap, "\n")
	switch marker := strings.TrimLeft(gap, "\n"); {
	case gap == "":
	case lines == 0 && held == 0:
		w.gap = strings.TrimRight(w.gap, " ") + gap
	case lines > 0 && marker == "" && held > 0:
		w.gap = strings.Repeat("\n", max(held, lines)) + strings.TrimLeft(w.gap, "\n")
	case lines > 0:
		w.gap = strings.Repeat("\n", max(held, lines)) + marker
	}
}

func (w *htmlWriter) text(text string) {
	words := text
	if w.pre == 0 {
		words = strings.Join(strings.Fields(text), " ")
		if first, _ := utf8.DecodeRuneInString(text); unicode.IsSpace(first) && w.gap == "" {
			w.gap = " "
		}
	}
	if words == "" {
		return
	}
	if w.bare && w.out.Len() == 0 {
		w.gap = ""
	}
	w.out.WriteString(w.gapBefore(words) + words)
	w.gap, w.linked = "", true
	w.parted, w.raised = false, false
	if last, _ := utf8.DecodeLastRuneInString(text); w.pre == 0 && unicode.IsSpace(last) {
		w.gap = " "
	}
}

func (w *htmlWriter) href(t html.Token) string {
	for _, a := range t.Attr {
		if a.Key != "href" || strings.HasPrefix(a.Val, "#") {
			continue
		}
		if u, err := w.base.Parse(strings.TrimSpace(a.Val)); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
			return u.String()
		}
	}
	return ""
}
