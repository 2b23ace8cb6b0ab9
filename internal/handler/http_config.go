package handler

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belfry/internal/apperr"
	"belfry/internal/channel/webhook"
	"belfry/internal/httpcall"
	"belfry/internal/netguard"
	"belfry/internal/plainjson"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// Mask stands for a header's value in a stored config. Sent back, it keeps that value.
const Mask = secret.Mask

var (
	// plainHeaders are the only ones whose values are no secret.
	plainHeaders = []string{"Accept", "Accept-Language", "Content-Type", "User-Agent"}
	// ownHeaders are set by Belfry, and a config may not have them.
	ownHeaders = []string{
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
	// PublicOnly refuses private addresses. It is always set when someone who is no admin saves the config.
	PublicOnly bool `json:"publicOnly,omitempty"`
}

// signingKey is the key of the signing secret among the target's secrets. No header can have its name.
func (c *httpConfig) signingKey() secret.Key {
	return secret.Key{Name: "signing secret", Destination: netguard.Origin(c.URL)}
}

// Bind implements Handler.
func (h HTTP) Bind(raw json.RawMessage, old target.Ref) (target.Ref, error) {
	return h.bind(raw, old, true)
}

func (h HTTP) bind(raw json.RawMessage, old target.Ref, admin bool) (target.Ref, error) {
	config, err := decode[httpConfig](raw, "url, method, headers, body, signingSecret, callbackTimeout and publicOnly")
	if err != nil {
		return target.Ref{}, err
	}
	config.tidy()
	if err := config.check(); err != nil {
		return target.Ref{}, err
	}
	if !admin {
		config.PublicOnly = true
		if h.Calls.KeepsToAdmins(config.request().Host()) {
			return target.Ref{}, apperr.Invalid("url", "is a private address, which only an admin may use")
		}
	}
	before, _ := h.openSecrets(old) // those that cannot be decrypted count as not stored
	secrets, err := config.takeSecrets(before)
	if err != nil {
		return target.Ref{}, err
	}
	var ref target.Ref
	if len(secrets) > 0 {
		ref.Sealed = h.Box.SealSet(secrets, secret.Named{})
	}
	ref.Config, err = plainjson.Marshal(config)
	return ref, err
}

// openSecrets returns a stored target's secret headers and its signing secret.
func (h HTTP) openSecrets(ref target.Ref) (secret.Set, error) {
	origin := netguard.Origin(gjson.GetBytes(ref.Config, "url").Str)
	return h.Box.OpenSet(ref.Sealed, secret.Named{Destination: origin})
}

// takeSecrets returns the config's secrets, and puts Mask in their place. Where it has Mask already, the stored value is kept.
func (c *httpConfig) takeSecrets(stored secret.Set) (secret.Set, error) {
	secrets := secret.Set{}
	if c.SigningSecret != "" {
		value, err := secretAfterEdit("signingSecret", stored, c.signingKey(), strings.TrimSpace(c.SigningSecret))
		if err != nil {
			return nil, err
		}
		if err := webhook.CheckSecret("signingSecret", value); err != nil {
			return nil, err
		}
		secrets[c.signingKey()] = value
		c.SigningSecret = Mask
	}
	request := c.request()
	for _, header := range request.Headers {
		key := request.SecretKey("", header.Name)
		// A header that names a secret variable holds no secret itself.
		if slices.Contains(plainHeaders, key.Name) || len(tmpl.Below("secrets", header.Value)) > 0 {
			continue
		}
		value, err := secretAfterEdit("headers."+header.Name, stored, key, header.Value)
		if err != nil {
			return nil, err
		}
		secrets[key] = value
		c.Headers[header.Name] = Mask
	}
	return secrets, nil
}

func secretAfterEdit(field string, stored secret.Set, key secret.Key, input string) (string, error) {
	given := &input
	if input == Mask {
		given = nil
	}
	value, err := stored.AfterEdit(key, given)
	if errors.Is(err, secret.ErrMoved) {
		return "", apperr.Invalid(field, "must be given again when the server changes")
	}
	if err != nil {
		return "", apperr.Invalid(field, "has no stored value to keep; enter it")
	}
	return value, nil
}

func (c *httpConfig) tidy() {
	c.URL = strings.TrimSpace(c.URL)
	c.Method = strings.ToUpper(c.Method)
	if string(c.Body) == "null" {
		c.Body = nil
	}
}

func (c *httpConfig) check() error {
	request := c.request()
	fieldOf := func(i int, _ string) string { return "headers." + tmpl.Shorten(request.Headers[i].Name, 100) }
	if err := request.Check(fieldOf); err != nil {
		return err
	}
	// Unlike a flow's step, a target may not take its whole address from a variable.
	if err := netguard.CheckTemplate("url", c.URL); err != nil {
		return err
	}
	for _, header := range request.Headers {
		if slices.Contains(ownHeaders, http.CanonicalHeaderKey(header.Name)) {
			return apperr.Invalid("headers."+header.Name, "is set by Belfry")
		}
	}
	if c.CallbackTimeout < 0 || c.CallbackTimeout > maxCallback.Milliseconds() {
		return apperr.Invalid("callbackTimeout", "must be above zero, and at most 31 days")
	}
	if err := tmpl.Check("url", request.URL, "secrets"); err != nil {
		return err
	}
	return tmpl.Check("body", request.Body, "secrets")
}

// request is the config as it is written, with its headers in the order of their names.
func (c *httpConfig) request() *httpcall.Request {
	request := &httpcall.Request{Method: cmp.Or(c.Method, http.MethodPost), URL: c.URL}
	if json.Unmarshal(c.Body, &request.Body) != nil {
		request.Body = string(c.Body)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		request.Headers = append(request.Headers, httpcall.Header{Name: name, Value: c.Headers[name]})
	}
	return request
}

// sendable is the request of a stored config: its secret headers are marked, and its body has a content type.
func (c *httpConfig) sendable(secrets secret.Set) *httpcall.Request {
	request := c.request()
	request.DefaultType = c.guessType(request.Body)
	for i, header := range request.Headers {
		key := request.SecretKey("", header.Name)
		_, request.Headers[i].Secret = secrets[key]
		request.Headers[i].Value = httpcall.AsTemplate(header.Value)
	}
	return request
}

// guessType is JSON for a body that was given as a JSON value, or as text that spells an object or a list.
func (c *httpConfig) guessType(body string) string {
	givenAsText := gjson.ParseBytes(c.Body).Type == gjson.String
	start := strings.TrimSpace(body)
	bracketed := strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[")
	if !givenAsText || bracketed && httpcall.IsJSON(body) {
		return "application/json"
	}
	return "text/plain; charset=utf-8"
}

// withExactBody returns a stored config in a form that any client can send back. Most clients would round a long number
// in a JSON body, so a body that has one is given as text, which is sent in just the same way.
func withExactBody(stored json.RawMessage) json.RawMessage {
	var config httpConfig
	if json.Unmarshal(stored, &config) != nil {
		return stored
	}
	body := gjson.ParseBytes(config.Body)
	if body.Type != gjson.JSON || !hasLongNumber(body) {
		return stored
	}
	config.Body = plainjson.Encode(body.Raw)
	return plainjson.Encode(config)
}

// exactDigits is how many digits of a number a float64 always keeps.
const exactDigits = 15

func hasLongNumber(node gjson.Result) bool {
	if node.Type != gjson.JSON {
		return node.Type == gjson.Number && len(node.Raw) > exactDigits
	}
	for _, member := range node.ForEach {
		if hasLongNumber(member) {
			return true
		}
	}
	return false
}
