package engine

import (
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/run"
)

func TestJudge(t *testing.T) {
	tick := time.Now().Truncate(time.Second)
	text := func(s string) sql.NullString { return sql.NullString{String: s, Valid: true} }
	at := func(d time.Duration) sql.NullTime { return sql.NullTime{Time: tick.Add(d), Valid: true} }
	idle := standing{state: "ACTIVE", firstID: text("this")}
	behind := func(origin string, since time.Duration) standing {
		s := idle
		s.goingOrigin, s.goingSince = text(origin), at(-since)
		return s
	}
	stopped := func(state entschedule.State, tryAt sql.NullTime) standing {
		return standing{state: state, tryAt: tryAt, firstID: text("this")}
	}
	for name, c := range map[string]struct {
		origin   entrun.Origin
		attempts int
		schedule ent.Schedule
		standing standing
		begun    bool
		outage   bool
		want     string
	}{
		"a tick with nothing in its way":         {origin: "TICK", standing: idle, want: "start"},
		"a tick behind an earlier one in line":   {origin: "TICK", standing: standing{firstID: text("other"), firstOrigin: text("TICK")}, want: "queue"},
		"a tick passes a backfill in line":       {origin: "TICK", standing: standing{firstID: text("other"), firstOrigin: text("BACKFILL")}, want: "start"},
		"a second run of the batch":              {origin: "TICK", standing: idle, begun: true, want: "queue"},
		"skip drops a tick":                      {origin: "TICK", schedule: ent.Schedule{Overlap: "SKIP"}, standing: behind("TICK", time.Minute), want: "SKIPPED overlap"},
		"skip spares it behind a fresh run":      {origin: "TICK", schedule: ent.Schedule{Overlap: "SKIP"}, standing: behind("TICK", overlapGrace/2), want: "queue"},
		"but not behind a fresh manual run":      {origin: "TICK", schedule: ent.Schedule{Overlap: "SKIP"}, standing: behind("MANUAL", overlapGrace/2), want: "SKIPPED overlap"},
		"skip spares it behind a backfill":       {origin: "TICK", schedule: ent.Schedule{Overlap: "SKIP"}, standing: behind("BACKFILL", time.Minute), want: "queue"},
		"skip spares a timed schedule's webhook": {origin: "EVENT", schedule: ent.Schedule{Overlap: "SKIP"}, standing: behind("TICK", time.Minute), want: "queue"},
		"skip drops an event when chosen":        {origin: "EVENT", schedule: ent.Schedule{Overlap: "SKIP", EventName: "a"}, standing: behind("EVENT", time.Minute), want: "SKIPPED overlap"},
		"queue":                                  {origin: "TICK", schedule: ent.Schedule{Overlap: "QUEUE"}, standing: behind("TICK", time.Minute), want: "queue"},
		"replace":                                {origin: "TICK", schedule: ent.Schedule{Overlap: "REPLACE"}, standing: behind("TICK", time.Minute), want: "replace"},
		"replace spares a catch-up":              {origin: "TICK", schedule: ent.Schedule{Overlap: "REPLACE"}, standing: behind("CATCH_UP", time.Minute), want: "queue"},
		"allow":                                  {origin: "TICK", schedule: ent.Schedule{Overlap: "ALLOW"}, standing: behind("TICK", time.Minute), want: "start"},
		"allow keeps a backfill in order":        {origin: "BACKFILL", schedule: ent.Schedule{Overlap: "ALLOW"}, standing: behind("TICK", time.Minute), want: "queue"},
		"allow lets one tick wait for a device":  {origin: "TICK", schedule: ent.Schedule{Overlap: "ALLOW"}, standing: standing{deviceBusy: true}, want: "SKIPPED overlap"},
		"a retry is not judged again":            {origin: "TICK", attempts: 1, standing: stopped("PAUSED", sql.NullTime{}), want: "start"},
		"a test run is not judged":               {origin: "TEST", standing: stopped("PAUSED", sql.NullTime{}), want: "start"},
		"a pause drops a tick":                   {origin: "TICK", standing: stopped("PAUSED", sql.NullTime{}), want: "SKIPPED paused"},
		"a pause keeps an event":                 {origin: "EVENT", standing: stopped("PAUSED", sql.NullTime{}), want: "queue"},
		"a dead letter drops a tick":             {origin: "TICK", standing: stopped("DEAD_LETTER", at(time.Hour)), want: "SKIPPED dead_letter"},
		"a dead letter tries its planned tick":   {origin: "TICK", standing: stopped("DEAD_LETTER", at(0)), want: "start"},
		"a dead letter keeps an event":           {origin: "EVENT", standing: stopped("DEAD_LETTER", at(time.Hour)), want: "queue"},
		"a dead letter tries an event when due":  {origin: "EVENT", standing: stopped("DEAD_LETTER", at(-time.Hour)), want: "start"},
		"an outage misses a tick":                {origin: "TICK", standing: idle, outage: true, want: "MISSED missed"},
		"unless all are caught up":               {origin: "TICK", schedule: ent.Schedule{CatchUp: "ALL"}, standing: idle, outage: true, want: "start"},
	} {
		e, beat := &Engine{}, &heartbeat{}
		if c.outage {
			beat.outages = []run.Outage{{From: tick.Add(-time.Minute), Until: tick}}
		}
		e.lastBeat.Store(beat)
		v := e.judge(&ticket{run: &ent.Run{ID: "this", Origin: c.origin, Attempts: c.attempts, ScheduledAt: tick}, schedule: &c.schedule}, c.standing, c.begun)
		got := map[action]string{actionStart: "start", actionQueue: "queue", actionReplace: "replace"}[v.action]
		if v.action == actionEnd {
			got = string(v.ending.Run.Status) + " " + v.ending.Run.ReasonCode
		}
		assert.Equal(t, c.want, got, name)
	}
}
