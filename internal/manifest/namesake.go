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
	for _, ofOneOwner := range lo.PartitionBy(others, func(n namesake) string { return n.ownerID }) {
		like, err := a.likenessOf(ctx, defined, ofOneOwner)
		if err != nil {
			return err
		}
		if like.clear(len(owned)) {
			alike = append(alike, like)
		}
	}

	ownerIsSettled := defined.owner != nil || len(matched) > 0
	switch {
	case ownerIsSettled && len(alike) > 0:
		return a.refuseNamesake(ctx, alike[0].namesakes[0], a.owner.email, "belongs to %[1]s, who has applied these files before; transfer their things to %[2]s first, or give yours other names")
	case ownerIsSettled:
		return a.takeAlong(ctx, defined, mine, len(owned))
	case len(alike) != 1:
		return a.refuseUnclear(ctx, others[0])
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

// takeAlong counts the viewer's own things as those of the owner whom their files now name. They are handed over once they are edited.
func (a *applier) takeAlong(ctx context.Context, defined *definition, mine []namesake, entries int) error {
	if len(mine) == 0 {
		return nil
	}
	like, err := a.likenessOf(ctx, defined, mine)
	if err != nil {
		return err
	}
	if like.applied < len(mine) || !like.clear(entries) {
		return a.refuseNamesake(ctx, mine[0], a.owner.email, "%[1]s has one of this name that these files did not make; transfer it to %[2]s if it is that one, or else give it another name")
	}
	for _, n := range mine {
		t := like.state.byID[n.id]
		a.before.byID[t.id] = t
		a.before.byLabel[[2]string{t.kind.name, n.entry.label}] = t
		a.takenAlong = append(a.takenAlong, t.id)
	}
	return nil
}

// likeness is the evidence that one user's namesakes are the files' own things.
type likeness struct {
	namesakes []namesake
	// state has that user's things.
	state *state
	// batch has those of them that were applied together with a namesake.
	batch map[string]bool
	// applied counts the namesakes that a file has made, and fromSameFile those of them whose file has the entry's name and folder.
	applied, fromSameFile int
	// unchanged counts those that are just as their entries say.
	unchanged int
}

// clear takes the number of the files' entries. Two teams can well have a belfry.yaml with a "Nightly sync" each, but hardly more than that in common.
func (l *likeness) clear(entries int) bool {
	mostlyTheSame := 2*l.applied > entries || 2*l.applied > len(l.batch)
	return mostlyTheSame && l.fromSameFile+l.unchanged > 0
}

// enoughToDelete asks for more than one name in common.
func (l *likeness) enoughToDelete() bool { return l.unchanged > 0 || l.applied > 1 }

func (a *applier) likenessOf(ctx context.Context, defined *definition, namesakes []namesake) (*likeness, error) {
	like := &likeness{namesakes: namesakes, batch: map[string]bool{}}
	marks, err := a.marksOf(ctx, lo.Map(namesakes, func(n namesake, _ int) string { return n.id }))
	if err != nil || len(marks) == 0 {
		return like, err
	}
	like.state, err = a.Format.load(ctx, a.API, namesakes[0].ownerID, false, coveredBy(defined.entries))
	if err != nil {
		return nil, err
	}
	batches := map[string]bool{}
	for _, n := range namesakes {
		mark, stored := marks[n.id], like.state.byID[n.id]
		if mark == nil || stored == nil {
			continue
		}
		like.applied++
		batches[mark.Batch] = true
		if mark.File == n.entry.fileName() {
			like.fromSameFile++
		}
		if same(n.entry.value, stored.value) {
			like.unchanged++
		}
	}
	marks, err = a.marksOf(ctx, lo.Keys(like.state.byID))
	for resourceID, mark := range marks {
		if batches[mark.Batch] {
			like.batch[resourceID] = true
		}
	}
	return like, err
}

// mayPrune spares what an inferred owner has made by hand or from other files, since nobody said that these files are about that person.
func (a *applier) mayPrune(ctx context.Context, t *thing) (bool, error) {
	like := a.owner.inferred
	switch {
	case like == nil || t.kind.ofInstallation:
		return true, nil
	case !like.batch[t.id]:
		return false, nil
	case !like.enoughToDelete():
		return false, a.refuseUnclear(ctx, like.namesakes[0])
	}
	return true, nil
}

func (a *applier) refuseUnclear(ctx context.Context, n namesake) error {
	return a.refuseNamesake(ctx, n, access.From(ctx).Email, `%[1]s has one of this name; add "owner: %[1]s" to the file if it is that one, or else "owner: %[2]s"`)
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
		"SELECT id, owner_id, name FROM "+k.plural()+" WHERE "+a.DB.In("name", "$1")+" AND owner_id NOT IN ('', $2) ORDER BY id", a.DB.List(lo.Keys(byName)), a.owner.id)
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
