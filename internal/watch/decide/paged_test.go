package decide

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatAListTellsAfterOddAnswers(t *testing.T) {
	whole := func(words string) Pages {
		return Pages{Items: itemsOf(strings.Fields(words)...), Limit: 9, Whole: true}
	}
	cut := func(words string) Pages { return Pages{Items: whole(words).Items, Count: 1, Limit: 1} }
	hollow := func(words string) Pages { return Pages{Items: whole(words).Items, Limit: 1, Whole: true, Hollow: true} }
	few, long, oldestFirst, empty := whole("a b c"), cut("9=x 8=x 7=x 6=x"), cut("a=x b=x c=x"), hollow("")
	takenIn := "trouble " + Reading{Older: itemsOf("d", "e")}.AboutOlder().String()
	for name, c := range map[string]struct {
		checks []Pages
		want   string
	}{
		"several, empty once":        {[]Pages{few, empty, few, empty, whole("d a b c")}, "new d"},
		"several, empty twice":       {[]Pages{few, empty, empty, whole("a")}, "new a"},
		"two problems return":        {[]Pages{whole("a b"), empty, whole("a b")}, "new a; new b"},
		"long, empty thrice":         {[]Pages{long, empty, empty, empty, long}, ""},
		"long, raised after empty":   {[]Pages{long, empty, whole("10=x 9=x 8=x 7=x 6=x 5=x")}, "new 10=x"},
		"long, second page empty":    {[]Pages{long, hollow("9=x"), long}, ""},
		"a warning is not repeated":  {[]Pages{oldestFirst, oldestFirst, empty, oldestFirst}, ""},
		"raised after the warning":   {[]Pages{oldestFirst, oldestFirst, whole("a=x b=x c=x d=x e=x")}, takenIn},
		"raised, and still too long": {[]Pages{oldestFirst, oldestFirst, {Items: whole("a=x b=x c=x d=x e=x").Items, Limit: 2}}, takenIn},
	} {
		var state State
		var message Message
		for _, pages := range c.checks {
			state = Next(Rules{}, restarted(t, state), Observation{Readings: []Reading{state.ReadingOf("", pages, noon)}}, noon)
			message = state.Message()
			state = state.Told(message)
		}
		assert.Equal(t, c.want, strings.Join(said(message), "; "), name)
	}
}
