package auth

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"belfry/internal/account"
	"belfry/internal/apperr"
)

const maxBody = 16 << 10

// form is the body of every POST under /auth/; each route reads the fields that it needs.
type form struct {
	Token    string `json:"token"`
	Name     string `json:"name"`
	Email    string `json:"email"`
	Password string `json:"password"`
}

// Routes serves everything under /auth/. None of it needs a session.
func (a *Auth) Routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /auth/options", a.options)
	mux.Handle("POST /auth/sign-in", a.signsIn(func(r *http.Request, f form) (string, error) {
		return a.accounts.SignIn(r.Context(), f.Email, f.Password, a.browser(r))
	}))
	mux.Handle("POST /auth/setup", a.signsIn(func(r *http.Request, f form) (string, error) {
		return a.accounts.CreateFirstAdmin(r.Context(), f.Token, f.Name, f.Email, f.Password, a.browser(r))
	}))
	mux.Handle("POST /auth/password", a.signsIn(func(r *http.Request, f form) (string, error) {
		return a.accounts.SetPassword(r.Context(), f.Token, f.Password, a.browser(r))
	}))
	mux.Handle("POST /auth/link", a.post(func(_ http.ResponseWriter, r *http.Request, f form) (any, error) {
		return a.accounts.Link(r.Context(), f.Token)
	}))
	mux.Handle("POST /auth/forgot", a.post(func(_ http.ResponseWriter, r *http.Request, f form) (any, error) {
		return struct{}{}, a.accounts.MailPasswordLink(r.Context(), f.Email, a.browser(r))
	}))
	mux.Handle("POST /auth/sign-out", a.post(func(w http.ResponseWriter, r *http.Request, _ form) (any, error) {
		a.setCookie(w, r, sessionCookie, "", -time.Second)
		if cookie, err := r.Cookie(sessionCookie); err == nil {
			return struct{}{}, a.accounts.SignOut(r.Context(), cookie.Value)
		}
		return struct{}{}, nil
	}))
	if a.provider != nil {
		mux.HandleFunc("GET /auth/oidc/start", a.startSingleSignOn)
		mux.HandleFunc("GET "+callbackPath, a.finishSingleSignOn)
	}
	return mux
}

// options tells the sign-in screen what to offer.
func (a *Auth) options(w http.ResponseWriter, r *http.Request) {
	needsSetup, setupErr := a.accounts.NeedsSetup(r.Context())
	canMail, mailErr := a.accounts.CanMail(r.Context())
	name := ""
	if a.provider != nil {
		name = a.provider.config.Name
		// Then the first admin can come in through the provider.
		needsSetup = needsSetup && a.provider.config.AdminGroup == ""
	}
	answer(w, r, map[string]any{"needsSetup": needsSetup, "singleSignOn": name, "resetByMail": canMail}, errors.Join(setupErr, mailErr))
}

func (a *Auth) post(handle func(http.ResponseWriter, *http.Request, form) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var f form
		if a.origins.Check(r) != nil {
			answer(w, r, nil, apperr.Forbidden("a page of another site may not do this"))
		} else if json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody)).Decode(&f) != nil {
			answer(w, r, nil, apperr.Invalid("", "the body must be a JSON object of at most %d KiB", maxBody>>10))
		} else {
			result, err := handle(w, r, f)
			answer(w, r, result, err)
		}
	}
}

// signsIn is a route that yields the secret of a new session.
func (a *Auth) signsIn(start func(*http.Request, form) (string, error)) http.HandlerFunc {
	return a.post(func(w http.ResponseWriter, r *http.Request, f form) (any, error) {
		session, err := start(r, f)
		if err == nil {
			a.setCookie(w, r, sessionCookie, session, account.SessionLifetime)
		}
		return struct{}{}, err
	})
}

var statuses = map[apperr.Code]int{
	apperr.CodeUnauthenticated: http.StatusUnauthorized,
	apperr.CodeForbidden:       http.StatusForbidden,
	apperr.CodeNotFound:        http.StatusNotFound,
	apperr.CodeInvalid:         http.StatusBadRequest,
	apperr.CodeConflict:        http.StatusConflict,
	apperr.CodeLimit:           http.StatusTooManyRequests,
}

// answer writes result as JSON or, when there is an error, its code, field and message.
func answer(w http.ResponseWriter, r *http.Request, result any, err error) {
	status := http.StatusOK
	if e := apperr.As(err); e != nil {
		status, result = statuses[e.Code], map[string]any{"code": e.Code, "field": e.Field, "message": e.Message}
	} else if err != nil {
		slog.ErrorContext(r.Context(), "a request failed", "path", r.URL.Path, "error", err)
		status, result = http.StatusInternalServerError, map[string]any{"code": "INTERNAL", "message": "internal error"}
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(result) // the caller has gone
}
