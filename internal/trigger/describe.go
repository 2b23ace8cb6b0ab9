package trigger

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Describe says in words when the trigger fires, such as "Weekdays at 09:00, Berlin time".
// The language is en, de or ko, with or without a region; any other reads as English.
func (t *Trigger) Describe(language string) string {
	w := wordsFor(language)
	var text string
	// local says that the zone matters to the reader.
	local := true
	switch t.spec.Kind {
	case Cron:
		text, local = w.cron(t.cron)
	case Interval:
		text = w.every(t.spec.Every)
		local = false
	case Once:
		at := t.spec.At.In(t.location)
		timeOfDay := int64(at.Hour())*hour + int64(at.Minute())*minute + int64(at.Second())*second
		text = fmt.Sprintf(w.once, w.date(at), clock(timeOfDay))
	case BusinessDay:
		timeOfDay, _ := parseTimeOfDay(t.spec.TimeOfDay)
		text = fmt.Sprintf(w.daysAt, fmt.Sprintf(w.ofEveryMonth, w.businessDay(t.spec.Nth)), clock(timeOfDay))
	case Event:
		return w.onEvent(t.spec.Event)
	}
	parts := []string{text}
	if local {
		parts = append(parts, w.zone(t.location.String()))
	}
	return capitalize(strings.Join(append(parts, t.remarks(w)...), ", "))
}

func (t *Trigger) remarks(w *words) []string {
	var remarks []string
	if country := strings.ToUpper(t.spec.HolidayCountry); country != "" && t.spec.Kind == BusinessDay {
		remarks = append(remarks, fmt.Sprintf(w.withHolidays, country))
	} else if country != "" {
		remarks = append(remarks, fmt.Sprintf(w.exceptHolidays, country))
	}
	if n := len(t.spec.SkipDates); n > 0 {
		remarks = append(remarks, w.exceptDates.of(n))
	}
	if t.spec.Jitter > 0 {
		remarks = append(remarks, fmt.Sprintf(w.jitter, w.duration(t.spec.Jitter)))
	}
	if t.Slowed() {
		remarks = append(remarks, fmt.Sprintf(w.slowed, w.every(t.slowedTo)))
	}
	return remarks
}

var units = [...]time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second, time.Millisecond}

// inUnits returns d in the largest of units that divides it.
func inUnits(d time.Duration) (n, unit int) {
	for unit < len(units)-1 && d%units[unit] != 0 {
		unit++
	}
	return int(d / units[unit]), unit
}

func (w *words) duration(d time.Duration) string {
	n, unit := inUnits(d)
	return w.units[unit].of(n)
}

func (w *words) every(d time.Duration) string {
	if n, unit := inUnits(d); n == 1 {
		return w.everyUnit[unit]
	}
	return fmt.Sprintf(w.everyN, w.duration(d))
}

func (w *words) onEvent(name string) string {
	base, scheduleID, builtIn := RunEvent(name)
	if !builtIn {
		return fmt.Sprintf(w.event, name)
	}
	phrases := w.afterCompleted
	if base == RunFailed {
		phrases = w.afterFailed
	}
	if scheduleID == "" {
		return phrases.ofAny
	}
	return phrases.ofOne
}

func (w *words) zone(name string) string {
	if !strings.Contains(name, "/") || strings.HasPrefix(name, "Etc/") {
		return name
	}
	city := strings.ReplaceAll(name[strings.LastIndex(name, "/")+1:], "_", " ")
	if own, ok := w.cities[city]; ok {
		city = own
	}
	return fmt.Sprintf(w.cityTime, city)
}

func (w *words) list(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + w.and + items[len(items)-1]
}

// ranges names the values, with each run of three or more as a range.
func (w *words) ranges(values []int, name func(int) string) []string {
	var items []string
	for i := 0; i < len(values); i++ {
		end := i
		for end+1 < len(values) && values[end+1] == values[end]+1 {
			end++
		}
		if end-i < 2 {
			items = append(items, name(values[i]))
			continue
		}
		items = append(items, fmt.Sprintf(w.through, name(values[i]), name(values[end])))
		i = end
	}
	return items
}

func (w *words) numbers(s set) string { return w.list(w.ranges(s.values(), strconv.Itoa)) }

func clock(timeOfDay int64) string {
	if timeOfDay%minute != 0 {
		return utc(timeOfDay).Format(time.TimeOnly)
	}
	return utc(timeOfDay).Format("15:04")
}

func capitalize(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}
