package auth

import (
	"encoding/json"
	"net/http"
	"time"

	"belfry/internal/account"
	"belfry/internal/apperr"
	"belfry/internal/web"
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
	needsSetup, err := a.accounts.NeedsSetup(r.Context())
	if err != nil {
		answer(w, nil, err)
		return
	}
	canMail, err := a.accounts.CanMail(r.Context())
	if err != nil {
		answer(w, nil, err)
		return
	}
	name := ""
	if a.provider != nil {
		name = a.provider.config.Name
		// With an admin group, the first admin can sign in through the provider.
		needsSetup = needsSetup && a.provider.config.AdminGroup == ""
	}
	answer(w, map[string]any{"needsSetup": needsSetup, "singleSignOn": name, "resetByMail": canMail}, nil)
}

func (a *Auth) post(handle func(http.ResponseWriter, *http.Request, form) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if a.origins.Check(r) != nil {
			answer(w, nil, apperr.Forbidden("a page of another site may not do this"))
			return
		}
		var f form
		if json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody)).Decode(&f) != nil {
			answer(w, nil, apperr.Invalid("", "the body must be a JSON object of at most %d KiB", maxBody>>10))
			return
		}
		result, err := handle(w, r, f)
		answer(w, result, err)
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

// answer writes result as JSON, or else the error. A limit error that names no field is from the throttle, and becomes a 429.
func answer(w http.ResponseWriter, result any, err error) {
	switch {
	case err == nil:
		web.JSON(w, http.StatusOK, result)
	case apperr.Is(err, apperr.CodeLimit) && apperr.As(err).Field == "":
		web.ErrorStatus(w, http.StatusTooManyRequests, err)
	default:
		web.Error(w, err)
	}
}
