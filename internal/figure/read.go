package figure

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/markup"
)

const (
	maxDepth   = 32
	maxLabel   = 160
	maxColumns = 500
	// maxHeader is how many characters of a column's name count.
	maxHeader = 300
)

// tablesOf reads a source: JSON in any shape, CSV, Markdown tables, and prose. It gives nothing once the budget is exhausted.
func tablesOf(s *Source, b *budget) []*table {
	r := &reader{budget: b, source: s, byPath: map[string]*sheet{}}
	if s.Rows != nil {
		r.grid(s.Columns, s.Rows, true)
	} else {
		r.text(without(s.Text, s.Doubted), 0)
	}
	for _, sheet := range r.sheets {
		r.grid(sheet.header, sheet.rows, sheet.header == nil)
	}
	if r.spend(piecesOfTable) && len(r.sentences) > 0 {
		r.tables = append(r.tables, newProse(s, r.sentences))
	}
	if r.exhausted() {
		return nil
	}
	return r.tables
}

// without takes figures out of a text.
func without(text string, figures []string) string {
	for _, figure := range figures {
		for _, end := range slices.Backward(endsOf(text, "", figure)) {
			text = text[:end-len(figure)] + "…" + text[end:]
		}
	}
	return text
}

// reader spends from its budget before it allocates.
type reader struct {
	*budget
	source *Source
	// sheets are the lists of a JSON document, which become tables once it has been read.
	sheets    []*sheet
	byPath    map[string]*sheet
	tables    []*table
	sentences []string
}

func (r *reader) text(text string, depth int) {
	if value := gjson.Parse(text); value.Type == gjson.JSON && depth < maxDepth {
		// A remark may follow the document.
		first, _, _ := strings.Cut(text, "\n")
		if isWhole := gjson.Valid(first) || gjson.Valid(text); isWhole || r.source.Cut {
			r.document(text, isWhole, depth)
			return
		}
	}
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for len(lines) > 0 && r.spend(1) {
		taken := r.markdown(lines)
		if taken == 0 {
			taken = r.separated(lines)
		}
		if taken == 0 {
			r.sentencesOf(lines[0])
		}
		lines = lines[max(taken, 1):]
	}
}

// markdown reads a table at the start of some lines, and returns how many lines it has.
func (r *reader) markdown(lines []string) int {
	var grid [][]string
	taken := 0
	for ; taken < len(lines) && r.spend(strings.Count(lines[taken], "|")/slotsInPiece); taken++ {
		cells := cellsOf(lines[taken])
		if cells == nil {
			break
		}
		if !isRule(lines[taken]) {
			grid = append(grid, lo.Map(cells, func(at span, _ int) string { return visible(lines[taken][at.start:at.end]) }))
		}
	}
	r.grid(nil, grid, true)
	return taken
}

// visible is a cell of Markdown without its marks.
func visible(cell string) string {
	if !strings.ContainsAny(cell, "*`\\[&") {
		return cell
	}
	blocks, _ := markup.Parse(cell)
	return strings.TrimSpace(markup.Plain(blocks))
}

func isRule(line string) bool { return strings.Trim(line, "|-: \r\n") == "" }

// cellsOf finds the cells in a row of a Markdown table. It is nil for another line.
func cellsOf(line string) (cells []span) {
	if strings.Count(line, "|") < 2 {
		return nil
	}
	start := 0
	for at := range len(line) + 1 {
		if at < len(line) && (line[at] != '|' || at > 0 && line[at-1] == '\\') {
			continue
		}
		text := strings.TrimSpace(line[start:at])
		if isEdge := start == 0 || at == len(line); text != "" || !isEdge {
			from := start + strings.Index(line[start:at], text)
			cells = append(cells, span{from, from + len(text)})
		}
		start = at + 1
	}
	return cells
}

// separated reads CSV at the start of some lines, and returns how many lines it has.
// That takes a line of short names, above lines with as many fields, of which one is a number.
func (r *reader) separated(lines []string) int {
	for _, separator := range "\t;," {
		header := fieldsOf(lines[0], separator)
		isName := func(text string) bool { return len(text) <= 60 && !isQuantity(text) }
		if len(header) < 2 || !lo.EveryBy(header, isName) {
			continue
		}
		// The comma in "Sales, by region" is not that in "North: 1,234".
		spaced := string(separator) + " "
		var grid [][]string
		for _, line := range lines[1:] {
			fields := fieldsOf(line, separator)
			if len(fields) != len(header) || strings.Contains(lines[0], spaced) && !strings.Contains(line, spaced) || !r.spend(1) {
				break
			}
			grid = append(grid, fields)
		}
		if !slices.ContainsFunc(lo.Slice(grid, 0, 20), func(fields []string) bool { return slices.ContainsFunc(fields, isQuantity) }) {
			continue
		}
		taken := 1 + len(grid)
		if r.source.Cut && taken == len(lines) {
			grid = grid[:len(grid)-1]
		}
		r.grid(header, grid, separator != ',')
		return taken
	}
	return 0
}

func fieldsOf(line string, separator rune) []string {
	if !strings.ContainsRune(line, separator) {
		return nil
	}
	fields := strings.Split(line, string(separator))
	if strings.Contains(line, `"`) {
		quoted := csv.NewReader(strings.NewReader(line))
		quoted.Comma = separator
		quoted.LazyQuotes = true
		quoted.TrimLeadingSpace = separator != '\t'
		fields, _ = quoted.Read() // a line that is no CSV has no fields
	}
	return lo.Map(fields, func(field string, _ int) string { return strings.TrimSpace(field) })
}

var sentenceEnd = regexp.MustCompile(`[!?;]\s|\.\s+[\p{Lu}\p{Hangul}*]`)

// sentencesOf keeps the sentences of a line that have a digit.
func (r *reader) sentencesOf(line string) {
	for line != "" {
		sentence, rest := line, ""
		if end := sentenceEnd.FindStringIndex(line); end != nil {
			sentence, rest = line[:end[0]], line[end[0]+1:]
		}
		if strings.ContainsAny(sentence, "0123456789") && r.spend(piecesOfRow+2*piecesOf(sentence)) {
			r.sentences = append(r.sentences, sentence)
		}
		line = rest
	}
}

// grid makes a table. Without a header, the rows before the first quantity are that.
func (r *reader) grid(header []string, rows [][]string, byHand bool) {
	for unnamed := header == nil; unnamed && len(rows) > 1 && r.spend(len(rows[0])) && isHeader(rows[0], header == nil); rows = rows[1:] {
		header = r.extendHeader(header, rows[0])
	}
	width := len(header)
	for _, texts := range rows {
		width = max(width, len(texts))
		pieces := piecesOfRow + len(texts)/slotsInPiece
		for _, text := range lo.Compact(texts) {
			pieces += piecesOf(text)
			r.noteRemark(text)
		}
		if !r.spend(pieces) {
			return
		}
	}
	if len(rows) > 0 && r.spend(piecesOfTable+piecesOfColumn*min(width, maxColumns)+piecesOf(strings.Join(header, " "))) {
		r.tables = append(r.tables, newTable(r.source, header, rows, byHand))
	}
}

// noteRemark reads a cell as prose too, if it is more than a name and has a number.
func (r *reader) noteRemark(text string) {
	blanks := strings.Count(text, " ")
	if blanks >= 8 || blanks >= 2 && strings.ContainsAny(text, "%$€£₩") {
		r.sentencesOf(text)
	}
}

// yearOrScale is a number that heads a column, as in "2026 €m" and "$'000".
var yearOrScale = regexp.MustCompile(`^20\d\d ?[$€£₩(]|000s|['’$]000`)

func isQuantity(text string) bool {
	n, isNumber := quantity(text)
	return isNumber && !yearOrScale.MatchString(text) && !n.isYear()
}

// isHeader reports whether a row has no quantity. The first one may have a few among its names.
func isHeader(texts []string, first bool) bool {
	return !slices.ContainsFunc(texts, isQuantity) || first && 3*lo.CountBy(texts, isQuantity) < len(lo.Compact(texts))-1
}

func (r *reader) extendHeader(header, texts []string) []string {
	header = append(header, make([]string, max(0, len(texts)-len(header)))...)
	for i, text := range texts {
		if len(header[i]) < maxHeader {
			header[i] = strings.TrimSpace(header[i] + " " + text)
		}
		r.noteRemark(text)
	}
	return header
}
