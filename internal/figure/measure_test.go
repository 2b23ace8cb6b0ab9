package figure

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// half reports whether a case is in the half that BELFRY_FIGURE_HALF names: "even", on which the rules were tuned, or "odd".
func half(index int) bool {
	name := os.Getenv("BELFRY_FIGURE_HALF")
	return name == "" || (name == "odd") == (index%2 == 1)
}

// TestAnnualReports measures on a file with a line of JSON for each case. The project's own cases are model-written,
// about companies that do not exist. BELFRY_FIGURE_CASES names another file, such as one of public cases.
func TestAnnualReports(t *testing.T) {
	cases, err := os.ReadFile(cmp.Or(os.Getenv("BELFRY_FIGURE_CASES"), "testdata/annual_reports.jsonl"))
	require.NoError(t, err)
	for _, form := range []string{"%s: %s", "%s? It was %s."} {
		var n, right, flagged float64
		for i, line := range slices.Collect(strings.Lines(string(cases))) {
			if !half(i) {
				continue
			}
			c, l := gjson.Parse(line), &Ledger{}
			l.Saw(Source{Text: c.Get("table").Raw})
			last := func(field string) *Figure {
				return lo.LastOrEmpty(l.Trace(t.Context(), fmt.Sprintf(form, strings.TrimRight(c.Get("question").Str, "? "), c.Get(field).Str)))
			}
			n++
			if f := last("right"); f == nil || !f.InDoubt() {
				right++
			} else {
				t.Log("missed", i, c.Get("question"), c.Get("derivation"), c.Get("right"), lo.FromPtr(f.Note))
			}
			if f := last("wrong"); f != nil && f.InDoubt() {
				flagged++
			} else {
				t.Log("passed", i, c.Get("question"), c.Get("wrong"), lo.FromPtr(lo.FromPtr(f).Source))
			}
		}
		t.Logf("%q: traced %.3f, flagged %.3f", form, right/n, flagged/n)
		assert.GreaterOrEqual(t, right/n, .9, form)
		assert.GreaterOrEqual(t, flagged/n, .96, form)
	}
}

// BenchmarkReports measures on reports whose right and wrong figures are known, in the file that BELFRY_FIGURE_REPORTS names.
func BenchmarkReports(b *testing.B) {
	cases, err := os.ReadFile(os.Getenv("BELFRY_FIGURE_REPORTS"))
	if err != nil {
		b.Skip("BELFRY_FIGURE_REPORTS names no file")
	}
	for kind, group := range lo.GroupBy(slices.Collect(strings.Lines(string(cases))), func(line string) string { return gjson.Get(line, "kind").Str }) {
		b.Run(kind, func(b *testing.B) {
			all, doubted := map[string]float64{}, map[string]float64{}
			for b.Loop() {
				for _, line := range lo.Filter(group, func(_ string, i int) bool { return half(i) }) {
					l := &Ledger{}
					l.Saw(Source{Text: gjson.Get(line, "evidence").Str})
					for _, answer := range gjson.Get(line, "answers").Array() {
						text := answer.Get("text").Str
						marked := Mark(text, l.Trace(b.Context(), text))
						for _, label := range []string{"right", "wrong"} {
							for _, at := range answer.Get(label).Array() {
								isMarked := isMarkedAt(marked, int(at.Get("1").Int()))
								all[label]++
								doubted[label] += lo.Ternary(isMarked, 1.0, 0)
							}
						}
					}
				}
			}
			b.ReportMetric(100-100*doubted["right"]/all["right"], "%right-pass")
			b.ReportMetric(100*doubted["wrong"]/all["wrong"], "%wrong-flagged")
		})
	}
}

var markAhead = regexp.MustCompile(`^(?: ?(?:%|mm?|million|billion|percent|k))?` + Sign)

// isMarkedAt reports whether the number has a mark that ends at a character of the unmarked text.
func isMarkedAt(marked string, end int) bool {
	for at, r := range marked {
		if end == 0 {
			return markAhead.MatchString(marked[at:])
		}
		end -= lo.Ternary(string(r) == Sign, 0, 1)
	}
	return false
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
