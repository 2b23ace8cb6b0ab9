package tabular

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// date is a cell read as a day or a moment. One with an offset is moved to UTC.
type date struct {
	ok    bool
	at    time.Time
	zoned bool
}

// weekday may stand before a date whose month is written as a word.
const weekday = `(?:(?:(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?|(?:Mon|Diens|Donners|Frei|Sams|Sonn)tag|Mittwoch),? )?`

var (
	yearFirst = regexp.MustCompile(`^(\d{4})(?:[-/]|[.년] ?)(\d\d?)(?:[-/]|[.월] ?)(\d\d?)[.일]?`)
	withDots  = regexp.MustCompile(`^(?:(\d\d?)\. ?(\d\d?)\. ?(\d{4})|(\d\d)\.(\d\d)\.(\d\d))`)
	// shortYearFirst may as well have the day first, unless it has Korean words.
	shortYearFirst = regexp.MustCompile(`^(?:(\d\d)[-/.](\d\d?)[-/.](\d\d?)\b\.?|(\d\d)[.년] ?(\d\d?)(?:\. |월 ?)(\d\d?)[.일])`)
	yearLast       = regexp.MustCompile(`^(?:(\d\d?)/(\d\d?)/(\d{4}|\d\d)|(\d\d?)-(\d\d?)-(\d{4}|\d\d))`)
	dayThenMon     = regexp.MustCompile(`^` + weekday + `(?:(\d\d?)(?:\.|st|nd|rd|th)?[- ](\pL{3,9})\.?,?[- ](\d{4}|\d\d)|(\d\d)([A-Z]{3})((?:19|20)\d\d))`)
	monThenDay     = regexp.MustCompile(`^` + weekday + `(\pL{3,9})(?:\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})|[-/](\d\d?)[-/](\d{4}|\d\d))`)
	clock          = regexp.MustCompile(`^(?:[T, ]+| at )(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?(?: Uhr)? ?([AaPp][Mm])? ?(Z|UTC|GMT|(?:UTC|GMT)?([-+])(\d\d?):?(\d\d)?)?$`)
	// koreanClock names the half of the day before the time.
	koreanClock   = regexp.MustCompile(`^ ?(오전|오후) ?(.+)$`)
	koreanWeekday = regexp.MustCompile(`^ ?(?:[월화수목금토일]요일|\([월화수목금토일]\))`)
	halfDays      = map[string]string{"오전": "AM", "오후": "PM"}
	monthNames    = [][]string{
		{"january", "januar"}, {"february", "februar"}, {"march", "märz", "mrz"}, {"april"}, {"may", "mai"}, {"june", "juni"},
		{"july", "juli"}, {"august"}, {"september"}, {"october", "oktober"}, {"november"}, {"december", "dezember"},
	}
)

// mayBeDate is much quicker than the patterns, and rules out most names and amounts.
func mayBeDate(cell string) bool {
	if len(cell) < 6 || len(cell) > 48 {
		return false
	}
	// A date has a day and a year, with something between them. One that begins with a digit has a month too.
	groups, others := 0, 0
	for i := range len(cell) {
		if !isDigit(cell[i]) {
			others++
		} else if i == 0 || !isDigit(cell[i-1]) {
			groups++
		}
	}
	return groups > 1 && others > 1 && (isDigit(cell[0]) || strings.Count(cell, " ")+strings.Count(cell, "-")+strings.Count(cell, "/") > 1)
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func parseDate(cell string, order DateOrder) date {
	if !mayBeDate(cell) {
		return date{}
	}
	if len(cell) == len(time.DateOnly) && cell[4] == '-' {
		day, err := time.Parse(time.DateOnly, cell)
		if err == nil {
			return date{ok: true, at: day}
		}
	}
	day, rest, ok := parseDay(cell, order)
	rest = koreanWeekday.ReplaceAllString(rest, "")
	if !ok || rest == "" {
		return date{ok: ok, at: day}
	}
	if korean := koreanClock.FindStringSubmatch(rest); korean != nil {
		rest = " " + korean[2] + " " + halfDays[korean[1]]
	}
	m := clock.FindStringSubmatch(rest)
	if m == nil {
		return date{}
	}
	hour := atoi(m[1])
	minute := atoi(m[2])
	second := atoi(m[3])
	if hour > 23 || minute > 59 || second > 59 || m[5] != "" && hour > 12 {
		return date{}
	}
	if m[5] != "" {
		hour %= 12
		if strings.EqualFold(m[5], "pm") {
			hour += 12
		}
	}
	offset := atoi(m[8])*60 + atoi(m[9])
	if m[7] == "-" {
		offset = -offset
	}
	at := time.Date(day.Year(), day.Month(), day.Day(), hour, minute-offset, second, atoi((m[4] + "000000000")[:9]), time.UTC)
	return date{ok: true, at: at, zoned: m[6] != ""}
}

// compactDate is a day in eight digits, perhaps with a time in six more.
var compactDate = regexp.MustCompile(`^(19|20)\d{6}(\d{6})?$`)

// shortDotted is a day such as 5.3.26, which in any other column may be a version.
var shortDotted = regexp.MustCompile(`^(\d\.\d\d?|\d\d\.\d)\.\d\d$`)

// withSeparators turns 20260314 into 2026-03-14, and 5.3.26 into 05.03.26. Any other cell stays as it is.
func withSeparators(cell string) string {
	const layout = "20060102150405"
	if shortDotted.MatchString(cell) {
		parts := strings.Split(cell, ".")
		return fmt.Sprintf("%02d.%02d.%s", atoi(parts[0]), atoi(parts[1]), parts[2])
	}
	if !compactDate.MatchString(cell) {
		return cell
	}
	at, err := time.Parse(layout[:len(cell)], cell)
	if err != nil {
		return cell
	}
	return at.Format(time.DateTime)
}

// writtenDay is a day as a cell has it. The year stays text, since it may have two digits.
type writtenDay struct {
	year       string
	month, day int
	// text is the start of the cell that spells it.
	text string
}

// findDay reads the day at the start of a cell. Where a pattern has two alternatives, only the groups of one are
// filled, so they can be joined.
func findDay(cell string, order DateOrder) (writtenDay, bool) {
	if m := yearFirst.FindStringSubmatch(cell); m != nil {
		return writtenDay{year: m[1], month: atoi(m[2]), day: atoi(m[3]), text: m[0]}, true
	}
	if order == YearFirst || strings.Contains(cell, "년") {
		if m := shortYearFirst.FindStringSubmatch(cell); m != nil {
			return writtenDay{year: m[1] + m[4], month: atoi(m[2] + m[5]), day: atoi(m[3] + m[6]), text: m[0]}, true
		}
	}
	if m := withDots.FindStringSubmatch(cell); m != nil {
		return writtenDay{year: m[3] + m[6], month: atoi(m[2] + m[5]), day: atoi(m[1] + m[4]), text: m[0]}, true
	}
	if m := yearLast.FindStringSubmatch(cell); m != nil && order != YearFirst {
		found := writtenDay{year: m[3] + m[6], month: atoi(m[2] + m[5]), day: atoi(m[1] + m[4]), text: m[0]}
		if order == MonthFirst {
			found.month, found.day = found.day, found.month
		}
		return found, true
	}
	if m := dayThenMon.FindStringSubmatch(cell); m != nil {
		return writtenDay{year: m[3] + m[6], month: monthOf(m[2] + m[5]), day: atoi(m[1] + m[4]), text: m[0]}, true
	}
	if m := monThenDay.FindStringSubmatch(cell); m != nil {
		return writtenDay{year: m[3] + m[5], month: monthOf(m[1]), day: atoi(m[2] + m[4]), text: m[0]}, true
	}
	return writtenDay{}, false
}

func parseDay(cell string, order DateOrder) (day time.Time, rest string, ok bool) {
	written, found := findDay(cell, order)
	if !found {
		return day, "", false
	}
	year := atoi(written.year)
	if len(written.year) == 2 {
		year = 1950 + (year+50)%100
	}
	day = time.Date(year, time.Month(written.month), written.day, 0, 0, 0, 0, time.UTC)
	exists := int(day.Month()) == written.month && day.Day() == written.day
	return day, cell[len(written.text):], exists
}

// monthOf is the number of a month's English or German name, whole or shortened, or else 0.
func monthOf(word string) int {
	word = strings.ToLower(word)
	for i, names := range monthNames {
		for _, name := range names {
			if strings.HasPrefix(name, word) {
				return i + 1
			}
		}
	}
	return 0
}

// atoi reads digits that a pattern has matched, or nothing, which is 0.
func atoi(digits string) int {
	if digits == "" {
		return 0
	}
	n, _ := strconv.Atoi(digits)
	return n
}
