package tabular

import (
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

var (
	yearFirst = regexp.MustCompile(`^(\d{4})(?:[-/]|[.년] ?)(\d\d?)(?:[-/]|[.월] ?)(\d\d?)[.일]?`)
	withDots  = regexp.MustCompile(`^(?:(\d\d?)\. ?(\d\d?)\. ?(\d{4})|(\d\d)\.(\d\d)\.(\d\d))`)
	// shortYearFirst may as well have the day first, unless it has Korean words.
	shortYearFirst = regexp.MustCompile(`^(?:(\d\d)[-/.](\d\d)[-/.](\d\d)\b\.?|(\d\d)[.년] ?(\d\d?)(?:\. |월 ?)(\d\d?)[.일])`)
	yearLast       = regexp.MustCompile(`^(?:(\d\d?)/(\d\d?)/(\d{4}|\d\d)|(\d\d?)-(\d\d?)-(\d{4}|\d\d))`)
	dayThenMon     = regexp.MustCompile(`^(\d\d?)\.?[- ](\pL{3,9})\.?,?[- ](\d{4}|\d\d)`)
	monThenDay     = regexp.MustCompile(`^(\pL{3,9})\.? (\d\d?),? (\d{4})`)
	clock          = regexp.MustCompile(`^[T, ]+(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?([AaPp][Mm])? ?(Z|UTC|GMT|([-+])(\d\d):?(\d\d)?)?$`)
	monthNames     = [][]string{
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
	return groups > 1 && others > 1 && (isDigit(cell[0]) || strings.Count(cell, " ") > 1)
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
	if !ok || rest == "" {
		return date{ok: ok, at: day}
	}
	m := clock.FindStringSubmatch(rest)
	if m == nil {
		return date{}
	}
	hour, minute, second := atoi(m[1]), atoi(m[2]), atoi(m[3])
	if hour > 23 || minute > 59 || second > 59 || m[5] != "" && hour > 12 {
		return date{}
	}
	if m[5] != "" {
		if hour %= 12; strings.EqualFold(m[5], "pm") {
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

func parseDay(cell string, order DateOrder) (day time.Time, rest string, ok bool) {
	var (
		m           []string
		year        string
		month, date int
	)
	match := func(pattern *regexp.Regexp) bool {
		m = pattern.FindStringSubmatch(cell)
		return m != nil
	}
	switch {
	case match(yearFirst):
		year, month, date = m[1], atoi(m[2]), atoi(m[3])
	case (order == YearFirst || strings.Contains(cell, "년")) && match(shortYearFirst):
		year, month, date = m[1]+m[4], atoi(m[2]+m[5]), atoi(m[3]+m[6])
	case match(withDots):
		year, month, date = m[3]+m[6], atoi(m[2]+m[5]), atoi(m[1]+m[4])
	case order != YearFirst && match(yearLast):
		if year, month, date = m[3]+m[6], atoi(m[2]+m[5]), atoi(m[1]+m[4]); order == MonthFirst {
			month, date = date, month
		}
	case match(dayThenMon):
		year, month, date = m[3], monthOf(m[2]), atoi(m[1])
	case match(monThenDay):
		year, month, date = m[3], monthOf(m[1]), atoi(m[2])
	default:
		return day, "", false
	}
	y := atoi(year)
	if len(year) == 2 {
		y = 1950 + (y+50)%100
	}
	day = time.Date(y, time.Month(month), date, 0, 0, 0, 0, time.UTC)
	return day, cell[len(m[0]):], int(day.Month()) == month && day.Day() == date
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
