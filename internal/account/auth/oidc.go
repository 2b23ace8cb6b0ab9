package auth

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"belfry/internal/account"
	"belfry/internal/config"
	"belfry/internal/secret"
)

const (
	callbackPath  = "/auth/oidc/callback"
	flowCookie    = "belfry_oidc"
	flowLifetime  = 10 * time.Minute
	providerLimit = 15 * time.Second
	// personalAccounts is the tenant of Microsoft's consumer accounts.
	personalAccounts = "9188040d-6c67-4c5b-b112-36a304b66dad"
)

// provider is an OpenID Connect provider. It is first contacted at a sign-in, so Belfry starts while it is down.
type provider struct {
	config     config.OIDC
	box        *secret.Box
	callback   string
	discovered atomic.Pointer[oidc.Provider]
}

// flow is a sign-in under way. It waits, sealed, in the browser that began it, so any instance can finish it.
type flow struct {
	State, Nonce, Verifier, Next string
}

func withClient(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: providerLimit})
}

func (p *provider) client(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	known := p.discovered.Load()
	if known == nil {
		var err error
		known, err = oidc.NewProvider(withClient(ctx), p.config.Issuer)
		if err != nil {
			return nil, nil, err
		}
		p.discovered.Store(known)
	}
	return known, &oauth2.Config{
		ClientID: p.config.ClientID, ClientSecret: p.config.ClientSecret,
		Endpoint: known.Endpoint(), RedirectURL: p.callback, Scopes: p.config.Scopes,
	}, nil
}

func (a *Auth) startSingleSignOn(w http.ResponseWriter, r *http.Request) {
	_, client, err := a.provider.client(r.Context())
	if err != nil {
		refuseSingleSignOn(w, r, err)
		return
	}
	f := flow{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Next: localPath(r.FormValue("next"))}
	encoded, _ := json.Marshal(f) // strings always encode
	a.setCookie(w, r, flowCookie, base64.RawURLEncoding.EncodeToString(a.provider.box.Seal(encoded)), flowLifetime)
	http.Redirect(w, r, client.AuthCodeURL(f.State, oidc.Nonce(f.Nonce), oauth2.S256ChallengeOption(f.Verifier)), http.StatusFound)
}

// localPath keeps a place to return to only if it is inside the app, and short enough for a cookie.
func localPath(next string) string {
	u, err := url.Parse(next)
	if err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) ||
		u.Query().Has("signInError") || len(next) > 1000 {
		return "/"
	}
	return next
}

func (a *Auth) finishSingleSignOn(w http.ResponseWriter, r *http.Request) {
	a.setCookie(w, r, flowCookie, "", -time.Second)
	f, err := a.provider.resume(r)
	if err != nil {
		refuseSingleSignOn(w, r, err)
		return
	}
	identity, err := a.provider.identify(r.Context(), f, r.FormValue("code"))
	if err != nil {
		refuseSingleSignOn(w, r, err)
		return
	}
	session, err := a.accounts.SignInAs(r.Context(), identity, a.provider.rules(), a.browser(r))
	if err != nil {
		refuseSingleSignOn(w, r, err)
		return
	}
	a.setCookie(w, r, sessionCookie, session, account.SessionLifetime)
	http.Redirect(w, r, f.Next, http.StatusFound)
}

// resume returns the flow that this browser began, if the provider's answer belongs to it and is a yes.
func (p *provider) resume(r *http.Request) (f flow, err error) {
	cookie, err := r.Cookie(flowCookie)
	if err != nil {
		return f, errors.New("the sign-in took too long, or began at another address than BELFRY_PUBLIC_URL")
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(cookie.Value) // what is damaged does not open
	plain, err := p.box.Open(sealed)
	if err != nil || json.Unmarshal(plain, &f) != nil || f.State == "" || f.State != r.FormValue("state") {
		return f, errors.New("the provider's answer does not belong to this browser's sign-in")
	}
	if refusal := r.FormValue("error"); refusal != "" {
		return f, fmt.Errorf("the provider answered %.100q: %.300q", refusal, r.FormValue("error_description"))
	}
	return f, nil
}

func (p *provider) rules() account.Provisioning {
	return account.Provisioning{CreateUsers: p.config.CreateUsers, AdminGroup: p.config.AdminGroup}
}

// identify redeems the code.
func (p *provider) identify(ctx context.Context, f flow, code string) (id account.Identity, err error) {
	known, client, err := p.client(ctx)
	if err != nil {
		return id, err
	}
	ctx = withClient(ctx)
	tokens, err := client.Exchange(ctx, code, oauth2.VerifierOption(f.Verifier))
	if err != nil {
		return id, fmt.Errorf("redeeming the code: %w", err)
	}
	id, err = p.claims(ctx, known, tokens, f.Nonce)
	id.Refresh = p.sealRefresh(tokens)
	return id, err
}

// refuseSingleSignOn sends the browser back to the sign-in screen with a code that it explains. The cause goes to the log.
func refuseSingleSignOn(w http.ResponseWriter, r *http.Request, err error) {
	slog.WarnContext(r.Context(), "single sign-on failed", "error", err)
	code := "provider"
	for reason, name := range map[error]string{
		account.ErrNoAccount: "no_account", account.ErrDisabled: "disabled",
		account.ErrUnverified: "unverified", account.ErrOtherLogin: "other_login",
	} {
		if errors.Is(err, reason) {
			code = name
		}
	}
	http.Redirect(w, r, "/scheduler?signInError="+code, http.StatusFound)
}
