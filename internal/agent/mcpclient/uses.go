package mcpclient

import (
	"context"

	"belfry/ent"
	"belfry/ent/mcpcredential"
	entpool "belfry/ent/pool"
	"belfry/ent/rule"
	"belfry/ent/signin"
	entvariable "belfry/ent/variable"
	"belfry/ent/viewer"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/target/uses"
)

// Use is the use of an MCP server. Beside the share, a command needs its pool and its secrets, and a personal server the user's own token.
type Use struct{ uses.Shared }

// Check implements uses.Use.
func (u Use) Check(ctx context.Context, s *uses.Survey) (i18n.Text, error) {
	if why, err := u.Shared.Check(ctx, s); err != nil || why != "" {
		return why, err
	}
	row, err := s.Client.MCPServer.Get(access.System(ctx), u.ID)
	switch {
	case err != nil:
		return "", err
	case row.Command == "" && row.Personal:
		return checkOwnToken(ctx, s.Client, row)
	}
	return "", nil
}

// Parts implements uses.Composite.
func (u Use) Parts(ctx context.Context, c *ent.Client) ([]uses.Use, error) {
	row, err := db.OrNil(c.MCPServer.Get(ctx, u.ID))
	if row == nil || row.Command == "" {
		return nil, err
	}
	return []uses.Use{uses.Optional{ID: row.PoolID}, command{serverID: row.ID}}, nil
}

// command is the use of the pool and the secrets of a server that is a command.
type command struct{ serverID string }

// Check implements uses.Use. A server that is gone is reported by its own use.
func (u command) Check(ctx context.Context, s *uses.Survey) (i18n.Text, error) {
	ctx = access.System(ctx)
	c := s.Client
	row, err := db.OrNil(c.MCPServer.Get(ctx, u.serverID))
	if row == nil {
		return "", err
	}
	hasPool, err := c.Pool.Query().Where(entpool.ID(row.PoolID)).Exist(ctx)
	if err != nil {
		return "", err
	}
	if !hasPool {
		return i18n.Say("The pool of the MCP server “%s” is deleted.", row.Name), nil
	}
	for _, name := range row.SecretNames {
		usable, err := c.Variable.Query().Where(entvariable.Name(name), entvariable.Secret(true), entvariable.OwnerID(row.OwnerID)).Exist(ctx)
		if err != nil {
			return "", err
		}
		if !usable {
			return i18n.Say("A secret of the MCP server “%s” is deleted, or belongs to someone else.", row.Name), nil
		}
	}
	return "", nil
}

func checkOwnToken(ctx context.Context, c *ent.Client, row *ent.MCPServer) (i18n.Text, error) {
	userID := holderOf(ctx, row).UserID
	if _, forAnyone := viewer.PolicyOf(ctx).(rule.System); forAnyone {
		// The question is whether anyone could use it.
		return "", nil
	}
	ctx = access.System(ctx)
	hasToken, err := c.MCPCredential.Query().Where(mcpcredential.ServerID(row.ID), mcpcredential.UserID(userID)).Exist(ctx)
	if err != nil || hasToken {
		return "", err
	}
	signedIn, err := c.SignIn.Query().Where(signin.HolderID(row.ID), signin.UserID(userID)).Exist(ctx)
	if err != nil || signedIn {
		return "", err
	}
	return i18n.Say("The MCP server “%s” needs a token of the owner's own.", row.Name), nil
}
