package pin

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"belfry/internal/i18n"
	"belfry/internal/source/sqltmpl"
)

// This file is about runs that are told their period, as by the parameters year and month. Their dates need not follow the tick.

var (
	// nameOfPeriod is the name of a value that says when, or for how long.
	nameOfPeriod = regexp.MustCompile(`(?i)(^|[._ -])(years?|months?|weeks?|days?|date|period|quarter|from|since|until|` +
		`jahre?|monate?|wochen?|tage?|datum|zeitraum|quartal|von|seit|bis)($|[._ -])|연도|년|월|일수|날짜|기간|분기`)
	// periodValue is a date, a year, or words such as "last month".
	periodValue = regexp.MustCompile(`(?i)\b20\d\d\b|\b(yesterday|today|week|month|quarter|year|[myq]td|gestern|heute|woche|monat|quartal|jahr)\b|어제|지난`)
)

// isToldItsPeriod reports whether a parameter, or a value that the prompt has, may be where the model took a date from.
func (d *drafter) isToldItsPeriod() bool {
	return slices.ContainsFunc(d.facts, func(f fact) bool {
		wasRead := f.named || strings.HasPrefix(f.variable, "params.")
		return wasRead && (nameOfPeriod.MatchString(f.variable) || periodValue.MatchString(f.text))
	})
}

// factDate writes a month, or a day in it, from the facts that give its year and its month.
func (d *drafter) factDate(n notation, date time.Time) []reading {
	if !strings.HasPrefix(n.layout, "2006-01") {
		return nil
	}
	day := date.Format(strings.TrimPrefix(n.layout, "2006-01"))
	var year, month string
	for _, f := range d.facts {
		number, _ := strconv.Atoi(f.text)
		switch {
		case f.text == date.Format("2006-01") && day != "":
			return []reading{dateFromFacts(braces(f.variable) + day)}
		case number == date.Year():
			year = braces(f.variable)
		case number == int(date.Month()) && sqltmpl.NamesMonthOrDay(f.variable):
			month = braces(f.variable)
		}
	}
	if year == "" || month == "" {
		return nil
	}
	return []reading{dateFromFacts(year + "-" + month + day)}
}

func dateFromFacts(template string) reading {
	return templateReading(template, i18n.Say("The date that the run is given"), template, false)
}
