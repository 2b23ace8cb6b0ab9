package auth

import (
	"cmp"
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
	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"belfry/internal/account"
	"belfry/internal/api"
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
		if known, err = oidc.NewProvider(withClient(ctx), p.config.Issuer); err != nil {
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

// claims verifies the ID token, with its nonce unless that is empty. Some providers keep claims for their
// UserInfo endpoint, so that is asked when the token lacks one.
func (p *provider) claims(ctx context.Context, known *oidc.Provider, tokens *oauth2.Token, nonce string) (id account.Identity, err error) {
	raw, _ := tokens.Extra("id_token").(string)
	verified, err := known.Verifier(&oidc.Config{ClientID: p.config.ClientID}).Verify(ctx, raw)
	if err != nil {
		return id, fmt.Errorf("verifying the ID token: %w", err)
	}
	if nonce != "" && verified.Nonce != nonce {
		return id, errors.New("the ID token belongs to another sign-in")
	}
	var fromToken, fromEndpoint json.RawMessage
	if err := verified.Claims(&fromToken); err != nil {
		return id, err
	}
	lacking := !claim(fromToken, "email").Exists() || !claim(fromToken, p.config.GroupsClaim).Exists()
	if known.UserInfoEndpoint() != "" && (lacking || !claim(fromToken, "email_verified").Exists()) {
		info, err := known.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
		switch {
		case err != nil && lacking:
			return id, fmt.Errorf("asking for the user's claims: %w", err)
		case err != nil:
			slog.WarnContext(ctx, "the UserInfo endpoint did not say whether an address is verified", "error", err)
		case info.Subject != verified.Subject:
			return id, errors.New("the UserInfo endpoint answered for another subject")
		default:
			if err := info.Claims(&fromEndpoint); err != nil {
				return id, err
			}
		}
	}
	id = identityOf(verified.Issuer, verified.Subject, p.config.GroupsClaim, fromToken, fromEndpoint)
	if id.EmailVerified == nil && p.config.TrustEmail {
		id.EmailVerified = new(true)
	}
	return id, nil
}

// claim finds a claim by its whole name, which may be a URL, or else by a dotted path such as realm_access.roles.
func claim(claims []byte, name string) gjson.Result {
	if whole := gjson.GetBytes(claims, gjson.Escape(name)); whole.Exists() {
		return whole
	}
	return gjson.GetBytes(claims, name)
}

func identityOf(issuer, subject, groupsClaim string, fromToken, fromEndpoint []byte) account.Identity {
	holderOf := func(name string) []byte {
		if claim(fromToken, name).Exists() {
			return fromToken
		}
		return fromEndpoint
	}
	get := func(name string) gjson.Result { return claim(holderOf(name), name) }
	id := account.Identity{Issuer: issuer, Subject: subject, Email: get("email").Str, Name: cmp.Or(get("name").Str, get("preferred_username").Str)}
	for _, claims := range [][]byte{fromToken, fromEndpoint} {
		// A flag speaks of the address beside it. Entra ID calls it xms_edov.
		email := cmp.Or(claim(claims, "email").Str, id.Email)
		for _, flag := range gjson.GetManyBytes(claims, "email_verified", "xms_edov") {
			if flag.Exists() && strings.EqualFold(email, id.Email) {
				id.EmailVerified = new(flag.Bool() && api.Or(id.EmailVerified, true))
			}
		}
	}
	// In Entra ID, the sign-in name of a tenant's own member is in a domain that the tenant has proved to own.
	if tenant := claim(fromToken, "tid").Str; tenant != "" && strings.Contains(issuer, "/"+tenant+"/") && !claim(fromToken, "idp").Exists() && tenant != personalAccounts {
		name := cmp.Or(claim(fromToken, "upn").Str, claim(fromToken, "preferred_username").Str)
		if id.Email = cmp.Or(id.Email, name); id.EmailVerified == nil && strings.EqualFold(name, id.Email) {
			id.EmailVerified = new(true)
		}
	}
	// With too many groups for a token, Entra ID only says that there are some.
	id.GroupsUnknown = !get(groupsClaim).Exists() && (claim([]byte(get("_claim_names").Raw), groupsClaim).Exists() || get("hasgroups").Bool())
	if get(groupsClaim).Exists() {
		id.Groups = []string{}
	}
	for _, group := range get(groupsClaim).Array() {
		id.Groups = append(id.Groups, group.String())
	}
	return id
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
