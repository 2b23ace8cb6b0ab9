package httpcall

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/samber/lo"
	"golang.org/x/net/http/httpguts"

	"belfry/internal/apperr"
	"belfry/internal/netguard"
	"belfry/internal/private"
	"belfry/internal/secret"
	"belfry/internal/source/charset"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

const (
	// fetchTimeout is how long Fetch waits for a whole answer.
	fetchTimeout = 2 * time.Minute
	// margin is how far an answer is read past its limit, so that a secret which the limit divides is still recognised.
	margin = 64 << 10
)

const hostWithSecret = "A request with a secret cannot have a Host header."

// Client sends requests.
type Client struct {
	Variables *variable.Service
	// AllowPrivate lets every request go to a private address.
	AllowPrivate bool
}

// Call is a request with all that is needed to fill it.
type Call struct {
	Request *Request
	Vars    *tmpl.Vars
	// Attempt is nil outside a run, as when a person tries a watch.
	Attempt *target.Attempt
	// HolderID is the flow or the schedule that stores the request, and Secrets are its secrets.
	HolderID string
	Secrets  secret.Set
	// Step is the key of the request's step. It is empty outside a flow.
	Step string
	// Trusted says that an admin saved the request, so its address may be a private one, unless it comes from a variable.
	Trusted bool
	// AlsoHide masks the secrets of other requests that the server may know, such as those of a flow's other steps.
	AlsoHide secret.Masker
}

// Outgoing is a request that is filled and ready to be sent. The caller may add headers, and change its address within the origin.
type Outgoing struct {
	*http.Request
	// Content is the body, for a caller that signs it.
	Content string
	// Named are the secret variables that it carries.
	Named variable.Secrets
	// Credentials are the values of those, and of its secret headers.
	Credentials []string
	// Masker hides its secrets in the answer.
	Masker secret.Masker

	mayBePrivate bool
}

// Build fills a request, if its secrets may be used in this run and may go to its host.
func (c *Client) Build(ctx context.Context, call Call) (*Outgoing, error) {
	if call.Attempt != nil && len(call.Secrets.OfStep(call.Step)) > 0 {
		if err := private.UseSecretHeaders(ctx, call.Attempt, call.HolderID); err != nil {
			return nil, err
		}
	}
	request, err := call.Request.withSecrets(call.Step, call.Secrets)
	if err != nil {
		return nil, err
	}
	if request.misleadsSecret() {
		return nil, target.Fail(variable.Refused, hostWithSecret)
	}
	named, err := c.Variables.ForRequest(ctx, call.Attempt, call.HolderID, request.URL, request.Templates()...)
	if err != nil {
		return nil, err
	}
	vars := *call.Vars
	vars.Secrets = named
	out, err := request.fill(ctx, &vars)
	if err != nil {
		return nil, err
	}
	out.Named = named
	out.mayBePrivate = c.AllowPrivate || call.Trusted && request.Origin() != ""
	out.Credentials = append(lo.Values(named), request.Credentials(&vars)...)
	out.Masker = secret.NewMasker(out.Credentials...).With(call.AlsoHide)
	return out, nil
}

func (r *Request) fill(ctx context.Context, vars *tmpl.Vars) (*Outgoing, error) {
	address := r.address(vars)
	// Any other address was checked when it was saved, and its variables cannot change its host.
	if r.Origin() == "" {
		if _, err := netguard.CheckShown("url", address); err != nil {
			return nil, err
		}
	}
	body := r.body(vars)
	request, err := http.NewRequestWithContext(ctx, strings.ToUpper(r.Method), address, strings.NewReader(body))
	if err != nil {
		return nil, apperr.Invalid("url", "is not a valid address")
	}
	request.URL.RawPath = percentEncode(request.URL.RawPath)
	request.URL.RawQuery = percentEncode(request.URL.RawQuery)
	request.Header.Set("User-Agent", "Belfry")
	for _, header := range r.Headers {
		value := tmpl.Render(header.Value, vars)
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, apperr.Invalid("headers", "the value for %s has a line break or a control character", header.Name)
		}
		request.Header.Set(header.Name, value)
	}
	if r.OtherHost() != "" {
		// net/http ignores this header, and has a field for it.
		request.Host = request.Header.Get("Host")
	}
	if r.Body != "" {
		request.Header.Set("Content-Type", r.filledType(vars))
	}
	return &Outgoing{Request: request, Content: body}, nil
}

// escapeOrUnfit matches an escape such as %20, or else a character that a path or a query may not have.
var escapeOrUnfit = regexp.MustCompile(`%[[:xdigit:]]{2}|[^\w.~!$&'()*+,;=:@/?\[\]-]`)

// percentEncode escapes what a person has typed into an address, and keeps the escapes that it has.
func percentEncode(text string) string {
	return escapeOrUnfit.ReplaceAllStringFunc(text, func(found string) string {
		if len(found) > 1 && found[0] == '%' {
			return found
		}
		return url.PathEscape(found)
	})
}

// SetIdempotencyKey adds the key by which a receiver knows a repeated call. The request's own key wins, since a receiver may refuse two.
func (o *Outgoing) SetIdempotencyKey(key string) {
	if o.Header.Get("Idempotency-Key") == "" {
		// With the usual capitals, net/http would repeat a POST on a broken connection, and no attempt would record that.
		o.Header["idempotency-key"] = []string{key}
	}
}

// Answer is what a server answered.
type Answer struct {
	Status int
	// StatusLine, such as "200 OK", and Body have their secrets masked.
	StatusLine string
	Body       string
	// Masked says that Body held a secret.
	Masked bool
	// Header and URL are not masked. Secrets hides what they may hold.
	Header  http.Header
	URL     *url.URL
	Secrets secret.Masker
	// TooLong says that Body is over the limit and may be only a start. BrokeOff is the error that ended it early.
	TooLong  bool
	BrokeOff error
}

// Send makes the request, and reads about limit bytes of the answer. It follows no redirect, which could take a secret elsewhere.
// A 2xx is a success, and so is the 304 of a conditional request. Any other status gives both the answer and a failure.
func (o *Outgoing) Send(ctx context.Context, limit int) (*Answer, error) {
	res, err := netguard.Client(o.mayBePrivate).Transport.RoundTrip(o.Request)
	if err != nil {
		return nil, o.connectionFailure(ctx, err)
	}
	defer func() { _ = res.Body.Close() }()
	read, readErr := io.ReadAll(io.LimitReader(res.Body, int64(limit)+margin))
	text := charset.Text(read, res.Header.Get("Content-Type"))
	body := o.Masker.Hide(text)
	answer := &Answer{
		Status:     res.StatusCode,
		StatusLine: o.Masker.Hide(res.Status),
		Body:       body,
		Masked:     body != text,
		Header:     res.Header,
		URL:        o.URL,
		Secrets:    o.Masker,
		TooLong:    len(read) > limit,
		BrokeOff:   readErr,
	}
	conditional := o.Header.Get("If-None-Match") != "" || o.Header.Get("If-Modified-Since") != ""
	if res.StatusCode/100 == 2 || res.StatusCode == http.StatusNotModified && conditional {
		return answer, nil
	}
	return answer, statusFailure(answer)
}

// connectionFailure blames the connection, unless the caller has given up.
func (o *Outgoing) connectionFailure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return ConnectionFailure(o.URL.Host, err, o.Masker)
}

// Fetch builds and sends a request whose answer is used as data, and so must be whole. adjust sees the request before it is sent.
func (c *Client) Fetch(ctx context.Context, call Call, limit int, adjust func(*Outgoing)) (*Answer, error) {
	limited, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	out, err := c.Build(limited, call)
	if err != nil {
		return nil, err
	}
	adjust(out)
	answer, err := out.Send(ctx, limit)
	switch {
	case err != nil:
		return answer, err
	case answer.TooLong:
		return nil, apperr.Limit("", "the answer is over the limit of %d bytes", limit)
	case answer.BrokeOff != nil:
		return nil, out.connectionFailure(ctx, answer.BrokeOff)
	}
	return answer, nil
}
