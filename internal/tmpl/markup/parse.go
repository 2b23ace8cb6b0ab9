package markup

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	// MaxSource is the most bytes of Markdown that Parse reads.
	MaxSource = 256 << 10
	maxDepth  = 6
)

// markdown has no parser for HTML or for link definitions, so both stay in the text.
var markdown = parser.NewParser(
	parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(parser.NewListParser(), 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized(parser.NewBlockquoteParser(), 800),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	),
	parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 100),
		util.Prioritized(parser.NewLinkParser(), 200),
		util.Prioritized(parser.NewEmphasisParser(), 500),
		util.Prioritized(doubleTilde{extension.NewStrikethroughParser()}, 500),
	),
	parser.WithParagraphTransformers(util.Prioritized(extension.NewTableParagraphTransformer(), 200)),
	parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)),
)

// doubleTilde leaves a single tilde alone: Korean writes ranges as 1~3.
type doubleTilde struct{ parser.InlineParser }

func (p doubleTilde) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	if line, _ := block.PeekLine(); !bytes.HasPrefix(line, []byte("~~")) {
		return nil
	}
	return p.InlineParser.Parse(parent, block, pc)
}

// Parse reads Markdown. Cut is true when the source is longer than MaxSource.
func Parse(source string) (blocks []Block, cut bool) {
	if len(source) > MaxSource {
		source, cut = strings.ToValidUTF8(source[:MaxSource], ""), true
	}
	source = clean(source)
	if tangled(source) {
		return []Block{Text(source)}, cut
	}
	r := reader{source: []byte(source)}
	r.children(markdown.Parse(text.NewReader(r.source)), Block{})
	return r.blocks, cut
}

// tangled reports a source on which the parser would take quadratic time or memory: a paragraph
// with thousands of marks, a line of very many cells or levels, or a table whose short rows it would
// fill up with more cells than the source has bytes. No real report is like that.
func tangled(source string) bool {
	marks, columns, cells := 0, 0, 0
	for line := range strings.Lines(source) {
		if strings.TrimSpace(line) == "" {
			columns = 0
		} else if strings.Trim(line, "|-:> \t\n") == "" {
			columns = max(columns, strings.Count(line, "|"))
		}
		if cells += columns; cells > max(len(source), 10_000) {
			return true
		}
		if strings.TrimSpace(line) == "" || line[0] == '|' || line[0] == '-' {
			marks = 0
		}
		for _, mark := range []string{"*", "_", "~", "[", "`"} {
			marks += strings.Count(line, mark)
		}
		nesting := len(line) - len(strings.TrimLeft(line, ">-+*.)0123456789 \t"))
		if marks > 4000 || strings.Count(line, "|") > 100 || nesting > 400 && strings.ContainsAny(line[:nesting], "> ") {
			return true
		}
	}
	return false
}

// clean returns valid UTF-8 with no control characters but tabs and line feeds.
func clean(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return -1
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}

type reader struct {
	source []byte
	blocks []Block
	// marker waits for the first block of the list item that was just opened.
	marker string
}

func (r *reader) children(parent ast.Node, at Block) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		r.block(node, at)
	}
}

// block adds a node's blocks. At carries the lists and quotes around it.
func (r *reader) block(node ast.Node, at Block) {
	switch node := node.(type) {
	case *ast.Blockquote:
		at.Quote = true
		r.children(node, at)
		return
	case *ast.List:
		r.list(node, at)
		return
	case *ast.ThematicBreak:
		at.Kind = Rule
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		at.Kind = Code
		at.Spans = []Span{{Text: strings.TrimRight(string(node.Lines().Value(r.source)), "\n")}}
	case *gfm.Table:
		at.Kind = Table
		for _, alignment := range node.Alignments {
			at.Right = append(at.Right, alignment == gfm.AlignRight)
		}
		for row := node.FirstChild(); row != nil; row = row.NextSibling() {
			var cells [][]Span
			for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
				cells = append(cells, r.spans(cell))
			}
			at.Rows = append(at.Rows, cells)
		}
	case *ast.Heading:
		at.Kind = Heading
		at.Spans = r.spans(node)
	default:
		at.Spans = r.spans(node)
	}
	r.add(at)
}

func (r *reader) add(block Block) {
	block.Marker, r.marker = r.marker, ""
	block.Tight = block.Depth > 0 && len(r.blocks) > 0 && r.blocks[len(r.blocks)-1].Depth > 0
	r.blocks = append(r.blocks, block)
}

func (r *reader) list(list *ast.List, at Block) {
	if r.marker != "" {
		r.add(at)
	}
	at.Depth = min(at.Depth+1, maxDepth)
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		r.marker = bullet
		if list.IsOrdered() {
			r.marker = strconv.Itoa(number) + "."
			number++
		}
		r.children(item, at)
		// An answer such as "42." is a list item with nothing in it.
		if r.marker != "" {
			r.add(at)
		}
	}
}
