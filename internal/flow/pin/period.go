package pin

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/internal/i18n"
	"belfry/internal/source/sqlread"
)

// This file is about runs that are told their period, as by the parameters year and month. Their dates need not follow the tick.

var (
	// nameOfPeriod is a part of the name of a value that says when, or for how long.
	nameOfPeriod = regexp.MustCompile(`(?i)year|month|week|day|date|period|quarter|jahr|monat|woche|tage|datum|zeitraum|quartal|` +
		`[._ -](from|since|until|tag|von|seit|bis)$|연도|년|월|일수|날짜|기간|분기`)
	nameOfMonth = regexp.MustCompile(`(?i)[._](m|mm|mo)$|month|monat|월`)
	// periodValue is a date, a year, or words such as "last month".
	periodValue = regexp.MustCompile(`(?i)\b20\d\d\b|\b[myq]td\b|yesterday|today|daily|week|month|quarter|year|` +
		`gestern|heute|täglich|woche|monat|quartal|jahr|어제|지난`)
)

// isToldItsPeriod reports whether a parameter, or a value that the prompt has, may be where the model took a date from:
// it sounds like a period, or it is a number that no query has.
func (d *drafter) isToldItsPeriod() bool {
	return slices.ContainsFunc(d.facts, func(f fact) bool {
		if !f.named && !strings.HasPrefix(f.variable, "params.") {
			return false
		}
		_, err := strconv.Atoi(f.text)
		isUnusedNumber := f.named && err == nil && !d.isInSomeCall(f)
		return isUnusedNumber || nameOfPeriod.MatchString(f.variable) || periodValue.MatchString(f.text) || spokenTime.MatchString(f.text)
	})
}

// isInSomeCall reports whether the model wrote a fact into a call, by its name or as a whole value.
func (d *drafter) isInSomeCall(f fact) bool {
	alone := regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(f.text) + `($|[^\w-])`)
	return slices.ContainsFunc(d.Calls, func(call Call) bool {
		return strings.Contains(call.Arguments, f.variable) || alone.MatchString(call.Arguments)
	})
}

// givenYear is the template of the fact that is a date's year, or empty.
func (d *drafter) givenYear(date time.Time) string {
	for _, f := range d.facts {
		if f.text == date.Format("2006") {
			return braces(f.variable)
		}
	}
	return ""
}

// givenMonth is the template that writes a date's month from the facts, as in 2026-11, or empty.
func (d *drafter) givenMonth(date time.Time) string {
	year := d.givenYear(date)
	for _, f := range d.facts {
		number, _ := strconv.Atoi(f.text)
		switch {
		case f.text == date.Format("2006-01"):
			return braces(f.variable)
		case year != "" && number == int(date.Month()) && nameOfMonth.MatchString(f.variable):
			return year + "-" + braces(f.variable)
		}
	}
	return ""
}

// givenDates reads a month or a day as the period that the run is given, or as one of that period's edges.
func (d *drafter) givenDates(n notation, date time.Time, l literal) []reading {
	month := d.givenMonth(date)
	year := d.givenYear(date)
	given := func(template string) []reading {
		return []reading{templateReading(template, i18n.Say("The date that the run is given"), template, false)}
	}
	switch {
	case n.layout == "2006-01" && strings.Contains(month, "}}-{{"):
		return given(month)
	case n.layout != time.DateOnly:
		return nil
	case month != "" && date.Day() == 1:
		return given(month + "-01")
	case month == "" && year != "" && slices.Contains([]string{"01-01", "12-31"}, date.Format("01-02")):
		return given(year + date.Format("-01-02"))
	case !isDate(l.inner) || l.Before == "DATE" || l.Before == "TIMESTAMP":
		// Only a whole string can give way to a calculation.
		return nil
	case month != "" && date.AddDate(0, 0, 1).Day() == 1:
		last := afterMonth(l.query.database.Engine, month, true)
		return []reading{{Choice: Choice{Key: "given_month_end", Meaning: i18n.Say("The last day of the month that the run is given"), Text: last}}}
	}
	if before := d.givenMonth(date.AddDate(0, 0, -1)); before != "" && date.Day() == 1 {
		next := afterMonth(l.query.database.Engine, before, false)
		return []reading{{Choice: Choice{Key: "given_month_after", Meaning: i18n.Say("The day after the month that the run is given"), Text: next}}}
	}
	return nil
}

// afterMonth is the SQL for the day after a month, or with dayBefore for the month's last day.
func afterMonth(engine sqlread.Kind, month string, dayBefore bool) string {
	first := "'" + month + "-01'"
	if own := engine.Warehouse(); own != nil {
		return fmt.Sprintf(lo.Ternary(dayBefore, own.EndOfMonth, own.NextMonth), first)
	}
	switch engine {
	case sqlread.Postgres:
		return "CAST(CAST(" + first + " AS date) + INTERVAL '1 month" + lo.Ternary(dayBefore, " -1 day", "") + "' AS date)"
	case sqlread.MySQL:
		return lo.Ternary(dayBefore, "LAST_DAY("+first+")", "DATE_ADD("+first+", INTERVAL 1 MONTH)")
	default:
		return "date(" + first + ", '+1 month'" + lo.Ternary(dayBefore, ", '-1 day'", "") + ")"
	}
}
