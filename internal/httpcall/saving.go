package httpcall

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"belfry/internal/apperr"
	"belfry/internal/tmpl"
)

// connectionHeaders describe the bytes on the wire, so only the HTTP client can set them.
var connectionHeaders = []string{"Content-Length", "Transfer-Encoding", "Connection"}

// CheckSaving refuses a request that would not be sent as it is written. Call it after KeepSecrets and Check.
// Unlike Check, it is not asked of a stored request, which an earlier release may have accepted.
func (r *Request) CheckSaving(fieldOf HeaderField) error {
	for i, header := range r.Headers {
		name := http.CanonicalHeaderKey(header.Name)
		switch {
		case slices.Contains(connectionHeaders, name):
			return apperr.Invalid(fieldOf(i, "name"), "is set by Belfry")
		case name == "Host" && r.misleadsSecret():
			return apperr.Invalid(fieldOf(i, "name"), "a request with a secret cannot name another host in this header")
		case header.unticked:
			return apperr.Invalid(fieldOf(i, "value"), "is stored as a secret and is never shown; enter it again, or leave it marked as secret")
		case header.Secret && !header.kept:
			if unknown := mistypedIn(header.Value); unknown != "" {
				return apperr.Invalid(fieldOf(i, "value"), "unknown variable {{%s}}; write %s for two plain braces", unknown, tmpl.Literal("{{"))
			}
		}
	}
	return nil
}

// CheckAddress refuses to save a plainly private address, unless the request will have an admin's trust.
func (c *Client) CheckAddress(r *Request, trusted bool) error {
	if !trusted && c.KeepsToAdmins(r.Host()) {
		return apperr.Invalid("url", "is a private address, which only an admin may use")
	}
	return nil
}

// misleadsSecret reports whether a Host header could lead a secret to another site on the same server.
func (r *Request) misleadsSecret() bool {
	host := r.OtherHost()
	if host == "" {
		return false
	}
	// A header that nobody marked may go to the host for which it was entered, but not to one that a variable chooses.
	varies := len(tmpl.Names(host)) > 0
	hasSecretHeader := slices.ContainsFunc(r.Headers, func(h Header) bool { return h.Secret && (!h.Unmarked || varies) })
	return hasSecretHeader || len(tmpl.Below("secrets", r.Templates()...)) > 0
}

// OtherHost is the value of the request's Host header, unless that only repeats the host of its address.
func (r *Request) OtherHost() string {
	origin, err := url.Parse(r.Origin())
	if err != nil {
		origin = &url.URL{}
	}
	for _, header := range r.Headers {
		value := strings.ToLower(strings.TrimSpace(header.Value))
		if strings.EqualFold(header.Name, "Host") && value != origin.Host && value != origin.Hostname() {
			return value
		}
	}
	return ""
}

// insideWord matches braces in the middle of a word, which a password may well have.
var insideWord = regexp.MustCompile(`[\pL\pN]\{\{[\pL\pN]+\}\}[\pL\pN]`)

// mistypedIn returns the first name in a secret header's value that is meant as a variable and is none, or nothing.
func mistypedIn(value string) string {
	if !isTemplate(value) {
		value = insideWord.ReplaceAllString(value, "")
	}
	known := tmpl.Known(value)
	for _, name := range tmpl.Names(value) {
		if !slices.Contains(known, name) {
			return name
		}
	}
	return ""
}
