package markup

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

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
		util.Prioritized(marks{parser.NewEmphasisParser()}, 500),
		util.Prioritized(marks{extension.NewStrikethroughParser()}, 500),
	),
	parser.WithParagraphTransformers(util.Prioritized(extension.NewTableParagraphTransformer(), 200)),
	parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)),
)

// marks reads emphasis as people mean it where CommonMark does not.
type marks struct{ parser.InlineParser }

func (p marks) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	line, segment := block.PeekLine()
	rest := bytes.TrimLeft(line, string(line[:1]))
	after, _ := utf8.DecodeRune(rest)
	// 3*4*5 is arithmetic, and Korean writes a range as 1~3.
	if run := len(line) - len(rest); InWord([]rune{before, '*', after}, 1) || line[0] == '~' && run < 2 {
		block.Advance(run)
		return ast.NewTextSegment(segment.WithStop(segment.Start + run))
	}
	node := p.InlineParser.Parse(parent, block, pc)
	// These languages put no blank between a word and its particle: **12.5%**가.
	if mark, ok := node.(*parser.Delimiter); ok && mark.Char != '_' {
		mark.CanClose = mark.CanClose || unspaced(after) && util.IsPunctRune(before)
		mark.CanOpen = mark.CanOpen || unspaced(before) && util.IsPunctRune(after)
	}
	return node
}

func unspaced(r rune) bool {
	return unicode.In(r, unicode.Hangul, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// language is what may follow a fence without being content.
var language = regexp.MustCompile(`^[A-Za-z][\w+#.-]*$`)

// Parse reads Markdown. Cut is true when the source is longer than MaxSource.
func Parse(source string) (blocks []Block, cut bool) {
	if len(source) > MaxSource {
		source, cut = strings.ToValidUTF8(source[:MaxSource], ""), true
	}
	source = clean(source)
	if tangled(source) {
		return []Block{Text(source)}, cut
	}
	r := reader{source: []byte(mendTables(source))}
	r.children(markdown.Parse(text.NewReader(r.source)), Block{})
	return r.blocks, cut
}

// tangled reports a source on which the parser would take quadratic time or memory: a paragraph
// with thousands of marks, a line of very many cells or levels, or a table whose short rows it would
// fill up with more cells than the source has bytes. No real report is like that.
func tangled(source string) bool {
	var marks, columns, cells int
	for line := range strings.Lines(source) {
		if strings.TrimSpace(line) == "" {
			columns = 0
		} else if strings.Trim(line, "|-:> \t\n") == "" {
			columns = max(columns, strings.Count(line, "|"))
		}
		cells += columns
		if cells > max(len(source), 10_000) {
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
	}, strings.ReplaceAll(WithoutColours(s), "\r\n", "\n"))
}

// TerminalCode is the pattern of one of a terminal's escape codes.
const TerminalCode = `\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()][0-9A-B])`

var terminalCode = regexp.MustCompile(TerminalCode)

// WithoutColours drops a terminal's escape codes.
func WithoutColours(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return terminalCode.ReplaceAllString(text, "")
}

type reader struct {
	source []byte
	blocks []Block
	// marker waits for the first block of the list item that was just opened.
	marker string
	// lead is the numbers that wait to start the next paragraph.
	lead   string
	inCell bool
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
		code := string(node.Lines().Value(r.source))
		if fenced, ok := node.(*ast.FencedCodeBlock); ok && fenced.Info != nil && !language.Match(fenced.Info.Value(r.source)) {
			code = string(fenced.Info.Value(r.source)) + "\n" + code
		}
		at.Kind, at.Spans = Code, []Span{{Text: strings.TrimRight(code, "\n")}}
	case *gfm.Table:
		at.Kind, r.inCell = Table, true
		defer func() { r.inCell = false }()
		for row := node.FirstChild(); row != nil; row = row.NextSibling() {
			var cells [][]Span
			for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
				cells = append(cells, r.spans(cell))
			}
			at.Rows = append(at.Rows, cells)
		}
		for i, alignment := range node.Alignments {
			unaligned := alignment == gfm.AlignNone && i > 0
			at.Right = append(at.Right, alignment == gfm.AlignRight || unaligned && holdsQuantities(at.Rows[1:], i))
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
	if lead := r.lead; lead != "" {
		r.lead = ""
		if block.Kind == Paragraph || block.Kind == Heading {
			block.Spans = slices.Insert(block.Spans, 0, Span{Text: lead})
		} else {
			r.add(Block{Spans: []Span{{Text: lead}}, Quote: block.Quote, Depth: block.Depth})
		}
	}
	block.Marker = r.marker
	r.marker = ""
	block.Tight = block.Tight || block.Depth > 0 && len(r.blocks) > 0 && r.blocks[len(r.blocks)-1].Depth > 0
	r.blocks = append(r.blocks, block)
}

var itemNumber = regexp.MustCompile(`\d{1,9}[.)]`)

// numbers returns an ordered list's numbers as they are written, and whether they count. Dates do not: 3. März, 2027. 3. 14.
func (r *reader) numbers(list *ast.List) (written []string, count bool) {
	count = r.lead == "" && (list.Start == 1 || list.ChildCount() > 1)
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		number := string(itemNumber.Find(r.source[item.Pos():]))
		inner, nested := item.FirstChild().(*ast.List)
		count = count && number == strconv.Itoa(list.Start+len(written))+string(list.Marker) && (!nested || !inner.IsOrdered())
		written = append(written, number)
	}
	return written, count
}

func (r *reader) list(list *ast.List, at Block) {
	var numbers []string
	isList := true
	if list.IsOrdered() {
		numbers, isList = r.numbers(list)
	}
	if isList {
		if r.marker+r.lead != "" {
			r.add(at)
		}
		at.Depth = min(at.Depth+1, maxDepth)
	}
	for i, item := 0, list.FirstChild(); item != nil; i, item = i+1, item.NextSibling() {
		switch {
		case !isList:
			r.lead, at.Tight = r.lead+numbers[i]+" ", at.Tight || i > 0
		case numbers != nil:
			r.marker = numbers[i][:len(numbers[i])-1] + "."
		default:
			r.marker = bullet
		}
		r.children(item, at)
		// An answer such as "42." is a list item with nothing in it.
		if r.marker+r.lead != "" {
			r.add(at)
		}
	}
}
