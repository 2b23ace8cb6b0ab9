package trigger

import (
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	cron "github.com/netresearch/go-cron"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
)

const maxExpression = 1000

var (
	parser = cron.MustNewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow |
		cron.DowNth | cron.DowLast | cron.DomL | cron.DowOrDom | cron.StrictDays | cron.LenientSteps).
		WithMaxSearchYears(50)
	expressions = newCache[string, *expression](8192)

	shorthands = map[string]string{
		"@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *", "@monthly": "0 0 1 * *", "@weekly": "0 0 * * 0",
		"@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@hourly": "0 * * * *",
		"hourly": "0 * * * *", "daily": "0 9 * * *", "weekdays": "0 9 * * 1-5", "weekly": "0 9 * * 1", "monthly": "0 9 1 * *",
	}

	lastWeekday = regexp.MustCompile(`(?i)\b([0-7]|sun|mon|tue|wed|thu|fri|sat)L\b`)
)

// cronField is the grammar of one field. The library alone takes more than Belfry documents.
type cronField struct {
	name, values string
	item         *regexp.Regexp
}

func newCronField(name, values, value, extra string) cronField {
	item := `(?i)^((\*|` + value + `(-` + value + `)?)(/\d+)?` + extra + `)$`
	return cronField{name, values, regexp.MustCompile(item)}
}

const weekdayValue = `(0?[0-7]|sun|mon|tue|wed|thu|fri|sat)`

// The places of the fields in an expression that has seconds.
const (
	minuteField = iota + 1
	hourField
	dayField
	_
	weekdayField
)

var cronFields = []cronField{
	newCronField("second", "0-59", `[0-5]?\d`, ""),
	newCronField("minute", "0-59", `[0-5]?\d`, ""),
	newCronField("hour", "0-23", `([01]?\d|2[0-3])`, ""),
	newCronField("day of the month", "1-31 or L", `(0?[1-9]|[12]\d|3[01])`, "|L"),
	newCronField("month", "1-12 or JAN-DEC", `(0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)`, ""),
	newCronField("weekday", "0-7, SUN-SAT, 5L or 1#2", weekdayValue, "|"+weekdayValue+"(L|#[1-5])"),
}

func (f cronField) check(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		_, step, stepped := strings.Cut(item, "/")
		switch {
		case item == "":
			return apperr.Invalid("", "the %s %q has an empty list item", i18n.Word(f.name), text)
		case !f.item.MatchString(item):
			return apperr.Invalid("", "%q is not a valid %s; use %s, as a list, a range or with a step", item, i18n.Word(f.name), f.values)
		case stepped && strings.Trim(step, "0") == "":
			return apperr.Invalid("", "the step of the %s %q must be at least 1", i18n.Word(f.name), item)
		}
	}
	return nil
}

// expression is a cron expression as a series of wall-clock times.
type expression struct {
	spec                    *cron.SpecSchedule
	seconds, minutes, hours set
	// anyDay and anyWeekday say that the field is * or ?, and so leaves the choice to the other.
	anyDay, anyWeekday bool
	fixedTime          bool
	shortestGap        func() int64
}

func parseCron(text string) (*expression, error) {
	if e, ok := expressions.Get(text); ok {
		return e, nil
	}
	fields, err := splitCron(text)
	if err != nil {
		return nil, err
	}
	fields[weekdayField] = lastWeekday.ReplaceAllString(fields[weekdayField], "${1}#L")
	parsed, err := parser.Parse(strings.Join(fields, " "))
	spec, ok := parsed.(*cron.SpecSchedule)
	if err != nil || !ok {
		return nil, apperr.Invalid("", "is not a valid cron expression: %v", err)
	}
	e := &expression{
		spec:       spec,
		seconds:    setOf(spec.Second),
		minutes:    setOf(spec.Minute),
		hours:      setOf(spec.Hour),
		anyDay:     fields[dayField] == "*",
		anyWeekday: fields[weekdayField] == "*",
		fixedTime:  fields[minuteField][0] != '*' && fields[hourField][0] != '*',
	}
	e.shortestGap = sync.OnceValue(e.measureGap)
	if _, ok := e.first(0); !ok {
		return nil, apperr.Invalid("", "can never fire: none of its months has such a day")
	}
	expressions.Add(text, e)
	return e, nil
}

// splitCron returns the six checked fields of an expression or shorthand.
func splitCron(text string) ([]string, error) {
	if err := apperr.Text("", text, maxExpression); err != nil {
		return nil, err
	}
	if long, ok := shorthands[strings.ToLower(strings.TrimSpace(text))]; ok {
		text = long
	}
	fields := strings.Fields(text)
	switch len(fields) {
	case 5:
		fields = slices.Insert(fields, 0, "0")
	case 6:
	default:
		return nil, apperr.Invalid("", "needs 5 fields (minute, hour, day, month, weekday), 6 with seconds first, "+
			"or a shorthand such as daily; it has %d", len(fields))
	}
	for i, field := range cronFields {
		if fields[i] == "?" && (i == dayField || i == weekdayField) {
			fields[i] = "*"
		}
		if err := field.check(fields[i]); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func (e *expression) first(from int64) (int64, bool) {
	tick := e.spec.Next(utc(ceilTo(from, second)).Add(-time.Second))
	return tick.UnixMilli(), !tick.IsZero()
}

func (e *expression) count(from, to int64) int {
	n := 0
	for tick, ok := e.first(from); ok && tick < to; {
		date := floorTo(tick, day)
		n += e.timesBefore(min(to-date, day)) - e.timesBefore(tick-date)
		tick, ok = e.first(date + day)
	}
	return n
}

// timesBefore counts the expression's times of day that come before the given one.
func (e *expression) timesBefore(timeOfDay int64) int {
	seconds := int(ceilTo(timeOfDay, second) / second)
	h := seconds / 3600
	m := seconds / 60 % 60
	s := seconds % 60
	n := e.hours.below(h) * e.minutes.size() * e.seconds.size()
	if e.hours.has(h) {
		n += e.minutes.below(m) * e.seconds.size()
		if e.minutes.has(m) {
			n += e.seconds.below(s)
		}
	}
	return n
}

// times returns the expression's times of day, in order.
func (e *expression) times() []int64 {
	var times []int64
	minutes, seconds := e.minutes.values(), e.seconds.values()
	for _, h := range e.hours.values() {
		for _, m := range minutes {
			for _, s := range seconds {
				times = append(times, int64(h)*hour+int64(m)*minute+int64(s)*second)
			}
		}
	}
	return times
}

// measureGap returns the shortest wall time between two ticks.
func (e *expression) measureGap() int64 {
	times := e.times()
	gap := horizon
	for i := 1; i < len(times); i++ {
		gap = min(gap, times[i]-times[i-1])
	}
	// From the last tick of a day to the first of a later one. Weekdays and dates repeat in 28 years.
	overnight := day + times[0] - times[len(times)-1]
	for tick, ok := e.first(0); ok && tick < 28*366*day && gap > overnight; {
		last := floorTo(tick, day) + times[len(times)-1]
		tick, ok = e.first(last + 1)
		if ok {
			gap = min(gap, tick-last)
		}
	}
	return gap
}

// set holds the values of one cron field, a bit each.
type set uint64

// setOf drops the top bit, with which the library marks a *.
func setOf(field uint64) set { return set(field &^ (1 << 63)) }

func (s set) has(n int) bool  { return s&(1<<n) != 0 }
func (s set) size() int       { return bits.OnesCount64(uint64(s)) }
func (s set) below(n int) int { return (s & (1<<n - 1)).size() }

func (s set) values() []int {
	var values []int
	for ; s != 0; s &= s - 1 {
		values = append(values, bits.TrailingZeros64(uint64(s)))
	}
	return values
}
