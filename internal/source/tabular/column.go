package tabular

import (
	"fmt"
	"regexp"
	"strings"
	"time"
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
	dateName   = regexp.MustCompile(`(^|_)date($|_)|datum$|날짜|일자$`)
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
	codes, mixedUnits         bool
	// padded is a number with a leading zero, and amounts says that another is written as no code is.
	padded  example
	amounts bool
	unit    string
	// serials counts the numbers that could be a spreadsheet's count of days.
	serials int

	mark  DecimalMark
	order DateOrder
}

func (c *column) observe(line int, cell string) {
	if isMissing(cell) {
		c.missing++
		return
	}
	c.values++
	if strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false") {
		c.booleans++
	}
	if !c.observeDate(line, cell) {
		c.observeNumber(line, cell)
		return
	}
	for i := range marks {
		c.numbers.ways[i].count(false, false, line, cell)
	}
}

func (c *column) observeDate(line int, cell string) (isDate bool) {
	var days [len(orders)]date
	for i, order := range orders {
		if days[i] = days[0]; i == 0 || strings.ContainsAny(cell[:min(3, len(cell))], "/-.") {
			days[i] = parseDate(cell, order)
		}
		c.dates.ways[i].count(days[i].ok, !days[i].at.Equal(days[i].at.Truncate(24*time.Hour)), line, cell)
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

func (c *column) observeNumber(line int, cell string) {
	numbers := parseNumbers(cell)
	for i, n := range numbers {
		c.numbers.ways[i].count(n.ok, !n.whole, line, cell)
		if n.unit != "" && n.unit != c.unit {
			c.mixedUnits, c.unit = c.mixedUnits || c.unit != "", strings.Clone(n.unit)
		}
		if c.codes = c.codes || n.code; n.padded {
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
}

// parseNumbers reads a cell with each of the marks.
func parseNumbers(cell string) (numbers [len(marks)]number) {
	numbers[0] = parseNumber(cell, Point)
	if numbers[1] = numbers[0]; strings.ContainsAny(cell, ".,．，") {
		numbers[1] = parseNumber(cell, Comma)
	}
	return numbers
}

// mostly reports whether a choice fits enough of the cells to give the column its type.
func (c *column) mostly(of *choice) bool { return c.values > 0 && of.most()*10 >= c.values*7 }

func (c *column) isNumbers() bool {
	paddedCodes := c.padded.line > 0 && (codeName.MatchString(c.Name) || !c.amounts && !amountName.MatchString(c.Name))
	return !c.codes && !paddedCodes && !c.mixedUnits && c.mostly(&c.numbers)
}

func (c *column) isDates() bool { return c.mostly(&c.dates) }

// settle gives the column its type, by the way of reading that was chosen, and returns notes on it.
func (c *column) settle(way int) (notes []string) {
	note := func(format string, args ...any) {
		notes = append(notes, fmt.Sprintf("Column %s: ", c.Name)+fmt.Sprintf(format, args...))
	}
	var r reading
	switch {
	case c.isNumbers():
		if r, c.mark, c.Type = c.numbers.ways[way], marks[way], typeInteger; r.fine {
			c.Type = typeReal
		}
		if c.padded.line > 0 {
			note("leading zeros, as of %q on line %d, were dropped.", c.padded.text, c.padded.line)
		}
		if c.unit != "" {
			note("the numbers are stored without their unit, %s.", c.unit)
		}
		if c.serials == r.fits && dateName.MatchString(c.Name) {
			note("these look like a spreadsheet's date serial numbers, and were kept as numbers. Format them as dates and upload the file again.")
		}
	case c.isDates():
		if r, c.order, c.Type = c.dates.ways[way], orders[way], typeDate; r.fine {
			c.Type = typeDateTime
		}
		if e := c.dates.conflict(c.dates.best()); e.line > 0 {
			note("%q was read as %s.", e.text, parseDate(e.text, c.order).at.Format(time.DateOnly))
		}
		if r.zoned {
			note("times with a zone are stored in UTC.")
		}
	case c.values > 0 && c.booleans == c.values:
		r.fits, c.Type = c.values, typeBoolean
	default:
		if c.Type = typeText; c.mixedUnits && c.mostly(&c.numbers) {
			note("the numbers have different units, so they were kept as text.")
		} else if c.padded.line > 0 && c.mostly(&c.numbers) {
			note("kept as text, because of leading zeros as in %q.", c.padded.text)
		}
		return notes
	}
	if r.fits < c.values {
		note("values that do not fit its type were kept as text: %d, the first %.40q on line %d.", c.values-r.fits, r.misfit.text, r.misfit.line)
	}
	if c.missing > 0 {
		note("values such as n/a or a spreadsheet's errors are stored as empty: %d.", c.missing)
	}
	return notes
}

func (c *column) convert(cell string) any {
	if cell == "" || c.Type != typeText && isMissing(cell) {
		return nil
	}
	switch c.Type {
	case typeBoolean:
		return strings.EqualFold(cell, "true")
	case typeInteger, typeReal:
		if n := parseNumber(cell, c.mark); n.ok && c.Type == typeInteger {
			return n.integer
		} else if n.ok {
			return n.value
		}
	case typeDate, typeDateTime:
		if d := parseDate(cell, c.order); d.ok && c.Type == typeDate {
			return d.at.Format(time.DateOnly)
		} else if d.ok {
			return d.at.Format(time.DateTime + ".999999999")
		}
	}
	return cell
}
