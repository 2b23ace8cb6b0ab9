package handler

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/config"
	"belfry/internal/httpcall"
	"belfry/internal/secret"
	"belfry/internal/target"
)

var admin, member = &access.Viewer{ID: "usr_1", Admin: true}, &access.Viewer{ID: "usr_2"}

func httpKind(t *testing.T) Kind {
	box, err := secret.New("a key")
	require.NoError(t, err)
	return Kind{"http": HTTP{Box: box, Config: &config.Config{}, Calls: &httpcall.Client{}}}
}

func bind(t *testing.T, k Kind, v *access.Viewer, name, config string, old target.Ref) (target.Ref, error) {
	in := &api.TargetInput{Handler: &api.HandlerTargetInput{Name: name, Config: json.RawMessage(config)}}
	return k.Bind(access.As(t.Context(), v), nil, in, old)
}

func attemptOf(ref target.Ref) *target.Attempt {
	return &target.Attempt{
		Schedule: &ent.Schedule{ID: "sch_1", OwnerID: "usr_1", Name: "Sync", TargetID: ref.ID, TargetConfig: ref.Config, TargetSealed: ref.Sealed},
		Run: &ent.Run{
			ID: "run_1", Attempts: 2, ScheduledAt: time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC), Event: json.RawMessage(`{"who":"a\"&b"}`),
		},
	}
}

func call(t *testing.T, config string, serve http.HandlerFunc) (*target.Result, error) {
	server := httptest.NewServer(serve)
	defer server.Close()
	k := httpKind(t)
	ref, err := bind(t, k, admin, "http", strings.ReplaceAll(config, "URL", server.URL), target.Ref{})
	require.NoError(t, err)
	return k.Run(access.As(t.Context(), admin), attemptOf(ref))
}

func TestHTTPSendsTheRunAndKeepsTheAnswer(t *testing.T) {
	t.Parallel()
	result, err := call(t, `{"url": "URL/{{date}}?q={{event.who}}", "headers": {"x-key": "s3cret"}}`, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, []string{"POST", "/2027-03-01", `a"&b`}, []string{r.Method, r.URL.Path, r.URL.Query().Get("q")})
		for name, want := range map[string]string{
			"Belfry-Schedule-Id": "sch_1", "Belfry-Run-Id": "run_1", "Belfry-Scheduled-At": "2027-03-01T09:00:00Z",
			"Belfry-Attempt": "2", "Idempotency-Key": "run_1", "X-Key": "s3cret",
		} {
			assert.Equal(t, want, r.Header.Get(name), name)
		}
		_, _ = io.WriteString(w, "synced")
	})
	require.NoError(t, err)
	assert.Equal(t, &target.Result{Text: "synced", Meta: target.Meta{Plain: true}}, result)
}

func TestHTTPEscapesValuesForTheContentType(t *testing.T) {
	t.Parallel()
	for config, want := range map[string]string{
		`"body": {"who":"{{event.who}}","n":{"a":1}}`: `application/json {"who":"a\"&b","n":{"a":1}}`,
		`"body": "{{event}}"`:                         `application/json {"who":"a\"&b"}`,
		`"body": "Hello {{event.who}}"`:               `text/plain; charset=utf-8 Hello a"&b`,
		`"body": "who={{event.who}}", "headers": {"content-type": "application/x-www-form-urlencoded"}`: `application/x-www-form-urlencoded who=a%22%26b`,
	} {
		result, err := call(t, `{"url": "URL", `+config+`}`, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			_, _ = io.WriteString(w, r.Header.Get("Content-Type")+" "+string(body))
		})
		require.NoError(t, err)
		assert.Equal(t, want, strings.ReplaceAll(result.Text, `\u0026`, "&"))
	}
}

func TestHTTPRetriesOnlyWhatMayPass(t *testing.T) {
	t.Parallel()
	for status, transient := range map[int]bool{302: false, 404: false, 500: false, 429: true, 502: true, 503: true, 504: true} {
		_, err := call(t, `{"url": "URL/token-in-path"}`, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "7")
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, "not now", status)
		})
		failure, ok := errors.AsType[*target.Failure](err)
		require.True(t, ok, status)
		assert.Equal(t, []any{transient, 7 * time.Second}, []any{failure.Transient, failure.RetryAfter}, status)
		assert.Regexp(t, strconv.Itoa(status)+".*not now$", failure.Message.String())
		assert.NotContains(t, failure.Message.String(), "token-in-path")
	}
}

func TestHTTPDoesNotRepeatACallUnrecorded(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if calls.Add(1) == 2 {
			panic(http.ErrAbortHandler)
		}
	}))
	defer server.Close()
	k := httpKind(t)
	ref, err := bind(t, k, admin, "http", `{"url": "`+server.URL+`"}`, target.Ref{})
	require.NoError(t, err)
	_, err = k.Run(t.Context(), attemptOf(ref))
	require.NoError(t, err)
	_, err = k.Run(t.Context(), attemptOf(ref))
	failure, ok := errors.AsType[*target.Failure](err)
	require.True(t, ok)
	assert.True(t, failure.Transient)
	assert.EqualValues(t, 2, calls.Load())
}

func TestHTTPCutsALongAnswerAndSaysSo(t *testing.T) {
	t.Parallel()
	result, err := call(t, `{"url": "URL"}`, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat("x", maxAnswer+1))
	})
	require.NoError(t, err)
	assert.Equal(t, []any{maxAnswer, "answer_cut"}, []any{len(result.Text), result.Reason.Code})
}

func TestHeaderValuesAreMaskedAndKept(t *testing.T) {
	t.Parallel()
	k := httpKind(t)
	first, err := bind(t, k, admin, "http", `{"url": "http://localhost/a", "headers": {"Authorization": "s3cret", "Accept": "text/csv"}}`, target.Ref{})
	require.NoError(t, err)
	assert.JSONEq(t, `{"url": "http://localhost/a", "headers": {"Authorization": "********", "Accept": "text/csv"}}`, string(first.Config))
	assert.NotContains(t, string(first.Sealed), "s3cret")

	second, err := bind(t, k, admin, "http", `{"url": "http://localhost/b", "headers": {"authorization": "********"}}`, first)
	require.NoError(t, err)
	secrets, err := k["http"].(HTTP).openSecrets(second)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"Authorization": "s3cret"}, secrets.ByName())

	_, err = bind(t, k, admin, "http", `{"url": "http://localhost:81/b", "headers": {"authorization": "********"}}`, first)
	assert.ErrorContains(t, err, "must be given again when the server changes")

	_, err = bind(t, k, admin, "http", `{"url": "http://localhost/b", "headers": {"authorization": "********", "Host": "example.org"}}`, first)
	assert.ErrorContains(t, err, "must be given again when the server changes")
}

func TestAValueWithALineBreakFailsTheRunWithoutARetry(t *testing.T) {
	t.Parallel()
	k := httpKind(t)
	ref, err := bind(t, k, admin, "http", `{"url": "http://localhost", "headers": {"X-Note": "{{event.note}}"}}`, target.Ref{})
	require.NoError(t, err)
	attempt := attemptOf(ref)
	attempt.Run.Event = json.RawMessage(`{"note": "a\nb"}`)
	_, err = k.Run(t.Context(), attempt)
	failure, ok := errors.AsType[*target.Failure](err)
	require.True(t, ok, err)
	assert.False(t, failure.Transient)
	assert.Contains(t, failure.Message.String(), "the value for X-Note has a line break")
}

func TestHTTPMasksACredentialThatTheAnswerRepeats(t *testing.T) {
	t.Parallel()
	config := `{"url": "URL", "headers": {"Authorization": "Bearer long-s3cret", "Accept": "application/json"}}`
	result, err := call(t, config, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "long-s3cret may read application/json")
	})
	require.NoError(t, err)
	assert.Equal(t, "******** may read application/json", result.Text)
}

func TestPrivateAddressesAreForAdmins(t *testing.T) {
	t.Parallel()
	k := httpKind(t)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the call arrived") }))
	defer server.Close()
	ref, err := bind(t, k, admin, "http", `{"url": "`+server.URL+`/a"}`, target.Ref{})
	require.NoError(t, err)

	_, err = bind(t, k, member, "http", string(ref.Config), ref)
	require.NoError(t, err, "a writer may leave the target as it is")
	for _, old := range []target.Ref{{}, ref} {
		_, err = bind(t, k, member, "http", `{"url": "http://localhost/b"}`, old)
		assert.True(t, apperr.Is(err, apperr.CodeInvalid), "a private address")
	}
	_, err = k.Run(access.As(t.Context(), member), attemptOf(ref))
	assert.ErrorContains(t, err, "the address is private", "an owner who is no admin")
}

func TestHTTPRefusalsNameTheField(t *testing.T) {
	t.Parallel()
	for config, field := range map[string]string{
		``:                                     ".url",
		`[]`:                                   "",
		`{"uri": "http://localhost"}`:          "",
		`{"url": 5}`:                           ".url",
		`{"url": "ftp://localhost"}`:           ".url",
		`{"url": "http://me:pw@localhost"}`:    ".url",
		`{"url": "http://{{event.host}}/"}`:    ".url",
		`{"url": "http://localhost/{{oops}}"}`: ".url",
		`{"url": "http://localhost", "method": "FETCH"}`:                 ".method",
		`{"url": "http://localhost", "body": "{{oops}}"}`:                ".body",
		`{"url": "http://localhost", "headers": {"A": "1\r\nB: 2"}}`:     ".headers.A",
		`{"url": "http://localhost", "headers": {"A": "********"}}`:      ".headers.A",
		`{"url": "http://localhost", "headers": {"belfry-run-id": "x"}}`: ".headers.belfry-run-id",
	} {
		_, err := bind(t, httpKind(t), admin, "http", config, target.Ref{})
		require.True(t, apperr.Is(err, apperr.CodeInvalid), "%s: %v", config, err)
		assert.Equal(t, "target.handler.config"+field, apperr.As(err).Field, config)
	}
	_, err := bind(t, httpKind(t), admin, "ftp", `{}`, target.Ref{})
	assert.ErrorContains(t, err, "target.handler.name")
}
