package app_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"belfry/internal/app/apptest"
	"belfry/internal/channel/channeltest"
)

// counting makes a schedule whose results are 1, 2, 3 and so on.
func counting(s *apptest.Server, notifications ...obj) string {
	counter := apptest.NewReceiver(s.T, func(n int, w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, n) })
	return s.CreateSchedule(obj{"target": counter.Target(), "notifications": notifications})
}

func completedRun(s *apptest.Server, scheduleID string) string {
	return s.AwaitRun(s.RunNow(scheduleID), "COMPLETED").Get("id").Str
}

func TestABacklogArrivesInItsOrder(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		var down atomic.Bool
		down.Store(true)
		hook := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
			if down.Load() {
				w.WriteHeader(http.StatusBadGateway)
			}
		})
		id := counting(s, obj{"url": hook.URL})
		runs := lo.Times(10, func(int) string { return completedRun(s, id) })
		assert.True(t, runField(s.Client, runs[9], "deliveries { waitsInLine }").Get("deliveries.0.waitsInLine").Bool())

		// Its next try is an hour away, and a later message brings that forward.
		s = s.Restart(idle)
		mustExec(s, "UPDATE deliveries SET turn = turn + 1, failures = 5, due_at = $1 WHERE place = 'FRONT'", time.Now().Add(time.Hour))
		down.Store(false)
		refused := len(hook.Calls())
		s = s.Restart("BELFRY_SCHEDULER_ENABLED=true")
		awaitDeliveries(s.Client, completedRun(s, id))
		results := lo.Map(hook.Calls()[refused:], func(c apptest.Call, _ int) string { return gjson.Get(c.Body, "data.result").Str })
		assert.Equal(t, lo.Times(11, func(i int) string { return strconv.Itoa(i + 1) }), results)
	})
}

func TestALineGoesOnWhenItsFirstMessageIsDeleted(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		hook := apptest.NewReceiver(t, func(n int, w http.ResponseWriter, _ *http.Request) {
			if n == 1 {
				w.Header().Set("Retry-After", "3600")
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		})
		id := counting(s, obj{"url": hook.URL})
		first := completedRun(s, id)
		s.Until("the first has failed", func() bool { return deliveriesOf(s.Client, first).Get("0.error").Str != "" })
		mustExec(s, "UPDATE deliveries SET failures = 0")
		second := completedRun(s, id)
		mustExec(s, "DELETE FROM runs WHERE id = $1", first)
		assert.Equal(t, "SENT", awaitDeliveries(s.Client, second).Get("0.status").Str)
	})
}

func TestAFullMailboxHoldsUpOnlyItsOwnMail(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		box, notification := mailChannel(s)
		box.Refuse("full@example.org", 452)
		id := counting(s, lo.Assign(notification, obj{"recipients": []string{"full@example.org", "ann@example.org"}, "subject": "{{result}}"}))
		subjects := func(to string) string {
			return strings.Join(lo.Map(alertMails(box, to), func(m channeltest.Mail, _ int) string { return m.Subject }), " ")
		}
		lo.Times(3, func(int) string { return completedRun(s, id) })
		s.Until("Ann has all", func() bool { return subjects("ann@example.org") == "1 2 3" })
		box.Refuse("full@example.org", 0)
		awaitDeliveries(s.Client, completedRun(s, id))
		assert.Equal(t, "1 2 3 4", subjects("full@example.org"))
	})
}

func TestAMessageThatHoldsUpOthersIsToldOfAndCanBeDropped(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		var first atomic.Value
		hook := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, r *http.Request) {
			first.CompareAndSwap(nil, r.Header.Get("Webhook-Id"))
			if first.Load() == r.Header.Get("Webhook-Id") {
				w.Header().Set("Retry-After", "3600")
				w.WriteHeader(http.StatusInternalServerError)
			}
		})
		id := counting(s, obj{"url": hook.URL})
		stuck := completedRun(s, id)
		s.Until("it has failed", func() bool { return deliveriesOf(s.Client, stuck).Get("0.error").Str != "" })
		mustExec(s, "UPDATE deliveries SET failures = 5")
		later := completedRun(s, id)
		_, detail := awaitAlert(s.Client, "DELIVERY_FAILED")
		assert.Contains(t, detail, "later messages wait for it")

		byID(s.Client, "dropDelivery", deliveriesOf(s.Client, stuck).Get("0.id").Str)
		assert.Equal(t, "SENT", awaitDeliveries(s.Client, later).Get("0.status").Str)
		assert.True(t, alertsOf(s.Client, "DELIVERY_FAILED").Get("0.recovered").Bool())
	})
}
