package tabular

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// ledgers is how many files each test writes.
const ledgers = 300

// language is how people write a ledger in one language.
type language struct {
	separator                   rune
	date, point, group          string
	currency                    []string
	names                       [4]string
	title, note, opening, mean  string
	items, subtotals, lastTotal []string
}

var languages = []language{
	{
		separator: ',', date: time.DateOnly, point: ".", group: ",", currency: []string{"%s", "$%s", "US $%s", "%s USD"},
		names: [4]string{"Date", "Item", "Amount", "Balance"},
		title: "Expenses 2026", note: "Source: our books", opening: "Opening balance", mean: "Average",
		items:     []string{"Rent", "Coffee", "Paper", "Fuel", "Train", "Phone", "Lunch"},
		subtotals: []string{"Subtotal", "Total", "Daily total", "End of day", "Week", ""},
		lastTotal: []string{"Total", "Grand Total", "Overall", "All items", "Company", ""},
	},
	{
		separator: ';', date: "02.01.2006", point: ",", group: ".", currency: []string{"%s", "%s €", "EUR %s"},
		names: [4]string{"Datum", "Text", "Betrag", "Saldo"},
		title: "Kassenbuch 2026", note: "Quelle: eigene Zählung", opening: "Anfangsbestand", mean: "Durchschnitt",
		items:     []string{"Miete", "Kaffee", "Papier", "Benzin", "Bahn", "Porto", "Strom"},
		subtotals: []string{"Zwischensumme", "Summe", "Tagessumme", "Tagesabschluss", "Woche", ""},
		lastTotal: []string{"Gesamt", "Endsumme", "Gesamtausgaben", "Alle Posten", "Firma", ""},
	},
	{
		separator: ',', date: "2006.01.02", point: ".", group: ",", currency: []string{"%s", "%s원", "₩%s"},
		names: [4]string{"일자", "적요", "금액", "잔액"},
		title: "2026년 지출 내역", note: "※ 부가세 포함", opening: "전월이월", mean: "평균",
		items:     []string{"임대료", "커피", "용지", "주유", "기차", "통신", "식대"},
		subtotals: []string{"소계", "합계", "일계", "마감", "주간", ""},
		lastTotal: []string{"합계", "총 계", "총지출", "전체", "회사", ""},
	},
}

// bookkeeper writes a random ledger, and knows its right sum and its lines that are no data.
type bookkeeper struct {
	language
	*rand.Rand
	dated, withBalance, grouped bool
	format                      string
	// draw gives an amount in cents.
	draw func() int

	day       time.Time
	rows      [][]string
	sum       int
	byItem    map[string]int
	summaries []int
}

func newBookkeeper(seed uint64) *bookkeeper {
	k := &bookkeeper{Rand: rand.New(rand.NewPCG(seed, 24)), day: time.Date(2026, 1, 13, 0, 0, 0, 0, time.UTC), byItem: map[string]int{}}
	k.language = oneOf(k, languages...)
	k.dated, k.withBalance, k.grouped = k.IntN(3) > 0, k.IntN(4) == 0, k.IntN(2) == 0
	k.format = oneOf(k, k.currency...)
	k.draw = oneOf(k,
		func() int { return 100 + k.IntN(90_000) },
		func() int { return 100 * (20 + k.IntN(2000)) },
		func() int { return 10_000 * (5 + k.IntN(900)) },
		func() int { return (100 + k.IntN(90_000)) * oneOf(k, 1, -1, -1) },
	)
	return k
}

func oneOf[T any](k *bookkeeper, choices ...T) T { return choices[k.IntN(len(choices))] }

func (k *bookkeeper) spell(cents int) string {
	size := max(cents, -cents)
	digits := strconv.Itoa(size / 100)
	for at := len(digits) - 3; k.grouped && at > 0; at -= 3 {
		digits = digits[:at] + k.group + digits[at:]
	}
	if size%100 != 0 || k.separator == ';' {
		digits += fmt.Sprintf("%s%02d", k.point, size%100)
	}
	return lo.Ternary(cents < 0, "-", "") + fmt.Sprintf(k.format, digits)
}

func (k *bookkeeper) write(cells [4]string) {
	k.rows = append(k.rows, cells[lo.Ternary(k.dated, 0, 1):lo.Ternary(k.withBalance, 4, 3)])
}

func (k *bookkeeper) writeGap() { k.rows = append(k.rows, nil) }

func (k *bookkeeper) writeNames() {
	if k.IntN(3) == 0 {
		k.rows = append(k.rows, []string{k.title}, nil)
	}
	k.write(k.names)
}

// writeDay writes some bookings, and returns their sum.
func (k *bookkeeper) writeDay(bookings int) (sum int) {
	k.day = k.day.AddDate(0, 0, 1)
	for range bookings {
		item, cents := oneOf(k, k.items...), k.draw()
		sum += cents
		k.sum += cents
		k.byItem[item] += cents
		k.write([4]string{k.day.Format(k.date), item, k.spell(cents), k.spell(500_000 + k.sum)})
	}
	return sum
}

func (k *bookkeeper) writeSummary(name string, cents int, filled bool) {
	if filled {
		k.write([4]string{k.day.Format(k.date), name, k.spell(cents), k.spell(500_000 + k.sum)})
	} else {
		k.write([4]string{"", name, k.spell(cents)})
	}
	k.summaries = append(k.summaries, len(k.rows))
}

func (k *bookkeeper) writeUntidy() {
	k.writeNames()
	if k.IntN(6) == 0 {
		k.writeSummary(k.opening, 500_000, true)
	}
	subtotal, hasSubtotals, filled, gaps := oneOf(k, k.subtotals...), k.IntN(3) > 0, k.IntN(2) == 0, k.IntN(4) == 0
	for day := range 3 + k.IntN(6) {
		// Two days have several rows, since totals that only repeat single rows cannot be told from data.
		sum := k.writeDay(lo.Ternary(day == 1 || day == 2, 2, 1) + k.IntN(6))
		if hasSubtotals {
			k.writeSummary(subtotal, sum, filled)
		}
		if gaps {
			k.writeGap()
		}
	}
	if k.IntN(4) == 0 {
		k.writeDay(1 + k.IntN(8))
	}
	if k.IntN(3) > 0 {
		k.writeSummary(oneOf(k, k.lastTotal...), k.sum+oneOf(k, 0, 0, 0, k.sum/20_000*100), false)
	}
	switch k.IntN(6) {
	case 0:
		k.writeSummary(k.mean, k.sum/len(k.rows), false)
	case 1:
		k.writeGap()
		for _, item := range k.items {
			k.writeSummary(item, k.byItem[item], false)
		}
	case 2:
		k.rows = append(k.rows, nil, []string{k.note})
	}
}

func (k *bookkeeper) file() string {
	var content strings.Builder
	w := csv.NewWriter(&content)
	w.Comma = k.separator
	lo.Must0(w.WriteAll(k.rows))
	return content.String()
}

// read previews the file, and returns its first table and the sum of its amounts.
func (k *bookkeeper) read(t *testing.T, opts SheetOptions) (Table, string) {
	t.Helper()
	tables, _, err := load(t, k.file(), Options{SheetOptions: opts, Preview: true})
	require.NoError(t, err, k.file())
	amounts, _ := lo.Find(tables[0].Columns, func(c Column) bool { return c.Name == Identifier(k.names[2], "") })
	return tables[0], amounts.Sum
}

func (k *bookkeeper) rightSum() string { return shown(float64(k.sum) / 100) }

func TestALedgerGivesItsRightSumOrAsks(t *testing.T) {
	t.Parallel()
	for seed := range uint64(ledgers) {
		k := newBookkeeper(seed)
		k.writeUntidy()
		var opts SheetOptions
		table, sum := k.read(t, opts)
		if table.Question != nil && table.Question.Field == "split" {
			opts.Split = new(false)
			table, sum = k.read(t, opts)
		}
		if table.Question != nil {
			// The person answers only for the rows that are listed.
			for _, doubtful := range table.DoubtfulRows {
				if slices.Contains(k.summaries, doubtful.Line) {
					opts.SkipLines = append(opts.SkipLines, doubtful.Line)
				} else {
					opts.KeepLines = append(opts.KeepLines, doubtful.Line)
				}
			}
			table, sum = k.read(t, opts)
		}
		assert.Equal(t, k.rightSum(), sum, "seed %d, %+v, %v:\n%s", seed, opts, table.Question, k.file())
	}
}

func TestACleanLedgerRaisesNoQuestion(t *testing.T) {
	t.Parallel()
	for seed := range uint64(ledgers) {
		k := newBookkeeper(seed)
		days := oneOf(k, 2, 4, 10, 30, 200)
		if days >= 10 && k.IntN(2) == 0 {
			k.draw = oneOf(k,
				func() int { return 100 * (1 + k.IntN(5)) },
				func() int { return 100 * oneOf(k, 10, 20, 30, 50, 100) },
				func() int { return 100 * (k.IntN(21) - 10) },
				func() int { return oneOf(k, 499, 1999, 2450) * (1 + k.IntN(3)) },
			)
		}
		k.writeNames()
		gaps := k.IntN(5) == 0
		for range days {
			k.writeDay(2 + k.IntN(6))
			if gaps {
				k.writeGap()
			}
		}
		table, sum := k.read(t, SheetOptions{})
		assert.Equal(t, k.rightSum(), sum, "seed %d, %v:\n%.2000s", seed, table.Question, k.file())
	}
}
