package email

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"mime/quotedprintable"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/channel/channeltest"
	"belfry/internal/document"
	"belfry/internal/table"
	"belfry/internal/tmpl"
)

func at(box *channeltest.Mailbox, security Security) *Config {
	return &Config{Host: "127.0.0.1", Port: box.Port, From: "Belfry Büro <belfry@example.com>", Security: security}
}

func send(t *testing.T, c *Config, m *channel.Message) *channel.Error {
	m.ID, m.Recipients = "dlv_1", []string{"ann@example.com"}
	failure, _ := errors.AsType[*channel.Error](c.Parts(m)[0].Send(t.Context(), nil))
	return failure
}

func TestReportWithChartAndExport(t *testing.T) {
	t.Parallel()
	box := channeltest.StartMailbox(t, nil, false)
	m := &channel.Message{
		Title: "Umsätze <b>", Subject: "매출\r\nBcc: eve@example.com",
		Body:   "**Up** <script>x</script>\n\n|a|b|\n|-|-|\n|1|2|\n\n.\n![p](https://tracker.example/p.png)",
		Images: []channel.File{{Name: "c.png", Title: `"Sales"`, MediaType: "image/png", Content: []byte("PNG")}},
		Files:  []channel.File{{Name: "sales.html", MediaType: "text/html", Content: []byte("<p>")}, {Name: "huge.html", TooLarge: true}},
	}
	require.Nil(t, send(t, at(box, None), m))
	require.Nil(t, send(t, at(box, None), m))

	got := box.Mails()[0]
	assert.Empty(t, got.Header.Get("Bcc"))
	assert.Contains(t, got.Subject, "매출")
	assert.Equal(t, box.Mails()[1].Header.Get("Message-ID"), got.Header.Get("Message-ID"))
	assert.Equal(t, "PNG", got.Parts["chart-1.png"])
	assert.Equal(t, "<p>", got.Parts["sales.html"])
	assert.Equal(t, "Umsätze <b>\n\nUp <script>x</script>\n\na  b\n----\n1  2\n\n.\np (https://tracker.example/p.png)\n\n\"Sales\"\n\nhuge.html is too large to attach.\n\nFiles in Belfry: huge.html\n",
		got.Parts["text/plain"])
	html := got.Parts["text/html"]
	for _, piece := range []string{"Umsätze &lt;b&gt;", "<b>Up</b> &lt;script&gt;", "<table", `src="cid:chart-1.png" alt="&#34;Sales&#34;"`} {
		assert.Contains(t, html, piece)
	}
	assert.Equal(t, 1, strings.Count(html, "<img"), "no image is fetched from elsewhere")
}

func TestSecurityAndSignIn(t *testing.T) {
	t.Parallel()
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	roots := x509.NewCertPool()
	roots.AddCert(certified.Certificate())

	for _, security := range []Security{StartTLS, TLS, None} {
		box := channeltest.StartMailbox(t, certified.TLS, security == TLS)
		config := at(box, security)
		config.Username, config.Password, config.roots = "belfry", channeltest.Password, roots
		require.Nil(t, send(t, config, &channel.Message{Title: "x"}), security)
		assert.Equal(t, security != None, box.Mails()[0].TLS)

		config.Password = "wrong"
		assert.True(t, send(t, config, &channel.Message{}).Permanent, security)
		if security != None {
			assert.Contains(t, send(t, at(box, security), &channel.Message{}).Message.String(), "certificate")
		}
	}
	plain := channeltest.StartMailbox(t, nil, false)
	assert.True(t, send(t, at(plain, StartTLS), &channel.Message{}).Permanent, "STARTTLS is not optional")
	assert.Empty(t, plain.Mails())
}

func TestRefusedRecipient(t *testing.T) {
	t.Parallel()
	box := channeltest.StartMailbox(t, nil, false)
	for code, permanent := range map[int]bool{451: false, 550: true} {
		box.Refuse("ann@example.com", code)
		failure := send(t, at(box, None), &channel.Message{})
		assert.Equal(t, permanent, failure.Permanent)
		assert.True(t, failure.PartOnly)
		assert.Contains(t, failure.Message.String(), "mailbox unavailable")
		assert.Contains(t, failure.Message.String(), "ann@example.com")
	}
}

func TestRecipients(t *testing.T) {
	t.Parallel()
	got, err := Recipients("to", []string{" Ann <ann@example.com>; bo@example.com;", "", "ANN@example.com"})
	require.NoError(t, err)
	assert.Equal(t, []string{"ann@example.com", "bo@example.com"}, got)
	for _, bad := range []string{"ann", "ann@example.com\r\nBcc: eve@example.com"} {
		_, err := Recipients("to", []string{bad})
		assert.True(t, apperr.Is(err, apperr.CodeInvalid), bad)
	}
}

func FuzzAnyResultIsAValidMail(f *testing.F) {
	f.Add("\r\n.\r\nQUIT\r\n--boundary\n" + strings.Repeat("가", 2000))
	f.Add("\x00\xff<img src=x> ![a](https://a.example/\"><img>)")
	f.Add(strings.Repeat("x", 5000))
	box := channeltest.StartMailbox(f, nil, false)
	f.Fuzz(func(t *testing.T, result string) {
		m := &channel.Message{Title: tmpl.Title("x {{result_raw}}", &tmpl.Vars{Result: result}), Body: result}
		require.Nil(t, send(t, at(box, None), m))
		mails := box.Mails()
		got := mails[len(mails)-1]
		assert.Len(t, got.Parts, 2)
		assert.NotContains(t, got.Parts["text/html"], "<img")
		assert.True(t, strings.HasPrefix(got.Parts["text/plain"], m.Title))
	})
}

func TestSignInByOAuth(t *testing.T) {
	t.Parallel()
	issuer := httptest.NewTLSServer(nil)
	defer issuer.Close()
	box := channeltest.StartMailbox(t, issuer.TLS, false)
	deliver := func(token string) error {
		config := &Config{}
		require.NoError(t, config.Apply(&api.SMTPInput{
			Host: "127.0.0.1", Port: box.Port, From: "belfry@example.com", Security: "STARTTLS", Username: new("belfry@example.com"),
			Oauth: &api.SMTPOAuthInput{TokenURL: issuer.URL, ClientID: "app", ClientSecret: new("client-secret")},
		}))
		require.NoError(t, config.Check())
		config.AccessToken = func(context.Context) (string, error) { return token, nil }
		config.roots = x509.NewCertPool()
		config.roots.AddCert(issuer.Certificate())
		return config.Parts(&channel.Message{Recipients: []string{"ann@example.com"}, Origin: "belfry.example.com"})[0].Send(t.Context(), nil)
	}
	require.NoError(t, deliver(channeltest.Password))
	assert.Equal(t, "belfry.example.com", box.Mails()[0].Hello)
	refusal, _ := errors.AsType[*channel.Error](deliver("wrong-token"))
	assert.NotContains(t, refusal.Message.String(), "wrong-token")
	assert.Len(t, box.Mails(), 1)
}

func TestAMailThatIsTooLargeGoesAgainWithLinks(t *testing.T) {
	t.Parallel()
	book, picture := strings.Repeat("b", 200_000), strings.Repeat("p", 100_000)
	m := func() *channel.Message {
		return &channel.Message{
			Title: "Sales", Body: "All is well.",
			Images: []channel.File{{Name: "c.png", Title: "By day", MediaType: "image/png", URL: "https://belfry.example/chart", Content: []byte(picture)}},
			Files:  []channel.File{{Name: "sales.xlsx", MediaType: "application/zip", URL: "https://belfry.example/book", Content: []byte(book)}},
		}
	}
	for _, announced := range []bool{true, false} {
		for limit, want := range map[int]struct{ book, picture bool }{500_000: {true, true}, 200_000: {false, true}, 50_000: {false, false}} {
			box := channeltest.StartSmallMailbox(t, limit, announced)
			require.Nil(t, send(t, at(box, None), m()), limit)
			require.Len(t, box.Mails(), 1)
			got := box.Mails()[0].Parts
			assert.Equal(t, want.book, got["sales.xlsx"] == book, limit)
			assert.Equal(t, want.picture, got["chart-1.png"] == picture, limit)
			for _, form := range []string{"text/plain", "text/html"} {
				assert.Equal(t, !want.book, strings.Contains(got[form], "https://belfry.example/book"), limit)
				assert.Equal(t, !want.picture, strings.Contains(got[form], "https://belfry.example/chart"), limit)
			}
		}
		assert.True(t, send(t, at(channeltest.StartSmallMailbox(t, 200, announced), None), m()).Permanent)
	}
}

func TestALongMailStaysBelowWhatGmailShowsAndKeepsItsEnd(t *testing.T) {
	rows := lo.Times(2000, func(i int) []any { return []any{"서울 " + strconv.Itoa(i), 234560.89} })
	for name, block := range map[string]document.Block{
		"table":     document.OfRows([]string{"store", "revenue"}, rows, table.Locale{}),
		"paragraph": document.Text(strings.Repeat("매출 1,234,567 = ", 20_000)),
		"rows":      document.Text("| a | b |\n| - | - |\n" + strings.Repeat("| 서울 | 1,234,567 |\n", 5000)),
	} {
		l := newLetter(&channel.Message{Title: "Sales", Blocks: []document.Block{block}, Footnote: "† Not found", Link: "https://belfry.example/d/x"}, "")
		var sent bytes.Buffer
		encoder := quotedprintable.NewWriter(&sent)
		_, _ = encoder.Write([]byte(l.html))
		require.NoError(t, encoder.Close())
		assert.Less(t, sent.Len(), 102_000, name)
		assert.Greater(t, sent.Len(), 30_000, name)
		assert.Regexp(t, `(?s)(The first \d+ rows|belfry.example/d/x.*This message is cut)`, l.html, name)
		assert.Contains(t, l.html, "† Not found", name)
		assert.NotRegexp(t, `1,234[^,]|1,234,5?6?<`, l.html, name)
	}
}
