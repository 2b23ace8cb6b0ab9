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
