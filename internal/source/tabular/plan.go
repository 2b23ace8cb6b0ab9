package tabular

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/samber/lo"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
)

// plan is a table of a sheet after its first reading. A column with neither name nor values is nil.
type plan struct {
	sheet sheet
	part  int
	opts  SheetOptions

	layout  layout
	columns []*column
	table   Table
	// sparse are the lines of the rows that have just one value.
	sparse []int
	// rest are the parts of the sheet that hold further tables, in their order.
	rest []sheet
}

// locate narrows the plan's sheet down to its first table, and finds that table's layout.
func (p *plan) locate(ctx context.Context) (err error) {
	p.layout, err = findLayout(p.sheet, p.opts.HeaderRow)
	if err != nil {
		return err
	}
	line, err := nextTable(ctx, p.sheet, p.layout, p.opts.Split)
	if err != nil {
		return err
	}
	if line > 0 {
		p.rest = slices.Insert(p.rest, 0, p.sheet.from(line))
		p.sheet = p.sheet.before(line)
		p.layout.notes = append(p.layout.notes, i18n.Say("Another table starts on line %d.", line))
	}
	column, err := tableBeside(p.sheet, p.layout, p.opts.SideBySide)
	if err != nil || column == 0 {
		return err
	}
	p.rest = slices.Insert(p.rest, 0, p.sheet.from(1).between(column, math.MaxInt))
	p.sheet = p.sheet.between(0, column)
	return p.locate(ctx)
}

// learn finds where the table lies, and what its columns hold.
func (p *plan) learn(ctx context.Context) error {
	if p.part > maxTables {
		return apperr.Limit("split", "the database would have %d tables; the limit is %d", p.part, maxTables)
	}
	if both := lo.Intersect(p.opts.KeepLines, p.opts.SkipLines); len(both) > 0 {
		return apperr.Invalid("skipLines", "line %d is both to be kept and to be left out", both[0])
	}
	if err := p.locate(ctx); err != nil || p.opts.Skip {
		return err
	}
	p.layout.keep = lo.Keyify(p.opts.KeepLines)
	p.layout.skip = lo.Keyify(p.opts.SkipLines)
	p.layout.keepAll = p.opts.SummaryRows == KeepAll
	if err := p.observeData(ctx); err != nil {
		return err
	}
	if p.table.Rows == 0 {
		return errNoRows
	}
	return p.settle(p.opts)
}

// observeData learns the columns from the rows that are data.
func (p *plan) observeData(ctx context.Context) error {
	if p.layout.keepAll {
		return p.observe(ctx, &p.layout, func(readRow) {})
	}
	var end ending
	var books ledger
	err := p.observe(ctx, p.layout.unanswered(), func(r readRow) {
		name := labelOf(r.row)
		end.add(r.row, name)
		books.add(r, name, p.columns)
	})
	if err != nil {
		return err
	}
	notes := len(p.layout.notes)
	p.layout.leaveOutNotes(end)
	if err := p.layout.leaveOutSummaries(p.sheet, books.close(p.columns), p.opts); err != nil {
		return err
	}
	if p.layout.until+len(p.layout.summaries)+len(p.layout.declined)+len(p.layout.skip) == 0 {
		p.table.Notes = append(p.table.Notes, p.layout.notes[notes:]...)
		return nil
	}
	return p.observe(ctx, &p.layout, func(readRow) {})
}

// observe reads the sheet, and learns its columns anew. The row that it passes on is valid only during the call.
func (p *plan) observe(ctx context.Context, l *layout, also func(readRow)) error {
	p.columns, p.sparse = nil, nil
	p.table = Table{Sheet: p.sheet.title, Part: p.part}
	taken := map[string]bool{}
	grow := func(width int) {
		for i := len(p.columns); i < width; i++ {
			given := Identifier(p.layout.name(i), fmt.Sprintf("column_%d", i+1))
			name := unique(taken, given)
			c := newColumn(name, i == 0, p.opts.Columns[name])
			c.signInName = unitSign.FindString(p.layout.name(i))
			if name != given {
				c.repeats = given
			}
			p.columns = append(p.columns, c)
		}
	}
	grow(len(p.layout.labels))
	var hidden []int
	var numbers [][len(marks)]number
	left, err := l.dataRows(p.sheet, func(r row) error {
		grow(len(r.cells))
		numbers = append(numbers[:0], make([][len(marks)]number, len(r.cells))...)
		read := readRow{row: r, numbers: numbers}
		for i, cell := range r.cells {
			if cell == "" {
				continue
			}
			var isDate bool
			numbers[i], isDate = p.columns[i].observe(r, i)
			read.dated = read.dated || isDate
		}
		if _, isHidden := slices.BinarySearch(p.sheet.hiddenLines, r.line); isHidden {
			hidden = append(hidden, r.line)
		}
		if len(p.layout.labels) > 2 && len(r.cells)-lo.Count(r.cells, "") == 1 {
			p.sparse = append(p.sparse, r.line)
		}
		also(read)
		p.table.Rows++
		return ctx.Err()
	})
	p.table.Notes = slices.Concat(p.sheet.notes, p.layout.notes, left)
	if len(hidden) > 0 {
		p.table.Notes = append(p.table.Notes, i18n.Say("Hidden rows were imported, and count in the sums: %s.", lines(hidden)))
	}
	return err
}

// settle types every column. What a column leaves open is taken from the options, then from the
// other columns, then from the format; if it is still open, the person is asked.
func (p *plan) settle(opts SheetOptions) error {
	agreedMarks := []int{0, 1}
	agreedOrders := []int{0, 1, 2}
	for _, c := range p.columns {
		if c.isNumbers() && c.showsMark() {
			agreedMarks = lo.Intersect(agreedMarks, c.markWays())
		} else if c.isDates() {
			agreedOrders = lo.Intersect(agreedOrders, c.dateWays())
		}
	}
	for i, c := range p.columns {
		if p.layout.name(i) == "" && c.values+c.missing == 0 {
			p.columns[i] = nil
			continue
		}
		if err := c.settleGroups(opts.DecimalMark); err != nil {
			return err
		}
		if err := c.question(); err != nil {
			return err
		}
		ways := []int{0}
		if c.onlyThousands {
			ways = c.numbers.best()
		} else if c.isNumbers() {
			ways = narrow(c.markWays(), []int{slices.Index(marks[:], opts.DecimalMark)})
			if !c.mixesMarks() {
				ways = narrow(ways, agreedMarks, p.sheet.impliedMark(c.numbers.differ[0][1].text))
			}
			if e := c.numbers.conflict(ways); e.line > 0 {
				return apperr.Invalid("decimalMark", "line %d, column %s: %q may have a decimal mark or a thousands mark; say which mark stands before fractions", e.line, c.Name, e.text)
			}
		} else if c.isDates() {
			ways = narrow(c.dateWays(), []int{slices.Index(orders[:], opts.DateOrder)}, agreedOrders, p.impliedOrders())
			if e := c.dates.conflict(ways); e.line > 0 {
				return apperr.Invalid("dateOrder", "line %d, column %s: %q can be read as more than one date; say whether the day, the month or the year comes first", e.line, c.Name, e.text)
			}
		}
		if p.layout.name(i) == "" && p.layout.after > 0 {
			p.table.Notes = append(p.table.Notes, i18n.Say("Column %d has no name, and is called %s.", i+1, c.Name))
		}
		p.table.Notes = append(p.table.Notes, c.settle(ways[0])...)
		p.table.Columns = append(p.table.Columns, c.Column)
		p.table.Profiles = append(p.table.Profiles, c.profile(ways[0]))
	}
	p.noteGroupLabels()
	p.noteSparseRows()
	p.noteStrayNames()
	return nil
}

// noteStrayNames points out what stands beside the column names and heads nothing, such as a total.
func (p *plan) noteStrayNames() {
	var stray []string
	isApart := false
	for i, c := range p.columns {
		isApart = isApart || c == nil && i > 0
		name := p.layout.name(i)
		if c != nil && c.values+c.missing == 0 && (isApart || isNumber(name) && !year.MatchString(name)) {
			stray = append(stray, fmt.Sprintf("%.40q", name))
		}
	}
	if len(stray) > 0 {
		p.table.Notes = append(p.table.Notes, i18n.Say("These stand beside the column names with nothing below them, and became empty columns: %s.", strings.Join(stray, ", ")))
	}
}

// noteSparseRows points out headings and formulas that were filled down, which count as rows. The last rows have a note of their own.
func (p *plan) noteSparseRows() {
	sparse := lo.Filter(p.sparse, func(line, _ int) bool { return p.layout.lone == 0 || line < p.layout.lone })
	if len(sparse) > 0 {
		p.table.Notes = append(p.table.Notes, i18n.Say("Rows with only one value, such as a heading or a balance, were kept as data: %s.", lines(sparse)))
	}
}

// noteGroupLabels points out a first column that is empty in many rows, as when only a group's first row has its label.
func (p *plan) noteGroupLabels() {
	first := p.columns[0]
	if first == nil || first.Type != typeText || len(p.table.Columns) < 3 {
		return
	}
	empty := p.table.Rows - first.values - first.missing
	if first.values > 0 && empty*3 >= p.table.Rows {
		p.table.Notes = append(p.table.Notes, i18n.Say("Column %s: rows with no value: %d. If a label also holds for the rows below it, fill it in there, or sums by this column will miss them.", first.Name, empty))
	}
}

var pointInDigits = regexp.MustCompile(`\d\.\d`)

// impliedMark is the way in which a format reads a number such as 1,200 or 1.200, if it has one.
// Between commas, and as a workbook's text, 1,200 has a thousands mark, while 1.200 may be either.
func (s sheet) impliedMark(doubtful string) []int {
	dotted := pointInDigits.MatchString(doubtful)
	if !dotted && (s.separator == ',' || s.title != "") {
		return []int{slices.Index(marks[:], Point)}
	}
	return nil
}

// impliedOrders has the year first under Korean names, and last in a file with semicolons.
func (p *plan) impliedOrders() []int {
	switch {
	case strings.ContainsFunc(strings.Join(p.layout.names, ""), func(r rune) bool { return unicode.Is(unicode.Hangul, r) }):
		return []int{slices.Index(orders[:], YearFirst)}
	case p.sheet.separator == ';':
		return []int{slices.Index(orders[:], DayFirst), slices.Index(orders[:], MonthFirst)}
	}
	return nil
}

// narrow keeps the ways that each hint allows, passing over a hint that allows none.
func narrow(ways []int, hints ...[]int) []int {
	for _, hint := range hints {
		if left := lo.Filter(ways, func(way, _ int) bool { return slices.Contains(hint, way) }); len(left) > 0 {
			ways = left
		}
	}
	return ways
}

// each reads the sheet again, and passes every row's converted values to f. It keeps the first rows and the sums.
func (p *plan) each(f func(values []any) error) error {
	values := make([]any, 0, len(p.columns))
	sums := make([]sum, len(p.table.Columns))
	_, err := p.layout.dataRows(p.sheet, func(r row) error {
		values = values[:0]
		for i, c := range p.columns {
			if c != nil {
				value := c.convert(r, i)
				sums[len(values)].add(value)
				values = append(values, value)
			}
		}
		if len(p.table.FirstRows) < firstRows {
			p.table.FirstRows = append(p.table.FirstRows, lo.Map(values, func(value any, _ int) string { return shown(value) }))
		}
		return f(values)
	})
	for i, c := range p.table.Columns {
		if c.Type == typeInteger || c.Type == typeReal {
			p.table.Columns[i].Sum = sums[i].String()
		}
	}
	return err
}

const firstRows = 5

func shown(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return fmt.Sprintf("%.200s", fmt.Sprint(value))
}

// sum adds numbers up, whole ones exactly, and fractions with what each addition loses.
type sum struct {
	whole, term    big.Int
	fraction, lost float64
}

func (s *sum) add(value any) {
	switch v := value.(type) {
	case int64:
		s.whole.Add(&s.whole, s.term.SetInt64(v))
	case float64:
		next := s.fraction + (v - s.lost)
		s.fraction, s.lost = next, next-s.fraction-(v-s.lost)
	}
}

func (s *sum) String() string {
	if s.fraction == 0 {
		return s.whole.String()
	}
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(s.fraction, 'f', max(1, min(9, 14-int(math.Log10(math.Abs(s.fraction)+1)))), 64), "0"), ".")
}
