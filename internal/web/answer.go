// Package web holds what Belfry's HTTP routes share: errors, limits, headers, files and the app.
package web

import (
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"strings"
	"time"

	"belfry/internal/apperr"
	"belfry/internal/i18n"
)

// bodyLimit is how long a client may take to send a body that ReadBody reads.
const bodyLimit = time.Minute

var statuses = map[apperr.Code]int{
	apperr.CodeUnauthenticated: http.StatusUnauthorized,
	apperr.CodeForbidden:       http.StatusForbidden,
	apperr.CodeNotFound:        http.StatusNotFound,
	apperr.CodeInvalid:         http.StatusBadRequest,
	apperr.CodeConflict:        http.StatusConflict,
	apperr.CodeLimit:           http.StatusRequestEntityTooLarge,
}

// JSON answers with a value.
func JSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the caller has gone
}

// Error answers in the form of a GraphQL error. One that is no apperr.Error is logged, and not shown.
func Error(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	if e := apperr.As(err); e != nil {
		status = statuses[e.Code]
		if e.Passing {
			status = http.StatusTooManyRequests
			w.Header().Set("Retry-After", "30")
		}
	}
	ErrorStatus(w, status, err)
}

// ErrorStatus is Error with a status of the caller's choice.
func ErrorStatus(w http.ResponseWriter, status int, err error) {
	e := apperr.As(err)
	if e == nil {
		slog.Error("a request failed", "error", err)
		e = &apperr.Error{Code: "INTERNAL", Message: i18n.Say("internal error")}
	}
	extensions := map[string]any{"code": e.Code}
	if e.Field != "" {
		extensions["field"] = e.Field
	}
	JSON(w, status, map[string]any{"errors": []any{map[string]any{"message": e.Error(), "extensions": extensions}}})
}

// ReadBody reads a request's body, and refuses one of more than limit bytes.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	tooLarge := apperr.Limit("", "a request has at most %g MiB", float64(limit)/(1<<20))
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyLimit)) // not every writer has deadlines
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, tooLarge
	} else if err != nil {
		return nil, apperr.Invalid("", "the request's body broke off")
	}
	_ = control.SetReadDeadline(time.Time{})
	return body, nil
}

// File sends stored content. Only a picture is shown in place, and nothing in it can act as the app.
func File(w http.ResponseWriter, name, mediaType string, content []byte) {
	FileHeaders(w, name, mediaType)
	_, _ = w.Write(content) // the caller has gone
}

// FileHeaders begins the answer of File.
func FileHeaders(w http.ResponseWriter, name, mediaType string) {
	disposition := "attachment"
	if strings.HasPrefix(mediaType, "image/") && !strings.Contains(mediaType, "svg") {
		disposition = "inline"
	}
	h := w.Header()
	h.Set("Content-Type", mediaType)
	h.Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": name}))
	h.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	h.Set("Cache-Control", "private, no-cache")
}
