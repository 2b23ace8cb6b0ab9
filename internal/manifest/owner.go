package manifest

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/appliedthing"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/apperr"
	"belfry/internal/client"
	"belfry/internal/db"
	"belfry/internal/id"
)

// A file means the same things whoever applies it. They belong to the owner that it names. With none named they are the viewer's,
// unless a file of the same name has made them for someone else. Where neither is clear, the file is refused.

// namedOwner is a file's line "owner: ADDRESS".
type namedOwner struct {
	email, file string
	line        int
}

// owner is the user whose things the files define.
type owner struct {
	id, email string
	admin     bool
	// inferred says that this is not the viewer, and that no file says so.
	inferred bool
}

func ownerOf(u *ent.User) owner { return owner{id: u.ID, email: u.Email, admin: u.Admin} }

// A namesake is another user's thing that the viewer may edit, and that has the name of an entry.
type namesake struct {
	entry   *entry
	ownerID string
	// applied says that it was last applied from a file with the name of the entry's.
	applied bool
}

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

// heedNamesakes keeps the files from making a second copy of things that exist under another owner.
func (a *applier) heedNamesakes(ctx context.Context, defined *definition) error {
	owned := lo.Reject(defined.entries, func(e *entry, _ int) bool { return e.kind.ofInstallation })
	matched, missing := lo.FilterReject(owned, func(e *entry, _ int) bool { return a.stored(e) != nil })
	namesakes, err := a.namesakesOf(ctx, missing)
	if err != nil || len(namesakes) == 0 {
		return err
	}
	viewerID := access.From(ctx).ID
	// Until the files named an owner, the viewer's things of the same name were theirs.
	fromFiles := lo.Filter(namesakes, func(n namesake, _ int) bool { return n.applied || n.ownerID == viewerID })
	owners := lo.UniqMap(fromFiles, func(n namesake, _ int) string { return n.ownerID })
	ownerIsSettled := defined.owner != nil || len(matched) > 0
	switch {
	case ownerIsSettled && len(fromFiles) == 0:
		return nil
	case ownerIsSettled:
		return a.refuseNamesake(ctx, fromFiles[0], "%[1]s has one of this name, and the file's other things are for %[2]s; transfer it to %[2]s, or rename one of the two")
	case len(owners) != 1:
		unclear := slices.Concat(fromFiles, namesakes)[0]
		return a.refuseNamesake(ctx, unclear, `%[1]s has one of this name; add "owner: %[1]s" to the file if it is that one, or else "owner: %[2]s"`)
	}
	maker, err := a.DB.Read.User.Get(ctx, owners[0])
	if err != nil {
		return err
	}
	a.owner = ownerOf(maker)
	a.owner.inferred = true
	a.before, err = a.load(ctx, defined.entries)
	return err
}

// refuseNamesake takes a format for the addresses of the namesake's owner and of the files' owner.
func (a *applier) refuseNamesake(ctx context.Context, n namesake, format string) error {
	other, err := a.DB.Read.User.Get(ctx, n.ownerID)
	if err != nil {
		return err
	}
	return n.entry.fault(apperr.Under("name", apperr.Conflict(format, other.Email, a.owner.email)))
}

func (a *applier) namesakesOf(ctx context.Context, entries []*entry) ([]namesake, error) {
	var all []namesake
	for _, k := range a.Format.kinds {
		byName := map[string]*entry{}
		for _, e := range entries {
			if e.kind == k {
				byName[e.label] = e
				byName[e.formerly] = e
			}
		}
		if len(byName) == 0 {
			continue
		}
		found, err := a.namesakesOfKind(ctx, k, byName)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// namesakesOfKind asks the database, since the API could only list everybody's things.
func (a *applier) namesakesOfKind(ctx context.Context, k *kind, byName map[string]*entry) ([]namesake, error) {
	type row struct{ id, ownerID, name, file string }
	rows, err := db.Collect(ctx, a.DB.Conn, func(r *row) []any { return []any{&r.id, &r.ownerID, &r.name, &r.file} },
		`SELECT t.id, t.owner_id, t.name, COALESCE(m.file, '') FROM `+k.plural()+` t LEFT JOIN applied_things m ON m.resource_id = t.id
		WHERE `+a.DB.In("t.name", "$1")+` AND t.owner_id NOT IN ('', $2) ORDER BY t.id`, a.DB.List(lo.Keys(byName)), a.owner.id)
	if err != nil {
		return nil, err
	}
	var found []namesake
	for _, r := range rows {
		editable, err := ownable.Editable(ctx, a.DB.Read, r.id)
		if err != nil {
			return nil, err
		}
		if editable {
			e := byName[r.name]
			found = append(found, namesake{entry: e, ownerID: r.ownerID, applied: r.file == e.fileName()})
		}
	}
	return found, nil
}

// fileName leaves out the folder, which differs from one checkout to the next.
func (e *entry) fileName() string { return db.Clean(path.Base(strings.ReplaceAll(e.file, `\`, "/"))) }

// fitToOwner refuses what the viewer cannot make for someone else, and gives the entries what the owner's own edit would have.
func (a *applier) fitToOwner(ctx context.Context, entries []*entry) error {
	viewer := access.From(ctx)
	for _, e := range entries {
		if a.stored(e) == nil && a.owner.id != viewer.ID && !viewer.Admin {
			return e.fault(apperr.Forbidden("the file's things belong to %s, and only they or an admin may add one", a.owner.email))
		}
		handler := dig[map[string]any](e.value, "target", "handler")
		if config := dig[map[string]any](handler, "config"); config != nil && handler["name"] == "http" && !a.owner.admin && viewer.Admin {
			config["publicOnly"] = true
		}
	}
	return nil
}

// handOver gives what the viewer has just created to the files' owner.
func (a *applier) handOver(ctx context.Context, entries []*entry) error {
	viewerID := access.From(ctx).ID
	var created []string
	for _, e := range entries {
		if a.stored(e) == nil && (!e.kind.ofInstallation || e.kind.name == "variable" || e.kind.name == "database") {
			created = append(created, a.written[e])
		}
	}
	if a.owner.id == viewerID || len(created) == 0 {
		return nil
	}
	err := a.API.Do(ctx, `mutation($from: ID!, $to: ID!, $ids: [ID!]) { transferOwnership(fromUserId: $from, toUserId: $to, resourceIds: $ids) { schedules } }`,
		client.Vars{"from": viewerID, "to": a.owner.id, "ids": created}, nil)
	if refusal := apperr.As(err); refusal != nil {
		return &apperr.Error{Code: refusal.Code, Field: "owner", Message: refusal.Message}
	}
	return err
}

// remember notes from which file each thing was applied.
func (a *applier) remember(ctx context.Context, entries []*entry) error {
	var rows db.Rows
	for _, e := range entries {
		resourceID := a.written[e]
		if t := a.stored(e); t != nil {
			resourceID = t.id
		}
		if !e.kind.ofInstallation && !a.req.CreateOnly {
			rows.Add(id.New("apl"), resourceID, e.fileName())
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return a.DB.Tx(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO applied_things (id, resource_id, file, created_at) SELECT v.*, $2 FROM `+
			tx.Table("$1", "id text", "resource text", "file text")+` v WHERE true
			ON CONFLICT (resource_id) DO UPDATE SET file = excluded.file WHERE applied_things.file <> excluded.file`, rows, time.Now())
		return err
	})
}

// madeByHand returns the ids of those things of an inferred owner that no file has defined. A prune leaves them alone, since nobody said whose they are.
func (a *applier) madeByHand(ctx context.Context) (map[string]bool, error) {
	if !a.owner.inferred {
		return nil, nil
	}
	byHand := map[string]bool{}
	for _, t := range a.before.things {
		byHand[t.id] = !t.kind.ofInstallation
	}
	applied, err := a.DB.Strings(ctx, "SELECT resource_id FROM applied_things WHERE "+a.DB.In("resource_id", "$1"), a.DB.List(lo.Keys(byHand)))
	for _, resourceID := range applied {
		delete(byHand, resourceID)
	}
	return byHand, err
}

// Sweep forgets the files of things that are gone, and returns their number.
func Sweep(ctx context.Context, d *db.DB) (int, error) {
	query := "SELECT id FROM applied_things m WHERE true"
	for _, table := range []string{"schedules", "agents", "flows", "dashboards", "scripts"} {
		query += " AND NOT EXISTS (SELECT 1 FROM " + table + " WHERE id = m.resource_id)"
	}
	return d.Purge(ctx, appliedthing.Table, query)
}
