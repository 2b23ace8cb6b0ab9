package pin

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"belfry/internal/tmpl"
)

// This file says what may be kept unasked: only what has no other reading. A question costs one click,
// and a wrong guess a wrong report. That a value is usual, or that the task has it too, proves nothing by itself.

// isConstant reports whether a literal that no earlier query's result has means the same in every run.
// Its text has _ in place of its variables, and of the parts that have readings.
func (d *drafter) isConstant(l literal, text string) bool {
	text = fixedParts.ReplaceAllString(text, "")
	switch {
	case saysNothing(text) || d.isStructural(l):
		return true
	case l.isOffset():
		return d.isPlainStep(l)
	case l.isFilter() && d.mayHaveRead(l, text):
		return false
	case d.varies():
		return !l.IsString && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false"))
	case isNeutral(text):
		return l.isFilter()
	case plainNumber.MatchString(text):
		return l.isFilter() && mentions(d.task, text)
	}
	return !d.mayBeSupplied(text)
}

// saysNothing reports whether a text has only spaces, wildcards and punctuation. A sign such as € says something.
func saysNothing(text string) bool {
	return bare(text) == "" && !strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Sc, unicode.So) })
}

var (
	// shapers take a precision, a length or a place after their first argument, and sized take nothing else.
	shapers = strings.Fields("ROUND TRUNC TRUNCATE FORMAT SUBSTR SUBSTRING LEFT RIGHT LPAD RPAD SPLIT_PART")
	sized   = strings.Fields("NUMERIC DECIMAL CHAR VARCHAR NTILE PERCENTILE_CONT PERCENTILE_DISC")
	// formatPlaces says which argument of a function is a format or a unit.
	formatPlaces = map[string]int{
		"STRFTIME": 0, "PRINTF": 0, "FORMAT": 0, "DATE_TRUNC": 0, "DATE_PART": 0,
		"TO_CHAR": 1, "TO_DATE": 1, "TO_TIMESTAMP": 1, "DATE_FORMAT": 1, "STR_TO_DATE": 1,
	}
	formatDigits = regexp.MustCompile(`(?i)HH(12|24)|%[\d.,]+|[09][09,.GD]{2,}|-01`)
	placeholder  = regexp.MustCompile(`%[-+,\d.$]*[a-zA-Z]`)
)

// isStructural reports whether a literal shapes the result and selects nothing, as a precision, a format or a default does.
func (d *drafter) isStructural(l literal) bool {
	switch {
	case l.IsString && d.varies() && (l.Call == "PRINTF" || l.Call == "FORMAT"):
		// The words around the placeholders are a label.
		return l.Argument == 0 && saysNothing(placeholder.ReplaceAllString(tmpl.Blank(l.inner), ""))
	case l.IsString:
		place, takesFormat := formatPlaces[l.Call]
		return takesFormat && l.Argument == place && !hasDigit(formatDigits.ReplaceAllString(l.inner, ""))
	case slices.Contains(sized, l.Call) || slices.Contains(shapers, l.Call) && l.Argument > 0:
		return true
	case l.Before == "LIMIT" || l.Before == "FIRST":
		return isNeutral(l.inner) || !d.varies() && mentions(d.task, l.inner)
	case sameNumber(l.inner, "0"):
		return !l.isEquated() || l.Call == "COALESCE" || l.Call == "NULLIF" || l.Call == "IFNULL"
	case sameNumber(l.inner, "1") && l.Before == "/":
		// Nobody divides by 1, unless it is a count.
		return false
	case d.varies() && !l.isArithmetic():
		return false
	}
	return isNeutral(l.inner) && !l.isFilter() && !l.isOffset()
}

// isArithmetic reports whether a number is a factor, or a 1 that counts something. Elsewhere, as in
// "1 AS store" or "sum(amount) - 100", it may be a row's own number or target.
func (l literal) isArithmetic() bool {
	isFactor := l.Before == "*" || l.Before == "/" || l.After == "*" || l.After == "/"
	isArgument := l.Call != "" && l.Call != "VALUES"
	counts := l.Before == "THEN" || l.Before == "ELSE" || slices.Contains([]string{"FROM", "PRECEDING", "FOLLOWING"}, l.After)
	return isFactor || sameNumber(l.inner, "1") && (l.isCounted() || isArgument || counts)
}

var neutral = regexp.MustCompile(`(?i)^(-?(0|1|100)(\.0*)?|true|false)$`)

// isNeutral reports whether a value is one that any query may have.
func isNeutral(value string) bool { return neutral.MatchString(value) }

var timeSpan = regexp.MustCompile(`(?i)^[-+]?([\d.]+) *(sec|min|hour|day|week|mon|year)`)

// isOffset reports whether a literal moves a date or a time. A number that is added within a comparison may do so.
func (l literal) isOffset() bool {
	isAdded := l.isCompared() && (l.Before == "+" || l.Before == "-") && l.After != "*"
	return isAdded || l.Before == "INTERVAL" || timeSpan.MatchString(l.inner)
}

// isPlainStep reports whether an offset is one day, month or year, and not also how far the tick is into a period.
func (d *drafter) isPlainStep(l literal) bool {
	step := strings.ToLower(strings.TrimLeft(l.inner, "+-"))
	if l.Before == "INTERVAL" && plainNumber.MatchString(step) {
		step += " " + strings.ToLower(l.After)
	}
	isSecondDay := func(day time.Time) bool { return day.Day() == 2 || day.Weekday() == time.Tuesday }
	switch strings.TrimSuffix(step, "s") {
	case "1", "1 day":
		fromYesterday := mentions(l.query.written, "yesterday") && isSecondDay(d.yesterday())
		return !isSecondDay(d.Vars.Today()) && !fromYesterday && !d.mayMeanAnotherDay(d.yesterday())
	case "1 month":
		isSecondOfQuarter := d.Vars.Today().Month()%3 == 2
		return !isSecondOfQuarter
	case "1 year":
		return true
	}
	return false
}

var (
	// fixedParts are the two ends of a day, the first day of a period that a variable gives, and SQLite's edges of a period.
	fixedParts = regexp.MustCompile(`(^|[ T])(00:00|23:59|24:00)[0-9:.]*(Z| ?\+00(:?00)?\b)?|_(-01)+\b|^weekday [01]$|^start of \w+$`)
	anyDate    = regexp.MustCompile(`\d{4}-\d\d-\d\d`)
	numberWord = regexp.MustCompile(`\d+(:\d\d)?`)
)

// mayHaveRead reports whether the model could have taken a value from its notes, its documents or another tool.
func (d *drafter) mayHaveRead(l literal, text string) bool {
	return d.Recalls && l.isEquated() || slices.ContainsFunc(d.otherResults, func(result string) bool {
		return mentions(result, text) || resembles(text, result)
	})
}

// mayBeSupplied reports whether the tick, a fact or an earlier result could have given the model a text.
func (d *drafter) mayBeSupplied(text string) bool {
	text = anyDate.ReplaceAllStringFunc(text, func(written string) string {
		date, err := time.Parse(time.DateOnly, written)
		if err == nil && (d.distanceOf(date).isTooFar() || mentions(d.task, written)) {
			return "_"
		}
		return written
	})
	return d.hasTime(text) || d.resemblesFact(text) || d.anyCell(func(cell string) bool { return resembles(text, cell) })
}

// hasTime reports whether a text has a time in words, or digits that the task does not have. Any digits may be a part of a date.
func (d *drafter) hasTime(text string) bool {
	found := slices.Concat(spokenTime.FindAllString(text, -1), numberWord.FindAllString(strings.TrimSuffix(text, ":00"), -1))
	return slices.ContainsFunc(found, func(written string) bool { return !mentions(d.task, written) })
}

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }
