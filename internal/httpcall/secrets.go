package httpcall

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"belfry/internal/apperr"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// SecretKey is the key under which a secret header is stored. step is empty outside a flow.
// The key includes the request's origin, so an edit cannot send the stored value to another server.
func (r *Request) SecretKey(step, header string) secret.Key {
	return secret.Key{Step: step, Name: http.CanonicalHeaderKey(header), Destination: r.Origin()}
}

// KeepSecrets gives each secret header that an edit left empty its stored value, so that it is checked like a new one.
// A header that cannot be kept stays empty, and TakeSecrets refuses it.
func (r *Request) KeepSecrets(step string, stored secret.Set) {
	for i := range r.Headers {
		header := &r.Headers[i]
		if header.Value != "" {
			continue
		}
		value, err := stored.AfterEdit(r.SecretKey(step, header.Name), nil)
		if !header.Secret {
			header.unticked = value != "" && !header.Unmarked
			continue
		}
		header.Value = value
		header.kept = err == nil
		header.moved = errors.Is(err, secret.ErrMoved)
	}
}

// CheckSecrets refuses a secret header for which KeepSecrets has found no value.
func (r *Request) CheckSecrets(fieldOf HeaderField) error {
	for i, header := range r.Headers {
		if header.moved {
			return apperr.Invalid(fieldOf(i, "value"), "must be given again when the server changes")
		}
		if header.lacksValue() {
			return apperr.Invalid(fieldOf(i, "value"), "has no stored value to keep; enter it")
		}
	}
	return nil
}

func (h Header) lacksValue() bool { return h.Secret && h.Value == "" && !h.kept }

// ListedHeader is the HeaderField of an input whose headers are a list.
func ListedHeader(index int, part string) string { return fmt.Sprintf("headers.%d.%s", index, part) }

// TakeSecrets moves the values of the secret headers into a set, after which the request may be stored and shown.
func (r *Request) TakeSecrets(step string, into secret.Set) error {
	if err := r.CheckSecrets(ListedHeader); err != nil {
		return err
	}
	for i, header := range r.Headers {
		if !header.Secret {
			continue
		}
		into[r.SecretKey(step, header.Name)] = header.Value
		r.Headers[i].Reads = tmpl.Known(header.Value)
		r.Headers[i].Value = ""
	}
	return nil
}

const noSecretValue = "The secret header %s has no value. Enter one."

// withSecrets returns a copy of the request that has the stored values of its secret headers.
func (r *Request) withSecrets(step string, stored secret.Set) (*Request, error) {
	whole := *r
	whole.Headers = slices.Clone(r.Headers)
	for i, header := range whole.Headers {
		if !header.Secret {
			continue
		}
		value, found := stored[r.SecretKey(step, header.Name)]
		if !found {
			return nil, target.Fail(target.InvalidConfig, noSecretValue, header.Name)
		}
		whole.Headers[i].Value = AsTemplate(value)
	}
	return &whole, nil
}

// AsTemplate makes a template of a value that need not be one, such as a password that happens to hold braces.
// A value that is no template is sent as it is written.
func AsTemplate(value string) string {
	if !isTemplate(value) {
		return tmpl.Literal(value)
	}
	return value
}

// isTemplate reports whether a secret header's value names a known variable, or has the escape for two plain braces.
func isTemplate(value string) bool {
	return len(tmpl.Known(value)) > 0 || strings.Contains(value, tmpl.Literal("{{"))
}
