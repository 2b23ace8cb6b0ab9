package httpcall

import (
	"regexp"
	"strings"

	"belfry/internal/tmpl"
)

// minCredential is the length from which a text is taken for a credential, whatever the name of its header.
const minCredential = 8

var (
	ordinaryHeader   = regexp.MustCompile(`(?i)^(accept|content-|user-agent$|cache-control$|host$)`)
	credentialHeader = regexp.MustCompile(`(?i)auth|key|token|secret|pass|\bpin\b|cookie`)
	// scheme is the word before a credential in an Authorization header.
	scheme = regexp.MustCompile(`(?i)^\s*(bearer|basic|token|bot|apikey) `)
)

// ownText returns what a header's value has beside its variables and its scheme.
func ownText(value string) []string {
	// A header has no line break, so one can stand for each variable.
	marked := tmpl.Expand(AsTemplate(value), &tmpl.Vars{}, func(string, tmpl.Value) string { return "\n" })
	var pieces []string
	for piece := range strings.SplitSeq(scheme.ReplaceAllString(marked, ""), "\n") {
		piece = strings.Trim(piece, " :;,")
		if piece != "" {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

// OnlyNamesSecret reports whether a header's value is like "Bearer {{secrets.KEY}}", which holds no secret itself.
func OnlyNamesSecret(value string) bool {
	return len(tmpl.Below("secrets", value)) > 0 && len(ownText(value)) == 0
}

// Credentials lists what to mask of the request's secret headers, which must have their values:
// each as it is sent, and the longer pieces that are written beside its variables.
func (r *Request) Credentials(vars *tmpl.Vars) []string {
	var values []string
	for _, header := range r.Headers {
		if !header.Secret {
			continue
		}
		pieces := ownText(header.Value)
		if header.Unmarked && !looksLikeCredential(header.Name, strings.Join(pieces, "")) {
			continue
		}
		values = append(values, tmpl.Render(AsTemplate(header.Value), vars))
		for _, piece := range pieces {
			if len(piece) >= minCredential {
				values = append(values, piece)
			}
		}
	}
	return values
}

// looksLikeCredential judges a header that nobody marked. Masking "prod" or "no-cache" would spoil answers.
func looksLikeCredential(name, text string) bool {
	if credentialHeader.MatchString(name) {
		return text != ""
	}
	return len(text) >= minCredential && !ordinaryHeader.MatchString(name)
}
