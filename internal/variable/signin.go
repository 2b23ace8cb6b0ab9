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

	"belfry/ent/predicate"
	entsignin "belfry/ent/signin"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/config"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/netguard"
	"belfry/internal/secret"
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
)

// SignIns keeps OAuth tokens fresh.
type SignIns struct {
	DB     *db.DB
	Box    *secret.Box
	Config *config.Config
}

// Holder is the variable, the MCP server or the mail channel that a sign-in is for.
type Holder struct {
	ID, Name string
	// UserID is set for a person's own sign-in. OwnerID is told when one for everybody lapses.
	UserID, OwnerID string
}

func (h Holder) match() predicate.SignIn {
	return entsignin.And(entsignin.HolderID(h.ID), entsignin.UserID(h.UserID))
}

func (h Holder) alertKey() string { return "sign-in:" + h.ID + h.UserID }

// Grant is a client with its tokens. It is stored as sealed JSON. With no AuthURL, and no token that was pasted in, it uses client credentials.
type Grant struct {
	Config oauth2.Config `json:"config"`
	Token  *oauth2.Token `json:"token"`
	// Resource is what the tokens are for, by RFC 8707; it may be empty.
	Resource string `json:"resource"`
	// Trusted allows a provider at a private address.
	Trusted bool `json:"trusted"`
	// Pasted says that its first refresh token was typed into a form, and did not come from a sign-in.
	Pasted bool `json:"pasted,omitempty"`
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
		http.Error(w, "The provider refused the sign-in: "+explain(err).String(), http.StatusBadGateway)
		return
	}
	if err := s.DB.Tx(ctx, func(tx *db.Tx) error {
		_, err := tx.SignIn.Delete().Where(b.Holder.match()).Exec(ctx)
		return cmp.Or(err, tx.SignIn.Create().SetHolderID(b.Holder.ID).SetUserID(b.Holder.UserID).SetGrantSealed(s.seal(b.Grant)).Exec(ctx), alert.Resolve(ctx, tx, b.Holder.alertKey()))
	}); err != nil {
		web.Error(w, err)
		return
	}
	http.Redirect(w, r, b.Back, http.StatusSeeOther)
}

// explain leaves out the provider's body, which may repeat what was sent.
func explain(err error) i18n.Text {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return i18n.Plain(cmp.Or(tmpl.OneLine(refusal.ErrorCode, 100), refusal.Response.Status))
	}
	return i18n.Of(netguard.Scrub(err))
}

// Ensure stores a client that needs no person, unless it is there.
func (s *SignIns) Ensure(ctx context.Context, h Holder, g Grant) error {
	if there, err := s.DB.Read.SignIn.Query().Where(h.match()).Exist(access.System(ctx)); err != nil || there {
		return err
	}
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, "INSERT INTO sign_ins (id, holder_id, grant_sealed, created_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING", id.New("sgn"), h.ID, s.seal(g), time.Now())
		return err
	})
}

// Reconfigure gives a stored sign-in another client secret or scope. It keeps the refresh token, which the provider may have replaced.
func (s *SignIns) Reconfigure(ctx context.Context, tx *db.Tx, h Holder, client oauth2.Config) error {
	ctx = access.System(ctx)
	row, err := db.OrNil(tx.SignIn.Query().Where(h.match()).Only(ctx))
	if row == nil {
		return err
	}
	var g Grant
	if s.unseal(row.GrantSealed, &g) != nil || g.Token == nil {
		return Forget(ctx, tx, h.ID)
	}
	g.Config, g.Token = client, &oauth2.Token{RefreshToken: g.Token.RefreshToken}
	return tx.SignIn.UpdateOne(row).SetGrantSealed(s.seal(g)).Exec(ctx)
}

// Forget ends all sign-ins of a holder.
func Forget(ctx context.Context, tx *db.Tx, holderID string) error {
	_, err := tx.SignIn.Delete().Where(entsignin.HolderID(holderID)).Exec(access.System(ctx))
	return cmp.Or(err, alert.Resolve(ctx, tx, Holder{ID: holderID}.alertKey()))
}

// Standing is true for a sign-in that holds, false for one that has lapsed, and nil for none.
func (s *SignIns) Standing(ctx context.Context, holderID, userID string) (*bool, error) {
	row, err := db.OrNil(s.DB.Read.SignIn.Query().Where(Holder{ID: holderID, UserID: userID}.match()).Only(access.System(ctx)))
	if row == nil {
		return nil, err
	}
	return new(!row.Lapsed), nil
}
