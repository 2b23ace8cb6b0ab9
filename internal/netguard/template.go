package netguard

import (
	"net/url"
	"regexp"
	"strings"

	"belfry/internal/apperr"
	"belfry/internal/tmpl"
)

// CheckTemplate refuses an address whose variables could choose the host, and with it where secret headers go.
func CheckTemplate(field, template string) error {
	filled := func(value string) string {
		return tmpl.Expand(template, &tmpl.Vars{}, func(string, tmpl.Value) string { return value })
	}
	address, err := CheckShown(field, filled("1"))
	if err != nil {
		return err
	}
	if other, err := url.Parse(strings.TrimSpace(filled("2"))); err != nil || other.Host != address.Host {
		return apperr.Invalid(field, "may have variables in its path and query, not in its host")
	}
	return nil
}

// CheckShown is CheckURL for an address that other people can read.
func CheckShown(field, address string) (*url.URL, error) {
	u, err := CheckURL(field, address)
	if err == nil && u.User != nil {
		return nil, apperr.Invalid(field, "must not hold a password, since readers see it; use a secret Authorization header")
	}
	return u, err
}

var originPart = regexp.MustCompile(`^[^/]*//[^/?#]*`)

// Origin is the scheme, the host and the port of an address, which may have variables after those. A stored secret stays with one origin.
func Origin(address string) string {
	return strings.ToLower(originPart.FindString(strings.TrimSpace(address)))
}
