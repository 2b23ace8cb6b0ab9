package channel_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/channel/channeltest"
	"belfry/internal/channel/discord"
	"belfry/internal/channel/googlechat"
	"belfry/internal/channel/pagerduty"
	"belfry/internal/channel/slack"
	"belfry/internal/channel/teams"
	"belfry/internal/channel/telegram"
	"belfry/internal/channel/webhook"
	"belfry/internal/document"
	"belfry/internal/markup"
	"belfry/internal/netguard"
	"belfry/internal/table"
	"belfry/internal/tmpl"
)

type chat struct {
	rules channeltest.Rules
	at    func(address string) channel.Channel
}

func hook(address string) channel.Hook { return channel.Hook{URL: address} }

var chats = map[string]chat{
	"slack":      {channeltest.Slack, func(a string) channel.Channel { return &slack.Config{Hook: hook(a)} }},
	"teams":      {channeltest.Teams, func(a string) channel.Channel { return &teams.Config{Hook: hook(a)} }},
	"discord":    {channeltest.Discord, func(a string) channel.Channel { return &discord.Config{Hook: hook(a)} }},
	"googlechat": {channeltest.GoogleChat, func(a string) channel.Channel { return &googlechat.Config{Hook: hook(a)} }},
	"telegram": {channeltest.Telegram, func(a string) channel.Channel {
		return &telegram.Config{APIURL: a, BotToken: "123:" + channeltest.Token, ChatID: "-1"}
	}},
}

func eachChat(t *testing.T, test func(t *testing.T, name string, c chat)) {
	t.Parallel()
	for name, c := range chats {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, name, c)
		})
	}
}

func message(body string) *channel.Message {
	return &channel.Message{
		ID: "dlv_1", Title: "Report", Body: body, Link: "https://belfry.example/c/1", Event: channel.Event{Type: "run.completed"},
	}
}

func send(t *testing.T, c channel.Channel, m *channel.Message) *channel.Error {
	for _, part := range c.Parts(m) {
		if err := part.Send(t.Context(), netguard.Client(true)); err != nil {
			failure, ok := errors.AsType[*channel.Error](err)
			require.True(t, ok)
			return failure
		}
	}
	return nil
}

func (c chat) deliver(t *testing.T, m *channel.Message) (posts []channeltest.Post, text string) {
	service := channeltest.Start(t, c.rules)
	require.Nil(t, send(t, c.at(service.URL), m))
	for _, post := range service.Accepted() {
		text += post.Text
	}
	return service.Accepted(), text
}

func TestReaderSeesTheVeryCharacters(t *testing.T) {
	eachChat(t, func(t *testing.T, _ string, c chat) {
		const result = "stock_level < 5 & falling (-2.5%) [site *B"
		posts, text := c.deliver(t, message(result))
		assert.Len(t, posts, 1)
		assert.Contains(t, text, result)
	})
}

func TestTextMentionsNobody(t *testing.T) {
	eachChat(t, func(t *testing.T, name string, c chat) {
		m := message("@everyone <!channel> <@U123> <users/all> <at>Ann</at> [x](tg://user?id=1) ann@example.com")
		m.Title = "<!here> <users/all> @everyone"
		_, text := c.deliver(t, m)
		assert.Contains(t, text, "ann@example.com")
		if name == "telegram" {
			assert.NotContains(t, text, "@everyone")
		}
	})
}

func longAnswer(lines int) string {
	var out strings.Builder
	for i := range lines {
		if i == lines/4 || i == lines*3/4 {
			out.WriteString("```\n")
		}
		fmt.Fprintf(&out, "line%05d 매출 <is> up & on.\n", i)
	}
	return out.String()
}

func TestLongAnswerArrivesWholeAndInOrder(t *testing.T) {
	eachChat(t, func(t *testing.T, name string, c chat) {
		posts, text := c.deliver(t, message(longAnswer(350)))
		assert.NotContains(t, text, "is cut")
		for i := range 350 {
			var found bool
			_, text, found = strings.Cut(text, fmt.Sprintf("line%05d 매출 <is> up & on.", i))
			require.True(t, found, i)
		}
		if name == "discord" || name == "telegram" {
			assert.Len(t, posts, 3)
			assert.Contains(t, posts[1].Text, "Report (2/3)")
		}
	})
}

func TestVeryLongAnswerIsCutWithALink(t *testing.T) {
	eachChat(t, func(t *testing.T, _ string, c chat) {
		m := message(longAnswer(20_000))
		m.Footnote = "† Not found in the data: 977"
		posts, _ := c.deliver(t, m)
		require.Len(t, posts, channel.MaxPages)
		assert.Contains(t, posts[len(posts)-1].Text, "This message is cut")
		assert.Contains(t, posts[len(posts)-1].Text, m.Footnote)
		assert.Contains(t, string(posts[len(posts)-1].JSON), "https://belfry.example/c/1")
	})
}

func TestAnIncidentThatIsCutKeepsItsFootnote(t *testing.T) {
	t.Parallel()
	m := message(longAnswer(2000))
	m.Footnote = "† Not found in the data: 977"
	assert.Contains(t, string((&pagerduty.Config{}).Parts(m)[0].Payload), `…\n\n`+m.Footnote)
}

func TestMarkdownTakesEachServicesForm(t *testing.T) {
	want := map[string][]string{
		"slack":      {`*Sales*\n\n• *up* <https://a.example/?a&amp;b|here>`, "```\\nCity  Sum"},
		"discord":    {`**Sales**\n\n• **up** [here](https://a.example/?a&b)`, "```\\nCity  Sum"},
		"telegram":   {`<b>Sales</b>\n\n• <b>up</b> <a href=\"https://a.example/?a&amp;b\">here</a>`, `<pre>City  Sum`},
		"googlechat": {`<b>Sales</b><br><br>• <b>up</b> <a href`, `<b>City:</b> Ulm<br><b>Sum:</b> 7`},
		"teams":      {`"text":"up","weight":"Bolder"`, `"url":"https://a.example/?a&b"`, `"fontType":"Monospace"`},
	}
	eachChat(t, func(t *testing.T, name string, c chat) {
		posts, _ := c.deliver(t, message("# Sales\n- **up** [here](https://a.example/?a&b)\n\n|City|Sum|\n|-|-|\n|Ulm|7|"))
		for _, piece := range want[name] {
			assert.Contains(t, string(posts[0].JSON), piece)
		}
	})
}

func withCharts(m *channel.Message, count int, public bool) *channel.Message {
	for i := range count {
		m.Images = append(m.Images, channel.File{
			ID: fmt.Sprint(i), Name: "c.png", Title: "Revenue", MediaType: "image/png", Content: []byte("PNG"),
			URL: fmt.Sprintf("https://belfry.example/images/%d", i), Public: public,
		})
	}
	return m
}

func TestCharts(t *testing.T) {
	eachChat(t, func(t *testing.T, name string, c chat) {
		posts, text := c.deliver(t, withCharts(message("x"), 2, true))
		switch name {
		case "discord":
			require.Len(t, posts, 3)
			assert.Equal(t, "PNG", string(posts[2].Files["files[0]"]))
			assert.NotContains(t, text, "not shown")
		case "telegram":
			require.Len(t, posts, 3)
			assert.Equal(t, "PNG", string(posts[2].Files["photo"]))
		default:
			assert.Contains(t, string(posts[0].JSON), "https://belfry.example/images/1")
			posts, text = c.deliver(t, withCharts(message("x"), 2, false))
			assert.NotContains(t, string(posts[0].JSON), "/images/")
			assert.Contains(t, text, "2 charts are not shown")
		}
	})
}

func TestSlackGetsTheTextWhenItCannotFetchAChart(t *testing.T) {
	t.Parallel()
	service := channeltest.Start(t, channeltest.Slack)
	service.Refuse(http.StatusBadRequest, "invalid_blocks", 1)
	require.Nil(t, send(t, chats["slack"].at(service.URL), withCharts(message("x"), 1, true)))
	assert.NotContains(t, string(service.Accepted()[0].JSON), "image_url")
}

func TestFailuresAreJudgedAndHoldNoSecret(t *testing.T) {
	eachChat(t, func(t *testing.T, _ string, c chat) {
		service := channeltest.Start(t, c.rules)
		fail := func(status int, header, value, body string) *channel.Error {
			service.Intercept(func(_ int, w http.ResponseWriter, _ *http.Request) bool {
				w.Header().Set(header, value)
				http.Error(w, body, status)
				return true
			})
			failure := send(t, c.at(service.URL), message("x"))
			require.NotNil(t, failure)
			assert.NotContains(t, failure.Message.String(), channeltest.Token)
			return failure
		}
		assert.Equal(t, &channel.Error{Message: "404 Not Found: no hook ********", Permanent: true}, fail(404, "X", "", "no hook "+channeltest.Token))
		assert.Equal(t, &channel.Error{Message: "502 Bad Gateway"}, fail(502, "X", "", ""))
		assert.Equal(t, &channel.Error{Message: "429 Too Many Requests", RateLimited: true, Wait: 7 * time.Second}, fail(429, "Retry-After", "7", ""))
		assert.Equal(t, 1500*time.Millisecond, fail(429, "X", "", `{"retry_after":1.5}`).Wait)
		assert.Equal(t, 9*time.Second, fail(429, "X", "", `{"ok":false,"parameters":{"retry_after":9}}`).Wait)

		elsewhere := channeltest.Start(t, c.rules)
		assert.True(t, fail(307, "Location", elsewhere.URL, "").Permanent)
		assert.Zero(t, elsewhere.Calls(), "a redirect is not followed")

		service.Intercept(func(int, http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) })
		lost := send(t, c.at(service.URL), message("x"))
		assert.False(t, lost.Permanent)
		assert.NotContains(t, lost.Message.String(), channeltest.Token)
	})
}

func TestAddressKeepsItsQuery(t *testing.T) {
	t.Parallel()
	h := hook("https://a.example/x?wait=false&token=a%3D;b#f")
	assert.Equal(t, "https://a.example/x?token=a%3D;b&wait=true", h.With("wait", "true"))
}

func TestWebhookIsSigned(t *testing.T) {
	t.Parallel()
	service := channeltest.Start(t, channeltest.Webhook)
	config := &webhook.Config{Hook: hook(service.URL), Secret: "whsec_" + strings.Repeat("QUJD", 8)}
	require.NoError(t, config.Check())
	require.Nil(t, send(t, config, message("<b> & 가")))

	post := service.Accepted()[0]
	verifier, err := standard.NewWebhookRaw([]byte(strings.Repeat("ABC", 8)))
	require.NoError(t, err)
	require.NoError(t, verifier.Verify(post.JSON, post.Header))
	assert.Equal(t, "dlv_1", post.Header.Get("webhook-id"))
	assert.Equal(t, "<b> & 가", gjson.GetBytes(post.JSON, "data.message").Str)

	for _, config.Secret = range []string{"my password", "whsec_QUJD"} {
		assert.Equal(t, "secret", apperr.As(config.Check()).Field)
	}
}

// anyText mixes any Unicode with what means something to some markup, in runs long enough to cross every limit.
func anyText() *rapid.Generator[string] {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"\n", "\n\n", " ", "```", "`", "**", "*", "_", "~~", "|a|b|\n|-|-|\n", "|", "- ", "> ", "# ", "&", "<", "\\", "\"", "@a", "\xff",
		"😀", "가", "\u2028", "**a** ", "`a` ", "<!channel>", "[a](https://a.example/?", ")", "https://a.example/&", "&#1;", "\n> a",
	}))
	return rapid.Custom(func(t *rapid.T) string {
		var out strings.Builder
		for _, text := range rapid.SliceOfN(piece, 0, 20).Draw(t, "pieces") {
			out.WriteString(strings.Repeat(text, rapid.SampledFrom([]int{1, 1, 1, 1, 3, 150, 1500}).Draw(t, "times")))
		}
		return out.String()[:min(out.Len(), 40_000)]
	})
}

// inProcess answers by a service's rules with no network, which keeps the property test quick.
type inProcess struct{ channeltest.Rules }

func (p inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	(&channeltest.Service{Rules: p.Rules}).ServeHTTP(recorder, r)
	response := recorder.Result()
	response.Request = r
	return response, nil
}

func TestAnyResultGivesAValidPayload(t *testing.T) {
	eachChat(t, func(t *testing.T, _ string, c chat) {
		client := &http.Client{Transport: inProcess{c.rules}}
		rapid.Check(t, func(t *rapid.T) {
			m := withCharts(message(anyText().Draw(t, "body")), rapid.IntRange(0, 12).Draw(t, "charts"), true)
			m.Title = tmpl.Title("{{result_raw}}", &tmpl.Vars{ScheduleName: "Report", Result: anyText().Draw(t, "title")})
			for _, part := range c.at("http://127.0.0.1").Parts(m) {
				require.NoError(t, part.Send(t.Context(), client))
			}
		})
	})
}

// BenchmarkFormat measures each kind's formatting of a 9,000-character report, beside encoding it as JSON.
func BenchmarkFormat(b *testing.B) {
	m := message(longAnswer(350))
	b.Run("baseline", func(b *testing.B) {
		for b.Loop() {
			channel.JSON(m)
		}
	})
	for name, c := range chats {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				c.at("").Parts(m)
			}
		})
	}
}

func TestALongTableMakesRoomForWhatFollowsIt(t *testing.T) {
	rows := slices.Repeat([][]any{{"A customer with a long name", 1234.5}}, 2000)
	m := message("")
	m.Blocks = []document.Block{document.OfRows([]string{"name", "sum"}, rows, table.Locale{}), document.Text("The total is 77.")}
	pages := m.Pages(channel.Layout{Limit: 2000, GridWidth: 60, Size: func(b markup.Block) int { return len(markup.Plain([]markup.Block{b})) }})
	last := markup.Plain(pages[len(pages)-1].Blocks)
	assert.Contains(t, last, "rows; there are more")
	assert.Contains(t, last, "The total is 77.")
}
