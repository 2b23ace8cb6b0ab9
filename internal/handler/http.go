package handler

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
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
	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/channel/webhook"
	setup "belfry/internal/config"
	"belfry/internal/db"
	"belfry/internal/netguard"
	"belfry/internal/run"
	"belfry/internal/schedule/private"
	"belfry/internal/schedule/variable"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/tmpl/markup"
)

// Mask stands for a header's value in a stored config. Sent back, it keeps that value.
const Mask = "********"

const (
	maxHeaders     = 50
	maxHeaderValue = 8192
	maxBody        = 100_000
	maxAnswer      = 1 << 20
)

var (
	methods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}
	// plainHeaders are the only ones whose values are no secret.
	plainHeaders = []string{"Accept", "Accept-Language", "Content-Type", "User-Agent"}
	ownHeaders   = []string{
		"Belfry-Schedule-Id", "Belfry-Run-Id", "Belfry-Scheduled-At", "Belfry-Attempt", "Belfry-Callback-Url", "Idempotency-Key",
		"Content-Length", "Transfer-Encoding", "Connection",
	}
	passingStatuses = []int{
		http.StatusRequestTimeout, http.StatusTooManyRequests,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
	}
)

type httpConfig struct {
	URL     string            `json:"url"`
	Method  string            `json:"method,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// Body is text, or any other JSON value, which is sent as JSON.
	Body json.RawMessage `json:"body,omitempty"`
	// SigningSecret is Mask in a stored config.
	SigningSecret string `json:"signingSecret,omitempty"`
	// CallbackTimeout, in milliseconds, makes a 202 park the run until the receiver calls back.
	CallbackTimeout int64 `json:"callbackTimeout,omitempty"`
	// PublicOnly keeps it from private addresses. It is set for whoever is no admin.
	PublicOnly bool `json:"publicOnly,omitempty"`
}

// HTTP calls an address. A 2xx answer completes the run, with its body as the result.
type HTTP struct {
	Box       *secret.Box
	DB        *db.DB
	Config    *setup.Config
	Runs      *run.Service
	Variables *variable.Service
}

// signingKey is where the signing secret stands among the sealed headers. No header has such a name.
const signingKey = "signing secret"

// Bind implements Handler.
func (h HTTP) Bind(raw json.RawMessage, old target.Ref) (target.Ref, error) {
	return h.bind(raw, old, true)
}

func (h HTTP) bind(raw json.RawMessage, old target.Ref, admin bool) (target.Ref, error) {
	config, err := decode[httpConfig](raw, "url, method, headers, body, signingSecret, callbackTimeout and publicOnly")
	if err == nil {
		err = config.check()
	}
	if err != nil {
		return target.Ref{}, err
	}
	if config.PublicOnly = config.PublicOnly || !admin; !admin {
		origin := originPart.FindString
		if host := channel.HostOf(origin(config.URL)); netguard.PrivateHost(host) && !h.Config.AllowPrivateTargets {
			return target.Ref{}, apperr.Invalid("url", "is a private address, which only an admin may use")
		} else if origin(config.URL) != origin(gjson.GetBytes(old.Config, "url").Str) {
			old.Sealed = nil // its secrets were meant for another host
		}
	}
	secrets := map[string]string{}
	if kept, _ := h.secrets(old.Sealed); config.SigningSecret != "" {
		if secrets[signingKey] = lo.Ternary(config.SigningSecret == Mask, kept[signingKey], strings.TrimSpace(config.SigningSecret)); secrets[signingKey] == "" {
			return target.Ref{}, apperr.Invalid("signingSecret", "has no stored value to keep; enter it")
		} else if err := webhook.CheckSecret("signingSecret", secrets[signingKey]); err != nil {
			return target.Ref{}, err
		}
		config.SigningSecret = Mask
	}
	for name, value := range config.Headers {
		key := http.CanonicalHeaderKey(name)
		// One that names a secret holds none itself.
		if slices.Contains(plainHeaders, key) || len(tmpl.Below("secrets", value)) > 0 {
			continue
		}
		if value == Mask {
			kept, _ := h.secrets(old.Sealed)
			var ok bool
			if value, ok = kept[key]; !ok {
				return target.Ref{}, apperr.Invalid("headers."+name, "has no stored value to keep; enter it")
			}
		}
		secrets[key], config.Headers[name] = value, Mask
	}
	var ref target.Ref
	if len(secrets) > 0 {
		plain, _ := json.Marshal(secrets) // strings always encode
		ref.Sealed = h.Box.Seal(plain)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(config)
	ref.Config = bytes.TrimSpace(out.Bytes())
	return ref, err
}

func (h HTTP) secrets(sealed []byte) (values map[string]string, err error) {
	plain, err := h.Box.Open(sealed)
	if len(plain) > 0 {
		err = json.Unmarshal(plain, &values)
	}
	return values, err
}

func (c *httpConfig) check() error {
	c.URL, c.Method = strings.TrimSpace(c.URL), strings.ToUpper(c.Method)
	if string(c.Body) == "null" {
		c.Body = nil
	}
	if c.Method != "" && !slices.Contains(methods, c.Method) {
		return apperr.Invalid("method", "must be one of %s", strings.Join(methods, ", "))
	}
	if len(c.Headers) > maxHeaders {
		return apperr.Limit("headers", "has %d headers; the limit is %d", len(c.Headers), maxHeaders)
	}
	seen := map[string]bool{}
	for name, value := range c.Headers {
		switch key := http.CanonicalHeaderKey(name); {
		case !httpguts.ValidHeaderFieldName(name):
			return apperr.Invalid("headers", "%.50q is not the name of a header", name)
		case seen[key]:
			return apperr.Invalid("headers."+name, "is given twice")
		case slices.Contains(ownHeaders, key):
			return apperr.Invalid("headers."+name, "is set by Belfry")
		case !httpguts.ValidHeaderFieldValue(value):
			return apperr.Invalid("headers."+name, "must be one line of text")
		case len(value) > maxHeaderValue:
			return apperr.Limit("headers."+name, "has %d bytes; the limit is %d", len(value), maxHeaderValue)
		default:
			seen[key] = true
		}
	}
	body, _ := c.template()
	if c.CallbackTimeout < 0 || c.CallbackTimeout > maxCallback.Milliseconds() {
		return apperr.Invalid("callbackTimeout", "must be above zero, and at most 31 days")
	}
	return cmp.Or(netguard.CheckTemplate("url", c.URL), tmpl.Check("url", c.URL, "secrets"), apperr.Text("body", body, maxBody), tmpl.Check("body", body, "secrets"))
}

var originPart = regexp.MustCompile(`^[^/]*//[^/?#]*`)

// template returns the body's template, and whether it looks like JSON.
func (c *httpConfig) template() (text string, isJSON bool) {
	if len(c.Body) == 0 {
		return "", false
	}
	if json.Unmarshal(c.Body, &text) != nil {
		return string(c.Body), true
	}
	start := strings.TrimSpace(text)
	return text, start != "" && strings.ContainsAny(start[:1], "{[") && json.Valid([]byte(tmpl.RenderJSON(text, &tmpl.Vars{})))
}

// Run implements Handler.
func (h HTTP) Run(ctx context.Context, a *target.Attempt) (*target.Result, error) {
	config, err := stored[httpConfig](a)
	if err != nil {
		return nil, err
	} else if config.CallbackTimeout > 0 {
		return h.callAndWait(ctx, a, &config)
	}
	_, result, err := h.call(ctx, a, &config)
	return result, err
}

func (h HTTP) call(ctx context.Context, a *target.Attempt, config *httpConfig) (status int, _ *target.Result, _ error) {
	secrets, err := h.secrets(a.Schedule.TargetSealed)
	if err != nil {
		return 0, nil, target.Fail(target.InvalidConfig, "The headers cannot be read: %v.", err)
	}
	if len(secrets) > 0 {
		if err := private.UseSecrets(ctx, a, a.Schedule.ID, "The secret headers"); err != nil {
			return 0, nil, err
		}
	}
	req, named, err := h.request(ctx, a, config, secrets)
	if err != nil {
		return 0, nil, err
	}
	// The transport follows no redirect, which could take the headers elsewhere or drop the body.
	res, err := netguard.Client(!config.PublicOnly || h.Config.AllowPrivateTargets).Transport.RoundTrip(req)
	if err != nil {
		return 0, nil, cmp.Or(ctx.Err(), ConnectionFailure(req.URL.Host, err))
	}
	defer func() { _ = res.Body.Close() }()
	answer, readErr := io.ReadAll(io.LimitReader(res.Body, maxAnswer+1))
	text := secret.Hide(named.Hide(db.Clean(string(answer[:min(len(answer), maxAnswer)]))), credentials(secrets)...)
	if res.StatusCode/100 != 2 {
		return 0, nil, StatusFailure(req.URL.Host, res, text)
	}
	result := &target.Result{Text: cmp.Or(markup.WithoutColours(text), res.Status), Meta: target.Meta{Plain: true}}
	if readErr != nil || len(answer) > maxAnswer {
		result.Reason = &api.RunReason{Code: "answer_cut", Message: "The call succeeded, but its answer broke off or was over 1 MiB. The start is kept."}
	}
	return res.StatusCode, result, nil
}

// ordinaryHeader matches the headers whose values are everyday words, such as application/json.
var ordinaryHeader = regexp.MustCompile(`(?i)^(accept|content-|user-agent$|cache-control$)`)

// credentials lists the header values to mask in an answer.
func credentials(headers map[string]string) (values []string) {
	for name, value := range headers {
		if !ordinaryHeader.MatchString(name) {
			values = append(values, value)
		}
	}
	return values
}

// request also returns the named secrets that it has used.
func (h HTTP) request(ctx context.Context, a *target.Attempt, config *httpConfig, sealed map[string]string) (*http.Request, variable.Secrets, error) {
	template, _ := config.template()
	named, err := h.Variables.ForRequest(ctx, a, a.Schedule.ID, config.URL, append(lo.Values(config.Headers), template)...)
	if err != nil {
		return nil, nil, err
	}
	vars := a.Vars()
	vars.Secrets = named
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
		if kept, ok := sealed[http.CanonicalHeaderKey(name)]; ok {
			value = kept
		}
		// Other braces in a header are its own text.
		if len(tmpl.Below("secrets", value))+len(tmpl.Below("vars", value))+len(tmpl.Below("params", value)) > 0 {
			value = tmpl.Render(value, vars)
		}
		header.Set(name, value)
	}
	if named != nil && header.Get("Host") != "" {
		return nil, nil, target.Fail(variable.Refused, "A request with a secret cannot have a Host header.")
	}
	body := config.body(vars, header)
	if config.CallbackTimeout > 0 {
		header.Set("Belfry-Callback-Url", h.callbackURL(a.Run))
	}
	if key := sealed[signingKey]; key != "" {
		signature, err := webhook.Sign(key, target.Key(a.Run), []byte(body))
		if maps.Copy(header, signature); err != nil {
			return nil, nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, cmp.Or(config.Method, http.MethodPost), tmpl.RenderURL(config.URL, vars), strings.NewReader(body))
	if err != nil {
		return nil, nil, target.Fail(target.InvalidConfig, "The handler's address is not valid.")
	}
	req.Header, req.Host = header, cmp.Or(header.Get("Host"), req.Host)
	return req, named, nil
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

// StatusFailure is the failure for an answer that is no 2xx.
func StatusFailure(host string, res *http.Response, body string) error {
	return &target.Failure{
		Code: "http_error", Message: strings.TrimSuffix(host+" answered "+res.Status+": "+tmpl.OneLine(db.Clean(body), 500), ": "),
		Transient: slices.Contains(passingStatuses, res.StatusCode), RetryAfter: netguard.RetryAfter(res.Header),
	}
}

// ConnectionFailure is the failure for a call that got no answer.
func ConnectionFailure(host string, err error) error {
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	lookup, _ := errors.AsType[*net.DNSError](err)
	return &target.Failure{
		Code: "connection_failed", Message: "The call to " + host + " failed: " + err.Error(),
		Transient: !badCertificate && !notTLS && !errors.Is(err, netguard.ErrPrivate) && (lookup == nil || !lookup.IsNotFound),
	}
}
