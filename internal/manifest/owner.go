package manifest

import (
	"context"

	"belfry/ent"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/db"
	"belfry/internal/netguard"
)

// A file means the same things whoever applies it. They belong to the owner that it names. With none named they are the viewer's,
// unless the same files have made them for someone else. Where neither is clear, the file is refused.

// namedOwner is a file's line "owner: ADDRESS".
type namedOwner struct {
	email, file string
	line        int
}

// owner is the user whose things the files define.
type owner struct {
	id, email string
	admin     bool
	// inferred is set when this is not the viewer, and no file says so.
	inferred *likeness
}

func ownerOf(u *ent.User) owner { return owner{id: u.ID, email: u.Email, admin: u.Admin} }

// loadOwned settles whose things the files define, and reads those.
func (a *applier) loadOwned(ctx context.Context, defined *definition) (err error) {
	viewer := access.From(ctx)
	a.owner = owner{id: viewer.ID, email: viewer.Email, admin: viewer.Admin}
	if defined.owner != nil {
		a.owner, err = a.findNamed(ctx, defined.owner)
		if err != nil {
			return err
		}
	}
	a.before, err = a.load(ctx, defined.entries)
	if err != nil {
		return err
	}
	// With All, the state has everybody's things already. An import is always the viewer's own.
	if !a.req.All && !a.req.CreateOnly {
		if err := a.heedNamesakes(ctx, defined); err != nil {
			return err
		}
	}
	return a.fitToOwner(ctx, defined.entries)
}

func (a *applier) findNamed(ctx context.Context, named *namedOwner) (owner, error) {
	found, err := a.DB.Read.User.Query().Where(user.Email(db.Clean(named.email))).Only(ctx)
	if ent.IsNotFound(err) {
		return owner{}, locate(named.file, lineError{named.line, apperr.Invalid("owner", "no user has the address %q", named.email)})
	} else if err != nil {
		return owner{}, err
	}
	return ownerOf(found), nil
}

// fitToOwner refuses what the viewer cannot make for someone else, and gives the entries what the owner's own edit would have.
func (a *applier) fitToOwner(ctx context.Context, entries []*entry) error {
	viewer := access.From(ctx)
	for _, e := range entries {
		if a.stored(e) == nil && a.owner.id != viewer.ID && !viewer.Admin {
			return e.fault(apperr.Forbidden("the file's things belong to %s, and only they or an admin may add one", a.owner.email))
		}
		handler := dig[map[string]any](e.value, "target", "handler")
		if config := dig[map[string]any](handler, "config"); config != nil && handler["name"] == "http" && !a.owner.admin && viewer.Admin {
			address, _ := config["url"].(string)
			if netguard.PrivateHost(channel.HostOf(netguard.Origin(address))) && !a.AllowPrivateTargets {
				return e.fault(apperr.Invalid("target.handler.config.url", "is a private address, which only an admin may use; %s is none", a.owner.email))
			}
			config["publicOnly"] = true
		}
	}
	return nil
}
