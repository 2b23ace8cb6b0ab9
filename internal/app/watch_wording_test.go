package app_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
)

func addressAt(url string, more ...obj) obj {
	return lo.Assign(append(more, obj{"source": obj{"http": obj{"method": "GET", "url": url}}})...)
}

func TestTheOwnersWordsAreNotUsedWhereTheyWouldMislead(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	source, set := changing(t, "application/json")
	slack, notification := chatChannel(s, "slack")
	own := lo.Assign(notification, obj{"when": "ALWAYS", "message": "Refunds are too high ({{values.n}})"})
	id := s.CreateSchedule(watching(overTwenty(source.URL), obj{"titleTemplate": "Trouble!", "notifications": []obj{own}}))
	told := func(answer, status string) string {
		set(answer)
		runAndTell(s, id, status)
		return lo.LastOrEmpty(slack.Accepted()).Text
	}
	assert.Regexp(t, `(?s)Trouble!.*too high \(23\)`, told(`{"n":23}`, "COMPLETED"))
	recovery := told(`{"n":3}`, "COMPLETED")
	assert.Contains(t, recovery, "Recovered: Test is 3, not above 20")
	assert.NotRegexp(t, "Trouble|too high", recovery)
	assert.Contains(t, scheduleField(s.Client, id, "conversation { title }").Get("conversation.title").Str, "Recovered")
	failure := told("", "FAILED")
	assert.Contains(t, failure, "The run failed")
	assert.NotContains(t, failure, "too high")
}

func TestOneBlankAnswerNeitherRaisesNorEndsAnAlarm(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	source, set := changing(t, "text/html")
	id := s.CreateSchedule(watching(addressAt(source.URL, obj{"condition": `body contains "Maintenance"`})))
	for i, step := range [][2]string{{"Maintenance", "Alarm"}, {" ", "^$"}, {"Maintenance", "^$"}, {" ", "^$"}, {" ", "Recovered"}} {
		set(step[0])
		assert.Regexp(t, step[1], news(s.Client, id), i)
	}
	assert.Contains(t, news(s.Client, s.CreateSchedule(watching(addressAt(source.URL, obj{"condition": "status == 200"})))), "Alarm")
}

func TestAWatchsNewsIsAlwaysAChange(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	source, set := changing(t, "application/json")
	slack, notification := chatChannel(s, "slack")
	onChange := obj{"notifications": []obj{lo.Assign(notification, obj{"when": "CHANGE"})}}
	id := s.CreateSchedule(watching(addressAt(source.URL), onChange))
	for _, answer := range []string{`[]`, `[{"id":"down"}]`, `[]`, `[{"id":"down"}]`} {
		set(answer)
		runAndTell(s, id, "COMPLETED")
	}
	assert.Len(t, slack.Accepted(), 2)

	single := s.CreateSchedule(watching(addressAt(source.URL)))
	set(`{"state":"up"}`)
	news(s.Client, single)
	set(`{"state":"down"}`)
	assert.Contains(t, news(s.Client, single), "Changed: 1")
}

func TestAListWithItsOldestFirstWarnsAtItsLimit(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	var newest atomic.Int64
	source := apptest.NewReceiver(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.ParseInt(r.URL.Query().Get("page"), 10, 64)
		w.Header().Set("Link", fmt.Sprintf(`</?page=%d>; rel="next"`, page+1))
		_, _ = io.WriteString(w, lo.Ternary(page < newest.Load(), fmt.Sprintf(`[{"id":%d,"name":"n%[1]d"}]`, page+1), "[]"))
	})
	slack, notification := chatChannel(s, "slack")
	newest.Store(4)
	id := s.CreateSchedule(watching(addressAt(source.URL, obj{"pageLimit": 3}), obj{"notifications": []obj{notification}}))
	for range 3 {
		runAndTell(s, id, "COMPLETED")
	}
	require.Len(t, slack.Accepted(), 1)
	assert.Contains(t, slack.Accepted()[0].Text, "[Test] Warning: The list goes on after 3 pages")

	editSchedule(s.Client, id, obj{"target": obj{"watch": addressAt(source.URL, obj{"pageLimit": 5})}})
	newest.Store(6)
	assert.Equal(t, []string{"n4", "n5"}, regexp.MustCompile(`n\d+`).FindAllString(news(s.Client, id), -1))
}
