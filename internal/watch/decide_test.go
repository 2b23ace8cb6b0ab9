package watch

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/i18n"
	"belfry/internal/plainjson"
	"belfry/internal/watch/extract"
)

var noon = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

func TestAConditionSpeaksWhenItTurnsAndToRemind(t *testing.T) {
	const alarm, reminder, recovery = "**Alarm:** bad", "**Still in alarm:** bad", "**Recovered:** good"
	for name, c := range map[string]struct {
		rules decider
		// holds has one letter for each hourly check.
		holds string
		want  []string
	}{
		"once each way":         {decider{}, "nyyn", []string{"", alarm, "", recovery}},
		"two checks in a row":   {decider{checks: 2}, "ynyyn", []string{"", "", "", alarm, recovery}},
		"a reminder":            {decider{remindEvery: 2 * time.Hour}, "yyyyy", []string{alarm, "", reminder, "", reminder}},
		"counts again after it": {decider{checks: 2}, "yynyy", []string{"", alarm, recovery, "", alarm}},
	} {
		d := c.rules
		var said []string
		for hour, letter := range c.holds {
			d.now = noon.Add(time.Duration(hour) * time.Hour)
			found := d.onCondition(letter == 'y', i18n.Plain("bad"), i18n.Plain("good"))
			assert.Equal(t, found.Text == alarm || found.Text == reminder, found.News != nil, name)
			said = append(said, found.Text)
			d.previous = found.Next
		}
		assert.Equal(t, c.want, said, name)
	}
}

// readingOf makes an item of each word, which is key=value or a value alone.
func readingOf(words string) reading {
	var read reading
	for _, word := range strings.Fields(words) {
		key, _, hasKey := strings.Cut(word, "=")
		if !hasKey {
			key = ""
		}
		read.items = append(read.items, extract.NewItem(key, plainjson.Encode(word), word))
	}
	return read
}

func TestItemsAreToldWhenNewOrChanged(t *testing.T) {
	for name, c := range map[string]struct {
		checks []string
		want   string
	}{
		"the first check":          {[]string{"a=1"}, ""},
		"another order":            {[]string{"a=1 b=1", "b=1 a=1"}, ""},
		"new and changed":          {[]string{"a=1", "a=2 b=1"}, "**New: 1**\n\n- b=1\n\n**Changed: 1**\n\n- a=2"},
		"a keyed item comes back":  {[]string{"a=1", "", "a=1"}, ""},
		"a page goes back":         {[]string{"open", "closed", "open"}, "**New: 1**\n\n- open"},
		"a second item of one key": {[]string{"a=1", "a=1 a=2"}, "**New: 1**\n\n- a=2"},
	} {
		var found finding
		for i, words := range c.checks {
			found = decider{previous: found.Next}.onItems(readingOf(words), i == 0)
		}
		assert.Equal(t, c.want, found.Text, name)
	}
}

func TestWhatOneMessageCannotHoldIsToldNext(t *testing.T) {
	var words []string
	for i := range maxNews + 1 {
		words = append(words, fmt.Sprintf("k%d=1", i))
	}
	read := readingOf(strings.Join(words, " "))
	read.cursor = cursor{Version: "new"}
	first := decider{}.onItems(read, false)
	assert.Contains(t, first.Text, "**New: 100**")
	assert.Zero(t, first.Next.Cursor)
	second := decider{previous: first.Next}.onItems(read, false)
	assert.Equal(t, "**New: 1**\n\n- k100=1", second.Text)
	assert.Equal(t, read.cursor, second.Next.Cursor)
}

func TestPingsAreJudgedByTheirWindow(t *testing.T) {
	minute := func(n int) time.Time { return noon.Add(time.Duration(n) * time.Minute) }
	tick := pingWindow{opens: minute(-1), closes: minute(10), expected: true}
	for name, c := range map[string]struct {
		pings  pings
		window pingWindow
		now    int
		want   pingVerdict
	}{
		"a success":               {pings{succeeded: minute(1)}, tick, 2, jobSucceeded},
		"within the grace":        {pings{}, tick, 9, pingAwaited},
		"after the grace":         {pings{}, tick, 10, jobSilent},
		"a success too early":     {pings{succeeded: minute(-5)}, tick, 10, jobSilent},
		"only a start":            {pings{started: minute(1)}, tick, 10, jobUnfinished},
		"a failure":               {pings{succeeded: minute(0), failed: minute(1)}, tick, 2, jobFailed},
		"a failure, then success": {pings{failed: minute(0), succeeded: minute(1)}, tick, 2, jobSucceeded},
		"a failure already told":  {pings{failed: minute(-60)}, tick, 2, pingAwaited},
		"Run now":                 {pings{}, pingWindow{}, 10, pingNotExpected},
	} {
		d := decider{previous: state{Counted: minute(-60)}, now: minute(c.now)}
		assert.Equal(t, c.want, d.judgePings(c.pings, c.window), name)
	}
}

func TestAStoredStateKeepsItsForm(t *testing.T) {
	const stored = `{"source":"s","seen":[["key","content"]],"cursor":["7","<42>"],"streak":1}`
	var s state
	require.NoError(t, json.Unmarshal([]byte(stored), &s))
	assert.Equal(t, []seenItem{{Key: "key", Content: "content"}}, s.Seen)
	assert.Equal(t, cursor{Version: "7", Position: "<42>"}, s.Cursor)
	assert.Equal(t, stored, string(plainjson.Encode(s)))
	assert.Equal(t, "{}", string(plainjson.Encode(state{})))
}
