package handler

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/channel/webhook"
	"belfry/internal/netguard"
	"belfry/internal/plainjson"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// Mask stands for a header's value in a stored config. Sent back, it keeps that value.
const Mask = secret.Mask

const (
	maxHeaders     = 50
	maxHeaderValue = 8192
	maxBody        = 100_000
)

var (
	methods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}
	// plainHeaders are the only ones whose values are no secret.
	plainHeaders = []string{"Accept", "Accept-Language", "Content-Type", "User-Agent"}
	ownHeaders   = []string{
		"Belfry-Schedule-Id", "Belfry-Run-Id", "Belfry-Scheduled-At", "Belfry-Attempt", "Belfry-Callback-Url", "Idempotency-Key",
		"Content-Length", "Transfer-Encoding", "Connection",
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
	config.PublicOnly = config.PublicOnly || !admin
	if !admin && netguard.PrivateHost(channel.HostOf(netguard.Origin(config.URL))) && !h.Config.AllowPrivateTargets {
		return target.Ref{}, apperr.Invalid("url", "is a private address, which only an admin may use")
	}
	var ref target.Ref
	ref.Sealed, err = h.sealSecrets(&config, old)
	if err != nil {
		return target.Ref{}, err
	}
	ref.Config, err = plainjson.Marshal(config)
	return ref, err
}

// sealSecrets puts Mask in place of a config's secrets, and returns them sealed. Where the config has Mask,
// the stored value is kept, unless it would then go to another server.
func (h HTTP) sealSecrets(config *httpConfig, old target.Ref) ([]byte, error) {
	stored, _ := h.secrets(old.Sealed) // those that cannot be decrypted count as not stored
	moved := netguard.Origin(config.URL) != netguard.Origin(gjson.GetBytes(old.Config, "url").Str)
	secrets := map[string]string{}
	take := func(field, key, value string) error {
		kept, isStored := stored[key]
		switch {
		case value != Mask:
			secrets[key] = value
		case !isStored:
			return apperr.Invalid(field, "has no stored value to keep; enter it")
		case moved:
			return apperr.Invalid(field, "must be given again when the server changes")
		default:
			secrets[key] = kept
		}
		return nil
	}

	if config.SigningSecret != "" {
		if err := take("signingSecret", signingKey, strings.TrimSpace(config.SigningSecret)); err != nil {
			return nil, err
		}
		if err := webhook.CheckSecret("signingSecret", secrets[signingKey]); err != nil {
			return nil, err
		}
		config.SigningSecret = Mask
	}
	for name, value := range config.Headers {
		key := http.CanonicalHeaderKey(name)
		// One that names a secret holds none itself.
		if slices.Contains(plainHeaders, key) || len(tmpl.Below("secrets", value)) > 0 {
			continue
		}
		if err := take("headers."+name, key, value); err != nil {
			return nil, err
		}
		config.Headers[name] = Mask
	}
	if len(secrets) == 0 {
		return nil, nil
	}
	plain, _ := json.Marshal(secrets) // strings always encode
	return h.Box.Seal(plain), nil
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
