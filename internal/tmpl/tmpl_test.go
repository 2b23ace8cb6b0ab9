package tmpl

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/apperr"
)

func TestRender(t *testing.T) {
	t.Parallel()
	seoul := time.FixedZone("KST", 9*3600)
	v := &Vars{
		ScheduleName: "Sales {{prompt}}",
		Prompt:       "secret",
		ScheduledAt:  time.Date(2027, 2, 28, 23, 55, 0, 0, time.UTC),
		CompletedAt:  time.Date(2027, 3, 1, 0, 0, 45, 0, time.UTC),
		Location:     seoul,
		Result:       "raw",
		Data:         json.RawMessage(`{"data":{"count":12345678901234567890,"none":null},"tags":["a","b"],"총액":5}`),
		Event:        json.RawMessage(`{"order":{"id":7}}`),
		Extra:        map[string]json.RawMessage{"item": json.RawMessage(`"x"`)},
	}
	for template, want := range map[string]string{
		"{{date}} {{ yesterday }}":              "2027-03-01 2027-02-28",
		"{{completed_at}}":                      "2027-03-01 09:00:45",
		"{{schedule_name}}":                     "Sales {{prompt}}",
		"{{result.data.count}}":                 "12345678901234567890",
		"<{{result.data.none}}{{result.no.x}}>": "<>",
		"{{result.tags[1]}}{{result.tags.0}}":   "ba",
		"{{result.총액}}":                         "5",
		"<{{result.t*}}{{result.@keys}}>":       "<>",
		"{{result_raw}}":                        "raw",
		"{{event}} {{event.order.id}} {{item}}": `{"order":{"id":7}} 7 x`,
		`{{"a":{"b":1}}} {{ .Go }} {{`:          `{{"a":{"b":1}}} {{ .Go }} {{`,
		"{{{date}}}":                            "{2027-03-01}",
		`{{"{{"}}date}}`:                        "{{date}}",
	} {
		assert.Equal(t, want, Render(template, v), template)
	}
}

func TestYesterdayAfterAShortDay(t *testing.T) {
	t.Parallel()
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	v := &Vars{ScheduledAt: time.Date(2027, 3, 29, 0, 30, 0, 0, berlin), Location: berlin}
	assert.Equal(t, "2027-03-28", Render("{{yesterday}}", v))
}

func TestStructuredResultIsMadeReadable(t *testing.T) {
	t.Parallel()
	v := &Vars{Result: `{"total":3,"rows":[{"a":"x|y","b":1},{"a":"z"}],"notes":{"ok":true}}`}
	assert.Equal(t, "**total:** 3\n\n**rows:**\n\n| a | b |\n| --- | --- |\n| x\\|y | 1 |\n| z |  |\n\n**notes:**\n\n- **ok:** true",
		Render("{{result}}", v))
}

func TestOutputIsBounded(t *testing.T) {
	t.Parallel()
	out := Render(strings.Repeat("{{result}}", MaxVariables), &Vars{Result: strings.Repeat("가", 1<<18)})
	assert.LessOrEqual(t, len(out), MaxOutput)
	assert.True(t, utf8.ValidString(out))
}

func TestCheck(t *testing.T) {
	t.Parallel()
	require.NoError(t, Check("message", `{{result.a.b}} {{event}} {{steps.x}} {{"json":1}}`, "steps"))
	for _, template := range []string{"{{naem}}", "{{Date}}", "{{date.hour}}", "{{schedule name}}", "{{steps.x}}"} {
		refusal := apperr.As(Check("message", template))
		require.NotNil(t, refusal, template)
		assert.Equal(t, apperr.CodeInvalid, refusal.Code)
		assert.Equal(t, "message", refusal.Field)
		assert.Contains(t, refusal.Message.String(), template)
	}
	assert.True(t, apperr.Is(Check("message", strings.Repeat("{{date}}", MaxVariables+1)), apperr.CodeLimit))
}

func TestTitle(t *testing.T) {
	t.Parallel()
	for result, want := range map[string]string{
		"Here you go:\n\n## **Sales** are up ##\ntext": "[Daily] Sales are up",
		"\n- first line\nsecond":                       "[Daily] first line",
		"Run this:\n```\n# a comment\n```":             "[Daily] Run this:",
		`{"title":"One\r\nBcc: x"}`:                    "[Daily] One Bcc: x",
		"":                                             "[Daily]",
		strings.Repeat("가", 100):                       "[Daily] " + strings.Repeat("가", 79) + "…",
	} {
		assert.Equal(t, want, Title("", &Vars{ScheduleName: "Daily", Result: result}))
	}
	assert.Equal(t, "Daily", Title("{{error}}", &Vars{ScheduleName: "Daily"}))
}

func TestValuesStayValues(t *testing.T) {
	t.Parallel()
	v := &Vars{Event: json.RawMessage(`{"q":"a \"b\"&c=/'","n":2,"f":1.5,"ok":true}`)}
	assert.Equal(t, "/s?q=a%20%22b%22%26c%3D%2F%27", RenderURL("/s?q={{event.q}}", v))
	assert.JSONEq(t, `{"a":"\"a \"b\"&c=/'","n":2,"none":null,"name":""}`,
		RenderJSON(`{"a":"\"{{event.q}}","n":{{event.n}},"none":{{event.x}},"name":{{schedule_name}}}`, v))

	for path, want := range map[string]any{"q": `a "b"&c=/'`, "n": int64(2), "f": 1.5, "ok": true, "x": nil} {
		assert.Equal(t, want, v.Lookup("event."+path).Native())
	}
}

func FuzzRender(f *testing.F) {
	f.Add("{{result.a[0]}} {{{date}}", `{"a":[{"b":[1]}]}`)
	f.Add(`{{"{{"}}{{ result }}`, "# {{prompt}}\r\nx")
	f.Fuzz(func(t *testing.T, template, result string) {
		v := &Vars{Result: result, Prompt: "p"}
		out := Render(template, v)
		if len(Names(template)) == 0 && !strings.Contains(template, literalBraces) {
			assert.Equal(t, template, out)
		}
		assert.Equal(t, "<"+result+">", Render("<{{result_raw}}>", v), "a value is not expanded again")
		assert.True(t, json.Valid([]byte(RenderJSON(`{"a":"{{result}}","b":{{result}}}`, v))))

		title := Title(template, v)
		assert.NotContains(t, title, "\n")
		assert.True(t, utf8.ValidString(title))
		assert.LessOrEqual(t, utf8.RuneCountInString(title), maxTitle)
	})
}
