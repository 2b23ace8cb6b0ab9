package trigger

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// words holds the phrases of one language. Those with a % are formats for fmt.Sprintf.
type words struct {
	and, through string

	// units and everyUnit go from days to milliseconds.
	units     []plural
	everyUnit []string
	everyN    string

	daysAt, daysRhythm, pastHour, between string
	// field names some values of a field, and wholeField all of them.
	field, wholeField timeFields
	joinFields        func(parts []string) string

	// weekday starts with Sunday.
	weekday                        []string
	recurring                      func(weekday string) string
	weekdays, weekends, onWeekdays string
	// nth is "last", then "first" to "fifth".
	nth         []string
	lastDay     string
	dayOfMonth  func(n int) string
	businessDay func(nth int) string

	months                           []string
	ofEveryMonth, ofMonths, inMonths string

	date                        func(time.Time) string
	once, event                 string
	afterCompleted, afterFailed runEvent
	cityTime                    string
	// cities holds the names that differ from the zone's own.
	cities map[string]string

	exceptHolidays, withHolidays, jitter, slowed string
	exceptDates                                  plural
}

// runEvent describes an event of any schedule, and the same event of the one schedule that is followed.
type runEvent struct{ ofAny, ofOne string }

type timeFields struct{ second, minute, hour string }

type plural struct{ one, many string }

func (p plural) of(n int) string {
	if n == 1 {
		return fmt.Sprintf(p.one, n)
	}
	return fmt.Sprintf(p.many, n)
}

func wordsFor(language string) *words {
	base, _, _ := strings.Cut(strings.ToLower(language), "-")
	switch base {
	case "de":
		return &german
	case "ko":
		return &korean
	default:
		return &english
	}
}

var english = words{
	and: " and ", through: "%s to %s",
	units: []plural{
		{"%d day", "%d days"}, {"%d hour", "%d hours"}, {"%d minute", "%d minutes"},
		{"%d second", "%d seconds"}, {"%d millisecond", "%d milliseconds"},
	},
	everyUnit: []string{"every day", "every hour", "every minute", "every second", "every millisecond"},
	everyN:    "every %s",

	daysAt: "%s at %s", daysRhythm: "%s, %s", pastHour: "%s at minute %d", between: "%s from %s to %s",
	field:      timeFields{second: "second %s", minute: "minute %s", hour: "hour %s"},
	wholeField: timeFields{second: "every second", minute: "every minute", hour: "every hour"},
	joinFields: joinWith("at ", " of "),

	weekday:   []string{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"},
	recurring: func(weekday string) string { return weekday + "s" },
	weekdays:  "weekdays", weekends: "weekends", onWeekdays: "%s",
	nth:        []string{"last", "first", "second", "third", "fourth", "fifth"},
	lastDay:    "last day",
	dayOfMonth: englishOrdinal,
	businessDay: func(nth int) string {
		switch {
		case nth == 1:
			return "first business day"
		case nth == -1:
			return "last business day"
		case nth < 0:
			return englishOrdinal(-nth) + " last business day"
		}
		return englishOrdinal(nth) + " business day"
	},

	months: []string{
		"January", "February", "March", "April", "May", "June",
		"July", "August", "September", "October", "November", "December",
	},
	ofEveryMonth: "on the %s of every month", ofMonths: "on the %s of %s", inMonths: "%s in %s",

	date: func(t time.Time) string { return t.Format("2 January 2006") },
	once: "once, on %s at %s", event: "On the event %s", cityTime: "%s time",
	afterCompleted: runEvent{ofAny: "When a run of any schedule completes", ofOne: "When the schedule it follows completes"},
	afterFailed:    runEvent{ofAny: "When a run of any schedule fails", ofOne: "When the schedule it follows fails"},

	exceptHolidays: "except on public holidays (%s)", withHolidays: "allowing for public holidays (%s)",
	exceptDates: plural{"except on %d date", "except on %d dates"},
	jitter:      "up to %s later", slowed: "slowed to %s",
}

func englishOrdinal(n int) string {
	if n%10 < 1 || n%10 > 3 || n/10 == 1 {
		return strconv.Itoa(n) + "th"
	}
	return strconv.Itoa(n) + [...]string{"st", "nd", "rd"}[n%10-1]
}

var german = words{
	and: " und ", through: "%s bis %s",
	units: []plural{
		{"%d Tag", "%d Tage"}, {"%d Stunde", "%d Stunden"}, {"%d Minute", "%d Minuten"},
		{"%d Sekunde", "%d Sekunden"}, {"%d Millisekunde", "%d Millisekunden"},
	},
	everyUnit: []string{"täglich", "stündlich", "jede Minute", "jede Sekunde", "jede Millisekunde"},
	everyN:    "alle %s",

	daysAt: "%s um %s", daysRhythm: "%s, %s", pastHour: "%s zur Minute %d", between: "%s von %s bis %s",
	field:      timeFields{second: "Sekunde %s", minute: "Minute %s", hour: "Stunde %s"},
	wholeField: timeFields{second: "jeder Sekunde", minute: "jeder Minute", hour: "jeder Stunde"},
	joinFields: joinWith("zu ", " in "),

	weekday:   []string{"Sonntag", "Montag", "Dienstag", "Mittwoch", "Donnerstag", "Freitag", "Samstag"},
	recurring: func(weekday string) string { return strings.ToLower(weekday) + "s" },
	weekdays:  "montags bis freitags", weekends: "am Wochenende", onWeekdays: "%s",
	nth:        []string{"letzten", "ersten", "zweiten", "dritten", "vierten", "fünften"},
	lastDay:    "letzten Tag",
	dayOfMonth: func(n int) string { return strconv.Itoa(n) + "." },
	businessDay: func(nth int) string {
		switch {
		case nth == 1:
			return "ersten Arbeitstag"
		case nth == -1:
			return "letzten Arbeitstag"
		case nth == -2:
			return "vorletzten Arbeitstag"
		case nth < 0:
			return fmt.Sprintf("%d.-letzten Arbeitstag", -nth)
		}
		return fmt.Sprintf("%d. Arbeitstag", nth)
	},

	months: []string{
		"Januar", "Februar", "März", "April", "Mai", "Juni",
		"Juli", "August", "September", "Oktober", "November", "Dezember",
	},
	ofEveryMonth: "am %s jedes Monats", ofMonths: "am %s im %s", inMonths: "%s im %s",

	date: func(t time.Time) string { return t.Format("02.01.2006") },
	once: "einmalig am %s um %s", event: "Beim Ereignis %s", cityTime: "Ortszeit %s",
	afterCompleted: runEvent{ofAny: "Wenn ein beliebiger Zeitplan erfolgreich war", ofOne: "Wenn der vorangehende Zeitplan erfolgreich war"},
	afterFailed:    runEvent{ofAny: "Wenn ein beliebiger Zeitplan fehlschlägt", ofOne: "Wenn der vorangehende Zeitplan fehlschlägt"},
	cities: map[string]string{
		"Vienna": "Wien", "Zurich": "Zürich", "Brussels": "Brüssel", "Rome": "Rom", "Prague": "Prag",
		"Warsaw": "Warschau", "Copenhagen": "Kopenhagen", "Lisbon": "Lissabon", "Tokyo": "Tokio", "Singapore": "Singapur",
	},

	exceptHolidays: "außer an Feiertagen (%s)", withHolidays: "Feiertage (%s) berücksichtigt",
	exceptDates: plural{"außer an %d Tag", "außer an %d Tagen"},
	jitter:      "bis zu %s später", slowed: "gedrosselt auf %s",
}

var korean = words{
	and: ", ", through: "%s~%s",
	units: []plural{
		{"%d일", "%d일"}, {"%d시간", "%d시간"}, {"%d분", "%d분"}, {"%d초", "%d초"}, {"%d밀리초", "%d밀리초"},
	},
	everyUnit: []string{"매일", "매시간", "매분", "매초", "1밀리초마다"},
	everyN:    "%s마다",

	daysAt: "%s %s", daysRhythm: "%s %s", pastHour: "%s %d분에", between: "%[2]s부터 %[3]s까지 %[1]s",
	field:      timeFields{second: "%s초", minute: "%s분", hour: "%s시"},
	wholeField: timeFields{second: "매초", minute: "매분", hour: "매시"},
	joinFields: func(parts []string) string {
		slices.Reverse(parts)
		return strings.Join(parts, " ")
	},

	weekday:   []string{"일요일", "월요일", "화요일", "수요일", "목요일", "금요일", "토요일"},
	recurring: func(weekday string) string { return weekday },
	weekdays:  "평일", weekends: "주말", onWeekdays: "매주 %s",
	nth:        []string{"마지막", "첫째", "둘째", "셋째", "넷째", "다섯째"},
	lastDay:    "말일",
	dayOfMonth: func(n int) string { return strconv.Itoa(n) + "일" },
	businessDay: func(nth int) string {
		switch {
		case nth == 1:
			return "첫 영업일"
		case nth == -1:
			return "마지막 영업일"
		case nth < 0:
			return fmt.Sprintf("끝에서 %d번째 영업일", -nth)
		}
		return fmt.Sprintf("%d번째 영업일", nth)
	},

	months:       []string{"1월", "2월", "3월", "4월", "5월", "6월", "7월", "8월", "9월", "10월", "11월", "12월"},
	ofEveryMonth: "매월 %s", ofMonths: "매년 %[2]s %[1]s", inMonths: "%[2]s %[1]s",

	date: func(t time.Time) string { return t.Format("2006년 1월 2일") },
	once: "%s %s에 한 번", event: "%s 이벤트 발생 시", cityTime: "%s 시간",
	afterCompleted: runEvent{ofAny: "다른 일정의 실행이 완료될 때마다", ofOne: "선행 일정이 완료되면"},
	afterFailed:    runEvent{ofAny: "다른 일정의 실행이 실패할 때마다", ofOne: "선행 일정이 실패하면"},
	cities: map[string]string{
		"Seoul": "서울", "Tokyo": "도쿄", "Shanghai": "상하이", "Singapore": "싱가포르", "Sydney": "시드니", "Berlin": "베를린",
		"London": "런던", "Paris": "파리", "New York": "뉴욕", "Chicago": "시카고", "Los Angeles": "로스앤젤레스",
	},

	exceptHolidays: "공휴일(%s) 제외", withHolidays: "공휴일(%s) 반영",
	exceptDates: plural{"지정한 날짜 %d개 제외", "지정한 날짜 %d개 제외"},
	jitter:      "최대 %s 지연", slowed: "%s 실행하도록 제한됨",
}
