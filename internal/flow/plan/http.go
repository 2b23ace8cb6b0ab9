package plan

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	"golang.org/x/net/http/httpguts"

	"belfry/internal/apperr"
	"belfry/internal/netguard"
	"belfry/internal/tmpl"
)

var (
	methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
	// wholeVariable is an address that an earlier step supplies whole.
	wholeVariable = regexp.MustCompile(`^\{\{[^{}]+\}\}$`)
)

// Origin is the step's scheme and host, or empty when the address comes from a variable.
func (h *HTTP) Origin() string { return netguard.Origin(h.URL) }

func (r *reader) http(h *HTTP) {
	if !slices.Contains(methods, strings.ToUpper(h.Method)) {
		r.check(apperr.Invalid("method", "must be one of %s", strings.Join(methods, ", ")))
	}
	r.text("url", h.URL)
	if !wholeVariable.MatchString(strings.TrimSpace(h.URL)) {
		r.check(netguard.CheckTemplate("url", h.URL))
	}
	if len(h.Headers) > maxPairs {
		r.check(apperr.Limit("headers", "has %d entries; the limit is %d", len(h.Headers), maxPairs))
		return
	}
	for i, header := range h.Headers {
		r.header(fmt.Sprintf("headers.%d.", i), header, h)
		if slices.ContainsFunc(h.Headers[:i], func(other Header) bool { return strings.EqualFold(other.Name, header.Name) }) {
			r.check(apperr.Invalid(fmt.Sprintf("headers.%d.name", i), "%s is given twice", header.Name))
		}
	}
	r.template("body", h.Body)
	if h.Body != "" && h.sendsJSON() && !json.Valid([]byte(tmpl.RenderJSON(h.Body, &tmpl.Vars{}))) {
		r.check(apperr.Invalid("body", "is not valid JSON; to send something else, add a Content-Type header"))
	}
}

func (r *reader) header(field string, header Header, h *HTTP) {
	if !httpguts.ValidHeaderFieldName(header.Name) {
		r.check(apperr.Invalid(field+"name", "is not a valid header name"))
	}
	if !httpguts.ValidHeaderFieldValue(header.Value) {
		r.check(apperr.Invalid(field+"value", "must be a single line"))
	}
	switch {
	case !header.Secret:
		r.template(field+"value", header.Value)
	case h.Origin() == "":
		r.check(apperr.Invalid(field+"secret", "a secret header needs an address with a fixed host"))
	default:
		r.check(apperr.Text(field+"value", header.Value, maxTemplate))
		for _, path := range slices.Concat(header.Reads, tmpl.Known(header.Value)) {
			r.references = append(r.references, reference{field + "value", path})
		}
	}
}

func (h *HTTP) contentType() string {
	for _, header := range h.Headers {
		if strings.EqualFold(header.Name, "Content-Type") {
			return strings.ToLower(header.Value)
		}
	}
	return "application/json"
}

func (h *HTTP) sendsJSON() bool { return strings.Contains(h.contentType(), "json") }

// Check refuses a request that is no step of a flow, and returns the variables that it reads.
func (h *HTTP) Check() (paths []string, err error) {
	var r reader
	r.http(h)
	return lo.Map(r.references, func(ref reference, _ int) string { return ref.path }), r.err
}

// WithSecrets returns the request with the values of its secret headers in place. stored gives one by its name.
func (h *HTTP) WithSecrets(stored func(name string) string) (*HTTP, error) {
	whole := *h
	whole.Headers = slices.Clone(h.Headers)
	for i, header := range whole.Headers {
		if !header.Secret {
			continue
		}
		value := stored(header.Name)
		if value == "" {
			return nil, apperr.Invalid("headers", "the secret value of %s is no longer stored", header.Name)
		}
		// A password may happen to hold braces.
		if len(tmpl.Known(value)) == 0 {
			value = tmpl.Literal(value)
		}
		whole.Headers[i].Value = value
	}
	return &whole, nil
}

// Templates are its address, its body and its headers.
func (h *HTTP) Templates() []string {
	return append(lo.Map(h.Headers, func(header Header, _ int) string { return header.Value }), h.URL, h.Body)
}

// Request fills the step's templates, each value escaped for where it stands.
func (h *HTTP) Request(ctx context.Context, vars *tmpl.Vars) (*http.Request, error) {
	u, err := netguard.CheckShown("url", h.address(vars))
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, strings.ToUpper(h.Method), u.String(), strings.NewReader(tmpl.RenderBody(h.Body, h.contentType(), vars)))
	if err != nil {
		return nil, apperr.Invalid("url", "is not a valid address")
	}
	if h.Body != "" {
		request.Header.Set("Content-Type", h.contentType())
	}
	for _, header := range h.Headers {
		value := tmpl.Render(header.Value, vars)
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, apperr.Invalid("headers", "the value for %s has a line break or a control character", header.Name)
		}
		request.Header.Set(header.Name, value)
	}
	return request, nil
}

func (h *HTTP) address(vars *tmpl.Vars) string {
	address := strings.TrimSpace(h.URL)
	if wholeVariable.MatchString(address) {
		return tmpl.Render(address, vars)
	}
	return tmpl.RenderURL(address, vars)
}
