package pin

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"belfry/internal/i18n"
)

// farYears is how many years from the tick a date may lie and still be counted from it.
const farYears = 5

var (
	// countsDays finds a task that looks back by days or weeks, and businessDay one that leaves some days out.
	countsDays  = regexp.MustCompile(`(?i)days|weeks|\d-(day|week)|tage|wochen|\d ?[일주]`)
	businessDay = regexp.MustCompile(`(?i)(business|work|working|trading|banking|week)[ -]?day|(werk|arbeits|geschäfts|handels|börsen)tag|` +
		`영업 ?일|근무 ?일|업무 ?일|거래 ?일|평일`)
)

// day is a variable that gives a certain date in this run.
type day struct {
	variable string
	meaning  i18n.Text
	likely   bool
}

func (d *drafter) zone() *time.Location { return cmp.Or(d.Vars.Location, time.UTC) }

// distance says how many days, weeks, months, quarters and years a date lies before the tick, by the calendar.
type distance struct{ days, weeks, months, quarters, years int }

func (d *drafter) distanceOf(date time.Time) distance {
	today := d.Vars.Today()
	days := int((today.Unix() - date.Unix()) / 86400)
	sinceMonday := func(t time.Time) int { return (int(t.Weekday()) + 6) % 7 }
	quarter := func(t time.Time) int { return (int(t.Month()) - 1) / 3 }
	years := today.Year() - date.Year()
	return distance{
		days:     days,
		weeks:    (days - sinceMonday(today) + sinceMonday(date)) / 7,
		months:   12*years + int(today.Month()-date.Month()),
		quarters: 4*years + quarter(today) - quarter(date),
		years:    years,
	}
}

func (far distance) isTooFar() bool { return far.years > farYears || far.years < -1 }

// daysFor lists the variables that give a date in this run, and that a report might mean by it.
func (d *drafter) daysFor(date time.Time) []day {
	far := d.distanceOf(date)
	if far.isTooFar() {
		return nil
	}
	days := d.edgesFor(date, far)
	isEdge := len(days) > 0
	if far.weeks >= -1 && (far.weeks <= 1 || far.weeks <= 13 && !isEdge) {
		days = append(days, d.edges(date, far.weeks, false, "weeks_ago", "week_end", weekName(far.weeks))...)
	}
	days = append(days, d.startsOfYesterday(date)...)
	if (far.days > 1 || d.mayMeanAnotherDay(date)) && d.gives("business_days_ago.1", date) {
		days = append(days, day{variable: "business_days_ago.1", meaning: i18n.Say("The business day before the tick (Monday to Friday)")})
	}
	if !isEdge || far.days <= 31 || countsDays.MatchString(d.task) {
		days = slices.Insert(days, 0, daysAgo(far.days, far.days == 0 || far.days == 1))
	}
	return days
}

func (d *drafter) gives(variable string, date time.Time) bool {
	return d.Vars.Lookup(variable).Text == date.Format(time.DateOnly)
}

// mayMeanAnotherDay reports whether a date may be a business day or the day of the previous tick, whose distance from the tick varies.
func (d *drafter) mayMeanAnotherDay(date time.Time) bool {
	return businessDay.MatchString(d.task) || d.SkipsDays && date.Equal(d.PreviousDay)
}

// startsOfYesterday reads a date as the start of a period so far. On a period's first day, that is the period before the tick's.
func (d *drafter) startsOfYesterday(date time.Time) []day {
	candidates := []day{
		{variable: "yesterday.week_start", meaning: i18n.Say("The first day of %s", i18n.Say("yesterday's week"))},
		{variable: "yesterday.month_start", meaning: i18n.Say("The first day of %s", i18n.Say("yesterday's month"))},
		{variable: "yesterday.quarter_start", meaning: i18n.Say("The first day of %s", i18n.Say("yesterday's quarter"))},
		{variable: "yesterday.year_start", meaning: i18n.Say("The first day of %s", i18n.Say("yesterday's year"))},
	}
	return slices.DeleteFunc(candidates, func(c day) bool { return !d.gives(c.variable, date) })
}

// edgesFor reads a date as the first or the last day of a month, a quarter or a year.
// The first of January is the start of a month too, but hardly of "the month 11 months ago".
func (d *drafter) edgesFor(date time.Time, far distance) []day {
	years := d.edges(date, far.years, far.years <= 1, "years_ago", "year_end", yearName(far.years))
	var quarters []day
	if far.quarters <= 1 || len(years) == 0 || far.quarters == 4 {
		quarters = d.edges(date, far.quarters, false, "quarters_ago", "quarter_end", quarterName(far.quarters))
	}
	var months []day
	usual := far.months >= -1 && far.months <= 3 || far.months == 12 || far.months == 13
	if usual || len(years) == 0 {
		months = d.edges(date, far.months, far.months == 1, "months_ago", "month_end", monthName(far.months))
	}
	return slices.Concat(months, quarters, years)
}

// edges reads a date as the first or the last day of the period that lies n before the tick's.
func (d *drafter) edges(date time.Time, n int, likely bool, first, last string, period i18n.Text) []day {
	candidates := []day{
		{fmt.Sprint(first, ".", n), i18n.Say("The first day of %s", period), likely},
		{fmt.Sprint(last, ".", n), i18n.Say("The last day of %s", period), likely},
	}
	return slices.DeleteFunc(candidates, func(c day) bool { return !d.gives(c.variable, date) })
}

func daysAgo(n int, likely bool) day {
	variable := fmt.Sprint("days_ago.", n)
	switch {
	case n == 0:
		return day{"date", i18n.Say("The day of the tick"), likely}
	case n == 1:
		return day{"yesterday", i18n.Say("The day before the tick"), likely}
	case n == -1:
		return day{variable, i18n.Say("The day after the tick"), likely}
	case n < 0:
		return day{variable, i18n.Say("%d days after the tick", -n), likely}
	}
	return day{variable, i18n.Say("%d days before the tick", n), likely}
}

func weekName(n int) i18n.Text {
	return periodName(n, i18n.Say("the tick's week"), i18n.Say("the week before the tick's"), i18n.Mark("the week %d before the tick's"), i18n.Mark("the week %d after the tick's"))
}

func monthName(n int) i18n.Text {
	return periodName(n, i18n.Say("the tick's month"), i18n.Say("the month before the tick's"), i18n.Mark("the month %d before the tick's"), i18n.Mark("the month %d after the tick's"))
}

func quarterName(n int) i18n.Text {
	return periodName(n, i18n.Say("the tick's quarter"), i18n.Say("the quarter before the tick's"), i18n.Mark("the quarter %d before the tick's"), i18n.Mark("the quarter %d after the tick's"))
}

func yearName(n int) i18n.Text {
	return periodName(n, i18n.Say("the tick's year"), i18n.Say("the year before the tick's"), i18n.Mark("the year %d before the tick's"), i18n.Mark("the year %d after the tick's"))
}

func periodName(n int, present, previous i18n.Text, earlier, later string) i18n.Text {
	switch {
	case n == 0:
		return present
	case n == 1:
		return previous
	case n < 0:
		return i18n.Say(later, -n)
	}
	return i18n.Say(earlier, n)
}

// monthsFor lists the variables whose day lies in a month.
func (d *drafter) monthsFor(date time.Time) []day {
	far := d.distanceOf(date)
	if far.isTooFar() {
		return nil
	}
	days := []day{{fmt.Sprint("months_ago.", far.months), i18n.Say("Taken from %s", monthName(far.months)), far.months == 1}}
	if d.yesterday().Format("2006-01") == date.Format("2006-01") {
		days = append(days, ofYesterday())
	}
	return days
}

// yearsFor lists the variables whose day lies in a year. Early in January they part ways.
func (d *drafter) yearsFor(date time.Time) []day {
	far := d.distanceOf(date)
	if far.isTooFar() {
		return nil
	}
	days := []day{{variable: fmt.Sprint("years_ago.", far.years), meaning: i18n.Say("Taken from %s", yearName(far.years))}}
	if d.yesterday().Year() == date.Year() {
		days = append(days, ofYesterday())
	}
	if d.Vars.Lookup("months_ago.1.year").Text == date.Format("2006") {
		days = append(days, day{variable: "months_ago.1", meaning: i18n.Say("Taken from %s", monthName(1))})
	}
	return days
}

func (d *drafter) yesterday() time.Time { return d.Vars.Today().AddDate(0, 0, -1) }

func ofYesterday() day {
	return day{variable: "yesterday", meaning: i18n.Say("Taken from %s", i18n.Say("the day before the tick"))}
}
