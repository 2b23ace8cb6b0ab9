package figure

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// TestAnnualReports measures on a file with a line of JSON for each case. The project's own cases are model-written,
// about companies that do not exist. BELFRY_FIGURE_CASES names another file, such as one of public cases.
func TestAnnualReports(t *testing.T) {
	path := cmp.Or(os.Getenv("BELFRY_FIGURE_CASES"), "testdata/annual_reports.jsonl")
	cases, err := os.ReadFile(path)
	require.NoError(t, err)
	var n, right, flagged float64
	for line := range strings.Lines(string(cases)) {
		c, l := gjson.Parse(line), &Ledger{}
		l.Saw(Source{Text: c.Get("table").Raw})
		passes := func(field string) bool {
			figures := l.Trace(t.Context(), strings.TrimRight(c.Get("question").Str, "? ")+": "+c.Get(field).Str)
			return len(figures) == 0 || figures[len(figures)-1].Status != Untraced
		}
		n++
		if passes("right") {
			right++
		} else {
			t.Log("missed", c.Get("question"), c.Get("derivation"), c.Get("right"))
		}
		if !passes("wrong") {
			flagged++
		} else {
			t.Log("passed", c.Get("question"), c.Get("wrong"))
		}
	}
	traced, caught := right/n, flagged/n
	t.Logf("traced %.3f, flagged %.3f", traced, caught)
	assert.GreaterOrEqual(t, min(traced, caught), .95)
}

// shop is a query's result, and writes sentences that are taken from it or are one step from it.
type shop struct {
	*rand.Rand
	names, regions  []string
	now, last, sold []float64
}

func newShop(seed uint64, rows int) *shop {
	s := &shop{Rand: rand.New(rand.NewPCG(seed, 1))}
	for i := range rows {
		revenue := math.Round(math.Exp(8+2*s.Float64())*100) / 100
		s.names, s.regions = append(s.names, fmt.Sprintf("Item%c%d", 'A'+i%26, i)), append(s.regions, []string{"North", "South", "East", "West"}[i%4])
		s.now, s.last, s.sold = append(s.now, revenue), append(s.last, math.Round(revenue*(.6+.8*s.Float64()))), append(s.sold, float64(20+s.IntN(400)))
	}
	return s
}

func (s *shop) ledger() *Ledger {
	l := &Ledger{}
	rows, _ := json.Marshal(lo.Times(len(s.now), func(i int) []any { return []any{s.names[i], s.regions[i], s.now[i], s.last[i], s.sold[i]} }))
	l.Saw(Source{Text: `{"columns":["product","region","revenue","previous_revenue","units"],"rows":` + string(rows) + `}`})
	return l
}

// sentence has one figure, which is off by a factor.
func (s *shop) sentence(off float64) string {
	i, total := s.IntN(len(s.now)), lo.Sum(s.now)
	j := (i + 1 + s.IntN(len(s.now)-1)) % len(s.now)
	ofRegion := lo.Sum(lo.Filter(s.now, func(_ float64, k int) bool { return s.regions[k] == s.regions[i] }))
	say := func(format string, value float64, names ...any) string {
		return message.NewPrinter(language.English).Sprintf(format+"\n", append(names, math.Abs(value)*off)...)
	}
	return []string{
		say("%s brought in $%.2f.", s.now[i], s.names[i]),
		say("%s had revenue of $%.1fk.", s.now[i]/1000, s.names[i]),
		say("%s sold %.0f units.", s.sold[i], s.names[i]),
		say("%s changed by %.1f%% on the week before.", (s.now[i]/s.last[i]-1)*100, s.names[i]),
		say("Revenue of %s moved by $%.0f.", s.now[i]-s.last[i], s.names[i]),
		say("%s averaged $%.2f per unit.", s.now[i]/s.sold[i], s.names[i]),
		say("Total revenue was $%.0f.", total),
		say("Overall, revenue changed by %.1f%%.", (total/lo.Sum(s.last)-1)*100),
		say("Mean revenue was $%.0f.", total/float64(len(s.now))),
		say("The %s made $%.0f.", ofRegion, s.regions[i]),
		say("The %s accounts for %.1f%% of revenue.", ofRegion/total*100, s.regions[i]),
		say("%s and %s together made $%.0f.", s.now[i]+s.now[j], s.names[i], s.names[j]),
	}[s.IntN(12)]
}

func TestQueryResults(t *testing.T) {
	for _, rows := range []int{12, 200} {
		const reports, each = 40, 20
		var clean, missed, flagged float64
		for seed := range uint64(reports) {
			s := newShop(seed, rows)
			l := s.ledger()
			untraced := Missing(l.Trace(t.Context(), strings.Join(lo.Times(each, func(int) string { return s.sentence(1) }), "")))
			missed += float64(len(untraced))
			if len(untraced) == 0 {
				clean++
			}
			for range each {
				flagged += float64(len(Missing(l.Trace(t.Context(), s.sentence(1+(.05+.2*s.Float64())*float64(1-2*s.IntN(2)))))))
			}
		}
		t.Logf("%d rows: traced %.3f, flagged %.3f, clean reports %.2f", rows, 1-missed/reports/each, flagged/reports/each, clean/reports)
		assert.GreaterOrEqual(t, clean/reports, .9)
		assert.GreaterOrEqual(t, flagged/reports/each, .93)
	}
}

// BenchmarkTrace traces 50 figures, beside decoding the same evidence.
func BenchmarkTrace(b *testing.B) {
	for _, rows := range []int{2000, 20_000} {
		s := newShop(1, rows)
		source, answer := *s.ledger().Sources()[0], strings.Join(lo.Times(50, func(int) string { return s.sentence(1) }), "")
		b.Run(fmt.Sprint(5*rows, " cells/decode"), func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, json.Unmarshal([]byte(source.Text), new(any)))
			}
		})
		b.Run(fmt.Sprint(5*rows, " cells/trace"), func(b *testing.B) {
			for b.Loop() {
				l := &Ledger{}
				l.Saw(source)
				l.Trace(b.Context(), answer)
			}
		})
	}
}
