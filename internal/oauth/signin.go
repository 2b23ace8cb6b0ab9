package oauth

import (
	"context"
	"encoding/base64"
	"net/http"
	"time"

	"golang.org/x/oauth2"

	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/db"
	"belfry/internal/web"
)

// CallbackRoute is the pattern that ServeCallback answers.
const CallbackRoute = "GET " + callbackPath

const (
	callbackPath = "/oauth/callback"
	// signInTimeout is how long a person may take to sign in.
	signInTimeout = 15 * time.Minute
)

// RedirectURL is where a provider sends a person back to.
func (s *SignIns) RedirectURL() string { return s.Config.PublicURL + callbackPath }

// pending is a sign-in under way. It is not stored: it travels sealed, as the state that the provider sends back.
type pending struct {
	Holder   Holder
	Grant    Grant
	Verifier string
	// UserID is who began it, and Back the path in the app to which they return.
	UserID string
	Back   string
	Until  time.Time
}

// Begin returns the address at which the viewer signs in. They come back to the app's path back.
func (s *SignIns) Begin(ctx context.Context, h Holder, g Grant, back string) string {
	g.Config.RedirectURL = s.RedirectURL()
	begun := pending{
		Holder:   h,
		Grant:    g,
		Verifier: oauth2.GenerateVerifier(),
		UserID:   access.From(ctx).ID,
		Back:     back,
		Until:    time.Now().Add(signInTimeout),
	}
	state := base64.RawURLEncoding.EncodeToString(s.seal(begun))
	options := append(g.options(oauth2.S256ChallengeOption(begun.Verifier)), oauth2.AccessTypeOffline)
	return g.Config.AuthCodeURL(state, options...)
}

// ServeCallback ends a sign-in, for the person who began it.
func (s *SignIns) ServeCallback(w http.ResponseWriter, r *http.Request) {
	var begun pending
	state, _ := base64.RawURLEncoding.DecodeString(r.FormValue("state")) // a broken one does not unseal
	if s.unseal(state, &begun) != nil || begun.UserID != access.From(r.Context()).ID || time.Now().After(begun.Until) {
		http.Error(w, "This sign-in took too long, or someone else began it. Begin again in Belfry.", http.StatusBadRequest)
		return
	}
	if refusal := r.FormValue("error"); refusal != "" {
		http.Error(w, "The provider refused the sign-in: "+refusal, http.StatusBadRequest)
		return
	}
	grant := begun.Grant
	ctx, cancel := s.providerContext(access.System(r.Context()), grant)
	defer cancel()
	token, err := grant.Config.Exchange(ctx, r.FormValue("code"), grant.options(oauth2.VerifierOption(begun.Verifier))...)
	if err != nil {
		http.Error(w, "The provider refused the sign-in: "+explain(err).String(), http.StatusBadGateway)
		return
	}
	grant.Token = token
	if err := s.replace(ctx, begun.Holder, grant); err != nil {
		web.Error(w, err)
		return
	}
	http.Redirect(w, r, begun.Back, http.StatusSeeOther)
}

// replace stores a new sign-in in place of the holder's last.
func (s *SignIns) replace(ctx context.Context, h Holder, g Grant) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		if _, err := tx.SignIn.Delete().Where(h.match()).Exec(ctx); err != nil {
			return err
		}
		if err := tx.SignIn.Create().SetHolderID(h.ID).SetUserID(h.UserID).SetGrantSealed(s.seal(g)).Exec(ctx); err != nil {
			return err
		}
		return alert.Resolve(ctx, tx, h.alertKey())
	})
}
