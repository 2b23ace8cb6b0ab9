package tabular

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/samber/lo"
	"golang.org/x/text/unicode/norm"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
)

// sampleRows is how many rows are looked at to find the separator and the header.
const sampleRows = 100

// byteOrderMark stands within a file that was joined from several.
const byteOrderMark = "\ufeff"

var (
	// rowCount is the footer of a database's command line, or of an export.
	rowCount = regexp.MustCompile(`^\(\d+ ?(rows?|row\(s\)|Zeilen?|개 행)( affected| betroffen|이 영향을 받음| 적용됨)?\)$|` +
		`(?i)^\d[\d,.]* (record|row)(s|\(s\))? (downloaded|exported|selected)\b|^\d[\d.]* (Datensätze|Datensatz\S*|Zeilen) (heruntergeladen|exportiert|ausgewählt)`)
	// filler says that a form has no more rows.
	filler    = regexp.MustCompile(`(?i)^[^\pL\d]*(이 *하 *(여 *백|빈 *칸)|nothing follows|end of (list|report|statement)|ende der liste)[^\pL\d]*$`)
	year      = regexp.MustCompile(`^(19|20)\d\d$`)
	unitLabel = regexp.MustCompile(`^([(\[].{1,12}[)\]]|in \S{1,8}|[^\d\s]{1,5})$`)
	tidyText  = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\x00", "", byteOrderMark, "")
)

type row struct {
	line  int
	cells []string
	// written counts the empty cells at the end too.
	written int
	// stored is that of its sheet.
	stored []storedNumbers
}

// tidy cleans cells in place, and drops the empty ones at the end.
func tidy(cells []string) []string {
	for i, cell := range cells {
		if strings.ContainsFunc(cell, func(r rune) bool { return r == 0 || r > '~' }) {
			cell = norm.NFC.String(tidyText.Replace(cell))
			if hasDigit(cell) {
				cell = strings.Map(withoutDirection, cell)
			}
		}
		cells[i] = strings.TrimSpace(cell)
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// withoutDirection is for strings.Map. It drops the invisible marks that some programs put around numbers and dates.
func withoutDirection(r rune) rune {
	if r >= '\u061c' && (unicode.Is(unicode.Bidi_Control, r) || r == '\u200b') {
		return -1
	}
	return r
}

func (r row) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

// filled counts the cells with text. The first counts in any case: many exports leave its name out.
func (r row) filled() int {
	n := 1
	for _, cell := range r.cells[1:] {
		if cell != "" {
			n++
		}
	}
	return n
}

func (r row) hasValues() bool { return slices.ContainsFunc(r.cells, isValue) }

func (r row) isDashes() bool { return strings.Trim(strings.Join(r.cells, ""), "-") == "" }

// countsRows reports whether the row only says how many rows there are. In several cells, it must be narrower than the table.
func (r row) countsRows(columns int) bool {
	const maxCells = 3
	isShort := len(r.cells) == 1 || len(r.cells) <= maxCells && len(r.cells) < columns
	return isShort && rowCount.MatchString(strings.Join(r.cells, " "))
}

// isFiller reports whether the row only says that the list ends. A form may give it a running number, and zeros for its amounts.
func (r row) isFiller() bool {
	at := slices.IndexFunc(r.cells, func(cell string) bool { return strings.Trim(cell, "0123456789.-") != "" })
	if at < 0 || strings.Trim(strings.Join(r.cells[at+1:], ""), "0.,-") != "" {
		return false
	}
	return filler.MatchString(r.cells[at])
}

// underlines reports whether the row is the line of dashes that sqlcmd draws below the column names.
func (r row) underlines(namesLine int) bool {
	return r.line == namesLine+1 && r.isDashes() && strings.Contains(strings.Join(r.cells, " "), "--")
}

// isValue reports whether a cell is a number or a date.
func isValue(cell string) bool { return isNumber(cell) || isDate(cell) }

func isNumber(cell string) bool {
	n := parseNumbers(cell)
	return (n[0].ok || n[1].ok) && !n[0].code && !n[1].code && (!n[0].padded || !n[0].whole)
}

func isDate(cell string) bool {
	return slices.ContainsFunc(orders[:], func(order DateOrder) bool { return parseDate(cell, order).ok })
}

// layout is where a sheet's table lies.
type layout struct {
	// names are the cells of the header's last row, and labels what the columns are named after.
	names, labels []string
	// width is how many cells a row may have: the header's, with those that have no name.
	width int
	// padded is how many cells the file writes for a row, with the empty ones at its end.
	padded int
	// shortRows has the numbers of cells with which rows end early, if an amount without its quotes could pass for the next cell.
	shortRows []int
	usual     []usual
	// after is the last line above the data, and until the first one below it, or 0.
	after, until int
	// units is the line of units below the names, or 0.
	units int
	// lone is the line from which the last rows have only their first value, or 0.
	lone int
	// summaries are the lines, in order, whose numbers prove that they are no data.
	summaries []int
	// declined are the doubtful lines, in order, that the person leaves out.
	declined []int
	// doubtful lists rows that the person is asked about, or has answered for.
	doubtful []DoubtfulRow
	// keep and skip are the lines that the person has decided on, and keepAll stands for every line in keep.
	keep, skip map[int]struct{}
	keepAll    bool
	// excused are the lines that are passed over, and not refused, if they have too many cells.
	excused map[int]struct{}
	notes   []i18n.Text
}

func headedBy(header row, below []row) layout {
	l := layout{names: header.cells, labels: readableNames(header.cells), width: header.written, after: header.line}
	for _, r := range below {
		if r.written > max(l.width, l.padded) && !hasCutAmount(r) {
			l.padded = r.written
		}
	}
	l.usual = usualCells(below, l.width)
	inPlace := slices.DeleteFunc(slices.Clone(below), func(r row) bool { return isShifted(r, l.usual) })
	l.shortRows = shortRows(inPlace, l.width)
	return l
}

// unanswered is the layout with the rows that the person skips. They still count in the totals that the file has.
func (l *layout) unanswered() *layout {
	whole := *l
	whole.skip, whole.excused = nil, l.skip
	return &whole
}

func (l *layout) name(i int) string { return row{cells: l.labels}.cell(i) }

func findLayout(s sheet, headerRow *int) (layout, error) {
	var sample []row
	err := s.rows(func(line int, cells []string) error {
		written := len(cells)
		cells = tidy(cells)
		if len(cells) > maxColumns {
			return tooWide(line, len(cells))
		} else if len(cells) > 0 && (headerRow == nil || line >= *headerRow) {
			r := row{line: line, cells: slices.Clone(cells), written: written}
			if len(sample) == 0 || !r.underlines(sample[len(sample)-1].line) {
				sample = append(sample, r)
			}
		}
		if len(sample) == sampleRows {
			return errEnough
		}
		return nil
	})
	switch {
	case err != nil && !errors.Is(err, errEnough):
		return layout{}, err
	case headerRow != nil && *headerRow != 0 && (len(sample) == 0 || sample[0].line != *headerRow):
		return layout{}, apperr.Invalid("headerRow", "there are no column names on line %d", *headerRow)
	case len(sample) == 0:
		return layout{}, errNoRows
	case headerRow != nil && *headerRow == 0:
		return unheaded(sample), nil
	case headerRow != nil:
		return headedBy(sample[0], sample[1:]), nil
	}
	if at := aboveCutAmounts(firstTable(sample)); at >= 0 && s.separator == ',' {
		// checkWidth then names the row that lacks its quotes.
		return headedBy(sample[at], sample[at+1:]), nil
	}
	l, err := guessLayout(firstTable(sample))
	if s.secondary && errors.As(err, new(surelyData)) {
		// A summary beside a workbook's main table often has no names, and should not hold the import up.
		l = unheaded(sample)
		err = nil
		l.notes = []i18n.Text{i18n.Say("The sheet has no column names, so every line was read as data.")}
	}
	return l, err
}

// aboveCutAmounts finds column names that seem too few for the table, because commas divide its amounts. It returns -1 if there are none.
func aboveCutAmounts(sample []row) int {
	at := headerIndex(sample)
	wide := sample[at]
	if mayName(wide) {
		return -1
	}
	for at >= 0 && sample[at].hasValues() {
		at--
	}
	if at < 0 || !isNames(sample[at]) || strings.HasSuffix(sample[at].cells[0], ":") {
		return -1
	}
	if hasCutAmount(wide) || slices.ContainsFunc(sample[at].cells, saysAmounts) {
		return at
	}
	return -1
}

func unheaded(sample []row) layout {
	width := len(slices.MaxFunc(sample, func(a, b row) int { return len(a.cells) - len(b.cells) }).cells)
	return layout{names: make([]string, width), labels: make([]string, width), width: width}
}

func tooWide(line, cells int) error {
	return apperr.Limit("uploadId", "line %d has %d columns; the limit is %d", line, cells, maxColumns)
}

func guessLayout(sample []row) (layout, error) {
	at := headerIndex(sample)
	for at+2 < len(sample) && isLowerHeader(sample[at], sample[at+1], sample[at+2]) {
		at++
	}
	header := sample[at]
	below := sample[at+1:]
	if err := checkHeader(header, below); err != nil {
		return layout{}, err
	}
	l := headedBy(header, below)
	top := l.joinHeader(sample, at)
	if len(below) > 1 && (headsValues(below[0], below[1]) || below[0].isDashes()) && isUnits(below[0], below[1]) {
		l.units = below[0].line
	}
	if top < at {
		l.notes = append(l.notes, i18n.Say("The column names were joined from lines %d to %d.", sample[top].line, header.line))
	}
	if top > 0 {
		l.notes = append(l.notes, i18n.Say("The column names are on line %d. What stands above was left out.", sample[top].line))
	}
	return l, nil
}

// isLowerHeader reports whether lower, and not the row above it, is the last row of the header.
func isLowerHeader(upper, lower, next row) bool {
	if slices.ContainsFunc(lower.cells, isPlaceholder) {
		return false
	}
	if groups(upper, lower) && needsGroups(upper, lower.cells) && !looksLikeData(upper, next) {
		return headsValues(lower, next) || groups(lower, next) || inRunOfYears(lower, len(lower.cells)-1)
	}
	fewerNames := len(slices.Compact(slices.Clone(upper.cells))) < len(lower.cells)
	betterNames := slices.ContainsFunc(lower.cells, saysAmounts) && !slices.ContainsFunc(upper.cells, saysAmounts) && !isUnits(lower, next)
	return headsValues(lower, next) && (fewerNames || betterNames) && lower.filled() == len(lower.cells)
}

// headerIndex finds the row of column names. It skips titles and export details: rows much narrower than the table,
// or a short block with an empty line between it and a row of names, which may have titles of its own.
func headerIndex(sample []row) int {
	widths := make([]int, len(sample))
	for i, r := range sample {
		widths[i] = r.filled()
	}
	// One row that is too wide is a fault to report, not the table's width.
	sorted := slices.Sorted(slices.Values(widths))
	wide := sorted[len(sorted)-1]
	if len(sorted) > 2 && sample[slices.Index(widths, wide)].hasValues() {
		wide = sorted[len(sorted)-2]
	}
	at := slices.IndexFunc(widths, func(w int) bool { return w*3 > wide*2 })
	belowGap := false
	for i := at + 1; i < min(at+8, len(sample)-1); i++ {
		r, next := sample[i], sample[i+1]
		belowGap = r.line > sample[i-1].line+1 || belowGap && widths[i-1]*3 <= wide*2 && !sample[i-1].hasValues()
		hasNames := widths[i] >= wide && headsValues(r, next) && !isUnits(r, next) && !awaitsValues(r, next)
		if belowGap && hasNames && !goesOn(sample[at:i], next) {
			return i
		}
	}
	return at
}

// goesOn reports whether a block is a table whose rows have their values where a later row has them.
func goesOn(block []row, later row) bool {
	last := block[len(block)-1]
	return len(block) > 1 && !block[0].hasValues() && slices.EqualFunc(last.cells, later.cells, func(a, b string) bool { return isValue(a) == isValue(b) })
}

// surelyData is the question about a first row that cannot be column names.
type surelyData struct{ error }

func (e surelyData) Unwrap() error { return e.error }

// maxDetails is how many lines of an export's details may stand above the column names.
const maxDetails = 12

// checkHeader asks for the line of the names if the row that was found may be data, or an export's details.
func checkHeader(header row, below []row) error {
	question := apperr.Invalid("headerRow", "line %d looks like data, not like column names; give the line of the names, or 0 if there are none", header.line)
	first := below[:min(len(below), maxDetails)]
	for i := 1; i < len(first) && first[i].line == header.lastLine()+1+i; i++ {
		if hasBetterNames(first[i-1], header, first[i]) {
			return apperr.Invalid("headerRow", "the column names may be on line %d or on line %d; give the line of the names", header.line, first[i-1].line)
		}
	}
	if slices.ContainsFunc(first, func(r row) bool { return looksLikeData(header, r) }) {
		return surelyData{question}
	}
	if awaitsAmounts(header, first) {
		return question
	}
	for i, cell := range header.cells {
		aboveNumbers := slices.ContainsFunc(first, func(r row) bool { return isNumber(r.cell(i)) })
		if year.MatchString(cell) && aboveNumbers && !namesYears(header) {
			return question
		}
	}
	return nil
}

// awaitsAmounts reports whether a first row has nothing but words such as TBD above the values of the rows below it.
func awaitsAmounts(header row, below []row) bool {
	if slices.ContainsFunc(header.cells, saysAmounts) {
		return false
	}
	standsForNumbers := func(r row) bool { return headsValuesOf(header, r) }
	return slices.ContainsFunc(below, standsForNumbers) && lo.EveryBy(below, func(r row) bool { return awaitsValues(header, r) })
}

// hasBetterNames reports whether a row has words above all the values of the next, and more signs of column names than the header.
func hasBetterNames(r, header, next row) bool {
	if !headsValues(r, next) || awaitsValues(r, next) || isUnits(r, next) || r.filled() < header.filled() || slices.Equal(r.cells, header.cells) {
		return false
	}
	if slices.ContainsFunc(header.cells, saysAmounts) && !strings.HasSuffix(header.cells[0], ":") {
		return false
	}
	aboveValues := 0
	for i, cell := range r.cells {
		if !isValue(next.cell(i)) || isMissing(cell) || isPlaceholder(cell) || hasDigit(cell) || cell == "" {
			continue
		}
		aboveValues++
		if saysAmounts(cell) {
			return true
		}
	}
	return aboveValues > 1 || strings.HasSuffix(header.cells[0], ":")
}

func saysAmounts(cell string) bool { return namesAmounts(Identifier(cell, "")) }

// namesYears reports whether a row has two years that lie close together. A single one may as well be an amount.
func namesYears(r row) bool {
	const maxStep = 10
	var years []int
	for _, cell := range r.cells {
		if year.MatchString(cell) {
			years = append(years, atoi(cell))
		}
	}
	years = slices.Compact(slices.Sorted(slices.Values(years)))
	return len(years) > 1 && years[len(years)-1]-years[len(years)-2] <= maxStep
}

// looksLikeData reports whether r has a number above a number or a date above a date. Years may be names.
func looksLikeData(r, next row) bool {
	for i, cell := range r.cells {
		if isNumber(cell) && !year.MatchString(cell) && isNumber(next.cell(i)) || isDate(cell) && isDate(next.cell(i)) {
			return true
		}
	}
	return false
}

// headsValues reports whether r has no value itself, and a word above a value of the next row.
func headsValues(r, next row) bool {
	for i, cell := range r.cells {
		if cell != "" && !isMissing(cell) && isValue(next.cell(i)) {
			return !r.hasValues()
		}
	}
	return false
}

// awaitsValues finds a row of data that has only words such as TBD where the next row has values.
// One such word among others may be a name, as Open is beside Close.
func awaitsValues(r, next row) bool {
	for i, cell := range r.cells {
		if cell != "" && !isMissing(cell) && !isPlaceholder(cell) && isValue(next.cell(i)) {
			return false
		}
	}
	return true
}

// isUnits reports whether r has nothing but short labels, all of them above values or in brackets.
func isUnits(r, next row) bool {
	for i, cell := range r.cells {
		if cell != "" && cell != "-" && (!unitLabel.MatchString(cell) || !isValue(next.cell(i)) && cell[0] != '(' && cell[0] != '[') {
			return false
		}
	}
	return true
}

// dataRows passes the table's rows to f, and returns a note for each kind of row that it left out.
func (l *layout) dataRows(s sheet, f func(row) error) (notes []i18n.Text, err error) {
	repeats, namesLine := 0, l.after
	var skipped, counts, fillers, joined []int
	err = s.rows(func(line int, cells []string) error {
		written := len(cells)
		cells = tidy(cells)
		if line <= l.after || len(cells) == 0 {
			return nil
		}
		r := row{line: line, cells: cells, written: written, stored: s.stored}
		_, skip := l.skip[line]
		_, keep := l.keep[line]
		_, declined := slices.BinarySearch(l.declined, line)
		_, summary := slices.BinarySearch(l.summaries, line)
		switch {
		case skip, declined:
			skipped = append(skipped, line)
			return nil
		case keep, l.keepAll:
		case summary, l.until > 0 && line >= l.until, len(cells) == 1 && cells[0] == "```", r.underlines(namesLine):
			return nil
		case line == l.units:
			notes = append(notes, i18n.Say("Line %d holds units, and was left out.", line))
			return nil
		case r.countsRows(len(l.labels)):
			counts = append(counts, line)
			return nil
		case r.isFiller():
			fillers = append(fillers, line)
			return nil
		case len(cells) > 1 && slices.Equal(cells, l.names):
			repeats++
			namesLine = line
			return nil
		}
		fault := l.checkWidth(s, r)
		if fault == nil {
			joined = append(joined, r.joinedLines(s.separator)...)
			return f(r)
		}
		if _, excused := l.excused[line]; excused {
			return nil
		}
		return fault
	})
	if repeats > 0 {
		notes = append(notes, i18n.Say("Lines that repeat the column names were left out: %d.", repeats))
	}
	if len(counts) > 0 {
		notes = append(notes, i18n.Say("The count of rows was left out: %s.", lines(counts)))
	}
	if len(fillers) > 0 {
		notes = append(notes, i18n.Say("What only marks the end of the list was left out: %s.", lines(fillers)))
	}
	if len(joined) > 0 {
		notes = append(notes, i18n.Say("Quotation marks join several lines into one cell that contains the separator. Check that they are not rows of their own: %s.", lines(joined)))
	}
	if len(skipped) > 0 {
		notes = append(notes, i18n.Say("Left out, as you asked: %s.", lines(skipped)))
	}
	return notes, err
}

// joinedLines are those of a row of a CSV file, if one of its cells spans lines and has the separator.
func (r row) joinedLines(separator rune) []int {
	mayHoldRows := func(cell string) bool { return strings.Contains(cell, "\n") && strings.ContainsRune(cell, separator) }
	if separator == 0 || !slices.ContainsFunc(r.cells, mayHoldRows) {
		return nil
	}
	return lo.RangeFrom(r.line, r.lastLine()-r.line+1)
}

// checkWidth refuses a row with more cells than there are names. If the last column is empty, an amount
// such as 1,200 that lacks its quotes shows only in one separator too many.
func (l *layout) checkWidth(s sheet, r row) error {
	if len(r.cells) > maxColumns {
		return tooWide(r.line, len(r.cells))
	}
	if s.separator == 0 {
		return nil
	}
	_, keep := l.keep[r.line]
	if r.written <= l.width && (keep || l.keepAll) {
		return nil
	}
	if r.written <= l.width {
		return l.checkSeparators(s.separator, r)
	}
	isCut := s.separator == ',' && r.written > l.padded && hasCutAmount(r) && !keep && !l.keepAll
	if len(r.cells) <= len(l.labels) && !isCut {
		return nil
	}
	values := len(r.cells)
	if isCut {
		values = r.written
	}
	return apperr.Invalid("uploadId", "line %d has %d values, but there are %d column names; put a value that contains the separator in quotes, and name every column", r.line, values, len(l.labels))
}

// cutAmount is two cells that would be one number with the comma between them.
var cutAmount = regexp.MustCompile(`(^|,)[^\d,]{0,4}\d[\d.]*,\d{2,3}(\.\d+)?[^\d,]{0,4}(,|$)`)

func hasCutAmount(r row) bool { return cutAmount.MatchString(strings.Join(r.cells, ",")) }
