package channel

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/netguard"
	"belfry/internal/plainjson"
	"belfry/internal/secret"
	"belfry/internal/tmpl"
)

const (
	maxAnswer = 64 << 10
	// maxWords is the most characters of a service's answer that an error repeats.
	maxWords = 300
)

// Hook is the settings of a service that is reached by one secret address.
type Hook struct {
	URL string `json:"url"`
}

// Apply implements part of Channel.
func (h *Hook) Apply(input any) error {
	in := input.(*api.WebhookInput)
	if api.Or(in.Secret, "") != "" {
		return apperr.Invalid("secret", "only a plain webhook is signed")
	}
	h.URL = cmp.Or(in.URL, h.URL)
	return nil
}

// Describe implements part of Channel.
func (h *Hook) Describe() *api.ChannelSettings { return &api.ChannelSettings{Host: HostOf(h.URL)} }

// HostOf is the part of an address that is no secret.
func HostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Hostname()
}

// Check implements part of Channel.
func (h *Hook) Check() error {
	if err := tmpl.CheckLiteral("url", h.URL); err != nil {
		return err
	}
	u, err := netguard.CheckURL("url", h.URL)
	if err == nil {
		h.URL = u.String()
	}
	return err
}

// With returns the address with one more query parameter. The address's own query stays as it is written.
func (h *Hook) With(name, value string) string {
	address, _, _ := strings.Cut(h.URL, "#")
	address, query, _ := strings.Cut(address, "?")
	kept := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		return pair == "" || strings.HasPrefix(pair, name+"=")
	})
	return address + "?" + strings.Join(append(kept, name+"="+url.QueryEscape(value)), "&")
}

// Keyed is the settings of a service that is reached with a key, at its usual address or another.
type Keyed struct {
	Key    string `json:"key"`
	APIURL string `json:"apiUrl,omitempty"`
}

// Set keeps the stored key when none is given, unless it would then go to another server. field names the key.
func (k *Keyed) Set(field, key string, apiURL *string) (err error) {
	address := strings.TrimRight(strings.TrimSpace(api.Or(apiURL, k.APIURL)), "/")
	key = strings.TrimSpace(key)
	if key == "" && k.Key != "" && address != k.APIURL {
		return apperr.Invalid(field, "must be given again when the server changes")
	}
	k.Key = cmp.Or(key, k.Key)
	k.APIURL = address
	if address != "" {
		_, err = netguard.CheckShown("apiUrl", address)
	}
	if k.Key == "" || strings.ContainsFunc(k.Key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return apperr.Invalid(field, "must be one word, as the service shows it")
	}
	return err
}

// Hide masks the key in the error of a call.
func (k *Keyed) Hide(err error) error {
	if refused, ok := errors.AsType[*Error](err); ok {
		refused.Message = refused.Message.Map(secret.NewMasker(k.Key).Hide)
	}
	return err
}

// Object is a JSON object of a payload.
type Object = map[string]any

// JSON encodes a payload, writing <, > and & as one byte each.
func JSON(payload any) []byte {
	return plainjson.Encode(payload)
}

// Request is one POST. It is JSON unless Header says otherwise.
type Request struct {
	URL    string
	Header http.Header
	Body   []byte
	// Answer, when set, gets the start of a successful answer.
	Answer *gjson.Result
}

// Upload returns a multipart request with text fields and one file.
func Upload(address string, fields map[string]string, fileField, fileName string, file File) Request {
	// Writing to a buffer does not fail.
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name, value := range fields {
		_ = form.WriteField(name, value)
	}
	part, _ := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition(fileField, fileName)},
		"Content-Type":        {file.MediaType},
	})
	_, _ = part.Write(file.Content)
	_ = form.Close()
	return Request{URL: address, Header: http.Header{"Content-Type": {form.FormDataContentType()}}, Body: body.Bytes()}
}

// Post sends the request and follows no redirect. A 2xx is success; 408, 429, 5xx and a lost
// connection pass; anything else is permanent.
func (r Request) Post(ctx context.Context, client *http.Client) error {
	return r.do(ctx, client, http.MethodPost)
}

// Get calls a secret address, and judges the answer as Post does.
func Get(ctx context.Context, client *http.Client, address string) error {
	return Request{URL: address}.do(ctx, client, http.MethodGet)
}

func (r Request) do(ctx context.Context, client *http.Client, method string) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return &Error{Message: i18n.Say("the address is not valid"), Permanent: true}
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"Belfry"}}
	maps.Copy(request.Header, r.Header)

	direct := *client
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := direct.Do(request)
	switch {
	case errors.Is(err, netguard.ErrPrivate):
		return &Error{Message: i18n.Of(netguard.ErrPrivate), Permanent: true}
	case errors.Is(err, context.DeadlineExceeded):
		return &Error{Message: i18n.Say("the service did not answer in time")}
	case err != nil:
		return &Error{Message: i18n.Plain(redact(netguard.Scrub(err).Error(), request.URL))}
	}
	defer func() { _ = response.Body.Close() }()
	// The status decides; a body that breaks off only says less.
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if response.StatusCode/100 == 2 {
		if r.Answer != nil {
			*r.Answer = gjson.ParseBytes(answer)
		}
		return nil
	}
	return refusal(response, string(answer))
}

func refusal(response *http.Response, words string) *Error {
	status := response.StatusCode
	refused := &Error{
		Permanent:   status < 500 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests,
		RateLimited: status == http.StatusTooManyRequests,
		Wait:        netguard.RetryAfter(response.Header),
	}
	// Discord and Telegram also name the wait in the body.
	for _, wait := range gjson.GetMany(words, "retry_after", "parameters.retry_after") {
		refused.Wait = max(refused.Wait, time.Duration(min(max(wait.Num, 0), 86400)*float64(time.Second)))
	}
	said := i18n.Plain(tmpl.OneLine(redact(words, response.Request.URL), maxWords))
	if status/100 == 3 {
		said = i18n.Say("a redirect is not followed")
	}
	refused.Message = i18n.Plain(strings.TrimSpace(fmt.Sprintf("%d %s", status, http.StatusText(status))))
	if said != "" {
		refused.Message = i18n.Say("%s: %s", refused.Message, said)
	}
	return refused
}

// redact blanks whatever of an address may be a credential, since services repeat it in their refusals.
func redact(text string, address *url.URL) string {
	masker := secret.NewMasker(secret.KeysIn(address)...)
	if len(address.Path) > 1 {
		masker = masker.And(address.Path)
	}
	return masker.And(address.RawQuery).Hide(text)
}
