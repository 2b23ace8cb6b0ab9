package notify

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"belfry/ent"
	"belfry/ent/notification"
	entrun "belfry/ent/run"
	"belfry/internal/channel"
)

func TestWhenAFailedDeliveryIsRetried(t *testing.T) {
	now := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	const giveUp = 0
	for _, c := range []struct {
		name, kind string
		failures   int
		age        time.Duration
		failure    channel.Error
		want       time.Duration
	}{
		{name: "first failure", failures: 1, want: time.Second},
		{name: "the wait triples", failures: 4, want: 27 * time.Second},
		{name: "an hour at most", failures: 11, want: time.Hour},
		{name: "attempts are spent", failures: 12, want: giveUp},
		{name: "a pager is tried more often", kind: "PAGERDUTY", failures: 12, want: time.Minute},
		{name: "permanent", failures: 1, failure: channel.Error{Permanent: true}, want: giveUp},
		{name: "the service names a wait", failures: 1, failure: channel.Error{Wait: time.Minute}, want: time.Minute},
		{name: "stale", failures: 3, age: 5 * time.Hour, want: giveUp},
		{name: "stale, but hardly tried", failures: 2, age: 5 * time.Hour, want: 3 * time.Second},
		{name: "a rate limit is waited out", failures: 50, failure: channel.Error{RateLimited: true}, want: 30 * time.Second},
		{name: "but not for ever", failures: 1, age: 25 * time.Hour, failure: channel.Error{RateLimited: true}, want: giveUp},
	} {
		d := &ent.Delivery{Kind: c.kind, Attempts: c.failures, Failures: c.failures, QueuedAt: now.Add(-c.age)}
		assert.Equal(t, c.want, retryAfter(d, &c.failure, now), c.name)
	}
}

func TestWhichRunsANotificationIsFor(t *testing.T) {
	for when, want := range map[notification.SendWhen]struct{ completed, failed bool }{
		notification.SendWhenALWAYS:  {completed: true, failed: true},
		notification.SendWhenFAILURE: {failed: true},
		notification.SendWhenCHANGE:  {completed: true},
	} {
		assert.Equal(t, want.completed, applies(when, entrun.StatusCOMPLETED), when)
		assert.Equal(t, want.failed, applies(when, entrun.StatusFAILED), when)
		assert.False(t, applies(when, entrun.StatusCANCELLED), when)
	}
}

func TestWhatCountsAsAChange(t *testing.T) {
	for _, c := range []struct {
		name, field, before, after string
		changed                    bool
	}{
		{"the order of keys", "", `{"a":1,"b":2}`, `{"b":2,"a":1}`, false},
		{"the last digit of a long number", "", `{"a":9007199254740992}`, `{"a":9007199254740993}`, true},
		{"another field", "a", `{"a":1,"b":2}`, `{"a":1,"b":3}`, false},
		{"the field", "a", `{"a":1}`, `{"a":2}`, true},
		{"anything, when the field is missing", "c", `{"a":1}`, `{"a":2}`, true},
	} {
		before := fingerprint(&ent.Run{Result: &c.before, Data: []byte(c.before)}, c.field)
		after := fingerprint(&ent.Run{Result: &c.after, Data: []byte(c.after)}, c.field)
		assert.Equal(t, c.changed, before != after, c.name)
	}
}

func TestOnlyAResentMessageGetsANewID(t *testing.T) {
	assert.Equal(t, "msg", messageID("msg", 0))
	assert.Equal(t, "msg-1", messageID("msg", 1))
	assert.Equal(t, "msg-1", messageID("msg-1", 1), "a retry of the resent message")
}
