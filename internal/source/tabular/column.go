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

var dateName = regexp.MustCompile(`(^|_)date($|_)|datum$|날짜|일자$`)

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

// choice is two ways to read a column, such as with a decimal point or a decimal comma.
type choice struct {
	ways [2]reading
	// differ is a cell that both fit, with different results.
	differ example
}

// settled returns the way that fits more cells, or -1.
func (c *choice) settled() int {
	switch {
	case c.ways[0].fits > c.ways[1].fits:
		return 0
	case c.ways[1].fits > c.ways[0].fits:
		return 1
	}
	return -1
}

var (
	marks  = [2]DecimalMark{Point, Comma}
	orders = [2]DateOrder{DayFirst, MonthFirst}
)

// column is what the first reading learns of a column, and then how its cells are converted.
type column struct {
	Column
	values, missing, booleans int
	numbers, dates            choice
	codes, mixedUnits         bool
	unit                      string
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
	var days [2]date
	days[0] = parseDate(cell, DayFirst)
	if days[1] = days[0]; strings.ContainsAny(cell[:min(3, len(cell))], "/-") {
		days[1] = parseDate(cell, MonthFirst)
	}
	var numbers [2]number
	if !days[0].ok && !days[1].ok {
		numbers[0] = parseNumber(cell, Point)
		if numbers[1] = numbers[0]; strings.ContainsAny(cell, ".,．，") {
			numbers[1] = parseNumber(cell, Comma)
		}
	}
	for i := range 2 {
		c.dates.ways[i].count(days[i].ok, !days[i].at.Equal(days[i].at.Truncate(24*time.Hour)), line, cell)
		c.dates.ways[i].zoned = c.dates.ways[i].zoned || days[i].zoned
		c.numbers.ways[i].count(numbers[i].ok, !numbers[i].whole, line, cell)
		if unit := numbers[i].unit; unit != "" && unit != c.unit {
			c.mixedUnits, c.unit = c.mixedUnits || c.unit != "", strings.Clone(unit)
		}
	}
	c.codes = c.codes || numbers[0].code || numbers[1].code
	if numbers[0].value > 20_000 && numbers[0].value < 80_000 {
		c.serials++
	}
	if days[0].ok && days[1].ok && !days[0].at.Equal(days[1].at) {
		c.dates.differ.keep(line, cell)
	}
	if numbers[0].ok && numbers[1].ok && numbers[0].value != numbers[1].value {
		c.numbers.differ.keep(line, cell)
	}
}

// mostly reports whether a choice fits enough of the cells to give the column its type.
func (c *column) mostly(of *choice) bool {
	return c.values > 0 && max(of.ways[0].fits, of.ways[1].fits)*10 >= c.values*7
}

func (c *column) isNumbers() bool { return !c.codes && !c.mixedUnits && c.mostly(&c.numbers) }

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
		if r.zoned {
			note("times with a zone are stored in UTC.")
		}
	case c.values > 0 && c.booleans == c.values:
		r.fits, c.Type = c.values, typeBoolean
	default:
		if c.Type = typeText; c.mixedUnits && c.mostly(&c.numbers) {
			note("the numbers have different units, so they were kept as text.")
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
