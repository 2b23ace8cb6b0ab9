package table

import (
	"cmp"
	"strings"
	"time"

	"belfry/internal/tmpl"
)

// Moment is a cell that holds a day or a time.
type Moment struct {
	// Clock has the date and the time of day that a reader is to see. Its zone means nothing.
	Clock   time.Time
	DayOnly bool
}

// The ways in which databases write a time. Each also takes fractions of a second.
var (
	zonedLayouts = []string{"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05Z07:00:00"}
	localLayouts = []string{time.DateTime, "2006-01-02 15:04"}
)

// ReadTime reads a cell as a day or a time. A time that names its zone is moved to zone, and any other stays as it is.
func ReadTime(cell any, zone *time.Location) (Moment, bool) {
	text, _ := cell.(string)
	if len(text) < len(time.DateOnly) || text[4] != '-' {
		return Moment{}, false
	}
	if len(text) == len(time.DateOnly) {
		day, err := time.Parse(time.DateOnly, text)
		return Moment{Clock: day, DayOnly: true}, err == nil
	}
	text = strings.Replace(text, "T", " ", 1)
	for _, layout := range localLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			return Moment{Clock: at}, true
		}
	}
	for _, layout := range zonedLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			_, offset := at.In(cmp.Or(zone, time.UTC)).Zone()
			return Moment{Clock: at.UTC().Add(time.Duration(offset) * time.Second)}, true
		}
	}
	return Moment{}, false
}

// IsDay reports whether a cell holds a day, or midnight on the database's own clock.
func IsDay(cell any) bool {
	_, isTime := ReadTime(cell, time.UTC)
	if !isTime {
		return false
	}
	text, _ := cell.(string)
	clock := text[len(time.DateOnly):]
	if offset := strings.IndexAny(clock, "Z+-"); offset >= 0 {
		clock = clock[:offset]
	}
	return !strings.ContainsAny(clock, "123456789")
}

// Moment reads one of a column's cells as a day or a time. A day is not moved to zone, since it would become another:
// date_trunc gives December as midnight in the database's zone, which further west is still November.
func (c Column) Moment(cell any, zone *time.Location) (Moment, bool) {
	if text, _ := cell.(string); c.Type == TypeDate && IsDay(text) {
		return ReadTime(text[:len(time.DateOnly)], zone)
	}
	return ReadTime(cell, zone)
}

// In writes a moment in a language. Seconds and their fractions are shown only if there are any.
func (m Moment) In(language string) string {
	day := tmpl.Date(m.Clock, language)
	switch {
	case m.DayOnly:
		return day
	case m.Clock.Second() == 0 && m.Clock.Nanosecond() == 0:
		return day + m.Clock.Format(" 15:04")
	}
	return day + m.Clock.Format(" 15:04:05.999999")
}
