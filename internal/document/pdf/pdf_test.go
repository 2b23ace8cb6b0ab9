package pdf

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"belfry/internal/chart"
	"belfry/internal/document"
	"belfry/internal/source/doctext"
	"belfry/internal/table"
)

// printed writes a document, and reads the text of its pages back with another program.
func printed(t *testing.T, d *document.Document, options Options) (file []byte, pages []string) {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, Write(&out, d, options))
	// With -artifacts, the file is kept to be looked at.
	require.NoError(t, os.WriteFile(filepath.Join(t.ArtifactDir(), "report.pdf"), out.Bytes(), 0o600))
	read, err := doctext.Read(t.Context(), doctext.Source{Name: "report.pdf", Data: out.Bytes()})
	require.NoError(t, err)
	for _, page := range read.Pages {
		pages = append(pages, page.Text)
	}
	return out.Bytes(), pages
}

func isLandscape(file []byte) bool {
	return bytes.Contains(file, []byte("/MediaBox[0 0 841.89 595.28]"))
}

func chartBlock(title string, kind chart.Kind, language string, columns []string, rows [][]any) document.Block {
	drawing := &chart.Drawing{Spec: chart.Spec{Kind: kind, Language: language}, Columns: columns, Rows: rows}
	return document.Block{Kind: document.KindChart, Title: title, Chart: &document.Chart{Drawing: drawing}}
}

func tableBlock(title, language string, columns []string, rows [][]any) document.Block {
	written := document.NewTable(columns, rows, 200, table.Locale{Language: language})
	return document.Block{Kind: document.KindTable, Title: title, Table: written}
}

var wordings = map[string]struct{ title, text, regions string }{
	"en": {"Weekly sales", "Revenue rose by **4.2%** to €1,284,560.89, *mostly* in the North.", "North South East West"},
	"de": {"Umsatz der Woche", "Der Umsatz stieg um **4,2 %** auf 1.284.560,89 €, *vor allem* in München.", "München Köln Düsseldorf Gießen"},
	"ko": {"주간 매출 보고서", "매출이 **4.2% 증가**하여 ₩1,284,560을 기록했으며 *주로* 서울에서 늘었습니다.", "서울 부산 대구 인천"},
}

const markdown = `
## What to watch

1. Returns are at ~~3.1%~~ 2.4%; see [the list](https://example.com/returns?week=9&ü) or the table ` + "`net_returns`" + `. They have
   fallen for five weeks in a row, and are now as low as they were before the new carrier took over the deliveries.
2. Stock is low:
   - ✅ Chairs 🟢
   - ⚠️ Tables 🟡
   - ❌ Lamps 🔴 ↓ 📉

> The carrier has promised to deliver on Saturdays.
>
> That starts in April.

` + "```\nSELECT region,\n       sum(amount)\nFROM sales\n```" + `

| Region | Status | Change |
| --- | --- | ---: |
| **North** | ✅ On plan | +4.2% |
| South | 🔴 Behind | -11.0% |
`

// briefing has every kind of block.
func briefing(language string) *document.Document {
	in := wordings[language]
	regions := strings.Fields(in.regions)
	var totals, daily, orders [][]any
	for i, region := range regions {
		totals = append(totals, []any{region, 234560.89 / float64(int(1)<<i)})
		for day := range 14 {
			daily = append(daily, []any{fmt.Sprintf("2027-03-%02d", day+1), region, int64(9000 + 2500*i + 300*day + 700*(day*(i+2)%5))})
			orders = append(orders, []any{int64(70_000 + len(orders)), fmt.Sprintf("2027-03-%02d", day+1), region, 1234.5 * float64(day+1)})
		}
	}
	return &document.Document{Title: in.title, Subtitle: "Sales · Mar 8 – 14, 2027", Language: language, Footnote: "† Not traced.", Blocks: []document.Block{
		document.Notice(document.Warning, "The figures for Sunday have not arrived.", ""),
		{Kind: document.KindNumbers, Numbers: []document.Number{
			{Label: "Revenue", Value: "1,284,560.89", Unit: "€", Change: "+4.2%", Before: "1,232,784.00", Trend: document.Up},
			{Label: "Orders", Value: "8,412", Change: "-1.3%", Before: "8,523", Trend: document.Down},
			{Label: regions[0]},
		}},
		document.Text(in.text + "\n" + markdown),
		chartBlock("By region", chart.Bar, language, []string{"region", "net_revenue"}, totals),
		chartBlock("By day", chart.Line, language, []string{"day", "region", "net_revenue"}, daily),
		{Kind: document.KindHeading, Title: "Details", Text: "All orders"},
		chartBlock("Shares", chart.Pie, language, []string{"region", "net_revenue"}, totals),
		{Kind: document.KindNotice, Title: "Stock", Tone: document.Failure, Text: "This panel has failed.", Detail: "no such table"},
		tableBlock("Largest orders", language, []string{"order_id", "day", "region", "amount"}, orders),
	}}
}

func TestEveryBlockIsPrintedInItsOrder(t *testing.T) {
	for language, in := range wordings {
		t.Run(language, func(t *testing.T) {
			file, pages := printed(t, briefing(language), Options{})
			rest := strings.Join(pages, "\n")
			for _, want := range []string{
				"Mar 8 – 14, 2027", in.title, "Sunday", "1,284,560.89 €", "▲", strings.ReplaceAll(in.text, "*", ""), "What to watch", "net_returns",
				"✅ Chairs", "❌ Lamps", "Saturdays", "sum(amount)", "-11.0%", "By region", "Net revenue", "By day", "Details", "Shares",
				"Stock", "no such table", "Largest orders", "Order ID", "70055", "† Not traced.", fmt.Sprintf("%d / %[1]d", len(pages)),
			} {
				var found bool
				_, rest, found = strings.Cut(rest, want)
				require.True(t, found, "%q is not next in %q", want, pages)
			}
			assert.False(t, isLandscape(file))
			assert.NotContains(t, string(file), "/Image", "charts are vectors")
			assert.Contains(t, string(file), fmt.Sprintf("/URI<%x>", "https://example.com/returns?week=9&%C3%BC"))
			assert.Less(t, len(file), 60_000)
		})
	}
}

// months has a label and so many amounts in each row, all different.
func months(columns, rows int) (block document.Block, amounts []string) {
	names := []string{"region"}
	for i := range columns {
		names = append(names, fmt.Sprintf("month_%d", i+1))
	}
	cells := make([][]any, rows)
	for r := range cells {
		cells[r] = []any{fmt.Sprintf("Northern region %d", r)}
		for i := range columns {
			cells[r] = append(cells[r], 200_000.89+float64(1000*r+i))
			amounts = append(amounts, fmt.Sprintf("%d,%03d.89", 200+r, i))
		}
	}
	return tableBlock("Months", "en", names, cells), amounts
}

func TestTwelveMonthsFitOnOneLine(t *testing.T) {
	block, amounts := months(12, 60)
	d := briefing("en")
	d.Blocks = slices.Concat(d.Blocks[1:2], d.Blocks[3:5], []document.Block{block})
	file, pages := printed(t, d, Options{})
	assert.True(t, isLandscape(file))
	for row := range slices.Chunk(amounts, 12) {
		assert.Contains(t, strings.Join(pages, "\n"), strings.Join(row, " "))
	}
	require.Greater(t, len(pages), 2)
	for _, page := range pages[1:] {
		assert.Contains(t, page, "Month 11 Month 12", "the header is on each page")
	}
}

func TestAWiderTableGoesOnInPartsWithItsFirstColumn(t *testing.T) {
	block, amounts := months(31, 5)
	_, pages := printed(t, &document.Document{Title: "Wide", Blocks: []document.Block{block}}, Options{})
	text := strings.Join(pages, "\n")
	assert.Subset(t, strings.Fields(text), amounts)
	assert.Equal(t, 3, strings.Count(text, "Northern region 4"))
	assert.Contains(t, text, "part 3 of 3")
}

func TestARowThatIsTallerThanAPageIsWhole(t *testing.T) {
	text := "| Name | Note |\n| --- | --- |\n| a | " + strings.Repeat("word ", 3000) + "|"
	_, pages := printed(t, &document.Document{Title: "Tall", Blocks: []document.Block{document.Text(text)}}, Options{})
	assert.Equal(t, 3000, strings.Count(strings.Join(pages, "\n"), "word"))
}

func TestWrappingLosesNothingAndBreaksNoNumber(t *testing.T) {
	numbers := []string{"-234,560.89", "1 234 567", "1\u202f234,50\u00a0€", "12,5 %"}
	pieces := slices.Concat(numbers, []string{"a", "Donaudampfschifffahrtsgesellschaft", "매출", "売上高"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 30).Draw(t, "words"), rapid.SampledFrom([]string{"; ", "/"}).Draw(t, "joint"))
		width := rapid.Float64Range(70, 400).Draw(t, "width")
		var lines []string
		for _, l := range wrap(plain(text, pen{size: textSize}), width) {
			require.LessOrEqual(t, l.width, width+slack)
			lines = append(lines, l.runs[0].text)
		}
		require.Equal(t, strings.ReplaceAll(text, " ", ""), strings.ReplaceAll(strings.Join(lines, ""), " ", ""))
		for _, number := range numbers {
			require.Equal(t, strings.Count(text, number), strings.Count(strings.Join(lines, "\n"), number), number)
		}
	})
}

func TestAnyTextIsSetInStripsThatFitAPage(t *testing.T) {
	pieces := []string{
		"\n", "\n\n", "# ", "- ", "  - ", "1. ", "> ", "```\n", "---", "**", "|", "|-|-|\n", "|a|b|\n", "[a](https://example.com)", " ", "\t",
		"שלום", "e\u0301\u0301", "🔴", "\xff", strings.Repeat("9", 300), strings.Repeat("word ", 200), strings.Repeat("|1,234.5", 40),
	}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40).Draw(t, "text"), "")
		d := &document.Document{Blocks: []document.Block{
			{Kind: document.KindText, Title: "Text", Text: text}, document.Notice(document.Info, text, ""), {Kind: document.KindChart},
		}}
		cards, err := (&layout{document: d, paper: landscape}).cards()
		require.NoError(t, err)
		for _, c := range cards {
			for _, s := range c.strips {
				require.Less(t, s.height+heightOf(s.header), landscape.room())
			}
		}
		require.NoError(t, Write(io.Discard, d, Options{}))
	})
}

func TestSignsPrint(t *testing.T) {
	const signs = "€ £ ¥ ₩ ₹ ₺ ₽ ฿ ₫ ₪ → ↑ ▲ ✓ Łódź İzmir Ελλάδα Київ Việt"
	const others = "\n\n1\u202f234\u00a0€ 🔴 🟢 🟡 ⚠️ ⬆️ ℹ️ ⭐ 📈 🚨 ❗ ⛔ 🔺 🟧 ⚪\n\nשלום עולם 12\n\nالمبيعات ارتفعت"
	d := &document.Document{Title: "Signs", Blocks: []document.Block{document.Text(signs + others)}}
	assert.Empty(t, Warning(d))
	_, pages := printed(t, d, Options{})
	assert.Contains(t, pages[0], signs)
	assert.NotContains(t, pages[0], "boxes")
}

func TestAScriptOfTheMachinePrints(t *testing.T) {
	const text = "売上高は前週より増加しました。"
	d := &document.Document{Title: "東京", Blocks: []document.Block{document.Text(strings.Repeat(text, 9))}}
	if len(Unprintable(d)) > 0 {
		t.Skip("this machine has no Japanese font")
	}
	_, pages := printed(t, d, Options{})
	assert.Contains(t, pages[0], text)
}

func TestALetterThatNoFontHasIsReported(t *testing.T) {
	// Unicode has not given these numbers to any letter.
	d := &document.Document{Title: "Lack", Language: "de", Blocks: []document.Block{
		document.Text("a\U00050001"),
		tableBlock("", "de", []string{"name"}, [][]any{{"\U00050000\U00050001"}}),
		chartBlock("", chart.Bar, "de", []string{"name", "n"}, [][]any{{"\U00050002", 1}}),
	}}
	assert.Equal(t, []rune{0x50000, 0x50001, 0x50002}, Unprintable(d))
	assert.Contains(t, Warning(d).In("en"), "\U00050000 \U00050001")
	_, pages := printed(t, d, Options{})
	assert.Contains(t, pages[0], "Schriftart")
	assert.Contains(t, pages[0], "U+50000 U+50001")
}

func TestAChartWithOnlyAPictureIsPrinted(t *testing.T) {
	block := briefing("en").Blocks[3]
	picture, err := block.Chart.Drawing.PNG()
	require.NoError(t, err)
	block.Chart = &document.Chart{ID: "att_1"}
	options := Options{Picture: func(*document.Chart) ([]byte, error) { return picture, nil }}
	file, pages := printed(t, &document.Document{Title: "Old", Blocks: []document.Block{block}}, options)
	assert.Contains(t, string(file), "/Subtype/Image/Width 1200")
	assert.Contains(t, pages[0], "By region")
}

func BenchmarkWrite(b *testing.B) {
	for _, language := range []string{"en", "ko"} {
		d := briefing(language)
		require.NoError(b, Write(io.Discard, d, Options{}))
		b.Run(language, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, Write(io.Discard, d, Options{}))
			}
		})
	}
}
