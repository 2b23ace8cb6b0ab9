// Package mcpclient keeps the outside MCP servers that admins register, and offers their tools to agents.
package mcpclient

import (
	"cmp"
	"context"
	"strings"

	"golang.org/x/net/http/httpguts"

	"belfry/ent"
	"belfry/ent/mcpcredential"
	entserver "belfry/ent/mcpserver"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/device/queue"
	"belfry/internal/netguard"
	"belfry/internal/oauth"
	"belfry/internal/private"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

const (
	maxDescription = 2000
	maxToken       = 8192
)

// Service manages and calls MCP servers.
type Service struct {
	// Kinds tells which schedules use a source that becomes private.
	Kinds target.Kinds

	DB        *db.DB
	Box       *secret.Box
	Variables *variable.Service
	Devices   *queue.Service
}

// List returns the servers that the viewer may use, by name.
func (s *Service) List(ctx context.Context) ([]*ent.MCPServer, error) {
	return s.DB.Read.MCPServer.Query().Order(db.ByName, entserver.ByID()).Limit(api.MaxPage).All(ctx)
}

// Create is for admins.
func (s *Service) Create(ctx context.Context, in api.CreateMcpServerInput) (*ent.MCPServer, error) {
	admin, err := access.Admin(ctx)
	if err != nil {
		return nil, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.MCPServer, error) {
		create := tx.MCPServer.Create().SetOwnerID(admin.ID)
		var edit api.UpdateMcpServerInput
		api.Copy(&edit, &in)
		if api.Or(in.Command, "") == "" {
			edit.URL = new(api.Or(in.URL, ""))
		}
		if err := applyCommand(ctx, tx, create.Mutation(), &ent.MCPServer{OwnerID: admin.ID}, &edit); err != nil {
			return nil, err
		}
		if err := s.apply(create.Mutation(), &ent.MCPServer{}, edit); err != nil {
			return nil, err
		}
		return create.Save(ctx)
	})
}

// Update is for admins. A new address forgets every token, since each was meant for the old one.
func (s *Service) Update(ctx context.Context, id string, in api.UpdateMcpServerInput) (*ent.MCPServer, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.MCPServer, error) {
		old, err := forAdmin(ctx, tx, id)
		if err != nil {
			return nil, err
		}
		if stored, _ := s.Box.Open(old.URLSealed); in.URL != nil && strings.TrimSpace(*in.URL) != string(stored) {
			in.Token = new(api.Or(in.Token, ""))
			if _, err := tx.MCPCredential.Delete().Where(mcpcredential.ServerID(id)).Exec(ctx); err != nil {
				return nil, err
			}
			if err := oauth.Forget(ctx, tx, id); err != nil {
				return nil, err
			}
		}
		update := tx.MCPServer.UpdateOne(old)
		if err := applyCommand(ctx, tx, update.Mutation(), old, &in); err != nil {
			return nil, err
		}
		if err := s.apply(update.Mutation(), old, in); err != nil {
			return nil, err
		}
		saved, err := update.Save(ctx)
		if err == nil && saved.Private && !old.Private {
			err = private.Hide(ctx, tx, s.Kinds, id)
		}
		return saved, err
	})
}

func forAdmin(ctx context.Context, tx *db.Tx, id string) (*ent.MCPServer, error) {
	if _, err := access.Admin(ctx); err != nil {
		return nil, err
	}
	return access.ForRead(ctx, "MCP server", tx.MCPServer.Get, id)
}

func (s *Service) apply(m *ent.MCPServerMutation, old *ent.MCPServer, in api.UpdateMcpServerInput) error {
	name, err := apperr.Name("name", api.Or(in.Name, old.Name))
	if err != nil {
		return err
	}
	description := api.Or(in.Description, old.Description)
	if err := apperr.Text("description", description, maxDescription); err != nil {
		return err
	}
	if err := checkToken(api.Or(in.Token, "")); err != nil {
		return err
	}
	personal := api.Or(in.Personal, old.Personal)
	header := cmp.Or(strings.TrimSpace(api.Or(in.TokenHeader, old.TokenHeader)), "Authorization")
	if !httpguts.ValidHeaderFieldName(header) {
		return apperr.Invalid("tokenHeader", "is not a valid header name")
	}
	if in.URL != nil {
		address, err := netguard.CheckURL("url", *in.URL)
		if err != nil {
			return err
		}
		if address.User != nil {
			return apperr.Invalid("url", "must not hold a password, which would not be sent; give \"Basic …\" as the token")
		}
		m.SetAddress(address.Scheme + "://" + address.Host)
		m.SetURLSealed(s.Box.Seal([]byte(strings.TrimSpace(*in.URL))))
	}
	if in.Token != nil {
		m.SetTokenSealed(append([]byte{}, s.Box.Seal([]byte(strings.TrimSpace(*in.Token)))...))
	}
	m.SetName(name)
	m.SetDescription(description)
	m.SetPersonal(personal)
	m.SetPrivate(personal || api.Or(in.Private, old.Private))
	m.SetTokenHeader(header)
	return nil
}

func checkToken(token string) error {
	if !httpguts.ValidHeaderFieldValue(strings.TrimSpace(token)) {
		return apperr.Invalid("token", "must be a single line")
	}
	if err := tmpl.CheckLiteral("token", token); err != nil {
		return err
	}
	return apperr.Text("token", token, maxToken)
}

// Delete is for admins.
func (s *Service) Delete(ctx context.Context, id string) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		if _, err := forAdmin(ctx, tx, id); err != nil {
			return err
		}
		if err := oauth.Forget(ctx, tx, id); err != nil {
			return err
		}
		return tx.MCPServer.DeleteOneID(id).Exec(ctx)
	})
}

// SetToken stores the viewer's own token for a personal server, or forgets it.
func (s *Service) SetToken(ctx context.Context, id, token string) (*ent.MCPServer, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.MCPServer, error) {
		row, err := access.ForRead(ctx, "MCP server", tx.MCPServer.Get, id)
		if err != nil {
			return nil, err
		}
		if err := checkToken(token); err != nil {
			return nil, err
		}
		if !row.Personal {
			return nil, apperr.Conflict("this server uses one token for everyone, which an admin sets")
		}
		userID := access.From(ctx).ID
		_, err = tx.MCPCredential.Delete().Where(mcpcredential.ServerID(id), mcpcredential.UserID(userID)).Exec(ctx)
		if err != nil {
			return nil, err
		}
		token = strings.TrimSpace(token)
		if token == "" {
			return row, nil
		}
		return row, tx.MCPCredential.Create().SetServerID(id).SetUserID(userID).SetTokenSealed(s.Box.Seal([]byte(token))).Exec(ctx)
	})
}

// OwnTokens returns the viewer's sealed tokens, by server.
func (s *Service) OwnTokens(ctx context.Context, serverIDs []string) (map[string][]byte, error) {
	viewer, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := s.DB.Read.MCPCredential.Query().Where(mcpcredential.ServerIDIn(serverIDs...), mcpcredential.UserID(viewer.ID)).All(ctx)
	tokens := make(map[string][]byte, len(rows))
	for _, row := range rows {
		tokens[row.ServerID] = row.TokenSealed
	}
	return tokens, err
}
