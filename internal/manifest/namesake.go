package manifest

import (
	"context"

	"github.com/samber/lo"

	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/apperr"
	"belfry/internal/db"
)

// A namesake is another user's thing that the viewer may edit, and that has the name of an entry.
type namesake struct {
	entry       *entry
	id, ownerID string
}

// heedNamesakes keeps the files from making a second copy of things that exist under another owner.
func (a *applier) heedNamesakes(ctx context.Context, defined *definition) error {
	owned := lo.Reject(defined.entries, func(e *entry, _ int) bool { return e.kind.ofInstallation })
	matched, missing := lo.FilterReject(owned, func(e *entry, _ int) bool { return a.stored(e) != nil })
	namesakes, err := a.namesakesOf(ctx, missing)
	if err != nil || len(namesakes) == 0 {
		return err
	}
	// Until the files named another owner, the viewer's things of the same name were theirs.
	mine, others := lo.FilterReject(namesakes, func(n namesake, _ int) bool { return n.ownerID == access.From(ctx).ID })
	var alike []*likeness
	var fromFiles []namesake
	for _, ofOneOwner := range lo.PartitionBy(others, func(n namesake) string { return n.ownerID }) {
		like, err := a.likenessOf(ctx, defined, ofOneOwner)
		if err != nil {
			return err
		}
		if like.possible() {
			alike = append(alike, like)
		}
		if like.applied > 0 {
			fromFiles = append(fromFiles, like.namesakes...)
		}
	}

	ownerIsSettled := defined.owner != nil || len(matched) > 0
	switch {
	case ownerIsSettled && len(alike) > 0:
		return a.refuseNamesake(ctx, alike[0].namesakes[0], a.owner.email,
			`%[1]s already has what these files define; write "owner: %[1]s" in the file `+
				`(--prune then deletes all their other things), transfer their things to %[2]s first, or give yours other names`)
	case ownerIsSettled && defined.owner == nil:
		return a.refuseUnclear(ctx, others[0])
	case a.owner.id != access.From(ctx).ID && len(fromFiles) > 0:
		return a.refuseNamesake(ctx, fromFiles[0], a.owner.email,
			"%[1]s has one of this name from a file; transfer it to %[2]s if it is that one, or else give yours another name")
	case ownerIsSettled:
		if err := a.warnOfNamesakes(ctx, others); err != nil {
			return err
		}
		return a.takeAlong(ctx, defined, mine)
	case len(alike) == 0:
		return a.refuseUnclear(ctx, others[0])
	case len(alike) > 1 || !alike[0].certain():
		return a.refuseUnclear(ctx, alike[0].namesakes[0])
	}
	maker, err := a.DB.Read.User.Get(ctx, alike[0].namesakes[0].ownerID)
	if err != nil {
		return err
	}
	a.owner = ownerOf(maker)
	a.owner.inferred = alike[0]
	a.before = alike[0].state
	return nil
}

// warnOfNamesakes says that the entries are made beside other users' things of the same name.
func (a *applier) warnOfNamesakes(ctx context.Context, namesakes []namesake) error {
	for _, n := range lo.UniqBy(namesakes, func(n namesake) *entry { return n.entry }) {
		other, err := a.DB.Read.User.Get(ctx, n.ownerID)
		if err != nil {
			return err
		}
		a.warnings[n.entry] = append(a.warnings[n.entry], other.Email+" has another of this name, which stays as it is.")
	}
	return nil
}

// mayPrune reports whether a thing may be deleted. When the owner was only inferred, what that person made by hand
// or from other files is kept.
func (a *applier) mayPrune(t *thing) bool {
	like := a.owner.inferred
	return like == nil || t.kind.ofInstallation || like.batch[t.id]
}

func (a *applier) refuseUnclear(ctx context.Context, n namesake) error {
	return a.refuseNamesake(ctx, n, access.From(ctx).Email,
		`%[1]s has one of this name; add "owner: %[1]s" to the file if it is that one, `+
			`or else "owner: %[2]s" (--prune deletes all of that owner's other things)`)
}

// refuseNamesake takes a format for the address of the namesake's owner, and for the alternative to that.
func (a *applier) refuseNamesake(ctx context.Context, n namesake, alternative, format string) error {
	other, err := a.DB.Read.User.Get(ctx, n.ownerID)
	if err != nil {
		return err
	}
	return n.entry.fault(apperr.Under("name", apperr.Conflict(format, other.Email, alternative)))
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
	type row struct{ id, ownerID, name string }
	rows, err := db.Collect(ctx, a.DB.Conn, func(r *row) []any { return []any{&r.id, &r.ownerID, &r.name} },
		"SELECT id, owner_id, name FROM "+k.plural()+" WHERE "+a.DB.In("name", "$1")+" AND owner_id NOT IN ('', $2) ORDER BY id",
		a.DB.List(lo.Keys(byName)), a.owner.id)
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
			found = append(found, namesake{entry: byName[r.name], id: r.id, ownerID: r.ownerID})
		}
	}
	return found, nil
}
