package trigger

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestDescribeCron(t *testing.T) {
	t.Parallel()
	for expression, want := range map[string]string{
		"daily":             "Every day at 09:00, UTC",
		"0 8,20 * * 0,6":    "Weekends at 08:00 and 20:00, UTC",
		"15 30 9 * * 1,7":   "Mondays and Sundays at 09:30:15, UTC",
		"* * * * * *":       "Every second",
		"* * * * *":         "Every minute",
		"*/5 * * * *":       "Every 5 minutes",
		"@hourly":           "Every hour",
		"15 * * * *":        "Every hour at minute 15",
		"0 */6 * * *":       "Every 6 hours, UTC",
		"*/15 9-17 * * 1-5": "Weekdays, every 15 minutes from 09:00 to 17:45, UTC",
		"30 9-17 * * *":     "Every hour from 09:30 to 17:30, UTC",
		"*/25 * * * *":      "At minute 0, 25 and 50 of every hour",
		"0 9 1,22,L * *":    "On the 1st, 22nd and last day of every month at 09:00, UTC",
		"0 9 * * 5L":        "On the last Friday of every month at 09:00, UTC",
		"0 9 * 1-3 1#2":     "On the second Monday of January to March at 09:00, UTC",
		"0 9 13 * 5":        "Fridays and on the 13th of every month at 09:00, UTC",
		"0 9 * jul wed":     "Wednesdays in July at 09:00, UTC",
		"0 9 1-31 * 1":      "Every day at 09:00, UTC",
		"@yearly":           "On the 1st of January at 00:00, UTC",
	} {
		assert.Equal(t, want, compile(t, cronIn(expression, ""), Bounds{}).Describe("en"), expression)
	}
}

func TestDescribeInEachLanguage(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		spec       Spec
		en, de, ko string
	}{
		{
			cronIn("weekdays", "Europe/Berlin"),
			"Weekdays at 09:00, Berlin time", "Montags bis freitags um 09:00, Ortszeit Berlin", "평일 09:00, 베를린 시간",
		},
		{
			cronIn("*/30 9-17 1 1,7 *", "Asia/Seoul"),
			"On the 1st of January and July, every 30 minutes from 09:00 to 17:30, Seoul time",
			"Am 1. im Januar und Juli, alle 30 Minuten von 09:00 bis 17:30, Ortszeit Seoul",
			"매년 1월, 7월 1일 09:00부터 17:30까지 30분마다, 서울 시간",
		},
		{
			Spec{Kind: Interval, Every: time.Second, Jitter: time.Minute, SkipDates: []string{"2027-01-01"}},
			"Every second, except on 1 date, up to 1 minute later, slowed to every 5 seconds",
			"Jede Sekunde, außer an 1 Tag, bis zu 1 Minute später, gedrosselt auf alle 5 Sekunden",
			"매초, 지정한 날짜 1개 제외, 최대 1분 지연, 5초마다 실행하도록 제한됨",
		},
		{
			Spec{Kind: BusinessDay, Nth: -1, TimeOfDay: "9:00", TimeZone: "America/New_York", HolidayCountry: "US"},
			"On the last business day of every month at 09:00, New York time, allowing for public holidays (US)",
			"Am letzten Arbeitstag jedes Monats um 09:00, Ortszeit New York, Feiertage (US) berücksichtigt",
			"매월 마지막 영업일 09:00, 뉴욕 시간, 공휴일(US) 반영",
		},
		{
			Spec{Kind: Once, At: at("2027-03-01T08:00:00Z")},
			"Once, on 1 March 2027 at 08:00, UTC", "Einmalig am 01.03.2027 um 08:00, UTC", "2027년 3월 1일 08:00에 한 번, UTC",
		},
		{Spec{Kind: Event, Event: "run.failed:sch_1"}, "When the schedule it follows fails", "Wenn der vorangehende Zeitplan fehlschlägt", "선행 일정이 실패하면"},
		{Spec{Kind: Event, Event: "order.paid"}, "On the event order.paid", "Beim Ereignis order.paid", "order.paid 이벤트 발생 시"},
	} {
		trigger := compile(t, c.spec, Bounds{MinInterval: 5 * time.Second})
		assert.Equal(t, []string{c.en, c.de, c.ko}, []string{trigger.Describe("fr"), trigger.Describe("de-AT"), trigger.Describe("ko")})
	}
}
