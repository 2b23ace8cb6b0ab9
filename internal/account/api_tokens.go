package account

import (
	"context"
	"strings"
	"time"

	"belfry/ent"
	"belfry/ent/token"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
)

// APITokens lists the viewer's API tokens.
func (s *Service) APITokens(ctx context.Context) ([]*api.APIToken, error) {
	rows, err := s.own(ctx, token.KindAPI)
	tokens := make([]*api.APIToken, len(rows))
	for i, row := range rows {
		tokens[i] = apiToken(row)
	}
	return tokens, err
}

func apiToken(t *ent.Token) *api.APIToken {
	return &api.APIToken{
		ID: t.ID, Name: t.Name, ReadOnly: t.ReadOnly, RunOnly: t.RunOnly, Tag: t.Tag,
		CreatedAt: t.CreatedAt, ExpiresAt: t.ExpiresAt, LastUsedAt: t.LastUsedAt,
	}
}

// CreateAPIToken makes an API token for the viewer. One that is made with another token cannot outlive it.
func (s *Service) CreateAPIToken(ctx context.Context, in api.CreateAPITokenInput) (*api.IssuedAPIToken, error) {
	v, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	used, err := s.own(ctx, token.KindAPI, token.ID(v.TokenID), token.ExpiresAtNotNil())
	if err != nil {
		return nil, err
	}
	if len(used) > 0 && (in.ExpiresAt == nil || in.ExpiresAt.After(*used[0].ExpiresAt)) {
		return nil, apperr.Invalid("expiresAt", "must not be later than %s, when the token in use expires",
			used[0].ExpiresAt.Format(time.RFC3339))
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*api.IssuedAPIToken, error) { return createAPIToken(ctx, tx, v.ID, in) })
}

// CreateAPITokenByCommand makes an API token for any user, for whoever can open the database.
func (s *Service) CreateAPITokenByCommand(ctx context.Context, email string, in api.CreateAPITokenInput) (*api.IssuedAPIToken, error) {
	ctx = access.System(ctx)
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*api.IssuedAPIToken, error) {
		u, err := enabledUser(ctx, tx, email)
		if err != nil {
			return nil, err
		}
		issued, err := createAPIToken(ctx, tx, u.ID, in)
		if err != nil {
			return nil, err
		}
		return issued, recordCommand(ctx, tx, "createApiToken", u)
	})
}

func createAPIToken(ctx context.Context, tx *db.Tx, userID string, in api.CreateAPITokenInput) (*api.IssuedAPIToken, error) {
	name, err := apperr.Name("name", in.Name)
	if err != nil {
		return nil, err
	}
	tag := strings.TrimSpace(api.Or(in.Tag, ""))
	if err := apperr.Text("tag", tag, apperr.MaxName); err != nil {
		return nil, err
	}
	if in.ExpiresAt != nil && !in.ExpiresAt.After(time.Now()) {
		return nil, apperr.Invalid("expiresAt", "must be in the future")
	}
	count, err := tx.Token.Query().Where(token.UserID(userID), token.KindEQ(token.KindAPI), unexpired()).Count(ctx)
	if err != nil {
		return nil, err
	}
	if count >= maxAPITokens {
		return nil, apperr.Limit("", "a user has at most %d API tokens; revoke one first", maxAPITokens)
	}
	create := tx.Token.Create().SetKind(token.KindAPI).SetUserID(userID).SetName(name).
		SetReadOnly(in.ReadOnly).SetNillableRunOnly(in.RunOnly).SetTag(tag).SetNillableExpiresAt(in.ExpiresAt)
	row, secret, err := issue(ctx, create, apiTokenPrefix)
	if err != nil {
		return nil, err
	}
	return &api.IssuedAPIToken{APIToken: apiToken(row), Token: secret}, nil
}

// DeleteAPIToken revokes one of the viewer's API tokens.
func (s *Service) DeleteAPIToken(ctx context.Context, id string) (string, error) {
	return s.deleteOwn(ctx, token.KindAPI, "API token", id)
}
