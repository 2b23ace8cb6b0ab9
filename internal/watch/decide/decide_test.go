package decide

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/i18n"
	"belfry/internal/plainjson"
	"belfry/internal/watch/extract"
)

var noon = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

func minute(n int) time.Time { return noon.Add(time.Duration(n) * time.Minute) }

// itemsOf makes an item of each word, which is key=value or a value alone.
func itemsOf(words ...string) []extract.Item {
	return lo.Map(words, func(word string, _ int) extract.Item {
		key, _, hasKey := strings.Cut(word, "=")
		return extract.NewItem(lo.Ternary(hasKey, key, ""), plainjson.Encode(word), word)
	})
}

func observing(shape Shape, words ...string) Observation {
	return Observation{Readings: []Reading{{Shape: shape, Items: itemsOf(words...)}}}
}

func said(m Message) []string {
	return lo.Map(m.News, func(n News, _ int) string {
		return string(n.Kind) + " " + gjson.ParseBytes(n.Value).Str + n.Sentence.String()
	})
}

// restarted is a state as it comes back from the database.
func restarted(t require.TestingT, s State) State {
	var read State
	require.NoError(t, json.Unmarshal(plainjson.Encode(s), &read))
	read.Alarm = s.Alarm
	return read
}

// lastSaid plays observations a minute apart, and returns what the last one tells.
func lastSaid(t *testing.T, rules Rules, history ...Observation) string {
	var state State
	var message Message
	for i, seen := range history {
		state = Next(rules, restarted(t, state), seen, minute(i))
		message = state.Message()
		state = state.Told(message)
	}
	return strings.Join(said(message), "; ")
}

func TestItemsAreToldWhenNewOrChanged(t *testing.T) {
	newOnly := Rules{NewOnly: true}
	for name, c := range map[string]struct {
		rules  Rules
		shape  Shape
		checks []string
		want   string
	}{
		"the first check":               {Rules{}, WholeList, []string{"a=1"}, ""},
		"the first check, if asked":     {Rules{TellExisting: true}, Window, []string{"a=1"}, "new a=1"},
		"after an empty first check":    {Rules{}, WholeList, []string{"", "a=1"}, "new a=1"},
		"another order":                 {Rules{}, WholeList, []string{"a=1 b=1", "b=1 a=1"}, ""},
		"new and changed":               {Rules{}, WholeList, []string{"a=1", "a=2 b=1"}, "changed a=2; new b=1"},
		"a row changes back":            {Rules{}, WholeList, []string{"a=down", "a=up", "a=down"}, "changed a=down"},
		"a row comes back":              {Rules{}, WholeList, []string{"a=1", "", "a=1"}, "new a=1"},
		"an entry comes back":           {Rules{}, Window, []string{"a=1", "", "a=1"}, ""},
		"a second row of one key":       {Rules{}, WholeList, []string{"a=1", "a=2 a=1"}, "new a=2"},
		"a second equal row":            {Rules{}, WholeList, []string{"tea", "tea tea"}, "new tea"},
		"new only: changed and back":    {newOnly, WholeList, []string{"a=1 b=1", "a=2", "a=3 b=1 c=1 c=2"}, "new c=1"},
		"new only: a line that moves":   {newOnly, Lines, []string{"x y", "y", "z y x"}, "new z"},
		"a line that another also says": {Rules{}, Lines, []string{"Tea in Cake out", "Tea in Cake in"}, "changed Cake: out → in"},
		"a match among others":          {Rules{}, Matches, []string{"in out in", "in in in"}, "changed (2) out → in"},
		"lines come and go":             {Rules{}, Lines, []string{"a b c", "x a c"}, "new x; gone b"},
		"a blank page":                  {Rules{}, Lines, []string{"a b", ""}, ""},
		"after a blank page":            {Rules{}, Lines, []string{"a b", "", "a b c"}, "new c"},
		"after a blank first page":      {Rules{}, Lines, []string{"", "a b"}, ""},
		"a page that was long empty":    {Rules{}, Lines, []string{"", "", "a"}, "new a"},
		"a second blank page":           {Rules{}, Lines, []string{"a", "", ""}, "trouble The page has had no text at two checks in a row."},
		"a third blank page":            {Rules{}, Lines, []string{"a", "", "", ""}, ""},
	} {
		history := lo.Map(c.checks, func(words string, _ int) Observation { return observing(c.shape, strings.Fields(words)...) })
		assert.Equal(t, c.want, lastSaid(t, c.rules, history...), name)
	}
}

func TestAChangeIsFoundAnywhereInALargePage(t *testing.T) {
	long := strings.Repeat("word ", 1000)
	got := lastSaid(t, Rules{}, observing(Matches, long+"12 euros"+long), observing(Matches, long+"13 euros"+long))
	assert.Regexp(t, `^changed ….{50,70}12 euros.{50,70}… → ….*13 euros.*…$`, got)

	var before, after []string
	for i := range 3000 {
		before = append(before, fmt.Sprint("Product ", i), lo.Ternary(i%2 == 0, "In stock", "Sold out"))
		after = append(after, fmt.Sprint("Product ", i), lo.Ternary(i%2 == 0 || i%10 == 1, "In stock", "Sold out"))
	}
	changes := comparePage(before, append([]string{"Sale"}, after...), Lines)
	require.Len(t, changes, 301)
	assert.Equal(t, "Product 2991: Sold out → In stock", changes[300].news.Line)
}

func TestSeveralFeedsAreFollowedApart(t *testing.T) {
	feed := func(name string, words ...string) Reading {
		return Reading{Part: name, Shape: Window, Items: itemsOf(words...)}
	}
	broken := Reading{Part: "B", Shape: Unread, Trouble: i18n.Plain("B is down")}
	state := State{}
	for _, step := range []struct {
		readings []Reading
		want     string
	}{
		{[]Reading{feed("A", "1=a"), broken}, "trouble B is down"},
		{[]Reading{feed("A", "2=a"), broken}, "new 2=a"},
		{[]Reading{feed("A", "2=a"), feed("B", "1=b")}, ""},
		{[]Reading{feed("A", "3=both"), feed("B", "2=b", "3=both"), feed("C", "1=c")}, "new 3=both; new 2=b"},
		{[]Reading{feed("A"), broken}, "trouble B is down"},
	} {
		state = Next(Rules{}, restarted(t, state), Observation{Readings: step.readings}, noon)
		assert.Equal(t, step.want, strings.Join(said(state.Message()), "; "))
		state = state.Told(state.Message())
	}
}

func TestAnEditKeepsUntoldNewsUnlessItCameFromElsewhere(t *testing.T) {
	rules := Rules{Source: "one query", Origin: "sales", TellExisting: true}
	state := Next(rules, State{}, observing(WholeList, "a=1"), noon)
	assert.Equal(t, []string{"new a=1"}, said(Next(Rules{Source: "another", Origin: "sales"}, state, observing(WholeList, "b=1"), noon).Message()))
	assert.Empty(t, said(Next(Rules{Source: "another", Origin: "stock"}, state, observing(WholeList, "b=1"), noon).Message()))
}

func TestAMessageHoldsAHundredItemsOrAMebibyte(t *testing.T) {
	words := lo.Times(MaxNews+1, func(i int) string { return fmt.Sprint(i, "=x") })
	state := Next(Rules{TellExisting: true}, State{}, observing(Window, words...), noon)
	first := state.Message()
	assert.Len(t, first.News, MaxNews)
	assert.Equal(t, 1, first.Left)
	assert.Equal(t, []string{"new 100=x"}, said(Next(Rules{}, state.Told(first), observing(Window), noon).Message()), "the feed has moved on")

	sized := func(size int) News { return About(New, itemsOf(strings.Repeat("a", size))[0]) }
	told := Fitting([]News{sized(2 * MaxNewsSize), sized(600_000), sized(600_000)}).News
	require.Len(t, told, 2)
	assert.True(t, strings.HasSuffix(string(told[0].Value), `a…"`))
}

func TestOldMailIsNotNewUnderANewNumber(t *testing.T) {
	mail := func(word string, arrived, sent time.Time) Mail {
		return Mail{Item: itemsOf(word)[0], Arrived: arrived, Sent: sent}
	}
	part := Part{Seen: remembered(itemsOf("id=told", "bare"), nil), Cursor: Cursor{LastArrival: noon}}
	mails := []Mail{
		mail("id=told", minute(1), noon), mail("bare", minute(1), time.Time{}), mail("early=x", minute(-1), noon),
		mail("copied=x", minute(1), noon.AddDate(0, -1, 0)), mail("fresh=x", minute(1), minute(-5)),
	}
	lines := func(items []extract.Item) []string {
		return lo.Map(items, func(item extract.Item, _ int) string { return item.Line })
	}
	assert.Equal(t, []string{"fresh=x"}, lines(part.NewMail(mails, true)))
	assert.Equal(t, []string{"bare", "early=x", "copied=x", "fresh=x"}, lines(part.NewMail(mails, false)))
}

func TestAConditionSpeaksWhenItTurnsAndToRemind(t *testing.T) {
	for name, c := range map[string]struct {
		rules Rules
		// holds has a letter for each check, and want the first letter of what it tells.
		holds, want string
	}{
		"once each way":         {Rules{}, "nyyn", ".a.r"},
		"two checks in a row":   {Rules{Checks: 2}, "ynyyn", "...ar"},
		"a reminder":            {Rules{RemindEvery: 2 * time.Minute}, "yyyyy", "a.r.r"},
		"counts again after it": {Rules{Checks: 2}, "yynyy", ".ar.a"},
	} {
		var history []Observation
		got := ""
		for _, letter := range c.holds {
			history = append(history, Observation{Verdict: &Verdict{Holds: letter == 'y'}})
			got += (lastSaid(t, c.rules, history...) + ".")[:1]
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestAHeartbeatJudgesPingsAtOnceAndSilenceAtItsTick(t *testing.T) {
	ping := func(signal Signal) Observation { return Observation{Ping: &Ping{Signal: signal}} }
	// tick is at the minute of its place in the history, and its grace is over.
	tick := func(at, opens int) Observation {
		return Observation{Tick: &Tick{At: minute(at), Name: "noon", Opens: minute(opens).Add(-time.Second), Closes: minute(at)}}
	}
	interrupted, open := tick(0, 0), tick(0, 0)
	interrupted.Tick.Interrupted = true
	open.Tick.Closes = minute(10)
	const silent, failed, back = "alarm No ping came for the tick of noon.", "alarm The job reported a failure.", "recovery The job has reported again."
	for name, c := range map[string]struct {
		rules   Rules
		history []Observation
		want    string
	}{
		"a success":                   {Rules{}, []Observation{ping(Succeeded), tick(1, 0)}, ""},
		"within the grace":            {Rules{}, []Observation{open}, ""},
		"a success too early":         {Rules{}, []Observation{ping(Succeeded), tick(1, 1)}, silent},
		"a success serves one tick":   {Rules{}, []Observation{ping(Succeeded), tick(1, 0), tick(2, 0)}, silent},
		"but all that were caught up": {Rules{}, []Observation{ping(Succeeded), tick(-9, -9), tick(-8, -8)}, ""},
		"a log is no report":          {Rules{}, []Observation{ping(Logged), tick(1, 0)}, silent},
		"only a start":                {Rules{}, []Observation{ping(Started), tick(1, 0)}, "alarm The job started for the tick of noon, and did not end in time."},
		"after downtime":              {Rules{}, []Observation{interrupted}, silent + " Belfry was down for a part of that time, so its ping may have been lost."},
		"a late success":              {Rules{}, []Observation{tick(0, 0), ping(Succeeded)}, back},
		"a failure":                   {Rules{}, []Observation{ping(Failed)}, failed},
		"a failure counts once":       {Rules{Checks: 2}, []Observation{ping(Failed), tick(1, 0)}, ""},
		"two failures in a row":       {Rules{Checks: 2}, []Observation{ping(Failed), tick(1, 0), ping(Failed)}, failed},
		"a failure while paused":      {Rules{Paused: true}, []Observation{ping(Failed)}, ""},
	} {
		assert.Equal(t, c.want, lastSaid(t, c.rules, c.history...), name)
	}

	var state State
	for i, signal := range slices.Repeat([]Signal{Started, Logged, Succeeded, Succeeded}, maxPings) {
		state = Next(Rules{}, state, ping(signal), minute(i))
	}
	require.Len(t, state.Job.Pings, maxPings)
	assert.Zero(t, state.Job.Pings[0].Took)
	assert.Equal(t, 2*time.Minute, state.Job.Pings[1].Took)
}

func TestAnEmptyMatchIsAValue(t *testing.T) {
	empty, soldOut := observing(Matches, ""), observing(Matches, "Sold out")
	assert.Empty(t, lastSaid(t, Rules{}, empty, empty, empty))
	assert.Equal(t, "gone Sold out", lastSaid(t, Rules{}, empty, soldOut, empty))
	assert.Equal(t, "new Sold out", lastSaid(t, Rules{}, empty, soldOut, empty, soldOut))
}

func TestLinesThatWereStoredWithTheirMarksAreKnown(t *testing.T) {
	stored := State{Parts: map[string]Part{"": {Coarse: true, Seen: remembered(itemsOf("- Tea", "2", "| 7"), nil)}}}
	next := Next(Rules{}, stored, observing(Matches, "Tea", "#2", "7", "", "Cake"), noon)
	assert.Equal(t, []string{"new Cake"}, said(next.Message()))
}

func TestAnEntryOfTwoFeedsIsToldOnce(t *testing.T) {
	feeds := func(a, b string) Observation {
		return Observation{Readings: []Reading{
			{Part: "a", Shape: Window, Items: itemsOf(strings.Fields(a)...)}, {Part: "b", Shape: Window, Items: itemsOf(strings.Fields(b)...)},
		}}
	}
	assert.Equal(t, "new urn:1=a", lastSaid(t, Rules{}, feeds("", ""), feeds("urn:1=a", "urn:1=b")))
	assert.Empty(t, lastSaid(t, Rules{}, feeds("urn:1=a", ""), feeds("urn:1=a", "urn:1=b")))
	assert.Equal(t, "new 1=b", lastSaid(t, Rules{}, feeds("1=a", ""), feeds("1=a", "1=b")), "feeds may count their entries alike")
}

func TestNoPingIsOwedForATickThatWasCalledOff(t *testing.T) {
	missed := Observation{Tick: &Tick{At: noon, Opens: minute(-1), Closes: minute(5)}}
	assert.True(t, Next(Rules{Since: minute(-9)}, State{Retimed: minute(-9)}, missed, minute(5)).Alarm)
	assert.False(t, Next(Rules{Paused: true}, State{}, missed, minute(5)).Alarm)
	assert.False(t, Next(Rules{Since: minute(1)}, State{}, missed, minute(5)).Alarm)
	assert.False(t, Next(Rules{}, State{Retimed: minute(1)}, missed, minute(5)).Alarm)
}

func TestOnlyAnUnansweredTickDuringAnAlarmStillMisses(t *testing.T) {
	tick := &Tick{At: noon, Opens: minute(-1)}
	assert.True(t, State{Alarm: true}.StillMisses(tick))
	assert.False(t, State{}.StillMisses(tick))
	assert.False(t, State{Alarm: true}.StillMisses(nil))
	assert.False(t, State{Alarm: true, Job: Job{Ended: noon}}.StillMisses(tick))
}
