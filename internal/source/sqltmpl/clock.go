package sqltmpl

import (
	"regexp"
	"slices"
	"strings"

	"belfry/internal/source/sqlread"
	"belfry/internal/source/sqlread/warehouse"
)

// Clock is a place where a query asks the database for the date or the time.
type Clock struct {
	Span
	// Probe is a query for the date that this clock shows.
	Probe string
	// Day is set when only a date is read: it is the same expression with a day of the tick.
	Day string
	// Local and UTC are set otherwise: the same expression with the tick in the schedule's zone, and with the tick in UTC.
	// Local is empty where the query says that it wants UTC, or reads an instant that has its zone.
	Local, UTC string
	// ForDate says that the query seems to take a date from the time, so that Local is more likely meant.
	ForDate bool
	// Doubtful marks a string such as 'today', which is a date only when the column beside it is one.
	Doubtful bool
}

// Clocks lists the readings of the clock in a query, in order.
func Clocks(kind sqlread.Kind, query string) []Clock {
	tokens := parse(kind, query)
	clockAt := tokens.sqliteClock
	switch kind {
	case sqlread.Postgres:
		clockAt = tokens.postgresClock
	case sqlread.MySQL:
		clockAt = tokens.mysqlClock
	}
	if own := kind.Warehouse(); own != nil {
		clockAt = func(at int) (Clock, bool) { return tokens.warehouseClock(own.Dialect, at) }
	}
	var clocks []Clock
	for at := range tokens {
		clock, found := clockAt(at)
		if found && !tokens.isName(at) {
			clocks = append(clocks, clock)
		}
	}
	slices.SortFunc(clocks, func(a, b Clock) int { return a.Start - b.Start })
	return clocks
}

// isName reports whether a word is the name of a column, as in AS current_date or s.current_date.
func (s statement) isName(at int) bool {
	return s.is(at-1, "AS") || s.is(at-1, ".") && !s.is(at+1, "(")
}

// call is the span of a word with its parentheses, if it has any.
func (s statement) call(at int) Span {
	if s.is(at+1, "(") {
		return Span{s[at].start, s[s.closing(at+1)].end}
	}
	return Span{s[at].start, s[at].end}
}

// moment is the clock whose expression is form, with the tick in place of its ?.
func moment(span Span, probe, form string) Clock {
	return Clock{
		Span:  span,
		Probe: probe,
		Local: strings.Replace(form, "?", "{{scheduled_at}}", 1),
		UTC:   strings.Replace(form, "?", "{{scheduled_at_utc}}", 1),
	}
}

const (
	sessionDate = "SELECT CURRENT_DATE"
	utcDate     = "SELECT UTC_DATE()"
	localDate   = "SELECT date('now', 'localtime')"
)

// shiftsZone finds the modifiers with which a SQLite query moves the clock from UTC to another zone.
var shiftsZone = regexp.MustCompile(`localtime|'[-+]?[\d.]+ (hour|minute)|'[-+]\d\d:\d\d`)

func (s statement) sqliteClock(at int) (Clock, bool) {
	switch s.word(at) {
	case "CURRENT_DATE":
		return Clock{Span: s.call(at), Probe: sessionDate, Day: "{{date}}"}, true
	case "CURRENT_TIMESTAMP":
		return moment(s.call(at), sessionDate, "?"), true
	case "CURRENT_TIME":
		return moment(s.call(at), sessionDate, "time(?)"), true
	case "DATE", "TIME", "DATETIME", "JULIANDAY", "UNIXEPOCH", "STRFTIME", "TIMEDIFF":
		if s.is(at+1, "(") {
			return s.sqliteCall(at)
		}
	}
	return Clock{}, false
}

func (s statement) sqliteCall(at int) (Clock, bool) {
	span, form, found := s.sqliteNow(at)
	if !found {
		return Clock{}, false
	}
	whole := s.text(at, s.closing(at+1))
	probe := sessionDate
	if strings.Contains(whole, "localtime") {
		probe = localDate
	}
	shifted := shiftsZone.MatchString(whole)
	if s.is(at, "DATE") && !shifted {
		return Clock{Span: span, Probe: probe, Day: strings.Replace(form, "?", "{{date}}", 1)}, true
	}
	clock := moment(span, probe, form)
	if s.is(at, "UNIXEPOCH") || strings.Contains(whole, "localtime") {
		clock.Local = ""
	}
	return clock, true
}

// sqliteNow finds the time that a date function is given, if that is the present: 'now', or none at all.
func (s statement) sqliteNow(at int) (span Span, form string, found bool) {
	arguments := s.arguments(at + 1)
	end := s[s.closing(at+1)]
	for _, argument := range arguments {
		if s.is(argument, "'NOW'") {
			return Span{s[argument].start, s[argument].end}, "?", true
		}
	}
	switch {
	case len(arguments) == 0:
		return Span{end.start, end.end}, "?)", true
	case len(arguments) == 1 && s.is(at, "STRFTIME"):
		return Span{end.start, end.end}, ", ?)", true
	case len(arguments) == 1 && s.is(arguments[0], "'SUBSEC'", "'SUBSECOND'"):
		return Span{s[arguments[0]].start, s[arguments[0]].end}, "?, 'subsec'", true
	}
	return Span{}, "", false
}

// postgresDays are the strings that PostgreSQL reads as days.
var postgresDays = map[string]string{"'TODAY'": "'{{date}}'", "'YESTERDAY'": "'{{yesterday}}'", "'TOMORROW'": "'{{days_ago.-1}}'"}

func (s statement) postgresClock(at int) (Clock, bool) {
	called := s.is(at+1, "(")
	switch s.word(at) {
	case "CURRENT_DATE":
		return Clock{Span: s.call(at), Probe: sessionDate, Day: "CAST({{date}} AS date)"}, true
	case "CURRENT_TIMESTAMP":
		return s.postgresInstant(at), true
	case "NOW", "TRANSACTION_TIMESTAMP", "STATEMENT_TIMESTAMP", "CLOCK_TIMESTAMP", "TIMEOFDAY":
		return s.postgresInstant(at), called
	case "LOCALTIMESTAMP":
		return moment(s.call(at), sessionDate, "CAST(? AS timestamp)"), true
	case "CURRENT_TIME", "LOCALTIME":
		return moment(s.call(at), sessionDate, "CAST(? AS time)"), true
	case "AGE":
		// With one argument it counts from today.
		if called && len(s.arguments(at+1)) == 1 {
			return Clock{Span: Span{s[at].start, s[at+1].end}, Probe: sessionDate, Day: "age(CAST({{date}} AS timestamp), "}, true
		}
	case "'NOW'", "'TODAY'", "'YESTERDAY'", "'TOMORROW'":
		return s.postgresWord(at)
	}
	return Clock{}, false
}

// postgresInstant reads now() and its like. The tick in UTC is the same instant, but a date is taken from that
// in the session's zone. So it is the only reading only where the query names a zone.
func (s statement) postgresInstant(at int) Clock {
	clock := Clock{Span: s.call(at), Probe: sessionDate, UTC: "CAST({{scheduled_at_utc}} AS timestamptz)"}
	if s.is(at-1, ".") && s.is(at-2, "PG_CATALOG") {
		clock.Start = s[at-2].start
	}
	next := at + 1
	if s.is(next, "(") {
		next = s.closing(next) + 1
	}
	if s.is(next, "AT") {
		return clock
	}
	clock.Local = "CAST({{scheduled_at}} AS timestamp)"
	namesZone := false
	takesDate := false
	for i := range s {
		namesZone = namesZone || s.is(i, "ZONE", "TIMEZONE")
		takesDate = takesDate || s.is(i, "DATE", "DATE_TRUNC", "DATE_PART", "EXTRACT", "TO_CHAR")
	}
	clock.ForDate = takesDate && !namesZone
	return clock
}

// postgresWord reads a string such as 'today', which may be a label as well as a date.
func (s statement) postgresWord(at int) (Clock, bool) {
	timeTypes := []string{"DATE", "TIMESTAMP", "TIMESTAMPTZ"}
	typed := s.is(at-1, timeTypes...) || s.is(at-1, "(") && s.is(at-2, "DATE") || s.is(at+1, "::", "AS") && s.is(at+2, timeTypes...)
	operator, _ := s.comparison(at)
	if !typed && (operator == "" || operator == "LIKE" || s.is(at+1, "::")) {
		return Clock{}, false
	}
	span := Span{s[at].start, s[at].end}
	if s.is(at, "'NOW'") {
		clock := moment(span, sessionDate, "'?'")
		clock.Doubtful = !typed
		return clock, true
	}
	return Clock{Span: span, Probe: sessionDate, Day: postgresDays[s.word(at)], Doubtful: !typed}, true
}

func (s statement) mysqlClock(at int) (Clock, bool) {
	span := s.call(at)
	called := s.is(at+1, "(")
	switch s.word(at) {
	case "CURRENT_DATE", "CURDATE":
		return Clock{Span: span, Probe: sessionDate, Day: "CAST({{date}} AS DATE)"}, called || s.is(at, "CURRENT_DATE")
	case "NOW", "SYSDATE":
		return moment(span, sessionDate, "CAST(? AS DATETIME)"), called
	case "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP":
		return moment(span, sessionDate, "CAST(? AS DATETIME)"), true
	case "CURRENT_TIME", "CURTIME":
		return moment(span, sessionDate, "TIME(?)"), called || s.is(at, "CURRENT_TIME")
	case "UTC_DATE":
		return Clock{Span: span, Probe: utcDate, UTC: "DATE({{scheduled_at_utc}})"}, true
	case "UTC_TIME":
		return Clock{Span: span, Probe: utcDate, UTC: "TIME({{scheduled_at_utc}})"}, true
	case "UTC_TIMESTAMP":
		return Clock{Span: span, Probe: utcDate, UTC: "CAST({{scheduled_at_utc}} AS DATETIME)"}, true
	case "UNIX_TIMESTAMP":
		return Clock{Span: span, Probe: utcDate, UTC: "TIMESTAMPDIFF(SECOND, '1970-01-01', {{scheduled_at_utc}})"}, called && s.is(at+2, ")")
	}
	return Clock{}, false
}

func (s statement) warehouseClock(dialect warehouse.Dialect, at int) (Clock, bool) {
	const probe = "SELECT CURRENT_DATE()"
	word := s.word(at)
	// Without its parentheses, a word such as today is a column's name.
	isClock := s.is(at+1, "(") || strings.HasPrefix(word, "CURRENT_")
	if day, found := dialect.Days[word]; found {
		return Clock{Span: s.call(at), Probe: probe, Day: day}, isClock
	}
	form, found := dialect.Times[word]
	return Clock{Span: s.call(at), Probe: probe, UTC: strings.Replace(form, "?", "{{scheduled_at_utc}}", 1)}, found && isClock
}
