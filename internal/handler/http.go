package handler

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/internal/api"
	"belfry/internal/channel/webhook"
	setup "belfry/internal/config"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/markup"
	"belfry/internal/netguard"
	"belfry/internal/private"
	"belfry/internal/run"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

const (
	maxAnswer = 1 << 20
	// answerMargin is read past maxAnswer, so that a secret which the cut divides is still recognised.
	answerMargin = 64 << 10
)

var passingStatuses = []int{
	http.StatusRequestTimeout, http.StatusTooManyRequests,
	http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
}

// HTTP calls an address. A 2xx answer completes the run, with its body as the result.
type HTTP struct {
	Box       *secret.Box
	DB        *db.DB
	Config    *setup.Config
	Runs      *run.Service
	Variables *variable.Service
}

// Run implements Handler.
func (h HTTP) Run(ctx context.Context, a *target.Attempt) (*target.Result, error) {
	config, err := stored[httpConfig](a)
	if err != nil {
		return nil, err
	} else if config.CallbackTimeout > 0 {
		return h.callAndWait(ctx, a, &config)
	}
	secrets, err := h.secretsFor(ctx, a, &config)
	if err != nil {
		return nil, err
	}
	_, result, err := h.call(ctx, a, &config, secrets)
	return result, err
}

func (h HTTP) call(ctx context.Context, a *target.Attempt, config *httpConfig, secrets callSecrets) (status int, _ *target.Result, _ error) {
	req, err := h.request(ctx, a, config, secrets)
	if err != nil {
		return 0, nil, err
	}
	masker := secret.NewMasker(secrets.values()...)
	// The transport follows no redirect, which could take the headers elsewhere or drop the body.
	res, err := netguard.Client(!config.PublicOnly || h.Config.AllowPrivateTargets).Transport.RoundTrip(req)
	if err != nil {
		return 0, nil, cmp.Or(ctx.Err(), ConnectionFailure(req.URL.Host, err, masker))
	}
	defer func() { _ = res.Body.Close() }()
	answer, readErr := io.ReadAll(io.LimitReader(res.Body, maxAnswer+answerMargin))
	text := markup.WithoutColours(db.Clean(masker.Hide(string(answer))))
	if res.StatusCode/100 != 2 {
		return 0, nil, StatusFailure(req.URL.Host, res, text, masker)
	}
	if len(answer) > maxAnswer {
		text = db.Clean(text[:min(len(text), maxAnswer)])
	}
	result := &target.Result{Text: cmp.Or(text, masker.Hide(res.Status)), Meta: target.Meta{Plain: true}}
	if readErr != nil || len(answer) > maxAnswer {
		result.Reason = &api.RunReason{Code: "answer_cut", Message: i18n.Say("The call succeeded, but its answer broke off or was over 1 MiB. The start is kept.")}
	}
	return res.StatusCode, result, nil
}

// callSecrets are the secrets of one call.
type callSecrets struct {
	// sealed are the target's own: its headers by their canonical names, and its signing secret.
	sealed map[string]string
	named  variable.Secrets
}

// secretsFor opens the secrets that a run may send.
func (h HTTP) secretsFor(ctx context.Context, a *target.Attempt, config *httpConfig) (callSecrets, error) {
	sealed, err := h.secrets(a.Schedule.TargetSealed)
	if err != nil {
		return callSecrets{}, target.Fail(target.InvalidConfig, "The headers cannot be read: %v.", err)
	}
	if len(sealed) > 0 {
		if err := private.UseSecretHeaders(ctx, a, a.Schedule.ID); err != nil {
			return callSecrets{}, err
		}
	}
	body, _ := config.template()
	named, err := h.Variables.ForRequest(ctx, a, a.Schedule.ID, config.URL, append(lo.Values(config.Headers), body)...)
	return callSecrets{sealed: sealed, named: named}, err
}

// Nearly every header is stored as a secret, since Belfry cannot know which is one. Masking "prod" or "application/json"
// would spoil answers, so these patterns and minCredential tell which values to look for.
var (
	ordinaryHeader   = regexp.MustCompile(`(?i)^(accept|content-|user-agent$|cache-control$)`)
	credentialHeader = regexp.MustCompile(`(?i)auth|key|token|secret|pass|\bpin\b|cookie`)
)

const minCredential = 8

// values are those to mask in an answer.
func (s callSecrets) values() []string {
	values := lo.Values(s.named)
	for name, value := range s.sealed {
		if credentialHeader.MatchString(name) || len(value) >= minCredential && !ordinaryHeader.MatchString(name) {
			values = append(values, value)
		}
	}
	return values
}

func (h HTTP) request(ctx context.Context, a *target.Attempt, config *httpConfig, secrets callSecrets) (*http.Request, error) {
	vars := a.Vars()
	vars.Secrets = secrets.named
	header := http.Header{
		"User-Agent":          {"Belfry"},
		"Belfry-Schedule-Id":  {a.Schedule.ID},
		"Belfry-Run-Id":       {a.Run.ID},
		"Belfry-Scheduled-At": {a.Run.ScheduledAt.UTC().Format(time.RFC3339Nano)},
		"Belfry-Attempt":      {strconv.Itoa(a.Run.Attempts)},
		// Spelled Idempotency-Key, it lets net/http repeat a POST on a broken connection, unrecorded.
		"idempotency-key": {target.Key(a.Run)},
	}
	for name, value := range config.Headers {
		if kept, ok := secrets.sealed[http.CanonicalHeaderKey(name)]; ok {
			value = kept
		}
		if len(tmpl.Known(value)) > 0 {
			value = tmpl.Render(value, vars)
		}
		header.Set(name, value)
	}
	if secrets.named != nil && header.Get("Host") != "" {
		return nil, target.Fail(variable.Refused, "A request with a secret cannot have a Host header.")
	}
	body := config.body(vars, header)
	if config.CallbackTimeout > 0 {
		header.Set("Belfry-Callback-Url", h.callbackURL(a.Run))
	}
	if key := secrets.sealed[signingKey]; key != "" {
		signature, err := webhook.Sign(key, target.Key(a.Run), []byte(body))
		if maps.Copy(header, signature); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, cmp.Or(config.Method, http.MethodPost), tmpl.RenderURL(config.URL, vars), strings.NewReader(body))
	if err != nil {
		return nil, target.Fail(target.InvalidConfig, "The handler's address is not valid.")
	}
	req.Header, req.Host = header, cmp.Or(header.Get("Host"), req.Host)
	return req, nil
}

// body renders the body, with values escaped for its content type, which it sets if header has none.
func (c *httpConfig) body(vars *tmpl.Vars, header http.Header) string {
	template, isJSON := c.template()
	if template == "" {
		return ""
	}
	if header.Get("Content-Type") == "" {
		header.Set("Content-Type", "text/plain; charset=utf-8")
		if isJSON {
			header.Set("Content-Type", "application/json")
		}
	}
	return tmpl.RenderBody(template, header.Get("Content-Type"), vars)
}

// StatusFailure is the failure for an answer that is no 2xx. Its body is masked already.
func StatusFailure(host string, res *http.Response, body string, masker secret.Masker) error {
	answer := strings.TrimSuffix(masker.Hide(res.Status)+": "+tmpl.OneLine(db.Clean(body), 500), ": ")
	return &target.Failure{
		Code: "http_error", Message: i18n.Say("%s answered %s", host, answer),
		Transient: slices.Contains(passingStatuses, res.StatusCode), RetryAfter: netguard.RetryAfter(res.Header),
	}
}

// ConnectionFailure is the failure for a call that got no answer. The error can quote what a broken server sent.
func ConnectionFailure(host string, err error, masker secret.Masker) error {
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	lookup, _ := errors.AsType[*net.DNSError](err)
	return &target.Failure{
		Code: "connection_failed", Message: i18n.Say("The call to %s failed: %s", host, i18n.Of(err).Map(masker.Hide)),
		Transient: !badCertificate && !notTLS && !errors.Is(err, netguard.ErrPrivate) && (lookup == nil || !lookup.IsNotFound),
	}
}
