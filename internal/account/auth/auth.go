// Package auth turns a request's cookie or bearer token into a viewer, and serves the routes
// under /auth/ through which a browser gets its cookie.
package auth

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"belfry/ent/token"
	"belfry/internal/access"
	"belfry/internal/account"
	"belfry/internal/apperr"
	"belfry/internal/config"
	"belfry/internal/secret"
)

const sessionCookie = "belfry_session"

// Auth authenticates requests.
type Auth struct {
	accounts *account.Service
	public   *url.URL
	proxies  []netip.Prefix
	origins  *http.CrossOriginProtection
	// provider is nil without single sign-on.
	provider *provider
}

// New needs the configuration's final PublicURL.
func New(accounts *account.Service, box *secret.Box, c *config.Config) (*Auth, error) {
	public, err := url.Parse(c.PublicURL)
	if err != nil {
		return nil, err
	}
	a := &Auth{accounts: accounts, public: public, proxies: c.TrustedProxies, origins: http.NewCrossOriginProtection()}
	if c.OIDC.Issuer != "" {
		a.provider = &provider{config: c.OIDC, box: box, callback: c.PublicURL + callbackPath}
	}
	// A proxy may rewrite the Host header, with which Origin is otherwise compared.
	return a, a.origins.AddTrustedOrigin(public.Scheme + "://" + public.Host)
}

// credential is the secret that a caller sent; its zero value is none.
type credential struct {
	kind   token.Kind
	secret string
}

var errCrossOrigin = apperr.Forbidden("a page of another site may not use your session; send an API token")

// credentialOf prefers an Authorization value to the cookie, which a browser also sends when another site asks it to.
func (a *Auth) credentialOf(r *http.Request, authorization string) (credential, error) {
	if authorization != "" {
		scheme, value, _ := strings.Cut(strings.TrimSpace(authorization), " ")
		if strings.EqualFold(scheme, "Bearer") {
			return credential{token.KindAPI, strings.TrimSpace(value)}, nil
		}
	}
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return credential{}, nil
	}
	if r.Header.Get("Upgrade") != "" {
		// A WebSocket opens with a GET, yet it can write, and no CORS rule covers it.
		r = r.Clone(r.Context())
		r.Method = http.MethodPost
	}
	if a.origins.Check(r) != nil {
		return credential{}, errCrossOrigin
	}
	return credential{token.KindSESSION, cookie.Value}, nil
}

// Request returns the request's context with its viewer. A caller with no credential, or a session
// that has ended, is anonymous; a bearer token that is not valid is an error.
func (a *Auth) Request(r *http.Request) (context.Context, error) {
	ctx := r.Context()
	c, err := a.credentialOf(r, r.Header.Get("Authorization"))
	if err != nil || c == (credential{}) {
		return ctx, err
	}
	v, _, err := a.accounts.Authenticate(ctx, c.kind, c.secret)
	if c.kind == token.KindSESSION && apperr.Is(err, apperr.CodeUnauthenticated) {
		return ctx, nil
	} else if err != nil {
		return ctx, err
	}
	return access.As(ctx, v), nil
}

// Connection is Request for a WebSocket that r opened; authorization is from its init payload, or
// empty. The context ends as soon as the credential does, or the viewer's rights change.
func (a *Auth) Connection(ctx context.Context, r *http.Request, authorization string) (context.Context, error) {
	if authorization == "" {
		authorization = r.Header.Get("Authorization")
	}
	c, err := a.credentialOf(r, authorization)
	if err != nil {
		return ctx, err
	}
	watched, cancel := context.WithCancel(ctx)
	// Subscribing comes first, so that no change falls between the check and the watch.
	changes := a.accounts.DB.Bus.Subscribe(watched, access.Topic, "")
	v, expires, err := a.accounts.Authenticate(ctx, c.kind, c.secret)
	if err != nil {
		cancel()
		return ctx, err
	}
	go func() {
		defer cancel()
		if expires != nil {
			expiry := time.AfterFunc(time.Until(*expires), cancel)
			defer expiry.Stop()
		}
		for watched.Err() == nil {
			changed, err := changes.Next(watched)
			if err == nil && !slices.Contains(changed, access.Changed(v.ID)) && !slices.Contains(changed, access.Changed("")) {
				continue
			}
			if now, _, err := a.accounts.Authenticate(watched, c.kind, c.secret); err != nil || !sameRights(v, now) {
				return
			}
		}
	}()
	return access.As(watched, v), nil
}

func sameRights(a, b *access.Viewer) bool {
	return a.Admin == b.Admin && a.Permissions == b.Permissions &&
		slices.Equal(slices.Sorted(slices.Values(a.Principals)), slices.Sorted(slices.Values(b.Principals)))
}

// browser names the sender of a request. X-Forwarded-For counts only as far as trusted proxies wrote it.
func (a *Auth) browser(r *http.Request) account.Browser {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // the zero address stands for any that is not IP
	address := peer.Addr().Unmap()
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		forwarded, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil || !slices.ContainsFunc(a.proxies, func(p netip.Prefix) bool { return p.Contains(address) }) {
			break
		}
		address = forwarded.Unmap()
	}
	return account.Browser{Address: address, UserAgent: r.UserAgent()}
}

// setCookie stores a value that scripts cannot read; a lifetime below zero removes it.
func (a *Auth) setCookie(w http.ResponseWriter, r *http.Request, name, value string, lifetime time.Duration) {
	atPublicAddress := r.Host == a.public.Host || r.Header.Get("Origin") == "https://"+a.public.Host
	secure := r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" || (a.public.Scheme == "https" && atPublicAddress)
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, Secure: secure, SameSite: http.SameSiteLaxMode,
	})
}
