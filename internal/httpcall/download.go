package httpcall

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/netguard"
	"belfry/internal/target"
)

const maxRedirects = 10

var redirectStatuses = []int{
	http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
}

// Download writes the file that a GET request gives to w, as it comes and with no secret masked. The answer has no Body.
// Unlike Send it follows redirects, since that is how files are handed out. Any status but 200 gives both the answer and a failure.
func (c *Client) Download(ctx context.Context, out *Outgoing, w io.Writer, limit int) (*Answer, error) {
	for range maxRedirects + 1 {
		res, err := netguard.Client(out.mayBePrivate).Transport.RoundTrip(out.Request)
		if err != nil {
			return nil, out.connectionFailure(ctx, err)
		}
		next, err := res.Location()
		if err != nil || !slices.Contains(redirectStatuses, res.StatusCode) {
			return out.receive(ctx, res, w, limit)
		}
		_ = res.Body.Close()
		out, err = c.redirected(out, next)
		if err != nil {
			return nil, err
		}
	}
	return nil, target.Fail("http_error", "%s redirects more than %d times.", out.URL.Host, maxRedirects)
}

// redirected is the request that follows a redirect. Its headers, and an admin's trust, were given for one server and stay with it.
func (c *Client) redirected(from *Outgoing, to *url.URL) (*Outgoing, error) {
	next := *from
	next.Request = from.Clone(from.Context())
	next.URL = to
	if netguard.Origin(to.String()) == netguard.Origin(from.URL.String()) {
		return &next, nil
	}
	if to.Scheme != "https" && to.Scheme != from.URL.Scheme {
		return nil, target.Fail("http_error", "%s redirects to an address that is not HTTPS.", from.URL.Host)
	}
	if from.Masker.Hide(to.String()) != to.String() {
		return nil, target.Fail("http_error", "%s redirects to another server, with a secret in the address.", from.URL.Host)
	}
	next.Host = ""
	next.Header = http.Header{"User-Agent": {"Belfry"}}
	next.mayBePrivate = c.AllowPrivate
	return &next, nil
}

func (o *Outgoing) receive(ctx context.Context, res *http.Response, w io.Writer, limit int) (*Answer, error) {
	defer func() { _ = res.Body.Close() }()
	answer := &Answer{Status: res.StatusCode, StatusLine: o.Masker.Hide(res.Status), Header: res.Header, URL: o.URL, Secrets: o.Masker}
	if res.StatusCode != http.StatusOK {
		return answer, &target.Failure{
			Code:    "http_error",
			Message: i18n.Say("%s answered %s", o.URL.Host, answer.StatusLine),
			// A download changes nothing, so any fault of the server is worth another try.
			Transient:  res.StatusCode >= http.StatusInternalServerError || slices.Contains(transientStatuses, res.StatusCode),
			RetryAfter: netguard.RetryAfter(res.Header),
		}
	}
	size, err := io.Copy(w, io.LimitReader(res.Body, int64(limit)+1))
	if err != nil {
		return nil, o.connectionFailure(ctx, err)
	}
	if size > int64(limit) {
		return nil, apperr.Limit("", "the answer is over the limit of %d bytes", limit)
	}
	return answer, nil
}
