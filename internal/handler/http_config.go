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
	"github.com/tidwall/sjson"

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
	plainHeaders = []string{"Accept", "Accept-Language", "Content-Type", "User-Agent", "Host", "Idempotency-Key"}
	// ownHeaders tell the receiver about the run, and a config may not have them.
	ownHeaders = []string{"Belfry-Schedule-Id", "Belfry-Run-Id", "Belfry-Scheduled-At", "Belfry-Attempt", "Belfry-Callback-Url"}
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
	if old.Config == nil {
		// A copy for another owner has the address of its original, for which the secrets were entered.
		old.Config = raw
	}
	before, _ := h.openSecrets(old) // those that cannot be decrypted count as not stored
	request := config.edited(before)
	if err := config.check(request); err != nil {
		return target.Ref{}, err
	}
	if err := h.Calls.CheckAddress(request, admin); err != nil {
		return target.Ref{}, err
	}
	if !admin {
		config.PublicOnly = true
	}
	if movesHost(request, old, before) {
		// The values would reach another site, as they would with another address.
		if err := config.refuseKept(); err != nil {
			return target.Ref{}, err
		}
	}
	secrets, err := config.takeSecrets(request, before)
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

// movesHost reports whether an edit gives a request a Host header for a site that the old target did not call.
func movesHost(request *httpcall.Request, old target.Ref, secrets secret.Set) bool {
	var before httpConfig
	if json.Unmarshal(old.Config, &before) != nil {
		return false
	}
	return request.OtherHost() != "" && request.OtherHost() != before.whole(secrets).OtherHost()
}

// refuseKept refuses the first header that is to keep its stored value.
func (c *httpConfig) refuseKept() error {
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		if c.Headers[name] == Mask {
			return apperr.Invalid("headers."+name, "must be given again when the server changes")
		}
	}
	return nil
}

// takeSecrets returns the secrets of the config and of its checked request, and puts Mask in their place.
func (c *httpConfig) takeSecrets(request *httpcall.Request, stored secret.Set) (secret.Set, error) {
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
	for _, header := range request.Headers {
		if header.Secret {
			c.Headers[header.Name] = Mask
		}
	}
	return secrets, request.TakeSecrets("", secrets)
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

// check refuses a config that is being saved. request is its edited request.
func (c *httpConfig) check(request *httpcall.Request) error {
	// Unlike a flow's step, a target may not take its whole address from a variable.
	if err := netguard.CheckTemplate("url", c.URL); err != nil {
		return err
	}
	fieldOf := func(i int, _ string) string { return "headers." + tmpl.Shorten(request.Headers[i].Name, 100) }
	for _, check := range []func(httpcall.HeaderField) error{request.Check, request.CheckSaving, request.CheckSecrets} {
		if err := check(fieldOf); err != nil {
			return err
		}
	}
	for i, header := range request.Headers {
		if slices.Contains(ownHeaders, http.CanonicalHeaderKey(header.Name)) {
			return apperr.Invalid(fieldOf(i, "name"), "is set by Belfry")
		}
		// The config has Mask for a value that is kept, so no refusal can quote a stored secret.
		given := c.Headers[header.Name]
		if header.Secret {
			given = httpcall.AsTemplate(given)
		}
		if err := tmpl.Check(fieldOf(i, "value"), given, "secrets"); err != nil {
			return err
		}
	}
	if c.CallbackTimeout < 0 || c.CallbackTimeout > maxCallback.Milliseconds() {
		return apperr.Invalid("callbackTimeout", "must be above zero, and at most 31 days")
	}
	if err := tmpl.Check("url", request.URL, "secrets"); err != nil {
		return err
	}
	if err := tmpl.Check("body", request.Body, "secrets"); err != nil {
		return err
	}
	return request.CheckJSON()
}

// request is the config as it is written, with its headers in the order of their names. One that has Mask is secret, and has no value.
func (c *httpConfig) request() *httpcall.Request {
	request := &httpcall.Request{Method: cmp.Or(c.Method, http.MethodPost), URL: c.URL}
	if json.Unmarshal(c.Body, &request.Body) != nil {
		request.Body = string(c.Body)
	}
	request.DefaultType = c.guessType(request.Body)
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		header := httpcall.Header{Name: name, Value: c.Headers[name], Unmarked: true}
		if header.Value == Mask {
			header.Value = ""
			header.Secret = true
		}
		request.Headers = append(request.Headers, header)
	}
	return request
}

// whole is the request with the stored values of its secret headers.
func (c *httpConfig) whole(secrets secret.Set) *httpcall.Request {
	request := c.request()
	request.KeepSecrets("", secrets)
	return request
}

// edited is whole for a config that is being saved. Belfry cannot know which of its new values is a secret, so nearly all become one.
func (c *httpConfig) edited(stored secret.Set) *httpcall.Request {
	request := c.whole(stored)
	for i, header := range request.Headers {
		plain := header.Value == "" || slices.Contains(plainHeaders, http.CanonicalHeaderKey(header.Name)) || httpcall.OnlyNamesSecret(header.Value)
		request.Headers[i].Secret = header.Secret || !plain
	}
	return request
}

// sendable is the request of a stored config. Braces that name no variable are a header's own text.
func (c *httpConfig) sendable() *httpcall.Request {
	request := c.request()
	for i, header := range request.Headers {
		request.Headers[i].Value = httpcall.AsTemplate(header.Value)
	}
	return request
}

// lacksSigningSecret reports a config that is to sign, and has no secret for it, as a copy without secrets does.
func (c *httpConfig) lacksSigningSecret(secrets secret.Set) bool {
	return c.SigningSecret != "" && secrets[c.signingKey()] == ""
}

const noSigningSecret = "The signing secret has no value. Enter one."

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

// withoutMasks empties the secret headers of a stored config.
func withoutMasks(stored json.RawMessage) json.RawMessage {
	return replaceHeaders(stored, Mask, "", func(string) bool { return true })
}

// keepingEmptyHeaders puts Mask in each secret header that an edit leaves empty, so that it keeps its value as a watch's does.
func keepingEmptyHeaders(edited, stored json.RawMessage) json.RawMessage {
	return replaceHeaders(edited, "", Mask, func(name string) bool {
		for storedName, value := range gjson.GetBytes(stored, "headers").ForEach {
			if strings.EqualFold(storedName.Str, name) {
				return value.Str == Mask
			}
		}
		return false
	})
}

// replaceHeaders changes one value to another in the chosen headers of a config.
func replaceHeaders(config json.RawMessage, from, to string, chosen func(name string) bool) json.RawMessage {
	for name, value := range gjson.GetBytes(config, "headers").ForEach {
		if value.Str == from && chosen(name.Str) {
			config, _ = sjson.SetBytes(config, "headers."+gjson.Escape(name.Str), to) // the path exists
		}
	}
	return config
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
