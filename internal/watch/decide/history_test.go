package decide

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"belfry/internal/plainjson"
)

func TestMain(m *testing.M) {
	lo.Must0(flag.Set("rapid.seed", "1"))
	os.Exit(m.Run())
}

// watcher plays checks as a run does them, with whatever may go wrong, and collects what its reader is told.
type watcher struct {
	t     *rapid.T
	rules Rules
	state State
	told  []string
}

// check reports whether the observation was stored. One that was not counts as never made.
func (w *watcher) check(seen Observation) bool {
	before := plainjson.Encode(w.state)
	next := Next(w.rules, w.state, seen, noon)
	require.Equal(w.t, string(before), string(plainjson.Encode(w.state)), "the earlier state stays as it is")
	switch rapid.SampledFrom([]string{"completes", "completes", "is killed", "fails in its follow-up"}).Draw(w.t, "the run") {
	case "is killed":
		return false
	case "completes":
		w.state = next
		w.tell()
	default:
		w.state = restarted(w.t, next)
	}
	return true
}

func (w *watcher) tell() {
	message := w.state.Message()
	w.told = append(w.told, said(message)...)
	w.state = restarted(w.t, w.state.Told(message).Told(message))
}

func (w *watcher) allTold() []string {
	for len(w.state.Untold) > 0 {
		w.tell()
	}
	return w.told
}

func TestEachChangeOfAListIsToldExactlyOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := rapid.SampledFrom([]Shape{WholeList, Window}).Draw(t, "shape")
		w := &watcher{t: t, rules: Rules{NewOnly: rapid.Bool().Draw(t, "new only")}}
		var known map[int]int
		var want []string
		for _, rows := range rapid.SliceOfN(rapid.MapOfN(rapid.IntRange(0, 150), rapid.IntRange(0, 2), 0, 150), 1, 12).Draw(t, "readings") {
			if rapid.Bool().Draw(t, "the source fails first") {
				w.check(observing(Unread))
			}
			keys := slices.Sorted(maps.Keys(rows))
			word := func(key, _ int) string { return fmt.Sprint(key, "=", rows[key]) }
			if !w.check(observing(shape, lo.Map(keys, word)...)) {
				continue
			}
			for _, key := range keys {
				value, isKnown := known[key]
				if known != nil && !isKnown {
					want = append(want, "new "+word(key, 0))
				} else if isKnown && value != rows[key] && !w.rules.NewOnly {
					want = append(want, "changed "+word(key, 0))
				}
			}
			if shape == WholeList && !w.rules.NewOnly {
				known = nil
			}
			known = lo.Assign(known, rows)
		}
		require.Equal(t, want, w.allTold())
	})
}

func TestWhatComesIntoReachOfALongListIsNoNews(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &watcher{t: t}
		format := rapid.SampledFrom([]string{"%d=x", "k%d=x"}).Draw(t, "ids")
		var list, want []string
		made := 0
		grow := func(count int) []string {
			for range count {
				made++
				list = slices.Insert(list, 0, fmt.Sprintf(format, made))
			}
			return lo.Map(list[:count], func(word string, _ int) string { return "new " + word })
		}
		check := func(limit int) {
			pages := Pages{Items: itemsOf(lo.Slice(list, 0, limit)...), Limit: limit, Whole: limit >= len(list)}
			for stored := false; !stored; {
				stored = w.check(Observation{Readings: []Reading{w.state.ReadingOf("", pages, noon)}})
			}
		}
		grow(40)
		check(6)
		for range rapid.IntRange(1, 8).Draw(t, "checks") {
			for range rapid.IntRange(0, 2).Draw(t, "removed") {
				at := rapid.IntRange(0, 8).Draw(t, "place")
				list = slices.Delete(list, at, at+1)
			}
			want = append(want, grow(rapid.IntRange(0, 3).Draw(t, "added"))...)
			check(rapid.SampledFrom([]int{6, 6, 9, 100}).Draw(t, "limit"))
		}
		// More arrive than the limit reaches. They are told as it rises.
		want = append(want, grow(10)...)
		for _, limit := range []int{6, 8, 100} {
			check(limit)
		}
		require.Equal(t, want, lo.Filter(w.allTold(), func(news string, _ int) bool { return strings.HasPrefix(news, "new ") }))
	})
}

func TestWhatIsToldOfAPageAddsUpToItsChange(t *testing.T) {
	page := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "d", "e"}), 1, 300)
	rapid.Check(t, func(t *rapid.T) {
		first := page.Draw(t, "first")
		w := &watcher{t: t, state: Next(Rules{}, State{}, observing(Matches, first...), noon)}
		last := first
		for _, lines := range rapid.SliceOfN(page, 1, 6).Draw(t, "pages") {
			if rapid.Bool().Draw(t, "it stays") {
				lines = last
			}
			numberBefore := w.state.LastNumber
			if w.check(observing(Matches, lines...)) {
				require.Equal(t, slices.Equal(last, lines), w.state.LastNumber == numberBefore, "it speaks if, and only if, the page has changed")
				last = lines
			}
		}
		counts := lo.CountValues(first)
		for _, news := range w.allTold() {
			words := strings.Fields(news)
			end := len(words) - 1
			counts[words[end]] += lo.Ternary(words[0] == "gone", -1, 1)
			if words[0] == "changed" {
				counts[words[end-2]]--
			}
		}
		require.Equal(t, lo.CountValues(last), lo.OmitByValues(counts, []int{0}))
	})
}

func TestEachTurnOfAConditionIsToldExactlyOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &watcher{t: t, rules: Rules{Checks: rapid.IntRange(1, 3).Draw(t, "checks")}}
		var want []string
		inARow := 0
		for _, holds := range rapid.SliceOfN(rapid.Bool(), 1, 40).Draw(t, "verdicts") {
			if !w.check(Observation{Verdict: &Verdict{Holds: holds}}) {
				continue
			}
			if !holds && inARow >= w.rules.Checks {
				want = append(want, "recovery ")
			}
			inARow = lo.Ternary(holds, inARow+1, 0)
			if inARow == w.rules.Checks {
				want = append(want, "alarm ")
			}
			require.Equal(t, inARow >= w.rules.Checks, w.state.Alarm, "the alarm does not wait until it is told")
		}
		require.Equal(t, want, w.allTold())
	})
}
