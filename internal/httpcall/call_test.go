package httpcall

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/apperr"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

func itemVars() *tmpl.Vars {
	return &tmpl.Vars{Extra: map[string]json.RawMessage{"item": []byte(`{"text": "a\"/&b", "lines": "a\nb"}`)}}
}

func TestValuesAreEscapedForWhereTheyStand(t *testing.T) {
	request := &Request{
		Method: "post", URL: "https://example.com/{{item.text}}?q={{item.text}}", Body: `{"text": "{{item.text}}"}`,
		Headers: []Header{{Name: "key", Value: "pa{{ss}}word", Secret: true}},
	}
	secrets := secret.Set{}
	require.NoError(t, request.TakeSecrets("step", secrets))
	assert.Empty(t, request.Headers[0].Value)

	out, err := new(Client).Build(t.Context(), Call{Request: request, Vars: itemVars(), Secrets: secrets, Step: "step"})
	require.NoError(t, err)
	assert.Equal(t, "https://example.com/a%22%2F%26b?q=a%22%2F%26b", out.URL.String())
	assert.JSONEq(t, `{"text": "a\"/&b"}`, out.Content)
	assert.Equal(t, http.Header{"Key": {"pa{{ss}}word"}, "Content-Type": {"application/json"}, "User-Agent": {"Belfry"}}, out.Header)

	request.Headers = []Header{{Name: "Note", Value: "{{item.lines}}"}}
	_, err = new(Client).Build(t.Context(), Call{Request: request, Vars: itemVars()})
	assert.ErrorContains(t, err, "line break")
}

func TestAnAddressFromAVariableIsCheckedWhenItIsFilled(t *testing.T) {
	_, err := new(Client).Build(t.Context(), Call{Request: &Request{Method: "GET", URL: "{{item.text}}"}, Vars: itemVars()})
	assert.ErrorContains(t, err, "must start with http")
}

func TestASecretHeaderStaysWithItsStepAndServer(t *testing.T) {
	at := func(address string) *Request {
		return &Request{Method: "GET", URL: address, Headers: []Header{{Name: "Key", Secret: true}}}
	}
	stored := secret.Set{at("https://example.com/a").SecretKey("step", "key"): "hush"}
	for name, c := range map[string]struct {
		step, address string
		kept          bool
	}{
		"another path":   {"step", "https://example.com/b", true},
		"another host":   {"step", "https://example.org/a", false},
		"another scheme": {"step", "http://example.com/a", false},
		"another step":   {"other", "https://example.com/a", false},
	} {
		_, err := new(Client).Build(t.Context(), Call{Request: at(c.address), Vars: itemVars(), Secrets: stored, Step: c.step})
		assert.Equal(t, c.kept, err == nil, "sending to %s", name)
		edited := at(c.address)
		edited.KeepSecrets(c.step, stored)
		assert.Equal(t, c.kept, edited.TakeSecrets(c.step, secret.Set{}) == nil, "editing to %s", name)
	}
}

func TestCheckNamesTheField(t *testing.T) {
	const address = "https://example.com"
	fieldOf := func(i int, part string) string { return fmt.Sprintf("headers.%d.%s", i, part) }
	for field, request := range map[string]Request{
		"method":           {Method: "FETCH", URL: address},
		"url":              {Method: "GET", URL: "https://{{date}}.example.com"},
		"headers.0.name":   {Method: "GET", URL: address, Headers: []Header{{Name: "a b"}}},
		"headers.1.name":   {Method: "GET", URL: address, Headers: []Header{{Name: "a"}, {Name: "A"}}},
		"headers.0.value":  {Method: "GET", URL: address, Headers: []Header{{Name: "a", Value: "1\n2"}}},
		"headers.0.secret": {Method: "GET", URL: "{{event.url}}", Headers: []Header{{Name: "a", Secret: true}}},
		"body":             {Method: "POST", URL: address, Body: strings.Repeat("a", maxText+1)},
	} {
		refusal := apperr.As(request.Check(fieldOf))
		require.NotNil(t, refusal, field)
		assert.Equal(t, field, refusal.Field)
	}
	assert.NoError(t, (&Request{Method: "head", URL: address}).Check(fieldOf))
}

func TestFetchGivesOnlyAWholeMaskedAnswer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/", http.StatusFound)
		case "/long":
			_, _ = io.WriteString(w, strings.Repeat("a", 101))
		default:
			_, _ = io.WriteString(w, "got "+r.Header.Get("Key"))
		}
	}))
	defer server.Close()
	fetch := func(path string, trusted bool) (*Answer, error) {
		request := &Request{Method: "GET", URL: server.URL + path, Headers: []Header{{Name: "Key", Secret: true}}}
		call := Call{Request: request, Vars: itemVars(), Secrets: secret.Set{request.SecretKey("", "Key"): "hush-hush"}, Trusted: trusted}
		return new(Client).Fetch(t.Context(), call, 100, func(*Outgoing) {})
	}

	answer, err := fetch("/", true)
	require.NoError(t, err)
	assert.Equal(t, "got "+secret.Mask, answer.Body)
	assert.True(t, answer.Masked)

	_, err = fetch("/long", true)
	assert.ErrorContains(t, err, "over the limit of 100 bytes")

	_, err = fetch("/moved", true)
	assert.ErrorContains(t, err, "answered 302")

	_, err = fetch("/", false)
	failure, ok := errors.AsType[*target.Failure](err)
	require.True(t, ok, err)
	assert.Contains(t, failure.Message.String(), "private")
	assert.False(t, failure.Transient)
}

func TestAContentTypeThatIsFilledWithNothingTakesTheDefault(t *testing.T) {
	request := &Request{
		Method: "POST", URL: "https://example.com", Body: `{"text": "{{item.text}}"}`,
		Headers: []Header{{Name: "Content-Type", Value: "{{item.type}}"}},
	}
	out, err := new(Client).Build(t.Context(), Call{Request: request, Vars: itemVars()})
	require.NoError(t, err)
	assert.Equal(t, "application/json", out.Header.Get("Content-Type"))
	assert.JSONEq(t, `{"text": "a\"/&b"}`, out.Content)
}

func TestASecretHeaderIsRefusedForAMistypedVariableOnly(t *testing.T) {
	for value, sent := range map[string]string{
		"pa{{ss}}word":             "pa{{ss}}word",
		`{{"{{"}}ss}}`:             "{{ss}}",
		"Bearer {{item.text}}":     `Bearer a"/&b`,
		"Bearer {{secret.KEY}}":    "",
		"{{yesterdy}}":             "",
		"pa{{ss}}word {{item.id}}": "",
	} {
		request := &Request{Method: "GET", URL: "https://example.com", Headers: []Header{{Name: "Key", Value: value, Secret: true}}}
		assert.Equal(t, sent == "", request.CheckSaving(ListedHeader) != nil, value)
		if sent != "" {
			assert.Equal(t, sent, tmpl.Render(AsTemplate(value), itemVars()))
		}
	}
}

func TestAHostHeaderIsSentButNeverLeadsASecretElsewhere(t *testing.T) {
	build := func(host string, secrets secret.Set) (*Outgoing, error) {
		request := &Request{Method: "GET", URL: "https://example.com", Headers: []Header{{Name: "host", Value: host}, {Name: "Key", Secret: secrets != nil}}}
		return new(Client).Build(t.Context(), Call{Request: request, Vars: itemVars(), Secrets: secrets})
	}
	out, err := build("example.org", nil)
	require.NoError(t, err)
	assert.Equal(t, "example.org", out.Host)

	stored := secret.Set{{Name: "Key", Destination: "https://example.com"}: "hush"}
	_, err = build("example.org", stored)
	require.ErrorContains(t, err, "Host header")
	_, err = build("Example.com", stored)
	assert.NoError(t, err)
}

func TestWhatIsMaskedOfAHeaderThatNobodyMarked(t *testing.T) {
	type given struct{ name, value string }
	for header, want := range map[given][]string{
		{"X-Env", "prod"}:                      nil,
		{"Cache-Control", "max-age=3600"}:      nil,
		{"X-Partition-Key", "{{item.text}}"}:   nil,
		{"X-Pin", "1234"}:                      {"1234"},
		{"X-Login", "swordfish:{{item.text}}"}: {`swordfish:a"/&b`, "swordfish"},
	} {
		request := &Request{Headers: []Header{{Name: header.name, Value: header.value, Secret: true, Unmarked: true}}}
		assert.Equal(t, want, request.Credentials(itemVars()), header)
	}
}

func TestAHeaderThatNobodyMarkedGoesOnlyToAFixedHost(t *testing.T) {
	for host, refused := range map[string]bool{"example.org": false, "{{event.site}}": true, "{{vars.SHOP}}.example.com": true} {
		headers := []Header{{Name: "Host", Value: host}, {Name: "Key", Value: "hush", Secret: true, Unmarked: true}}
		request := &Request{Method: "GET", URL: "https://example.com", Headers: headers}
		assert.Equal(t, refused, request.CheckSaving(ListedHeader) != nil, host)
	}
}

func TestWhatIsTypedIntoAnAddressIsEncoded(t *testing.T) {
	for typed, sent := range map[string]string{
		"/?q=status eq open&city=Köln":         "/?q=status%20eq%20open&city=K%C3%B6ln",
		`/?q="서" 50% off`:                      "/?q=%22%EC%84%9C%22%2050%25%20off",
		"/?$top=1&a[]=b+c%20d,e:f":             "/?$top=1&a[]=b+c%20d,e:f",
		"/a b/{{item.text}}?a b={{item.text}}": "/a%20b/a%22%2F%26b?a%20b=a%22%2F%26b",
	} {
		out, err := new(Client).Build(t.Context(), Call{Request: &Request{Method: "GET", URL: "https://example.com" + typed}, Vars: itemVars()})
		require.NoError(t, err)
		assert.Equal(t, sent, out.URL.RequestURI())
	}
}
