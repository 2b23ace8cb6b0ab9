package app_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/db"
	"belfry/internal/db/dbtest"
)

type obj = apptest.V

var eachSecond = obj{"interval": obj{"every": 1000}}

// holding answers once the channel is closed, or the caller has left.
func holding(t *testing.T) (*apptest.Receiver, chan struct{}) {
	release := make(chan struct{})
	return apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			_, _ = io.WriteString(w, "released")
		case <-r.Context().Done():
		}
	}), release
}

func awaitHistory(s *apptest.Server, scheduleID string, n int, statuses ...string) (runs []gjson.Result) {
	s.T.Helper()
	s.Until("there are enough runs", func() bool { runs = s.History(scheduleID, statuses...); return len(runs) >= n })
	return runs
}

func scheduleField(c *apptest.Client, id, selection string) gjson.Result {
	c.T.Helper()
	return c.Do(`query($id: ID!) { schedule(id: $id) { `+selection+` } }`, obj{"id": id}).Get("schedule")
}

func runField(c *apptest.Client, id, selection string) gjson.Result {
	c.T.Helper()
	return c.Do(`query($id: ID!) { run(id: $id) { `+selection+` } }`, obj{"id": id}).Get("run")
}

func editSchedule(c *apptest.Client, id string, input obj) {
	c.T.Helper()
	c.Do(`mutation($id: ID!, $input: UpdateScheduleInput!) { updateSchedule(id: $id, input: $input) { id } }`, obj{"id": id, "input": input})
}

func byID(c *apptest.Client, mutation, id string) {
	c.T.Helper()
	c.Do(`mutation($id: ID!) { `+mutation+`(id: $id) { id } }`, obj{"id": id})
}

func execSQL(t *testing.T, d *db.DB, query string, args ...any) {
	t.Helper()
	require.NoError(t, d.Tx(t.Context(), func(tx *db.Tx) error {
		_, err := tx.Exec(t.Context(), query, args...)
		return err
	}))
}

func TestTicksRunOnceAndNeverEarlyAcrossEditsAndARestart(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		receiver := apptest.NewReceiver(t, nil)
		id := s.CreateSchedule(obj{"trigger": eachSecond, "target": receiver.Target(), "policy": obj{"overlap": "QUEUE", "catchUp": "ALL"}})
		for range 5 {
			editSchedule(s.Client, id, obj{"description": time.Now().String()})
			time.Sleep(300 * time.Millisecond)
		}
		s = s.Restart()
		runs := awaitHistory(s, id, len(s.History(id, "COMPLETED"))+3, "COMPLETED")
		for i, r := range runs[1:] {
			assert.Equal(t, time.Second, r.Get("scheduledAt").Time().Sub(runs[i].Get("scheduledAt").Time()))
			assert.Equal(t, "SYSTEM", r.Get("triggeredBy").Str)
		}
		runOfTick := map[string]string{}
		for _, call := range receiver.Calls() {
			tick := call.Header.Get("Belfry-Scheduled-At")
			at, err := time.Parse(time.RFC3339, tick)
			require.NoError(t, err)
			assert.False(t, call.At.Before(at))
			if earlier, repeated := runOfTick[tick]; repeated {
				assert.Equal(t, earlier, call.Header.Get("Idempotency-Key"))
			}
			runOfTick[tick] = call.Header.Get("Idempotency-Key")
		}
	})
}

func TestOverlapPolicies(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		receiver, release := holding(t)
		create := func(policy string) string {
			return s.CreateSchedule(obj{"trigger": eachSecond, "target": receiver.Target(), "policy": obj{"overlap": policy}})
		}
		skip, queue, replace, allow := create("SKIP"), create("QUEUE"), create("REPLACE"), create("ALLOW")
		assert.Equal(t, "overlap", awaitHistory(s, skip, 1, "SKIPPED")[0].Get("reason.code").Str)
		assert.Equal(t, "replaced", awaitHistory(s, replace, 1, "CANCELLED")[0].Get("reason.code").Str)
		awaitHistory(s, allow, 3, "RUNNING")
		assert.Len(t, s.History(queue, "RUNNING"), 1)
		assert.Len(t, s.History(skip, "RUNNING"), 1)
		manual := s.RunNow(skip)

		close(release)
		s.AwaitRun(manual, "COMPLETED")
		queued := awaitHistory(s, queue, 3, "COMPLETED")
		for i, r := range queued[1:] {
			assert.False(t, r.Get("startedAt").Time().Before(queued[i].Get("finishedAt").Time()))
		}
		assert.Empty(t, s.History(queue, "SKIPPED"))
	})
}

func TestCatchUpAfterAnOutageOfFiveHours(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		receiver := apptest.NewReceiver(t, nil)
		// The last tick of the outage was half an hour ago, and the next is half an hour away.
		last := time.Now().Add(-30 * time.Minute).Truncate(time.Second)
		first := last.Add(-4 * time.Hour)
		ids := map[string]string{}
		for _, policy := range []string{"NONE", "LATEST", "ALL"} {
			ids[policy] = s.CreateSchedule(obj{
				"trigger": obj{"interval": obj{"every": 3600_000, "anchor": "ACTIVATION"}}, "target": receiver.Target(), "policy": obj{"catchUp": policy},
			})
		}
		s.Stop()
		d := dbtest.Open(t, s.DB.Location)
		execSQL(t, d, "UPDATE schedules SET activated_at = $1, next_tick_at = $2 WHERE source = 'USER'", first.Add(-time.Hour), first)
		execSQL(t, d, "UPDATE instances SET seen_at = $1", first.Add(-time.Minute))
		execSQL(t, d, `DELETE FROM settings WHERE "key" = 'outages'`)
		s = s.Restart()

		none := awaitHistory(s, ids["NONE"], 1, "MISSED")[0]
		assert.EqualValues(t, 5, none.Get("missedCount").Int())
		assert.Equal(t, "missed", none.Get("reason.code").Str)
		assert.True(t, awaitHistory(s, ids["LATEST"], 1, "COMPLETED")[0].Get("scheduledAt").Time().Equal(last))
		assert.EqualValues(t, 4, s.History(ids["LATEST"], "MISSED")[0].Get("missedCount").Int())
		all := awaitHistory(s, ids["ALL"], 5, "COMPLETED")
		for i, r := range all[1:] {
			assert.False(t, r.Get("startedAt").Time().Before(all[i].Get("finishedAt").Time()))
		}
		assert.Len(t, receiver.Calls(), 6)

		// Neither resuming nor editing catches up.
		byID(s.Client, "pauseSchedule", ids["ALL"])
		byID(s.Client, "resumeSchedule", ids["ALL"])
		editSchedule(s.Client, ids["ALL"], obj{"trigger": obj{"interval": obj{"every": 7200_000, "anchor": "ACTIVATION"}}})
		assert.Len(t, s.History(ids["ALL"]), 5)
	})
}

func TestRetriesTimeoutsAndDeadLetter(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		flaky := apptest.NewReceiver(t, func(n int, w http.ResponseWriter, _ *http.Request) {
			if n < 3 {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		})
		r := s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"target": flaky.Target(), "policy": obj{"retryDelay": 10}})), "COMPLETED")
		assert.EqualValues(t, 3, r.Get("attempts").Int())
		assert.Len(t, runField(s.Client, r.Get("id").Str, "failedAttempts { number }").Get("failedAttempts").Array(), 2)

		silent, _ := holding(t)
		r = s.AwaitRun(s.RunNow(s.CreateSchedule(obj{"target": silent.Target(), "policy": obj{"timeout": 100, "maxRetries": 1, "retryDelay": 0}})), "FAILED")
		assert.Equal(t, "timeout", r.Get("reason.code").Str)
		assert.EqualValues(t, 2, r.Get("attempts").Int())

		broken := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "no such report", http.StatusNotFound)
		})
		id := s.CreateSchedule(obj{"target": broken.Target(), "policy": obj{"deadLetterAfter": 2}})
		for range 2 {
			r = s.AwaitRun(s.RunNow(id), "FAILED")
			assert.EqualValues(t, 1, r.Get("attempts").Int())
			assert.Contains(t, r.Get("reason.message").Str, "no such report")
		}
		assert.Equal(t, "DEAD_LETTER", scheduleField(s.Client, id, "state").Get("state").Str)
		assert.Contains(t, s.Refused(`mutation($id: ID!) { runNow(scheduleId: $id) { id } }`, obj{"id": id}).Message, "dead-letter")
		assert.JSONEq(t, `{"deadLetter":1,"failures24h":3,"running":0,"overdue":0,"notRunnable":0}`,
			s.Do(`{ health { deadLetter failures24h running overdue notRunnable } }`).Get("health").Raw)
		byID(s.Client, "resumeSchedule", id)
		assert.JSONEq(t, `{"state":"ACTIVE","failureStreak":0,"failureCount":2}`, scheduleField(s.Client, id, "state failureStreak failureCount").Raw)
	})
}

func TestCancelStopsTheCallAndAHealthyRunOutlivesItsLease(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		left := make(chan struct{})
		receiver := apptest.NewReceiver(t, func(_ int, _ http.ResponseWriter, r *http.Request) { <-r.Context().Done(); close(left) })
		id := s.RunNow(s.CreateSchedule(obj{"target": receiver.Target()}))
		s.Until("the call arrives", func() bool { return len(receiver.Calls()) > 0 })
		time.Sleep(7 * time.Second)
		assert.JSONEq(t, `{"status":"RUNNING","attempts":1}`, runField(s.Client, id, "status attempts").Raw)
		byID(s.Client, "cancelRun", id)
		<-left
		assert.Equal(t, "cancelled", s.AwaitRun(id, "CANCELLED").Get("reason.code").Str)
	}, "BELFRY_SCHEDULER_LEASE_DURATION=6s", "BELFRY_SCHEDULER_REAPER_INTERVAL=200ms")
}

func TestAStoppingInstanceHandsItsRunBackAtNoCost(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		receiver, release := holding(t)
		id := s.RunNow(s.CreateSchedule(obj{"target": receiver.Target()}))
		s.Until("the call arrives", func() bool { return len(receiver.Calls()) > 0 })
		s.Stop()
		close(release)
		assert.EqualValues(t, 1, s.Restart().AwaitRun(id, "COMPLETED").Get("attempts").Int())
	})
}

func TestAnAttemptThatLostItsLeaseWritesNothing(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		receiver, release := holding(t)
		id := s.RunNow(s.CreateSchedule(obj{"target": receiver.Target()}))
		s.Until("the call arrives", func() bool { return len(receiver.Calls()) > 0 })
		// Another instance has taken the run, made its last attempt and died.
		execSQL(t, s.DB, "UPDATE runs SET epoch = epoch + 2, attempts = 5, lease_until = $2 WHERE id = $1", id, time.Now().Add(-time.Minute))
		close(release)
		r := s.AwaitRun(id, "FAILED")
		assert.Equal(t, "attempts_exhausted", r.Get("reason.code").Str)
		assert.Empty(t, r.Get("result").Str)
	}, "BELFRY_SCHEDULER_REAPER_INTERVAL=200ms")
}

func TestBoundsEndASchedule(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		id := s.CreateSchedule(obj{"trigger": eachSecond, "target": apptest.NewReceiver(t, nil).Target(), "maxRuns": 2, "policy": obj{"overlap": "QUEUE"}})
		awaitHistory(s, id, 2, "COMPLETED")
		assert.JSONEq(t, `{"state":"ENDED","problems":[],"nextRunAt":null}`, scheduleField(s.Client, id, "state problems { kind } nextRunAt").Raw)
		assert.Len(t, s.History(id), 2)
		editSchedule(s.Client, id, obj{"maxRuns": 3})
		awaitHistory(s, id, 3, "COMPLETED")
	})
}

func TestProblemsHaveReasons(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		target := apptest.NewReceiver(t, nil).Target()
		gone, damaged, sound := s.CreateSchedule(obj{"target": target}), s.CreateSchedule(obj{"target": target}), s.CreateSchedule(obj{"target": target})
		execSQL(t, s.DB, "UPDATE schedules SET target_id = 'retired' WHERE id = $1", gone)
		execSQL(t, s.DB, `UPDATE schedules SET "trigger" = '{"kind":"CRON","expression":"0 0 30 2 *"}', next_tick_at = $2 WHERE id = $1`, damaged, time.Now())
		s = s.Restart()
		kind := func(id string) string {
			return scheduleField(s.Client, id, "problems { kind }").Get("problems.0.kind").Str
		}
		s.Until("both are found", func() bool { return kind(gone) == "NO_HANDLER" && kind(damaged) == "NOT_SCHEDULED" })
		assert.Empty(t, kind(sound))
		assert.EqualValues(t, 2, s.Do(`{ schedules(filter: {notRunnable: true}) { totalCount } }`).Get("schedules.totalCount").Int())

		s = s.Restart("BELFRY_SCHEDULER_ENABLED=false")
		assert.Equal(t, "NOT_SCHEDULED", kind(sound))
		assert.Equal(t, "FOLLOWER", s.Do(`{ health { role } }`).Get("health.role").Str)
	})
}

func TestRetentionKeepsFailuresLonger(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		id := s.CreateSchedule(obj{"target": apptest.NewReceiver(t, func(n int, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(200 * n) }).Target()})
		s.AwaitRun(s.RunNow(id), "COMPLETED")
		s.AwaitRun(s.RunNow(id), "FAILED")
		s = s.Restart("BELFRY_SCHEDULER_RETENTION=1ms")
		s.Until("the completed run is gone", func() bool { return len(s.History(id, "COMPLETED")) == 0 })
		assert.Len(t, s.History(id, "FAILED"), 1)
	})
}

func TestBackfillRunsConfirmedTicksInOrder(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		receiver := apptest.NewReceiver(t, nil)
		id := s.CreateSchedule(obj{"trigger": obj{"cron": obj{"expression": "0 9 1 * *"}}, "target": receiver.Target()})
		span := obj{"id": id, "from": "2026-01-01T00:00:00Z", "to": "2026-03-31T00:00:00Z"}
		const count = `query($id: ID!, $from: Time!, $to: Time!) { backfillCount(scheduleId: $id, from: $from, to: $to) }`
		const backfill = `mutation($id: ID!, $from: Time!, $to: Time!, $n: Int!) { backfill(scheduleId: $id, from: $from, to: $to, confirmCount: $n) }`
		assert.EqualValues(t, 3, s.Do(count, span).Get("backfillCount").Int())
		assert.Equal(t, "CONFLICT", s.Refused(backfill, span, obj{"n": 2}).Code)
		s.Do(backfill, span, obj{"n": 3})
		awaitHistory(s, id, 3, "COMPLETED")
		for i, month := range []string{"01", "02", "03"} {
			assert.Equal(t, "2026-"+month+"-01T09:00:00Z", receiver.Calls()[i].Header.Get("Belfry-Scheduled-At"))
		}
		assert.Zero(t, s.Do(count, span).Get("backfillCount").Int())
	})
}

func TestInstancesStartTogetherShareChangesAndElectOneLeader(t *testing.T) {
	t.Parallel()
	at := dbtest.EmptyPostgres(t)
	opened := make(chan error)
	for range 3 {
		go func() {
			d, err := db.Open(t.Context(), at)
			if err == nil {
				err = d.Close()
			}
			opened <- err
		}()
	}
	for range 3 {
		require.NoError(t, <-opened)
	}
	a, b := apptest.Start(t, at), apptest.Start(t, at)
	role := func(s *apptest.Server) string { return s.Do(`{ health { role } }`).Get("health.role").Str }
	a.Until("one leads", func() bool { return role(a) != role(b) })

	runs, schedules := b.Subscribe(`subscription { runChanged { status } }`), b.Subscribe(`subscription { scheduleChanged { id schedule { name } } }`)
	health := b.Subscribe(`subscription { healthChanged { active } }`)
	active := health.Next().Get("healthChanged.active").Int()
	id := a.CreateSchedule(obj{"target": apptest.NewReceiver(t, nil).Target()})
	schedules.Await("scheduleChanged.id", id)
	assert.Equal(t, active+1, health.Next().Get("healthChanged.active").Int())
	a.RunNow(id)
	runs.Await("runChanged.status", "COMPLETED")
	a.Do(`mutation($id: ID!) { deleteSchedule(id: $id) }`, obj{"id": id})
	schedules.Await("scheduleChanged.schedule", "")

	if role(a) == "FOLLOWER" {
		a, b = b, a
	}
	a.Stop()
	b.Until("the other leads", func() bool { return role(b) == "LEADER" })
}

func TestAFullDiskLosesNoResultAndHeals(t *testing.T) {
	t.Parallel()
	answer, release := strings.Repeat("x", 1<<20), make(chan struct{})
	s, receiver := apptest.New(t), apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		<-release
		_, _ = io.WriteString(w, answer)
	})
	id := s.RunNow(s.CreateSchedule(obj{"target": receiver.Target()}))
	s.Until("the call arrives", func() bool { return len(receiver.Calls()) > 0 })
	execSQL(t, s.DB, "PRAGMA max_page_count = 1") // SQLite then keeps the file at its size, and answers SQLITE_FULL
	close(release)
	time.Sleep(time.Second)
	assert.Equal(t, "RUNNING", s.Run(id).Get("status").Str)
	execSQL(t, s.DB, "PRAGMA max_page_count = 1000000")
	assert.Equal(t, answer, s.AwaitRun(id, "COMPLETED").Get("result").Str)
	assert.Len(t, receiver.Calls(), 1)
}

func TestASubscriberThatNeverReadsHoldsNothingUp(t *testing.T) {
	t.Parallel()
	answer := strings.Repeat("x", 1<<20)
	s, receiver := apptest.New(t), apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) })
	s.Subscribe(`subscription { runChanged { a: result b: result c: result d: result } }`)
	reading := s.Subscribe(`subscription { runChanged { status } }`)
	id := s.CreateSchedule(obj{"target": receiver.Target()})
	for range 8 {
		s.RunNow(id)
		reading.Await("runChanged.status", "COMPLETED")
	}
	assert.Len(t, awaitHistory(s, id, 8, "COMPLETED"), 8)
}

func TestTheShortestIntervalSlowsASchedule(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, "BELFRY_SCHEDULER_MIN_INTERVAL=2", "BELFRY_SCHEDULER_INTERVAL_ANCHOR=activation")
	id := s.CreateSchedule(obj{"trigger": eachSecond, "target": apptest.NewReceiver(t, nil).Target()})
	assert.JSONEq(t, `{"slowedTo":2000,"trigger":{"anchor":"ACTIVATION"}}`, scheduleField(s.Client, id, "slowedTo trigger { anchor }").Raw)
	runs := awaitHistory(s, id, 2)
	assert.Equal(t, 2*time.Second, runs[1].Get("scheduledAt").Time().Sub(runs[0].Get("scheduledAt").Time()))
}

func TestASecretHeaderThatTheReceiverRepeatsIsMasked(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		receiver := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, r *http.Request) {
			http.Error(w, "bad "+r.Header.Get("X-Key"), http.StatusUnauthorized)
		})
		id := s.CreateSchedule(obj{"target": obj{"handler": obj{"name": "http", "config": obj{"url": receiver.URL, "headers": obj{"X-Key": "very-secret-token"}}}}})
		assert.NotContains(t, s.AwaitRun(s.RunNow(id), "FAILED").Raw, "very-secret")
	})
}
