package figure

import (
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/tmpl"
)

const (
	maxDepth   = 32
	maxLabel   = 160
	maxColumns = 500
	// maxHeader is how much of a column's name counts, in bytes.
	maxHeader = 1000
)

// tablesOf reads a source: JSON in any shape, Markdown tables, and prose. It gives nothing once the budget is exhausted.
func tablesOf(s *Source, b *budget) []*table {
	r := &reader{budget: b, source: s}
	if s.Rows != nil {
		r.grid(s.Columns, s.Rows, false)
	} else {
		r.text(s.Text, 0)
	}
	r.prose()
	for _, t := range r.tables {
		// The sums and the means have a cell for each column.
		if !r.spend(len(t.columns)) {
			break
		}
		t.dropConstants()
		t.findClosing()
		t.total, t.mean = sumUp(t, "", t.rows)
	}
	if r.exhausted() {
		return nil
	}
	return r.tables
}

// reader spends from its budget before it allocates.
type reader struct {
	*budget
	source    *Source
	tables    []*table
	sentences []string
}

func (r *reader) begin(columns []string) *table {
	t := &table{
		source:  r.source,
		byWord:  map[string][]*row{},
		byLabel: map[string][]*row{},
		groups:  map[string]summary{},
		ranked:  map[int][]*row{},
	}
	for _, name := range columns {
		name = tmpl.Shorten(name, maxHeader)
		if !r.spend(piecesOf(name)) {
			break
		}
		t.columns = append(t.columns, name)
		t.columnWords = append(t.columnWords, words(name))
		t.noteScale(name)
	}
	return t
}

// keep adds a table, unless it has neither a number nor rows to count.
func (r *reader) keep(t *table) {
	if len(t.rows) > 1 || len(t.rows) == 1 && len(t.rows[0].cells) > 0 {
		r.spend(piecesOfTable)
		r.tables = append(r.tables, t)
	}
}

// prose makes one table of the sentences.
func (r *reader) prose() {
	t := r.begin(nil)
	t.prose = true
	for _, sentence := range r.sentences {
		if !r.spend(piecesOfRow + piecesOf(sentence)) {
			return
		}
		t.addSentence(sentence)
	}
	r.keep(t)
}

func (r *reader) text(text string, depth int) {
	if value := gjson.Parse(text); value.Type == gjson.JSON && depth < maxDepth {
		// A remark may follow the document.
		if first, _, _ := strings.Cut(text, "\n"); gjson.Valid(text) || gjson.Valid(first) {
			r.json("", value, depth)
			return
		}
	}
	var rows [][]string
	for line := range strings.Lines(text + "\n\n") {
		if !r.spend(strings.Count(line, "|") / slotsInPiece) {
			return
		}
		cells := cellsOf(line)
		if cells == nil && rows != nil {
			r.grid(rows[0], rows[1:], false)
			rows = nil
		}
		if cells == nil {
			r.sentencesOf(line)
		} else if strings.Trim(line, "|-: \r\n") != "" && r.spend(1) {
			rows = append(rows, cells)
		}
	}
}

// sentencesOf keeps the sentences of a line that have a digit.
func (r *reader) sentencesOf(line string) {
	for line != "" {
		sentence, rest := line, ""
		if end := sentenceEnd.FindStringIndex(line); end != nil {
			sentence, rest = line[:end[0]], line[end[1]:]
		}
		if strings.ContainsAny(sentence, "0123456789") {
			r.sentences = append(r.sentences, sentence)
			if !r.spend(1) {
				return
			}
		}
		line = rest
	}
}

var sentenceEnd = regexp.MustCompile(`[!?;]\s|\.\s+[\p{Lu}\p{Hangul}*]`)

// cellsOf splits a row of a Markdown table; it is nil for another line.
func cellsOf(line string) []string {
	line = strings.TrimSpace(line)
	if strings.Count(line, "|") < 2 {
		return nil
	}
	return lo.Map(strings.Split(strings.Trim(line, "|"), "|"), func(cell string, _ int) string { return strings.Trim(cell, " *") })
}

// members yields those of a list, or else the value alone.
func members(value gjson.Result) func(yield func(_, member gjson.Result) bool) {
	if value.IsArray() {
		return value.ForEach
	}
	return func(yield func(_, member gjson.Result) bool) {
		if value.Type != gjson.Null {
			yield(gjson.Result{}, value)
		}
	}
}

func (r *reader) json(name string, value gjson.Result, depth int) {
	if depth > maxDepth {
		return
	}
	if value.IsObject() {
		if value.Get("columns").IsArray() && value.Get("rows.0").IsArray() {
			r.grid(r.texts(value.Get("columns")), r.rows(value.Get("rows")), true)
		} else {
			r.records(value, depth)
		}
		return
	}
	switch first := value.Get("0"); {
	case !first.Exists():
	case first.IsObject():
		r.records(value, depth)
	case first.IsArray():
		r.grid(nil, r.rows(value), false)
	default:
		r.grid([]string{name}, slices.Collect(slices.Chunk(r.texts(value), 1)), false)
	}
}

func (r *reader) rows(lists gjson.Result) (rows [][]string) {
	for _, list := range members(lists) {
		if !r.spend(1) {
			return nil
		}
		rows = append(rows, r.texts(list))
	}
	return rows
}

// texts leaves it to grid to spend on its texts, and only makes sure that grid could.
func (r *reader) texts(list gjson.Result) (texts []string) {
	for _, member := range members(list) {
		if len(texts) > r.left {
			r.spend(len(texts))
			return nil
		}
		texts = append(texts, textOf(member))
	}
	r.spend(len(texts) / slotsInPiece)
	return texts
}

func textOf(value gjson.Result) string {
	if value.Type == gjson.Number {
		return value.Raw
	}
	return value.String()
}

// records makes a table of the plain members of objects, and reads on in the others.
func (r *reader) records(objects gjson.Result, depth int) {
	var columns []string
	var rows [][]string
	places := map[string]int{}
	for _, object := range members(objects) {
		var texts []string
		for key, member := range object.ForEach {
			if r.exhausted() {
				return
			}
			at, known := places[key.Str]
			switch {
			case member.Type == gjson.JSON:
				r.json(key.Str, member, depth+1)
			case len(member.Str) > maxLabel || !known && len(columns) == maxColumns:
				r.text(key.Str+": "+member.String(), depth+1)
			default:
				if !known {
					at = len(columns)
					places[key.Str] = at
					columns = append(columns, key.Str)
				}
				texts = append(texts, make([]string, max(0, at+1-len(texts)))...)
				texts[at] = textOf(member)
			}
		}
		if !r.spend(1 + len(texts)/slotsInPiece) {
			return
		}
		rows = append(rows, texts)
	}
	r.grid(columns, rows, true)
}

// grid makes a table. Unless a program named the columns, the rows before the first quantity belong to the header too.
func (r *reader) grid(columns []string, rows [][]string, named bool) {
	columns = slices.Clone(columns)
	for len(rows) > 1 && !named && r.spend(len(rows[0])) && isHeader(rows[0], columns == nil) {
		columns = r.extendHeader(columns, rows[0])
		rows = rows[1:]
	}
	t := r.begin(columns)
	for _, texts := range rows {
		pieces := piecesOfRow
		for _, text := range texts {
			if text != "" {
				pieces += piecesOf(text)
			}
		}
		if !r.spend(pieces) {
			return
		}
		r.addRow(t, texts, named)
	}
	r.keep(t)
}

// isHeader reports whether a row has no quantity. The first one may have a few among its names.
func isHeader(texts []string, first bool) bool {
	return !slices.ContainsFunc(texts, isQuantity) || first && 3*lo.CountBy(texts, isQuantity) < len(lo.Compact(texts))-1
}

func (r *reader) extendHeader(columns, texts []string) []string {
	columns = append(columns, make([]string, max(0, len(texts)-len(columns)))...)
	for i, text := range texts {
		if len(columns[i]) < maxHeader {
			columns[i] = strings.TrimSpace(columns[i] + " " + text)
		}
		if strings.Contains(text, " ") && r.spend(piecesOf(text)) && len(figuresIn(text)) > 0 {
			r.sentences = append(r.sentences, text)
		}
	}
	return columns
}

func (r *reader) addRow(t *table, texts []string, named bool) {
	added := &row{table: t, place: len(t.rows), shown: texts}
	var labels []string
	for column, text := range texts {
		cells := quantity(text, named)
		for _, c := range cells {
			c.row, c.column = added, column
		}
		added.cells = append(added.cells, cells...)
		if text != "" && (cells == nil || column == 0 && len(texts) > 1) {
			labels = append(labels, text)
		}
		if cells == nil && strings.ContainsAny(text, "0123456789") && strings.Contains(text, " ") && !startsWithDate(text) {
			r.sentences = append(r.sentences, text)
		}
	}
	t.add(added, labels)
}
