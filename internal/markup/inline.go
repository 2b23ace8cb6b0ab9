package markup

import (
	"bufio"
	"bytes"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	goldhtml "github.com/yuin/goldmark/renderer/html"
)

// spanWriter joins neighbouring text of one style into one span.
type spanWriter struct {
	spans []Span
	style Style
	text  strings.Builder
}

func (r *reader) spans(parent ast.Node) []Span {
	var w spanWriter
	r.inline(&w, parent, Style{})
	w.flush()
	return w.spans
}

func (r *reader) inline(w *spanWriter, parent ast.Node, outer Style) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		style := outer
		switch node := node.(type) {
		case *ast.Text:
			if value := node.Value(r.source); style.Code {
				w.write(strings.ReplaceAll(string(value), "\n", " "), style)
			} else if r.inCell {
				w.write(unescape(lineBreak.ReplaceAllFunc(value, asLineFeed)), style)
			} else {
				w.write(unescape(value), style)
			}
			if node.SoftLineBreak() || node.HardLineBreak() {
				w.write("\n", style)
			}
		case *ast.Link:
			r.link(w, node, node.Destination, node.Title, style)
			continue
		case *ast.Image:
			r.link(w, node, node.Destination, node.Title, style)
			continue
		case *ast.CodeSpan:
			style.Code = true
		case *gfm.Strikethrough:
			style.Strike = true
		case *ast.Emphasis:
			style.Bold = style.Bold || node.Level > 1
			style.Italic = style.Italic || node.Level == 1
		}
		r.inline(w, node, style)
	}
}

// lineBreak is the one tag that is read: a table's cell has no other way to break a line.
var lineBreak = regexp.MustCompile(`(?i)\\.|<br ?/?>`)

func asLineFeed(match []byte) []byte {
	if match[0] == '\\' {
		return match
	}
	return []byte("\n")
}

// link writes a link, or an image as a link: a message fetches nothing from an address in its text.
// An address that cannot be linked follows its label as text.
func (r *reader) link(w *spanWriter, node ast.Node, destination, title []byte, outer Style) {
	address, linked := unescape(destination), outer
	linked.URL = safeURL(address)
	r.inline(w, node, linked)
	switch {
	case !node.HasChildren():
		w.write(address, linked)
	case linked.URL == "" && address != "" && node.Kind() == ast.KindLink:
		w.write(" ("+address+")", outer)
	}
	if len(title) > 0 {
		w.write(" ("+unescape(title)+")", outer)
	}
}

func (w *spanWriter) write(text string, style Style) {
	if style != w.style {
		w.flush()
		w.style = style
	}
	w.text.WriteString(text)
}

var bareURL = regexp.MustCompile(`https?://[!#-;=?-~]*[\w/=#-]`)

// flush ends the open span, and makes a link of each bare address in it.
func (w *spanWriter) flush() {
	text := w.text.String()
	from := 0
	w.text.Reset()
	add := func(text string, style Style) {
		if text != "" {
			w.spans = append(w.spans, Span{text, style})
		}
	}
	if w.style.URL == "" && !w.style.Code {
		for _, at := range bareURL.FindAllStringIndex(text, -1) {
			linked := w.style
			linked.URL = safeURL(text[at[0]:at[1]])
			if linked.URL != "" {
				add(text[from:at[0]], w.style)
				add(text[at[0]:at[1]], linked)
				from = at[1]
			}
		}
	}
	add(text[from:], w.style)
}

// unescape resolves backslashes and entities in one pass, which goldmark offers only as HTML.
func unescape(source []byte) string {
	if !bytes.ContainsAny(source, `\&`) {
		return string(source)
	}
	var out strings.Builder
	w := bufio.NewWriterSize(&out, 64)
	goldhtml.DefaultWriter.Write(w, source)
	_ = w.Flush() // a Builder does not fail
	return clean(html.UnescapeString(out.String()))
}

// safeURL returns an http or https address fit for Style.URL, or "".
func safeURL(address string) string {
	if u, err := url.Parse(address); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	var out strings.Builder
	for _, c := range []byte(address) {
		if c <= ' ' || c > '~' || strings.IndexByte("\"'<>()|\\`*", c) >= 0 {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}
