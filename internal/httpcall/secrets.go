package httpcall

import (
	"fmt"
	"net/http"
	"slices"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/secret"
	"belfry/internal/tmpl"
)

// SecretKey is the key under which a secret header is stored. step is empty outside a flow.
// The key includes the request's origin, so an edit cannot send the stored value to another server.
func (r *Request) SecretKey(step, header string) secret.Key {
	return secret.Key{Step: step, Name: http.CanonicalHeaderKey(header), Destination: r.Origin()}
}

// KeepSecrets gives each secret header that an edit left empty its stored value, so that it is checked like a new one.
func (r *Request) KeepSecrets(step string, stored secret.Set) {
	for i, header := range r.Headers {
		if header.Secret {
			// A header that cannot be kept stays empty, and TakeSecrets refuses it.
			r.Headers[i].Value, _ = stored.AfterEdit(r.SecretKey(step, header.Name), api.NilIfZero(header.Value))
		}
	}
}

// TakeSecrets moves the values of the secret headers into a set, after which the request may be stored and shown.
func (r *Request) TakeSecrets(step string, into secret.Set) error {
	for i, header := range r.Headers {
		if !header.Secret {
			continue
		}
		if header.Value == "" {
			return apperr.Invalid(fmt.Sprintf("headers.%d.value", i), "is needed: no secret is stored for this step and host")
		}
		into[r.SecretKey(step, header.Name)] = header.Value
		r.Headers[i].Reads = tmpl.Known(header.Value)
		r.Headers[i].Value = ""
	}
	return nil
}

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
			return nil, apperr.Invalid("headers", "the secret value of %s is no longer stored", header.Name)
		}
		whole.Headers[i].Value = AsTemplate(value)
	}
	return &whole, nil
}

// AsTemplate makes a template of a value that need not be one, such as a password that happens to hold braces.
// A value that names no known variable is sent as it is written.
func AsTemplate(value string) string {
	if len(tmpl.Known(value)) == 0 {
		return tmpl.Literal(value)
	}
	return value
}
