package tabular

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/internal/i18n"
)

// The types of columns. SQLite has none for dates; these two names give them the affinity of text.
const (
	typeText     = "TEXT"
	typeInteger  = "INTEGER"
	typeReal     = "REAL"
	typeBoolean  = "BOOLEAN"
	typeDate     = "DATE_TEXT"
	typeDateTime = "DATETIME_TEXT"
)

var (
	dateName   = regexp.MustCompile(`(^|_)date($|_)|(^|_)(day|month|tag|monat|at|on|am|due)$|datum$|stag$|^fällig$|날짜|일[자시]?$`)
	amountName = regexp.MustCompile(`amount|price|total|betrag|preis|summe|금액|가격|매출`)
	codeName   = regexp.MustCompile(`(^|_)(id|no|nr|version)$|(code|nummer|번호|코드)$`)
)

// example is a cell that a message can point to.
type example struct {
	line int
	text string
}

func (e *example) keep(line int, text string) {
	if e.line == 0 {
		*e = example{line, strings.Clone(text)}
	}
}

// reading counts the cells of a column that one way of reading fits.
type reading struct {
	fits   int
	misfit example
	// fine is set by a fraction, or a time of day.
	fine, zoned bool
}

func (r *reading) count(fits, fine bool, line int, cell string) {
	if fits {
		r.fits++
		r.fine = r.fine || fine
	} else {
		r.misfit.keep(line, cell)
	}
}

// choice is the ways to read a column, such as with a decimal point or a decimal comma.
type choice struct {
	ways [len(orders)]reading
	// differ holds, for two ways, a cell that both fit with different results.
	differ [len(orders)][len(orders)]example
}

// best returns the ways that fit the most cells.
func (c *choice) best() (ways []int) {
	for way, r := range c.ways {
		if r.fits == c.most() {
			ways = append(ways, way)
		}
	}
	return ways
}

func (c *choice) most() int { return max(c.ways[0].fits, c.ways[1].fits, c.ways[2].fits) }

// conflict returns a cell on which some of the ways disagree, or none.
func (c *choice) conflict(ways []int) example {
	for i, a := range ways {
		for _, b := range ways[i+1:] {
			if c.differ[a][b].line > 0 {
				return c.differ[a][b]
			}
		}
	}
	return example{}
}

var (
	marks  = [...]DecimalMark{Point, Comma}
	orders = [...]DateOrder{DayFirst, MonthFirst, YearFirst}
)

// column is what the first reading learns of a column, and then how its cells are converted.
type column struct {
	Column
	values, missing, booleans int
	numbers, dates            choice
	signs                     amountSigns
	groups                    groupMarks
	// errors are a spreadsheet's, such as #REF!, and words the values that are no number or date in any way.
	errors, words Unread
	signInName    string
	repeats       string
	hasDigits     bool
	// code is the first value that looks like a code.
	code example
	// otherUnit is the first number whose unit differs from unit.
	otherUnit example
	// padded is the first number with a leading zero.
	padded example
	// spelledOut is the first value that is a number only by the person's answer, such as 1.2M.
	spelledOut example
	// amounts says that some number has a unit or a separator, which a code would not have.
	amounts bool
	unit    string
	// serials counts the numbers that could be a spreadsheet's count of days.
	serials int

	// first says that it is the leftmost column.
	first bool
	// namedCode says that its name is that of codes or IDs, and namedAmounts that it is that of amounts.
	namedCode, namedAmounts bool
	// namedDate says that its name is that of dates, so that 20260314 may be one.
	namedDate bool
	// months counts the numbers that could be a month, such as 2026.01.
	months int
	// proves has, for each decimal mark, the first number that only this mark reads.
	proves [len(marks)]example
	// readAs is what the person said that it holds, if anything.
	readAs Reading
	// dropsMisfits stores a value that is no number as empty, and not as text.
	dropsMisfits bool
	// onlyThousands reads both marks as those of thousands.
	onlyThousands bool
	mark          DecimalMark
	order         DateOrder
}

func newColumn(name string, first bool, readAs Reading) *column {
	namedCode := codeName.MatchString(name) || identifiesName.MatchString(name)
	return &column{Column: Column{Name: name}, first: first, namedCode: namedCode, namedAmounts: namesAmounts(name), namedDate: dateName.MatchString(name), readAs: readAs}
}

// identifiesRows reports whether the column's numbers name the rows, and are in no total.
func (c *column) identifiesRows() bool {
	return c.namedCode || c.holdsMonths() || c.holdsNamedDates() || c.first && !c.namedAmounts && c.signs.cents+c.signs.priced == 0
}

// dottedMonth is a month that reads as a number. A spreadsheet makes 2026.1 of October.
var dottedMonth = regexp.MustCompile(`^((19|20)\d\d\.(0[1-9]|1[0-2]?)|(0?[1-9]|1[0-2])\.(19|20)\d\d)$`)

func (c *column) holdsMonths() bool {
	return c.months > 1 && c.months == c.signs.numeric && c.readAs == "" && !c.namedAmounts
}

// holdsNamedDates is true even if the dates could be numbers too.
func (c *column) holdsNamedDates() bool { return c.namedDate && c.isDates() }

// asDate is a cell as it is read for a date.
func (c *column) asDate(cell string) string {
	if c.namedDate {
		return withSeparators(cell)
	}
	return cell
}

// likeliestMark is the decimal mark that fits most cells. Where both fit, 1.200 has thousands.
func (c *column) likeliestMark() int {
	ways := c.markWays()
	if len(ways) > 1 && pointInDigits.MatchString(c.numbers.differ[0][1].text) {
		return slices.Index(marks[:], Comma)
	}
	return ways[0]
}

// markWays are the decimal marks that the column's own cells allow. Once the person has said that it holds numbers, it may have both.
func (c *column) markWays() []int {
	switch {
	case !c.readAs.isNumeric():
		return c.numbers.best()
	case c.proves[0].line > 0 && c.proves[1].line == 0:
		return []int{0}
	case c.proves[0].line == 0 && c.proves[1].line > 0:
		return []int{1}
	}
	return []int{0, 1}
}

// dateWays are the orders that the column's own cells allow. One mistyped day, such as 31/04/26, does not prove that the year
// comes first, although only that order fits it.
func (c *column) dateWays() []int {
	best := c.dates.best()
	if orders[best[0]] != YearFirst {
		return best
	}
	return lo.Filter(lo.Range(len(orders)), func(way, _ int) bool { return c.dates.ways[way].fits*10 >= c.dates.most()*7 })
}

func (c *column) mixesMarks() bool { return c.proves[0].line > 0 && c.proves[1].line > 0 }

// showsMark reports whether the column's decimal mark can be trusted for other columns. Positions such as 1.1 have none.
func (c *column) showsMark() bool {
	if c.namedCode || c.mixesMarks() || c.mayBeTimes() || c.groups.mix() {
		return false
	}
	return c.namedAmounts || c.signs.priced > 0 || c.signs.cents*2 > c.signs.marked
}

// mayBeTimes reports whether the column's only fractions could be days, months or times of day, such as 14.03 and 8.30.
// In a German bank statement, Wert is the value date.
func (c *column) mayBeTimes() bool {
	isAmounts := c.signs.priced > 0 || c.namedAmounts && !c.namedDate && c.Name != "wert"
	return !isAmounts && c.signs.timeLike > 0 && c.signs.timeLike == c.signs.cents
}

// observe learns from a cell, and returns what it was read as.
func (c *column) observe(r row, at int) (numbers [len(marks)]number, isDate bool) {
	line, cell := r.line, r.cells[at]
	if isSpreadsheetError(cell) {
		c.errors.add(r, cell)
	}
	if isMissing(cell) {
		c.missing++
		return numbers, false
	}
	c.values++
	c.hasDigits = c.hasDigits || hasDigit(cell)
	if strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false") {
		c.booleans++
	}
	// A date without separators counts as a number too, until the whole column is known.
	spelled := c.asDate(cell)
	isDate = c.observeDate(line, spelled)
	if !isDate || spelled != cell {
		numbers = c.observeNumber(line, cell, c.readAs.parseAll(r, at))
		if !isDate && !numbers[0].ok && !numbers[1].ok {
			c.words.add(r, cell)
		}
		return numbers, false
	}
	for i := range marks {
		c.numbers.ways[i].count(false, false, line, cell)
		c.signs.garbled[i].keep(line, cell)
	}
	c.signs.numeric++
	return numbers, true
}

func (c *column) observeDate(line int, cell string) (isDate bool) {
	if !mayBeDate(cell) {
		for i := range orders {
			c.dates.ways[i].misfit.keep(line, cell)
		}
		return false
	}
	var days [len(orders)]date
	for i, order := range orders {
		days[i] = days[0]
		if i == 0 || strings.ContainsAny(cell[:min(3, len(cell))], "/-.") {
			days[i] = parseDate(cell, order)
		}
		hasTime := !days[i].at.Equal(days[i].at.Truncate(24 * time.Hour))
		c.dates.ways[i].count(days[i].ok, hasTime, line, cell)
		c.dates.ways[i].zoned = c.dates.ways[i].zoned || days[i].zoned
		for j, other := range days[:i] {
			if other.ok && days[i].ok && !other.at.Equal(days[i].at) {
				c.dates.differ[j][i].keep(line, cell)
			}
		}
		isDate = isDate || days[i].ok
	}
	return isDate
}

func (c *column) observeNumber(line int, cell string, numbers [len(marks)]number) [len(marks)]number {
	if c.readAs.isNumeric() && c.spelledOut.line == 0 && (numbers[0].ok || numbers[1].ok) && !isNumber(cell) {
		c.spelledOut.keep(line, cell)
	}
	c.groups.observe(line, cell, numbers)
	for i := range marks {
		if numbers[i].ok && !numbers[1-i].ok {
			c.proves[i].keep(line, cell)
			if c.readAs.isNumeric() {
				numbers[1-i] = numbers[i]
			}
		}
	}
	if c.months == c.signs.numeric && dottedMonth.MatchString(cell) {
		c.months++
	}
	c.signs.observe(line, cell, numbers)
	for i, n := range numbers {
		c.numbers.ways[i].count(n.ok, !n.whole, line, cell)
		if c.unit == "" {
			c.unit = strings.Clone(n.unit)
		} else if n.unit != "" && n.unit != c.unit {
			c.otherUnit.keep(line, cell)
		}
		if n.code {
			c.code.keep(line, cell)
		}
		if n.padded {
			c.padded.keep(line, cell)
		}
		c.amounts = c.amounts || n.ok && (n.unit != "" || strings.ContainsAny(cell, ".,"))
	}
	if numbers[0].value > 20_000 && numbers[0].value < 80_000 {
		c.serials++
	}
	if numbers[0].ok && numbers[1].ok && numbers[0].value != numbers[1].value {
		c.numbers.differ[0][1].keep(line, cell)
	}
	return numbers
}

// parseNumbers reads a cell with each of the marks.
func parseNumbers(cell string) (numbers [len(marks)]number) {
	numbers[0] = parseNumber(cell, Point)
	numbers[1] = numbers[0]
	if strings.ContainsAny(cell, ".,．，") {
		numbers[1] = parseNumber(cell, Comma)
	}
	return numbers
}

// mostly reports whether a choice fits enough of the cells to give the column its type.
func (c *column) mostly(of *choice) bool { return c.values > 0 && of.most()*10 >= c.values*7 }

func (c *column) isNumbers() bool {
	if c.holdsMonths() || c.holdsNamedDates() {
		return false
	}
	if c.holdsAmounts() {
		return true
	}
	paddedCodes := c.padded.line > 0 && (codeName.MatchString(c.Name) || !c.amounts && !amountName.MatchString(c.Name))
	return c.readAs == "" && c.code.line == 0 && !paddedCodes && !c.hasMixedUnits() && c.mostly(&c.numbers)
}

func (c *column) isDates() bool { return c.readAs == "" && c.mostly(&c.dates) }

// settle gives the column its type, by the way of reading that was chosen, and returns notes on it.
func (c *column) settle(way int) (notes []i18n.Text) {
	switch {
	case c.isNumbers():
		notes = c.settleNumbers(way)
	case c.isDates():
		notes = c.settleDates(way)
	case c.readAs == "" && c.values > 0 && c.booleans == c.values:
		c.Type = typeBoolean
	default:
		c.Type = typeText
		return append(c.whyText(), c.bearingOnSums()...)
	}
	if c.missing > 0 {
		notes = append(notes, i18n.Say("Column %s: values such as n/a or a spreadsheet's errors are stored as empty: %d.", c.Name, c.missing))
	}
	return notes
}

func (c *column) settleNumbers(way int) (notes []i18n.Text) {
	r := c.numbers.ways[way]
	c.dropsMisfits = c.holdsAmounts()
	c.mark = marks[way]
	c.Type = typeInteger
	if r.fine && !c.onlyThousands {
		c.Type = typeReal
	}
	if text := c.proves[1-way].text; text != "" && c.readAs.isNumeric() {
		notes = append(notes, i18n.Say("Column %s: %q was read as %s.", c.Name, text, shown(c.readAs.parse(text, c.mark.other()).value)))
	}
	for _, text := range lo.Uniq([]string{c.numbers.conflict(c.markWays()).text, c.spelledOut.text}) {
		if n := c.readAs.parse(text, c.markOf(text)); n.ok {
			notes = append(notes, i18n.Say("Column %s: %q was read as %s.", c.Name, text, shown(n.value)))
		}
	}
	if c.padded.line > 0 {
		notes = append(notes, i18n.Say("Column %s: leading zeros, as of %q on line %d, were dropped.", c.Name, c.padded.text, c.padded.line))
	}
	if c.hasMixedUnits() {
		notes = append(notes, i18n.Say("Column %s: the numbers have different units, and are stored without them.", c.Name))
	} else if c.unit != "" {
		notes = append(notes, i18n.Say("Column %s: the numbers are stored without their unit, %s.", c.Name, c.unit))
	}
	if c.serials == r.fits && c.namedDate {
		notes = append(notes, i18n.Say("Column %s: these look like a spreadsheet's date serial numbers, and were kept as numbers. Format them as dates and upload the file again.", c.Name))
	}
	if c.dropsMisfits && r.fits < c.values {
		return append(notes, i18n.Say("Column %s: values that are no numbers are stored as empty: %d, the first on line %d (%s).", c.Name, c.values-r.fits, r.misfit.line, c.misfits(way)))
	}
	return append(notes, c.keptMisfits(r)...)
}

// misfits quotes the first few values that are no numbers.
func (c *column) misfits(way int) string {
	all := lo.Uniq(lo.Compact(append([]string{c.numbers.ways[way].misfit.text, c.signs.garbled[way].text}, c.signs.words...)))
	quoted := lo.Map(lo.Slice(all, 0, maxWords), func(text string, _ int) string { return fmt.Sprintf("%.40q", text) })
	if len(all) > maxWords {
		quoted = append(quoted, "…")
	}
	return strings.Join(quoted, ", ")
}

func (c *column) settleDates(way int) (notes []i18n.Text) {
	r := c.dates.ways[way]
	c.order = orders[way]
	c.Type = typeDate
	if r.fine {
		c.Type = typeDateTime
	}
	if e := c.dates.conflict(c.dates.best()); e.line > 0 {
		notes = append(notes, i18n.Say("Column %s: %q was read as %s.", c.Name, e.text, parseDate(e.text, c.order).at.Format(time.DateOnly)))
	}
	// In a German bank statement, Wert is the value date.
	if c.namedAmounts && !c.namedDate && c.Name != "wert" {
		notes = append(notes, i18n.Say("Column %s: it is named like amounts, but holds dates. A spreadsheet may have turned numbers such as 1.5 into dates; correct them there.", c.Name))
	}
	if r.zoned {
		notes = append(notes, i18n.Say("Column %s: times with a zone are stored in UTC.", c.Name))
	}
	return append(notes, c.keptMisfits(r)...)
}

func (c *column) keptMisfits(r reading) []i18n.Text {
	if r.fits == c.values {
		return nil
	}
	return []i18n.Text{i18n.Say("Column %s: values that do not fit its type were kept as text: %d, the first %.40q on line %d.", c.Name, c.values-r.fits, r.misfit.text, r.misfit.line)}
}

// whyText explains a column of text in which many values are numbers, dates or quantities.
func (c *column) whyText() []i18n.Text {
	numbers := c.numbers.most()
	dates := c.dates.most()
	switch {
	case c.readAs == AsText || c.values == 0:
		return nil
	case c.holdsMonths():
		return []i18n.Text{i18n.Say("Column %s: kept as text, since values such as %.40q look like months.", c.Name, c.proves[0].text)}
	case dates*10 >= c.values*3:
		return []i18n.Text{i18n.Say("Column %s: kept as text, since only %d of %d values are dates.", c.Name, dates, c.values)}
	case c.namedDate && mayBeDate(c.dates.ways[0].misfit.text) && !c.mostly(&c.numbers):
		return []i18n.Text{i18n.Say("Column %s: kept as text, since values such as %.40q could not be read as dates. It will not sort or filter by date.", c.Name, c.dates.ways[0].misfit.text)}
	case numbers*10 < c.values*3 && c.holdsQuantities():
		return []i18n.Text{i18n.Say("Column %s: kept as text, and cannot be summed, since values such as %.40q are no plain numbers.", c.Name, c.signs.quantities.first.text)}
	case numbers*10 < c.values*3:
		return nil
	case !c.mostly(&c.numbers):
		return []i18n.Text{i18n.Say("Column %s: kept as text, since only %d of %d values are numbers.", c.Name, numbers, c.values)}
	case c.hasMixedUnits():
		return []i18n.Text{i18n.Say("Column %s: the numbers have different units, so they were kept as text.", c.Name)}
	case c.padded.line > 0:
		return []i18n.Text{i18n.Say("Column %s: kept as text, because of leading zeros as in %q.", c.Name, c.padded.text)}
	}
	return []i18n.Text{i18n.Say("Column %s: kept as text, since %.40q looks like a code.", c.Name, c.code.text)}
}

func (c *column) convert(r row, at int) any {
	cell := r.cell(at)
	if cell == "" || c.Type != typeText && isMissing(cell) {
		return nil
	}
	switch c.Type {
	case typeBoolean:
		return strings.EqualFold(cell, "true")
	case typeInteger, typeReal:
		n := c.readAs.parseCell(r, at, c.markOf(cell))
		if !n.ok && c.readAs.isNumeric() {
			n = c.readAs.parseCell(r, at, c.markOf(cell).other())
		}
		switch {
		case n.ok && c.Type == typeInteger:
			return n.integer
		case n.ok:
			return n.value
		case c.dropsMisfits:
			return nil
		}
	case typeDate, typeDateTime:
		d := parseDate(c.asDate(cell), c.order)
		switch {
		case d.ok && c.Type == typeDate:
			return d.at.Format(time.DateOnly)
		case d.ok:
			return d.at.Format(time.DateTime + ".999999999")
		}
	}
	return cell
}
