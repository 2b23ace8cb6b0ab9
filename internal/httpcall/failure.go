package httpcall

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"slices"

	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/markup"
	"belfry/internal/netguard"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// transientStatuses are those after which a retry may succeed.
var transientStatuses = []int{
	http.StatusRequestTimeout, http.StatusTooManyRequests,
	http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
}

// Text is the body without what a database cannot store, and without a terminal's colours.
func (a *Answer) Text() string { return markup.WithoutColours(db.Clean(a.Body)) }

// statusFailure names only the host, since the rest of an address may hold a token.
func statusFailure(answer *Answer) error {
	said := answer.StatusLine
	if start := tmpl.OneLine(answer.Text(), 500); start != "" {
		said += ": " + start
	}
	return &target.Failure{
		Code:       "http_error",
		Message:    i18n.Say("%s answered %s", answer.URL.Host, said),
		Transient:  slices.Contains(transientStatuses, answer.Status),
		RetryAfter: netguard.RetryAfter(answer.Header),
	}
}

// ConnectionFailure is the failure for a call that got no answer. It is masked, since err can quote what a broken server sent.
func ConnectionFailure(host string, err error, masker secret.Masker) error {
	failure := &target.Failure{
		Code:      "connection_failed",
		Message:   i18n.Say("The call to %s failed: %s", host, i18n.Of(err).Map(masker.Hide)),
		Transient: !permanent(err),
	}
	if errors.Is(err, netguard.ErrPrivate) {
		failure.Cause = netguard.ErrPrivate
	}
	return failure
}

// permanent reports whether a connection would fail in the same way on a retry.
func permanent(err error) bool {
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	lookup, lookupFailed := errors.AsType[*net.DNSError](err)
	unknownHost := lookupFailed && lookup.IsNotFound
	return badCertificate || notTLS || unknownHost || errors.Is(err, netguard.ErrPrivate)
}
