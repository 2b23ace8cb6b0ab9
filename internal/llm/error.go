package llm

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"belfry/internal/i18n"
	"belfry/internal/secret"
	"belfry/internal/tmpl"
)

// Error is a provider's failure, in words that are safe to show.
type Error struct {
	// Status is the HTTP status, or zero for a lost connection or an error inside a stream.
	Status  int
	Message i18n.Text
	// Transient says that the same call may work later.
	Transient bool
	// Spent says that the account has no credit left.
	Spent bool
	// Unreachable says that the request got no answer at all.
	Unreachable bool
	// RetryAfter is the wait that the provider asked for, or zero.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Text().String() }

// Text implements i18n.Worded.
func (e *Error) Text() i18n.Text {
	if e.Status == 0 {
		return e.Message
	}
	return i18n.Say("the provider answered %d: %s", e.Status, e.Message)
}

// ErrStreamEnded is a stream that closed without saying why the model stopped.
var ErrStreamEnded = &Error{Message: i18n.Say("the provider closed the connection before the answer was finished"), Transient: true}

const maxErrorLength = 1000

var (
	transientStatuses = []int{408, 409, 429, 500, 502, 503, 504, 529}
	transientCodes    = []string{
		"server_error", "rate_limit_exceeded", "slow_down", "server_is_overloaded",
		"overloaded_error", "rate_limit_error", "api_error", "timeout_error",
	}
	// These come as a 429, yet waiting does not help.
	spentCodes = []string{
		"insufficient_quota", "credit_balance_exhausted", "organization_spend_limit_exceeded",
		"project_spend_limit_exceeded", "organization_usage_limit_exceeded",
		"enforced_spend_limit_reached", "contract_spend_limit_reached",
	}
)

// IsError reports whether an answer, or an event of a stream, is an error document.
func IsError(document gjson.Result) bool {
	inner := document.Get("error")
	return inner.IsObject() && len(inner.Map()) > 0 || inner.Str != "" || document.Get("object").Str == "error"
}

// ErrorFromBody reads the error document of any of the protocols. Status is zero inside a stream.
func ErrorFromBody(status int, body string) *Error {
	doc := gjson.Parse(body)
	if inner := doc.Get("error"); inner.Type != gjson.Null {
		doc = inner
	}
	message := cmp.Or(doc.Get("message").Str, doc.Str, strings.TrimSpace(body), http.StatusText(status))
	codes := []string{doc.Get("type").Str, doc.Get("code").Str, doc.Get("details.error_code").Str}
	has := func(list []string) bool {
		return slices.ContainsFunc(codes, func(code string) bool { return slices.Contains(list, code) })
	}
	// Inside a stream, llama.cpp and gateways give the status as the code.
	transient := slices.Contains(transientStatuses, cmp.Or(status, int(doc.Get("code").Int())))
	if status == 0 && has(transientCodes) {
		transient = true
	}
	return &Error{
		Status:    status,
		Message:   i18n.Plain(message),
		Transient: transient && !has(spentCodes),
		Spent:     has(spentCodes) || status == http.StatusPaymentRequired || strings.Contains(message, "credit balance is too low"),
	}
}

// Explain turns what an SDK returned into an *Error that does not hold the key.
// The end of ctx stays a context error.
func (e Endpoint) Explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var out Error
	if known, ok := errors.AsType[*Error](err); ok {
		out = *known
	} else {
		withAddress, unreachable := errors.AsType[*url.Error](err)
		if unreachable {
			err = withAddress.Err
		}
		out = Error{Message: i18n.Say("the connection to the provider failed: %v", err), Transient: true, Unreachable: unreachable}
	}
	out.Message = out.Message.Map(func(text string) string { return tmpl.Shorten(secret.Hide(text, e.APIKey), maxErrorLength) })
	return &out
}

func retryAfter(h http.Header) time.Duration {
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil {
		return max(0, time.Duration(ms*float64(time.Millisecond)))
	}
	if seconds, err := strconv.ParseFloat(h.Get("Retry-After"), 64); err == nil {
		return max(0, time.Duration(seconds*float64(time.Second)))
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return max(0, time.Until(at))
	}
	return 0
}
