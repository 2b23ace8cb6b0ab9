// Package httpcall makes HTTP requests from templates, for http targets, the steps of flows, and watches.
//
// request.go says what a request may be, and saving.go what else is asked of one that is being saved.
// secrets.go says how its secret headers are stored, masking.go what of them is masked, and call.go how it is sent.
package httpcall

import (
	"cmp"
	"encoding/json"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"belfry/internal/apperr"
	"belfry/internal/netguard"
	"belfry/internal/tmpl"
)

const (
	maxHeaders = 50
	// maxText is the most characters of a body, and of a header's value.
	maxText = 100_000
)

var (
	methods = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
	// wholeVariable is an address that consists of one variable, as when an earlier step supplies it.
	wholeVariable = regexp.MustCompile(`^\{\{[^{}]+\}\}$`)
)

// Request is a request whose address, header values and body are templates. Flows and watches store it as JSON.
type Request struct {
	Method  string   `json:"method"`
	URL     string   `json:"url"`
	Headers []Header `json:"headers,omitempty"`
	Body    string   `json:"body,omitempty"`
	// DefaultType is the content type of a body that no header gives one. Empty is JSON.
	DefaultType string `json:"-"`
}

// Header is one header of a request. A stored secret header has no Value.
type Header struct {
	Name   string `json:"name"`
	Value  string `json:"value,omitempty"`
	Secret bool   `json:"secret,omitempty"`
	// Reads are the variables in a stored secret header's value.
	Reads []string `json:"reads,omitempty"`
	// Unmarked says that nobody marked the header as secret. It is kept as one because it might be.
	Unmarked bool `json:"-"`

	// What KeepSecrets found for a header with no Value: kept says that it filled in the stored one, moved that this was entered
	// for another server, and unticked that the header is no longer marked as secret.
	kept, moved, unticked bool
}

// Origin is the request's scheme, host and port. It is empty when the address comes from a variable.
func (r *Request) Origin() string { return netguard.Origin(r.URL) }

// Host is the name of the request's server. It is empty when the address comes from a variable.
func (r *Request) Host() string {
	origin, err := url.Parse(r.Origin())
	if err != nil {
		return ""
	}
	return origin.Hostname()
}

// OnlyReads reports whether the method is one that changes nothing at the server.
func (r *Request) OnlyReads() bool {
	return strings.EqualFold(r.Method, http.MethodGet) || strings.EqualFold(r.Method, http.MethodHead)
}

// Templates are the values of its headers, its address and its body.
func (r *Request) Templates() []string {
	var templates []string
	for _, header := range r.Headers {
		templates = append(templates, header.Value)
	}
	return append(templates, r.URL, r.Body)
}

// HeaderField names the field of the caller's input that holds a part of a header. The part is "name", "value" or "secret".
type HeaderField func(index int, part string) string

// Check refuses a request that could not be sent. Which variables it may read is for the caller to check.
func (r *Request) Check(fieldOf HeaderField) error {
	if !slices.Contains(methods, strings.ToUpper(r.Method)) {
		return apperr.Invalid("method", "must be one of %s", strings.Join(methods, ", "))
	}
	if !wholeVariable.MatchString(strings.TrimSpace(r.URL)) {
		if err := netguard.CheckTemplate("url", r.URL); err != nil {
			return err
		}
	}
	if len(r.Headers) > maxHeaders {
		return apperr.Limit("headers", "has %d headers; the limit is %d", len(r.Headers), maxHeaders)
	}
	for i := range r.Headers {
		if err := r.checkHeader(i, fieldOf); err != nil {
			return err
		}
	}
	return apperr.Text("body", r.Body, maxText)
}

func (r *Request) checkHeader(i int, fieldOf HeaderField) error {
	header := r.Headers[i]
	sameName := func(other Header) bool { return strings.EqualFold(other.Name, header.Name) }
	switch {
	case !httpguts.ValidHeaderFieldName(header.Name):
		return apperr.Invalid(fieldOf(i, "name"), "%.50q is not the name of a header", header.Name)
	case slices.ContainsFunc(r.Headers[:i], sameName):
		return apperr.Invalid(fieldOf(i, "name"), "%s is given twice", header.Name)
	case !httpguts.ValidHeaderFieldValue(header.Value):
		return apperr.Invalid(fieldOf(i, "value"), "must be one line of text")
	case header.Secret && r.Origin() == "":
		return apperr.Invalid(fieldOf(i, "secret"), "a secret header needs an address with a fixed host")
	}
	return apperr.Text(fieldOf(i, "value"), header.Value, maxText)
}

// CheckJSON refuses a body that would be sent as JSON, and is none.
func (r *Request) CheckJSON() error {
	mediaType, _, _ := mime.ParseMediaType(r.contentType(strings.TrimSpace)) // a type that cannot be read is not JSON
	sendsJSON := r.Body != "" && (strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json"))
	if sendsJSON && !IsJSON(r.Body) {
		return apperr.Invalid("body", "is not valid JSON; to send something else, add a Content-Type header")
	}
	return nil
}

// IsJSON reports whether a template gives JSON, whatever its variables hold.
func IsJSON(template string) bool {
	return json.Valid([]byte(tmpl.RenderJSON(template, &tmpl.Vars{})))
}

// contentType is that of the header, or else the default.
func (r *Request) contentType(fill func(template string) string) string {
	given := ""
	for _, header := range r.Headers {
		if strings.EqualFold(header.Name, "Content-Type") {
			given = fill(header.Value)
		}
	}
	return cmp.Or(given, r.DefaultType, "application/json")
}

// filledType is the content type once its variables are filled in.
func (r *Request) filledType(vars *tmpl.Vars) string {
	return r.contentType(func(template string) string { return tmpl.Render(template, vars) })
}

// address fills the address. Values are escaped for their place in it, unless one is the whole address.
func (r *Request) address(vars *tmpl.Vars) string {
	address := strings.TrimSpace(r.URL)
	if wholeVariable.MatchString(address) {
		return strings.TrimSpace(tmpl.Render(address, vars))
	}
	return tmpl.RenderURL(address, vars)
}

// body fills the body. Values are escaped for its content type.
func (r *Request) body(vars *tmpl.Vars) string {
	return tmpl.RenderBody(r.Body, r.filledType(vars), vars)
}

// Describe shows the method, the address and the body to a person who must approve the request. It leaves out the headers.
func (r *Request) Describe(vars *tmpl.Vars) string {
	return strings.TrimSpace(strings.ToUpper(r.Method) + " " + r.address(vars) + "\n\n" + r.body(vars))
}
