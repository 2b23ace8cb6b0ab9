package citation

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var texts = map[string]string{
	`It is 5{= sum(filter(q1, .region in ["West", "North"]), .orders)) orders.`:                    "It is 5 orders.",
	`It is 5{= sum(filter(q1[2:], .a in ['x', 'y'] and .b > 1),.n) in all.`:                        "It is 5 in all.",
	"It costs $5{= from the prompt}, or 6 ({= q1[0].n}) (net).":                                    "It costs $5, or 6 (net).",
	"West took 1261 orders across the online and retail channels {= q1[0].orders}.":                "West took 1261 orders across the online and retail channels.",
	"We have four regions {= len(q1)}, led by West {= q1[0].region}.":                              "We have four regions, led by West.",
	"It is 5{= find(q1, .store == 'South').revenue and it's so.":                                   "It is 5 and it's so.",
	"It is 5{sum(q1, .orders)}, 6{ q1[0].a }, 7{{ q1[0].a }} or 8{(1 - q1[0].a / q1[1].a) * 100}.": "It is 5, 6, 7 or 8.",
	"It is 5 [= q1[0].a], 6[= sum(q1, .a)] or 7(= q1[0].a) (= a lot) [1].":                         "It is 5, 6 or 7 (= a lot) [1].",
	"It is 5{\n= q1[0].a} or 6{\n  = q1[1].a\n} or 7{{ = q1[2].a}}.":                               "It is 5 or 6 or 7.",
	"It is 5{= sum(filter(q1, {\n .n > 0\n}), .a)}.":                                               "It is 5.",
	"It is 5{= sum(\n q1,\n .a\n)} or 6{= q1[0].a\n + q1[1].a \n + q1[2].a} or 7{=s[0].n}.":        "It is 5 or 6 or 7.",
	"It is 5{= sum(s, .revenue)} of 6{= len(rows)} or 7{= steps.s.rows[0].n}.":                     "It is 5 of 6 or 7.",
	"It is 5{= q1[0].a +\n q1[1].a +\n q1[2].a} or 6{=\nq1[0].a\n}.":                               "It is 5 or 6.",
	`It is 5{= find(q1, .store == "North").revenue) this week.`:                                    "It is 5 this week.",
	"It is 5{= q1[0].a +\n q1[1].a}, 6{q1[0].b}, 7{= revenue} or 8\\{= q1[0].c\\}.":                "It is 5, 6, 7 or 8.",
	"Use {=SUM(A1:A10*B1:B10)} on three{= len(q1)} rows.":                                          "Use {=SUM(A1:A10*B1:B10)} on three rows.",
	"Down 21.6%{= (1 - q1[1].revenue / q1[0].revenue) * 100}, to $5{=q1[1].x}.":                    "Down 21.6%, to $5.",
	"It is 12 {= q1[0].n} or 13 `{= q1[1].n}` or 14{{= q1[2].n}}.":                                 "It is 12 or 13 or 14.",
	"| 5{= count(q1, {.a > 1 || .b > 1})} | 6{= 6} |\n":                                            "| 5 | 6 |\n",
	`{"total":12{= q1[0].n}}` + "\n":                                                               `{"total":12}` + "\n",
	"It is 12{= q1[0].n. And so on.":                                                               "It is 12. And so on.",
	"`x`{=html}, a {=} b, {{date}} and {\"a\": 1}.":                                                "`x`{=html}, a {=} b, {{date}} and {\"a\": 1}.",
}

func TestCitationsAreTakenOutAndNothingElse(t *testing.T) {
	for text, want := range texts {
		assert.Equal(t, want, Strip(text))
	}
	assert.Contains(t, Strip("- North 5{= q1[0].n\n- South 6{= q1[1].n}}"), "South 6")
	plain, citations := Split("From 5{= q1[0].n} to 7 {= q1[1].n }.")
	assert.Equal(t, "From 5 to 7.", plain)
	assert.Equal(t, []Citation{{6, "q1[0].n", false}, {11, "q1[1].n", false}}, citations)
	assert.Equal(t, "The best was ….", Strip("The best was {= q1[0].region}."))
	assert.Equal(t, "In its 12 stores, the revenue of the whole region was ….", Strip("In its 12 stores, the revenue of the whole region was {= q1[0].n}."))
	assert.Equal(t, "North sold …, South $….", Strip("North sold {= q1[0].n}, South ${= q1[1].n}."))
}

func TestACitationInWideBracesOrInEmphasis(t *testing.T) {
	assert.Equal(t, "5원, 6원", Strip("5원｛= q1[0].a｝, 6원｛＝q1[1].a｝"))
	assert.Equal(t, "It made $5, *…* orders and **…** more.", Strip("It made $5, *{= q1[0].n}* orders and **{= q1[1].n}** more."))
	assert.Equal(t, "It made $5 and **6**.", Strip("It made $5 *{= q1[0].n}* and **6**{= q1[1].n}."))
}

func TestNoPartOfACitationIsShownWhileItIsWritten(t *testing.T) {
	for text, want := range texts {
		for size := 1; size < 9; size++ {
			var shown strings.Builder
			write := Hide(func(piece string) { shown.WriteString(piece) })
			for rest := text + "\n\n"; rest != ""; rest = rest[min(size, len(rest)):] {
				write(rest[:min(size, len(rest))])
			}
			assert.Equal(t, want+"\n\n", shown.String(), "in pieces of %d", size)
		}
	}
}

func FuzzSplit(f *testing.F) {
	for text := range texts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		plain, citations := Split(text)
		for _, c := range citations {
			assert.LessOrEqual(t, c.At, len(plain))
			assert.Contains(t, text, c.Expression)
		}
		Hide(func(string) {})(text)
	})
}
