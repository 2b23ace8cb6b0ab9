// Package apperr holds the errors that are meant for the caller to read.
// Any other error is logged, and reaches a client only as "internal error".
package apperr

import (
	"errors"

	"belfry/internal/i18n"
)

// Code is the stable class of an error, served as extensions.code.
type Code string

// The codes of the API.
const (
	CodeUnauthenticated Code = "UNAUTHENTICATED"
	CodeForbidden       Code = "FORBIDDEN"
	CodeNotFound        Code = "NOT_FOUND"
	CodeInvalid         Code = "INVALID_INPUT"
	CodeConflict        Code = "CONFLICT"
	CodeLimit           Code = "LIMIT_EXCEEDED"
)

// Error is a refusal with a message that is safe to show.
type Error struct {
	Code Code
	// Field is the dotted path of the input at fault, or empty.
	Field   string
	Message i18n.Text
	// Passing marks a limit that the same request may be within later.
	Passing bool
}

func (e *Error) Error() string { return e.Text().String() }

// Text is the message, after the field if there is one.
func (e *Error) Text() i18n.Text {
	if e.Field == "" {
		return e.Message
	}
	return i18n.Say("%s: %s", e.Field, e.Message)
}

// Invalid refuses the value of one field.
func Invalid(field, format string, args ...any) error {
	return &Error{Code: CodeInvalid, Field: field, Message: i18n.Say(format, args...)}
}

// Limit refuses input past a stated limit. The message names the limit; field may be empty.
func Limit(field, format string, args ...any) error {
	return &Error{Code: CodeLimit, Field: field, Message: i18n.Say(format, args...)}
}

// Busy refuses work for which there is no room at present. Over HTTP it is a 429.
func Busy(format string, args ...any) error {
	return &Error{Code: CodeLimit, Message: i18n.Say(format, args...), Passing: true}
}

// NotFound says that a thing does not exist, or that the caller may not know of it.
func NotFound(what string) error {
	return &Error{Code: CodeNotFound, Message: i18n.Say("%s not found", i18n.Word(what))}
}

// Forbidden refuses a signed-in caller who lacks the right.
func Forbidden(format string, args ...any) error {
	return &Error{Code: CodeForbidden, Message: i18n.Say(format, args...)}
}

// Conflict refuses what the present state does not allow.
func Conflict(format string, args ...any) error {
	return &Error{Code: CodeConflict, Message: i18n.Say(format, args...)}
}

// Unauthenticated refuses a caller who is not signed in.
func Unauthenticated() error {
	return &Error{Code: CodeUnauthenticated, Message: i18n.Say("sign in, or send an API token")}
}

// As returns the Error in err's chain, or nil.
func As(err error) *Error {
	e, _ := errors.AsType[*Error](err)
	return e
}

// Is reports whether err is an Error with the given code.
func Is(err error, code Code) bool {
	e := As(err)
	return e != nil && e.Code == code
}

// Under moves an Error's field below prefix. Other errors, and nil, pass unchanged.
func Under(prefix string, err error) error {
	e := As(err)
	if e == nil {
		return err
	}
	moved := *e
	moved.Field = prefix
	if e.Field != "" {
		moved.Field += "." + e.Field
	}
	return &moved
}
