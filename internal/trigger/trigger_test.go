package trigger

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/apperr"
)

func at(text string) time.Time {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	return t
}

func compile(t testing.TB, spec Spec, bounds Bounds) *Trigger {
	t.Helper()
	trigger, err := Compile(spec, bounds)
	require.NoError(t, err, "%+v", spec)
	return trigger
}

func cronIn(expression, zone string) Spec {
	return Spec{Kind: Cron, Expression: expression, TimeZone: zone}
}

func ticks(trigger *Trigger, after time.Time, n int) []string {
	var out []string
	for tick, ok := trigger.Next(after); ok && len(out) < n; tick, ok = trigger.Next(tick) {
		out = append(out, tick.Format(time.RFC3339Nano))
	}
	return out
}

// Each line has an expression, a zone and an instant, with the next five ticks or "invalid".
func TestCronCases(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("testdata/cron.jsonl")
	require.NoError(t, err)
	for line := range bytes.Lines(data) {
		var c struct {
			Cron, TimeZone string
			After          time.Time
			Next           []string
			Invalid        bool
		}
		require.NoError(t, json.Unmarshal(line, &c))
		trigger, err := Compile(cronIn(c.Cron, c.TimeZone), Bounds{})
		if c.Invalid {
			assert.True(t, apperr.Is(err, apperr.CodeInvalid), "%s", line)
		} else if assert.NoError(t, err, "%s", line) {
			assert.Equal(t, c.Next, ticks(trigger, c.After, 5), "%s", line)
			count, last := trigger.Span(c.After, at(c.Next[4]))
			assert.Equal(t, []any{5, at(c.Next[4])}, []any{count, last}, "%s", line)
		}
	}
}

func TestTicks(t *testing.T) {
	t.Parallel()
	const newYork = "America/New_York"
	firstDay := Spec{Kind: BusinessDay, Nth: 1, TimeOfDay: "09:00", TimeZone: newYork, HolidayCountry: "US"}
	for name, c := range map[string]struct {
		spec   Spec
		bounds Bounds
		after  string
		want   []string
		// ends says that no tick follows those wanted.
		ends bool
	}{
		"a skipped time fires when the gap ends": {
			spec: cronIn("30 2 * * *", newYork), after: "2027-03-14T00:00:00Z",
			want: []string{"2027-03-14T07:00:00Z", "2027-03-15T06:30:00Z"},
		},
		"a repeated time fires on its first pass": {
			spec: cronIn("30 1 * * *", newYork), after: "2027-11-07T00:00:00Z",
			want: []string{"2027-11-07T05:30:00Z", "2027-11-08T06:30:00Z"},
		},
		"an hourly expression follows the real clock": {
			spec: cronIn("30 * * * *", newYork), after: "2027-11-07T05:00:00Z",
			want: []string{"2027-11-07T05:30:00Z", "2027-11-07T06:30:00Z"},
		},
		"the last day of a leap year": {
			spec: cronIn("0 12 * * *", "Europe/Berlin"), after: "2040-12-31T00:30:00Z",
			want: []string{"2040-12-31T11:00:00Z", "2041-01-01T11:00:00Z"},
		},
		"an expression that only matches a gap": {spec: cronIn("*/5 2 * 3 0#2", newYork), after: "2027-01-01T00:00:00Z", ends: true},
		"an odd interval crosses midnight evenly": {
			spec:   Spec{Kind: Interval, Every: 65 * time.Minute, Anchor: AnchorActivation},
			bounds: Bounds{ActivatedAt: at("2027-01-01T22:00:00.25Z")}, after: "2027-01-01T12:00:00Z",
			want: []string{"2027-01-01T23:05:00.25Z", "2027-01-02T00:10:00.25Z", "2027-01-02T01:15:00.25Z"},
		},
		"a clock interval counts from the epoch": {
			spec: Spec{Kind: Interval, Every: 65 * time.Minute}, after: "1970-01-01T02:10:00Z",
			want: []string{"1970-01-01T03:15:00Z"},
		},
		"start and end are inclusive": {
			spec: cronIn("daily", ""), after: "2027-01-01T00:00:00Z", ends: true,
			bounds: Bounds{StartAt: at("2027-02-01T09:00:00Z"), EndAt: at("2027-02-02T09:00:00Z")},
			want:   []string{"2027-02-01T09:00:00Z", "2027-02-02T09:00:00Z"},
		},
		"once is never early": {
			spec: Spec{Kind: Once, At: at("2027-01-01T10:00:00.0004+01:00")}, after: "2027-01-01T00:00:00Z", ends: true,
			want: []string{"2027-01-01T09:00:00.001Z"},
		},
		"an event has no ticks": {spec: Spec{Kind: Event, Event: "order.created"}, after: "2027-01-01T00:00:00Z", ends: true},
		"the first business day": {
			spec: firstDay, after: "2026-12-15T00:00:00Z",
			want: []string{"2027-01-04T14:00:00Z", "2027-02-01T14:00:00Z", "2027-03-01T14:00:00Z", "2027-04-01T13:00:00Z", "2027-05-03T13:00:00Z"},
		},
		"a day off for next year's holiday is no business day": {
			spec: Spec{Kind: BusinessDay, Nth: -1, TimeOfDay: "17:30", HolidayCountry: "us"}, after: "2027-12-01T00:00:00Z",
			want: []string{"2027-12-30T17:30:00Z"},
		},
		"a short month takes its last business day": {
			spec: Spec{Kind: BusinessDay, Nth: 23, TimeOfDay: "9:00", SkipDates: []string{"2027-02-26"}}, after: "2027-02-01T00:00:00Z",
			want: []string{"2027-02-25T09:00:00Z", "2027-03-31T09:00:00Z"},
		},
		"skip dates and holidays are dates in the zone": {
			spec:  Spec{Kind: Cron, Expression: "30 0 * * *", TimeZone: "Europe/Berlin", HolidayCountry: "DE", SkipDates: []string{"2027-12-24"}},
			after: "2027-12-22T12:00:00Z", want: []string{"2027-12-22T23:30:00Z", "2027-12-26T23:30:00Z"},
		},
		"only holidays": {spec: Spec{Kind: Cron, Expression: "0 9 25 12 *", HolidayCountry: "DE"}, after: "2027-01-01T00:00:00Z", ends: true},
		"a fast expression is slowed": {
			spec: cronIn("* * * * * *", ""), bounds: Bounds{MinInterval: time.Minute}, after: "2027-01-01T00:00:00Z",
			want: []string{"2027-01-01T00:01:00Z", "2027-01-01T00:02:00Z"},
		},
		"a slow expression keeps its times": {
			spec: cronIn("7 0,23 * * 1", ""), bounds: Bounds{MinInterval: 2 * time.Hour}, after: "2027-01-01T00:00:00Z",
			want: []string{"2027-01-04T00:07:00Z", "2027-01-04T23:07:00Z"},
		},
		"time ends with the year 9999": {spec: cronIn("@yearly", ""), after: "9999-06-01T00:00:00Z", ends: true},
	} {
		n := len(c.want)
		if c.ends {
			n++
		}
		assert.Equal(t, c.want, ticks(compile(t, c.spec, c.bounds), at(c.after), n), name)
	}
}

func TestRefusalsNameTheField(t *testing.T) {
	t.Parallel()
	daily := func(change func(*Spec)) Spec {
		spec := cronIn("daily", "")
		change(&spec)
		return spec
	}
	for _, c := range []struct {
		spec        Spec
		field, says string
	}{
		{cronIn("0 24 * * *", ""), "trigger.cron.expression", "hour"},
		{cronIn("0 0 30 2 *", ""), "trigger.cron.expression", "never"},
		{cronIn("1,,2 * * * *", ""), "trigger.cron.expression", "empty"},
		{cronIn("TZ=UTC 0 9 * * *", ""), "trigger.cron.expression", "second"},
		{cronIn("daily", "Local"), "trigger.cron.timeZone", "IANA"},
		{Spec{Kind: Interval, Every: 999 * time.Millisecond}, "trigger.interval.every", "1 second"},
		{Spec{Kind: Interval, Every: time.Hour, TimeZone: "Mars/Olympus"}, "timeZone", "IANA"},
		{Spec{Kind: Event, Event: "two words"}, "trigger.event.name", "letters"},
		{Spec{Kind: BusinessDay, TimeOfDay: "09:00"}, "trigger.businessDay.nth", "23"},
		{Spec{Kind: BusinessDay, Nth: 1, TimeOfDay: "25:00"}, "trigger.businessDay.time", "09:00"},
		{daily(func(s *Spec) { s.SkipDates = []string{"2027-01-01", "2027-02-30"} }), "calendar.skipDates.1", "2027-02-30"},
		{daily(func(s *Spec) { s.HolidayCountry = "XX" }), "calendar.holidayCountry", "US"},
		{daily(func(s *Spec) { s.Jitter = -1 }), "calendar.jitter", "24 hours"},
	} {
		_, err := Compile(c.spec, Bounds{})
		require.ErrorContains(t, err, c.says)
		assert.Equal(t, c.field, apperr.As(err).Field)
	}
	_, err := Compile(cronIn("daily", ""), Bounds{StartAt: at("2027-01-02T00:00:00Z"), EndAt: at("2027-01-01T00:00:00Z")})
	assert.ErrorContains(t, err, "endAt")
}

func TestJitterIsStableAndSpreads(t *testing.T) {
	t.Parallel()
	spec, nine := Spec{Kind: Cron, Expression: "daily", Jitter: 10 * time.Minute}, at("2027-01-01T09:00:00Z")
	minutes := map[int]bool{}
	for i := range 200 {
		trigger := compile(t, spec, Bounds{Seed: "sch_" + strconv.Itoa(i)})
		first, _ := trigger.Next(nine.Add(-time.Hour))
		next, _ := trigger.Next(first)
		require.WithinRange(t, first, nine, nine.Add(spec.Jitter))
		require.Equal(t, 24*time.Hour, next.Sub(first))
		minutes[first.Minute()] = true
	}
	assert.Len(t, minutes, 10)
}

func pick[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

func TestSpanAgreesWithNext(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		spec := pick(r,
			cronIn(pick(r, "*/20 * * * *", "0,30 0-3 * * *", "30 2 * * *", "*/30 15 * * * 0,6", "0 0,23 * * *"), ""),
			Spec{Kind: Interval, Every: 65*time.Minute + time.Millisecond, Anchor: pick(r, AnchorClock, AnchorActivation)},
			Spec{Kind: BusinessDay, Nth: pick(r, 1, -1, 10), TimeOfDay: "02:30"})
		spec.TimeZone = pick(r, "UTC", "America/New_York", "America/Santiago", "Australia/Lord_Howe")
		spec.Jitter = pick(r, 0, time.Hour)
		change := at(pick(r, "2027-03-14T07:00:00Z", "2027-11-07T06:00:00Z", "2027-04-04T03:00:00Z", "2027-09-05T04:00:00Z", "2027-10-02T15:30:00Z"))
		spec.SkipDates = pick(r, nil, []string{change.AddDate(0, 0, r.IntN(3)-1).Format(time.DateOnly)})
		after := change.Add(time.Duration(r.IntN(200)-190) * 15 * time.Minute)
		until := after.Add(time.Duration(r.IntN(400)) * 15 * time.Minute)
		bounds := Bounds{Seed: "sch_1", ActivatedAt: change, MinInterval: pick(r, 0, 0, 50*time.Minute), EndAt: pick(r, time.Time{}, change.Add(time.Hour))}
		trigger := compile(t, spec, bounds)

		var want int
		var wantLast time.Time
		for tick, ok := trigger.Next(after); ok && !tick.After(until); tick, ok = trigger.Next(tick) {
			if trigger.Slowed() && want > 0 {
				require.GreaterOrEqual(t, tick.Sub(wantLast), bounds.MinInterval)
			}
			want, wantLast = want+1, tick
		}
		count, last := trigger.Span(after, until)
		require.Equal(t, []any{want, wantLast}, []any{count, last}, "%+v %+v %s %s", spec, bounds, after, until)
	}
}

func TestSpanCountsAMonthOfSeconds(t *testing.T) {
	t.Parallel()
	from, to := at("2027-03-01T00:00:00Z"), at("2027-04-01T00:00:00Z")
	count, last := compile(t, cronIn("* * * * * *", "Europe/Berlin"), Bounds{}).Span(from, to)
	assert.Equal(t, 31*86400, count)
	assert.Equal(t, to, last)
}

func FuzzCron(f *testing.F) {
	for _, seed := range []string{"0 9 * * 1-5", "*/7 1,2 L * 5L", "@daily", "0 0 9 ? JAN-mar 1#2", "5-1/99 * * * 7-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, expression string) {
		trigger, err := Compile(cronIn(expression, "Europe/Berlin"), Bounds{MinInterval: time.Minute})
		if err != nil {
			require.NotNil(t, apperr.As(err))
			return
		}
		after := at("2027-03-28T00:59:59Z")
		if tick, ok := trigger.Next(after); ok {
			require.True(t, tick.After(after))
		}
		for _, language := range []string{"en", "de", "ko"} {
			require.NotContains(t, trigger.Describe(language), "%!")
		}
	})
}

func BenchmarkSpan(b *testing.B) {
	trigger := compile(b, cronIn("* * * * * *", "Europe/Berlin"), Bounds{})
	from, to := at("2027-03-01T00:00:00Z"), at("2027-04-01T00:00:00Z")
	b.Run("span", func(b *testing.B) {
		for b.Loop() {
			trigger.Span(from, to)
		}
	})
	b.Run("baseline tick by tick", func(b *testing.B) {
		for b.Loop() {
			countByWalking(trigger.ticks, from.UnixMilli(), to.UnixMilli())
		}
	})
}

func TestDaysFromTheStartKeepTheirTimeOfDay(t *testing.T) {
	start := time.Date(2027, 1, 4, 8, 0, 0, 0, time.UTC)
	every, err := Compile(Spec{Kind: Interval, Every: 14 * 24 * time.Hour, Anchor: AnchorStart, TimeZone: "Europe/Berlin"}, Bounds{StartAt: start})
	require.NoError(t, err)
	first, _ := every.Next(start.AddDate(0, -1, 0))
	summer, _ := every.Next(time.Date(2027, 3, 16, 0, 0, 0, 0, time.UTC))
	assert.Equal(t, []time.Time{start, time.Date(2027, 3, 29, 7, 0, 0, 0, time.UTC)}, []time.Time{first, summer})
}
