package netguard

import (
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"belfry/internal/apperr"
)

const (
	maxURL        = 4096
	maxRetryAfter = 24 * time.Hour
)

// CheckURL parses an http or https address. Its errors never repeat the address, which may be a secret.
func CheckURL(field, raw string) (*url.URL, error) {
	raw = strings.TrimSpace(raw)
	if err := apperr.Text(field, raw, maxURL); err != nil {
		return nil, err
	}
	u, err := url.Parse(raw)
	switch {
	case raw == "":
		return nil, apperr.Invalid(field, "must not be empty")
	case err != nil:
		return nil, apperr.Invalid(field, "is not a valid address")
	case u.Scheme != "http" && u.Scheme != "https":
		return nil, apperr.Invalid(field, "must start with http:// or https://")
	case u.Hostname() == "":
		return nil, apperr.Invalid(field, "has no host name")
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return nil, apperr.Invalid(field, "has a port outside 1 to 65535")
	}
	return u, nil
}

// PrivateHost reports whether a host is private on its face, with no look-up.
// It serves early warnings only: the dialler is the guard.
func PrivateHost(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return Private(ip)
	}
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	switch host[strings.LastIndexByte(host, '.')+1:] {
	case host, "localhost", "local", "internal", "lan":
		return true
	}
	return false
}

// RetryAfter reads the wait that a response asks for, as seconds or a date.
// It is 0 when there is none, and at most a day.
func RetryAfter(h http.Header) time.Duration {
	value := strings.TrimSpace(h.Get("Retry-After"))
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))
	}
	if at, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(at), 0), maxRetryAfter)
	}
	return 0
}

// Scrub drops the address from the error of an HTTP call, and keeps its cause.
func Scrub(err error) error {
	for {
		wrapped, ok := errors.AsType[*url.Error](err)
		if !ok {
			return err
		}
		err = wrapped.Err
	}
}
