package variable

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"belfry/ent/predicate"
	entsignin "belfry/ent/signin"
	"belfry/internal/access"
	"belfry/internal/config"
	"belfry/internal/db"
	"belfry/internal/id"
	"belfry/internal/inbox"
	"belfry/internal/netguard"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/web"
)

// Lapsed is the reason code of a run that lacks an OAuth sign-in.
const Lapsed = "sign_in_lapsed"

// CallbackRoute is the pattern that ServeCallback answers.
const CallbackRoute = "GET " + callbackPath

const (
	callbackPath = "/oauth/callback"
	// signInLimit is how long a person may take to sign in, and renewLimit how long a provider may take to answer.
	signInLimit = 15 * time.Minute
	renewLimit  = 30 * time.Second
	// A token with less life than this left is renewed.
	renewBefore = 30 * time.Second
)

// SignIns keeps OAuth tokens fresh.
type SignIns struct {
	DB     *db.DB
	Box    *secret.Box
	Config *config.Config
}

// Holder is the variable or the MCP server that a sign-in is for.
type Holder struct {
	ID, Name string
	// UserID is set for a person's own sign-in. OwnerID is told when one for everybody lapses.
	UserID, OwnerID string
}

func (h Holder) match() predicate.SignIn {
	return entsignin.And(entsignin.HolderID(h.ID), entsignin.UserID(h.UserID))
}

func (h Holder) alertKey() string { return "sign-in:" + h.ID + h.UserID }

// Grant is a client with its tokens. It is stored as sealed JSON. With no AuthURL it uses client credentials.
type Grant struct {
	Config oauth2.Config `json:"config"`
	Token  *oauth2.Token `json:"token"`
	// Resource is what the tokens are for, by RFC 8707; it may be empty.
	Resource string `json:"resource"`
	// Trusted allows a provider at a private address.
	Trusted bool `json:"trusted"`
}

func (s *SignIns) seal(value any) []byte {
	plain, _ := json.Marshal(value) // it has only strings and times
	return s.Box.Seal(plain)
}

func (s *SignIns) unseal(sealed []byte, into any) error {
	plain, err := s.Box.Open(sealed)
	return cmp.Or(err, json.Unmarshal(plain, into))
}

func (s *SignIns) calling(ctx context.Context, g Grant) (context.Context, context.CancelFunc) {
	client := &http.Client{Transport: netguard.Client(g.Trusted || s.Config.AllowPrivateTargets).Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	// A refresh token may serve only once, so its answer is awaited whatever becomes of the caller.
	return context.WithTimeout(context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, client), renewLimit)
}

// RedirectURL is where a provider sends a person back to.
func (s *SignIns) RedirectURL() string { return s.Config.PublicURL + callbackPath }

// begun is a sign-in under way. It travels sealed, as the state.
type begun struct {
	Holder                 Holder
	Grant                  Grant
	Verifier, UserID, Back string
	Until                  time.Time
}

func (g Grant) options(pkce oauth2.AuthCodeOption) []oauth2.AuthCodeOption {
	if g.Resource == "" {
		return []oauth2.AuthCodeOption{pkce}
	}
	return []oauth2.AuthCodeOption{pkce, oauth2.SetAuthURLParam("resource", g.Resource)}
}

// Begin returns the address at which the viewer signs in. They come back to the app's path back.
func (s *SignIns) Begin(ctx context.Context, h Holder, g Grant, back string) string {
	g.Config.RedirectURL = s.RedirectURL()
	b := begun{h, g, oauth2.GenerateVerifier(), access.From(ctx).ID, back, time.Now().Add(signInLimit)}
	return g.Config.AuthCodeURL(base64.RawURLEncoding.EncodeToString(s.seal(b)), append(g.options(oauth2.S256ChallengeOption(b.Verifier)), oauth2.AccessTypeOffline)...)
}

// ServeCallback ends a sign-in, for the person who began it.
func (s *SignIns) ServeCallback(w http.ResponseWriter, r *http.Request) {
	var b begun
	state, _ := base64.RawURLEncoding.DecodeString(r.FormValue("state"))
	if s.unseal(state, &b) != nil || b.UserID != access.From(r.Context()).ID || time.Now().After(b.Until) {
		http.Error(w, "This sign-in took too long, or someone else began it. Begin again in Belfry.", http.StatusBadRequest)
		return
	}
	if refusal := r.FormValue("error"); refusal != "" {
		http.Error(w, "The provider refused the sign-in: "+refusal, http.StatusBadRequest)
		return
	}
	ctx, cancel := s.calling(access.System(r.Context()), b.Grant)
	defer cancel()
	var err error
	if b.Grant.Token, err = b.Grant.Config.Exchange(ctx, r.FormValue("code"), b.Grant.options(oauth2.VerifierOption(b.Verifier))...); err != nil {
		http.Error(w, "The provider refused the sign-in: "+explain(err), http.StatusBadGateway)
		return
	}
	if err := s.DB.Tx(ctx, func(tx *db.Tx) error {
		_, err := tx.SignIn.Delete().Where(b.Holder.match()).Exec(ctx)
		return cmp.Or(err, tx.SignIn.Create().SetHolderID(b.Holder.ID).SetUserID(b.Holder.UserID).SetGrantSealed(s.seal(b.Grant)).Exec(ctx), inbox.Resolve(ctx, tx, b.Holder.alertKey()))
	}); err != nil {
		web.Error(w, err)
		return
	}
	http.Redirect(w, r, b.Back, http.StatusSeeOther)
}

// explain leaves out the provider's body, which may repeat what was sent.
func explain(err error) string {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return cmp.Or(tmpl.OneLine(refusal.ErrorCode, 100), refusal.Response.Status)
	}
	return netguard.Scrub(err).Error()
}

// ensure stores a client that needs no person, unless it is there.
func (s *SignIns) ensure(ctx context.Context, h Holder, g Grant) error {
	if there, err := s.DB.Read.SignIn.Query().Where(h.match()).Exist(access.System(ctx)); err != nil || there {
		return err
	}
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, "INSERT INTO sign_ins (id, holder_id, grant_sealed, created_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING", id.New("sgn"), h.ID, s.seal(g), time.Now())
		return err
	})
}

// Forget ends all sign-ins of a variable or a server.
func Forget(ctx context.Context, tx *db.Tx, holderID string) error {
	_, err := tx.SignIn.Delete().Where(entsignin.HolderID(holderID)).Exec(access.System(ctx))
	return cmp.Or(err, inbox.Resolve(ctx, tx, Holder{ID: holderID}.alertKey()))
}

// Standing is true for a sign-in that holds, false for one that has lapsed, and nil for none.
func (s *SignIns) Standing(ctx context.Context, holderID, userID string) (*bool, error) {
	row, err := db.OrNil(s.DB.Read.SignIn.Query().Where(Holder{ID: holderID, UserID: userID}.match()).Only(access.System(ctx)))
	if row == nil {
		return nil, err
	}
	return new(!row.Lapsed), nil
}

// Token returns an access token, or nothing when there is no sign-in. Of all who find it stale, on any instance,
// one renews it and the others wait. Its errors are package target's.
func (s *SignIns) Token(ctx context.Context, h Holder, renew bool) (string, error) {
	ctx = access.System(ctx)
	for first := -1; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		row, err := db.OrNil(s.DB.Read.SignIn.Query().Where(h.match()).Only(ctx))
		var g Grant
		if row == nil {
			return "", err
		} else if err := s.unseal(row.GrantSealed, &g); err != nil {
			return "", err
		}
		if first < 0 {
			first = row.Renewals
		}
		if t := g.Token; t != nil && !row.Lapsed && (!renew || row.Renewals > first || t.Expiry.IsZero() || time.Until(t.Expiry) > renewBefore) {
			return t.AccessToken, nil
		}
		if !renew || row.Lapsed && g.Config.Endpoint.AuthURL != "" {
			return "", target.Fail(Lapsed, "The sign-in for %s has lapsed (%s). Sign in again.", h.Name, "invalid_grant")
		}
		turn, err := db.Get(ctx, s.DB, func(tx *db.Tx) (int, error) {
			return tx.SignIn.Update().Where(entsignin.ID(row.ID), entsignin.Renewals(row.Renewals), entsignin.Or(entsignin.RenewingUntilIsNil(), entsignin.RenewingUntilLT(time.Now()))).
				SetRenewingUntil(time.Now().Add(2 * renewLimit)).Save(ctx)
		})
		if err != nil {
			return "", err
		} else if turn > 0 {
			return s.renew(ctx, h, row.ID, g)
		}
	}
	return "", ctx.Err()
}

func (s *SignIns) renew(ctx context.Context, h Holder, rowID string, g Grant) (_ string, err error) {
	calling, cancel := s.calling(ctx, g)
	defer cancel()
	refused := false
	if c := g.Config; c.Endpoint.AuthURL == "" {
		g.Token, err = (&clientcredentials.Config{ClientID: c.ClientID, ClientSecret: c.ClientSecret, TokenURL: c.Endpoint.TokenURL, Scopes: c.Scopes}).Token(calling)
	} else {
		refused = g.Token.RefreshToken == ""
		g.Token, err = c.TokenSource(calling, &oauth2.Token{RefreshToken: g.Token.RefreshToken}).Token()
	}
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		refused = answer.Response.StatusCode < 500 && answer.Response.StatusCode != http.StatusTooManyRequests
	}
	if refused {
		return "", s.Lapse(ctx, h, explain(err))
	}
	ctx = context.WithoutCancel(ctx)
	stored := s.DB.Tx(ctx, func(tx *db.Tx) error {
		update := tx.SignIn.Update().Where(entsignin.ID(rowID)).ClearRenewingUntil()
		if err != nil {
			return update.Exec(ctx)
		}
		return cmp.Or(update.SetGrantSealed(s.seal(g)).SetLapsed(false).AddRenewals(1).Exec(ctx), inbox.Recover(ctx, tx, h.alertKey()))
	})
	if err != nil {
		return "", target.Transient(Lapsed, 0, "The token of %s could not be renewed: %s", h.Name, explain(err))
	}
	return g.Token.AccessToken, stored
}

// Lapse notes that a sign-in is no longer taken, tells whose it is, and returns the failure.
func (s *SignIns) Lapse(ctx context.Context, h Holder, why string) error {
	ctx, failure := access.System(context.WithoutCancel(ctx)), target.Fail(Lapsed, "The sign-in for %s has lapsed (%s). Sign in again.", h.Name, why)
	return cmp.Or(s.DB.Tx(ctx, func(tx *db.Tx) error {
		return cmp.Or(tx.SignIn.Update().Where(h.match()).SetLapsed(true).ClearRenewingUntil().Exec(ctx),
			inbox.Raise(ctx, tx, inbox.Alert{UserID: cmp.Or(h.UserID, h.OwnerID), Kind: inbox.SignInLapsed, Key: h.alertKey(), Subject: h.Name, Detail: failure.Error()}))
	}), failure)
}
