package watch

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"

	"belfry/internal/apperr"
	"belfry/internal/httpcall"
	"belfry/internal/secret"
	"belfry/internal/tmpl"
	"belfry/internal/watch/extract"
)

const (
	maxAnswer    = 8 << 20
	maxRedirects = 5
)

// harmlessHeaders are those that follow a redirect to another origin.
var harmlessHeaders = []string{"Accept", "Accept-Language", "User-Agent"}

// fetcher makes the requests for an address or a feed, and follows their redirects.
// A request's headers, body and secrets are for its own origin, and go to no other.
type fetcher struct {
	client *httpcall.Client
	call   httpcall.Call
	// at replaces the request's address by another of the same origin. It may be nil.
	at *url.URL
	// header has further headers, which hold no secret.
	header http.Header
}

func (c *check) fetcherOf(request *httpcall.Request) *fetcher {
	secrets, _ := c.Box.OpenSet(c.sealed, secret.Headers{}) // those that cannot be decrypted count as not stored
	call := httpcall.Call{Request: request, Vars: c.vars, Attempt: c.attempt, Secrets: secrets, Trusted: c.Trusted}
	if c.attempt != nil {
		call.HolderID = c.attempt.Schedule.ID
	}
	return &fetcher{client: c.Calls, call: call, header: http.Header{}}
}

// fetch is httpcall.Client.Fetch for the address at which the redirects end.
func (f *fetcher) fetch(ctx context.Context) (*httpcall.Answer, error) {
	for range maxRedirects + 1 {
		answer, err := f.client.Fetch(ctx, f.call, maxAnswer, f.adjust)
		if answer == nil || !f.follow(answer) {
			return answer, err
		}
	}
	return nil, apperr.Limit("", "it redirects more than %d times", maxRedirects)
}

func (f *fetcher) adjust(out *httpcall.Outgoing) {
	if f.at != nil {
		out.URL = f.at
	}
	for name, values := range f.header {
		out.Header[name] = values
	}
}

// follow turns the fetcher to where an answer redirects it, and reports whether it did.
func (f *fetcher) follow(answer *httpcall.Answer) bool {
	location := answer.Header.Get("Location")
	moved, err := answer.URL.Parse(location)
	if answer.Status/100 != 3 || answer.Status == http.StatusNotModified || location == "" || err != nil {
		return false
	}
	request := *f.call.Request
	if answer.Status == http.StatusSeeOther && !request.OnlyReads() {
		request.Method = http.MethodGet
		request.Body = ""
	}
	f.call.Request = &request
	if staysWithin(answer.URL, moved) {
		f.at = moved
		return true
	}
	if !request.OnlyReads() || moved.Scheme != "http" && moved.Scheme != "https" {
		return false
	}
	headers := slices.DeleteFunc(slices.Clone(request.Headers), func(h httpcall.Header) bool {
		return h.Secret || len(tmpl.Names(h.Value)) > 0 || !slices.Contains(harmlessHeaders, http.CanonicalHeaderKey(h.Name))
	})
	f.call.Request = &httpcall.Request{Method: request.Method, URL: tmpl.Literal(moved.String()), Headers: headers}
	f.call.Secrets = nil
	f.call.AlsoHide = answer.Secrets
	// An admin has vouched for one host only.
	f.call.Trusted = f.call.Trusted && moved.Hostname() == answer.URL.Hostname()
	f.at = nil
	return true
}

// staysWithin reports whether an address has the origin of another, or differs only in being encrypted.
func staysWithin(from, to *url.URL) bool {
	return to.Host == from.Host && (to.Scheme == from.Scheme || to.Scheme == "https")
}

// hideIn masks items once more. A secret that tags had disguised shows only in the parsed text.
func hideIn(items []extract.Item, secrets secret.Masker) []extract.Item {
	for i, item := range items {
		value := secrets.Hide(string(item.Value))
		if value != string(item.Value) {
			items[i] = extract.NewItem(secrets.Hide(item.Key), json.RawMessage(value), secrets.Hide(item.Line))
		}
	}
	return items
}
