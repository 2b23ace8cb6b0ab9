package pin

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// This file says what may be kept unasked. What its lists lack costs a question, and never makes a report wrong.

// isConstant reports whether a literal plainly means the same in every run.
// Its text has _ in place of its variables, and of the parts that have readings.
func (d *drafter) isConstant(l literal, text string) bool {
	switch {
	case bare(text) == "" || l.isStructural():
		return true
	case plainNumber.MatchString(text):
		return d.isConstantNumber(l, text)
	case isNeutral(text) || mentions(d.task, text):
		return true
	}
	span := timeSpan.FindStringSubmatch(text)
	if span != nil {
		return d.isUsualCount(span[1], strings.ToLower(span[2])) || mentions(d.task, span[1])
	}
	return !d.mayBeSupplied(l, text)
}

var (
	// shapers take a precision, a length or a place after their first argument, and sized take nothing else.
	shapers = strings.Fields("ROUND TRUNC TRUNCATE FORMAT SUBSTR SUBSTRING LEFT RIGHT LPAD RPAD SPLIT_PART LAG LEAD POWER POW")
	sized   = strings.Fields("NUMERIC DECIMAL CHAR VARCHAR NTILE PERCENTILE_CONT PERCENTILE_DISC")
	// formatPlaces says which argument of a function is a format or a unit.
	formatPlaces = map[string]int{"STRFTIME": 0, "PRINTF": 0, "FORMAT": 0, "DATE_TRUNC": 0, "DATE_PART": 0, "TO_CHAR": 1, "TO_DATE": 1, "TO_TIMESTAMP": 1, "DATE_FORMAT": 1, "STR_TO_DATE": 1}
	formatDigits = regexp.MustCompile(`(?i)HH(12|24)|%[\d.,]+|[09][09,.GD]{2,}|-01`)
)

// isStructural reports whether a literal shapes the result and selects nothing, as a LIMIT, a precision or a format does.
func (l literal) isStructural() bool {
	if l.IsString {
		place, takesFormat := formatPlaces[l.Call]
		return takesFormat && l.Argument == place && !hasDigit(formatDigits.ReplaceAllString(l.inner, ""))
	}
	countsRows := slices.Contains([]string{"LIMIT", "OFFSET", "FIRST"}, l.Before) || l.After == "PRECEDING" || l.After == "FOLLOWING"
	return countsRows || slices.Contains(sized, l.Call) || slices.Contains(shapers, l.Call) && l.Argument > 0
}

var neutral = regexp.MustCompile(`(?i)^(-?(0|1|100)(\.0*)?|true|false)$`)

// isNeutral reports whether a value is one that any query may have.
func isNeutral(value string) bool { return neutral.MatchString(value) }

// roundNumber is too large to be a part of a date, and too round to be an id or a moment.
var roundNumber = regexp.MustCompile(`^([4-9]00|[1-9]\d00+)(\.0*)?$`)

func (d *drafter) isConstantNumber(l literal, number string) bool {
	switch {
	case isNeutral(number):
		return !l.isEquated() || !slices.ContainsFunc(d.facts, func(f fact) bool { return f.named && related(l.Subject, f.variable) })
	case mentions(d.task, number):
		return true
	case l.Before == "*" || l.Before == "/" || l.After == "*":
		// A factor of 28 or 30 is rather the length of this month.
		return d.isUsualCount(number, "") && !sameNumber(number, d.Vars.Lookup("month_end.0.day").Text)
	case l.isCounted():
		return d.isUsualCount(number, strings.ToLower(l.After))
	}
	// A threshold is the model's own only as long as it has seen no number.
	sawNumber := slices.ContainsFunc(d.facts, func(f fact) bool { return f.named && plainNumber.MatchString(f.text) })
	sawNumber = sawNumber || d.Recalls || len(d.otherResults) > 0 || d.anyCell(plainNumber.MatchString)
	return roundNumber.MatchString(number) && !sawNumber && !d.mayStandForFact(l)
}

var (
	timeSpan    = regexp.MustCompile(`(?i)^[-+]?(\d+) *(second|minute|hour|day|week|month|year)s?$`)
	usualCounts = []float64{2, 3, 4, 6, 7, 12, 13, 14, 24, 28, 30, 52, 60, 90, 180, 365, 1000, 1024, 1440, 3600, 86400, 1e6}
)

// isUsualCount reports whether a number is a usual span of time or a unit, and not also how far the tick is into its week, month or year.
func (d *drafter) isUsualCount(number, unit string) bool {
	today := d.Vars.Today()
	elapsed := []int{today.Day(), today.Day() - 1, (int(today.Weekday()) + 6) % 7}
	switch unit {
	case "month":
		elapsed = []int{int(today.Month()) - 1}
	case "second", "minute", "hour", "week", "year":
		elapsed = nil
	}
	count, _ := strconv.ParseFloat(number, 64) // what is no number is not in the list
	return isNeutral(number) || slices.Contains(usualCounts, count) && !slices.Contains(elapsed, int(count))
}

var (
	// fixedDigits are the two ends of a day, the first day of a period that a variable gives, and SQLite's edges of a week.
	fixedDigits = regexp.MustCompile(`(^|[ T])(00:00|23:59|24:00)[0-9:.]*Z?|_(-01)+\b|^weekday [01]$`)
	anyDate     = regexp.MustCompile(`\d{4}-\d\d-\d\d`)
	numberWord  = regexp.MustCompile(`\d+(:\d\d)?`)
)

// mayBeSupplied reports whether the tick, a fact or an earlier result could have given the model a text.
func (d *drafter) mayBeSupplied(l literal, text string) bool {
	text = anyDate.ReplaceAllStringFunc(text, func(written string) string {
		date, err := time.Parse(time.DateOnly, written)
		if err == nil && (d.distanceOf(date).isTooFar() || mentions(d.task, written)) {
			return "_"
		}
		return written
	})
	text = fixedDigits.ReplaceAllString(text, "")
	if bare(text) == "" {
		return false
	}
	if d.hasTime(text) || d.resemblesFact(text) || d.anyCell(func(cell string) bool { return resembles(text, cell) }) {
		return true
	}
	if !l.isCompared() {
		return false
	}
	wasRead := d.Recalls || slices.ContainsFunc(d.otherResults, func(result string) bool { return resembles(text, result) })
	return l.isEquated() && wasRead || !strings.Contains(l.inner, "{{") && d.mayStandForFact(l)
}

// hasTime reports whether a text has a time in words, or digits that the task does not have. Any digits may be a part of a date.
func (d *drafter) hasTime(text string) bool {
	found := slices.Concat(spokenTime.FindAllString(text, -1), numberWord.FindAllString(strings.TrimSuffix(text, ":00"), -1))
	return slices.ContainsFunc(found, func(written string) bool { return !mentions(d.task, written) })
}

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }
