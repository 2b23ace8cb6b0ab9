package markup

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parse(source string) []Block {
	blocks, _ := Parse(source)
	return blocks
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	for _, source := range []string{
		"stock_level < 5 & falling (-2.5%) [site *B",
		"<script>alert(1)</script>",
		"<!-- a note -->",
		"1~3일과 5~7일",
		"[site]: down",
		"one\ntwo",
	} {
		assert.Equal(t, source, Plain(parse(source)))
	}
	assert.Equal(t, "42. ", Plain(parse("42.")))
}

func TestHTML(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"# A <b>\n**b** *i* ~~s~~ `<c>`":   "<h2>A &lt;b&gt;</h2><p><b>b</b> <i>i</i> <s>s</s> <code>&lt;c&gt;</code></p>",
		"- a\n  3. no\n\n  3. b\n- c\n\nd": `<ul><li>a<br>3. no<p>3. b</p></li><li>c</li></ul><p>d</p>`,
		"[x](javascript:alert(1))":         "<p>x (javascript:alert(1))</p>",
		`[x](https://a.example/?a="&b)`:    `<p><a href="https://a.example/?a=%22&amp;b">x</a></p>`,
		"![x](https://a.example/p.png)":    `<p><a href="https://a.example/p.png">x</a></p>`,
		"see https://a.example/b_c.":       `<p>see <a href="https://a.example/b_c">https://a.example/b_c</a>.</p>`,
		"|a|b|\n|-|-:|\n|1|2|": `<table><tr><th align="left">a</th><th align="right">b</th></tr>` +
			`<tr><td align="left" nowrap>1</td><td align="right" nowrap>2</td></tr></table>`,
	} {
		assert.Equal(t, want, strings.ReplaceAll(HTML(parse(source), nil), "\n", ""), source)
	}
}

func TestTablesStayReadable(t *testing.T) {
	t.Parallel()
	table := parse("| City | Sales |\n|---|--:|\n| 서울특별시 | 7 |\n| Köln | 1200 |")
	assert.Equal(t, "City        Sales\n-----------------\n서울특별시      7\nKöln         1200", Plain(table))
	assert.Equal(t, "City: 서울특별시\nSales: 7\n\nCity: Köln\nSales: 1200", Plain(Linear(table, 10)))
}

func textSize(block Block) int { return Units(Visible(unlinked(block).Spans)) + 2 }

func TestPackSplitsAtSensiblePlaces(t *testing.T) {
	t.Parallel()
	source := "One two three four. Five six seven eight.\n\n```\nline one is here\nline two is here\n```"
	pages, cut := Pack(Linear(parse(source), 0), 30, 5, textSize)
	require.False(t, cut)
	var texts []string
	for _, page := range pages {
		texts = append(texts, Plain(page))
	}
	assert.Equal(t, []string{"One two three four.", "Five six seven eight.", "line one is here", "line two is here"}, texts)
	assert.Equal(t, Code, pages[3][0].Kind)

	pages, cut = Pack(Linear(parse(source), 0), 30, 3, textSize)
	assert.True(t, cut)
	assert.Len(t, pages, 3)
}

func TestTangledSourceIsPlainText(t *testing.T) {
	t.Parallel()
	for _, unit := range []string{"[a](", "*a _b ", "> ", "- ", "|a"} {
		source := strings.Repeat(unit, 20_000)
		assert.Equal(t, []Block{Text(source)}, parse(source), unit)
	}
}

func FuzzPack(f *testing.F) {
	f.Add("# 가나다\n\n- **a** [b](https://example.com/"+strings.Repeat("x", 90)+")\n\n```\n😀😀😀\n```", uint8(3))
	f.Add("|a|b|\n|-|-|\n|1|\n\n> - - 1. x\n\n"+strings.Repeat("😀", 50), uint8(0))
	f.Fuzz(func(t *testing.T, source string, extra uint8) {
		limit := 8 + int(extra)
		parsed := parse(source)
		assert.True(t, utf8.ValidString(HTML(parsed, nil)))

		var blocks []Block
		for _, block := range Linear(parsed, 40) {
			blocks = append(blocks, unlinked(block))
		}
		pages, cut := Pack(blocks, limit, MaxSource, textSize)
		require.False(t, cut)
		var packed strings.Builder
		for _, page := range pages {
			total := 0
			for _, block := range page {
				total += textSize(block)
				require.True(t, utf8.ValidString(Visible(block.Spans)))
				packed.WriteString(Visible(block.Spans))
			}
			require.LessOrEqual(t, total, limit)
		}
		assert.Equal(t, squeeze(Plain(unquoted(blocks))), squeeze(packed.String()), "nothing is lost")

		if len(source) < 1000 {
			assert.Equal(t, squeeze(clean(source)), squeeze(Plain(parse(Escape(source)))), "escaped text reads as itself")
		}
	})
}

func unquoted(blocks []Block) []Block {
	for i := range blocks {
		blocks[i].Quote = false
	}
	return blocks
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

func TestATableGrowsNoFasterThanItsSource(t *testing.T) {
	for _, source := range []string{
		strings.Repeat("|a", 99) + "|\n" + strings.Repeat("|-", 99) + "|\n" + strings.Repeat("|1\n", 40_000),
		"|" + strings.Repeat("a", 100_000) + "|\n|-|\n" + strings.Repeat("|1\n", 40_000),
	} {
		blocks, _ := Parse(source)
		text := Plain(blocks)
		require.Less(t, len(text), 3*len(source))
		require.Equal(t, 40_000, strings.Count(text, "1"))
	}
}
