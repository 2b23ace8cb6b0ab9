package manifest

import (
	"context"

	"github.com/samber/lo"
)

// likeness is the evidence that one user's namesakes are the files' own things.
type likeness struct {
	namesakes []namesake
	// state has that user's things.
	state *state
	// batch has those of them that were applied together with a namesake.
	batch map[string]bool
	// entries counts what the files define, apart from an installation's settings.
	entries int
	// named counts the entries that have a namesake.
	named int
	// applied counts those whose namesake is known to come from a file. Release 0.2 kept no note of that.
	applied int
	// unchanged counts those whose namesake is just as they say.
	unchanged int
}

// certain is enough to edit, delete or transfer the things: the files and the batch are mostly the same, seen from either side.
func (l *likeness) certain() bool {
	return l.applied == l.named && most(l.applied, l.entries) && most(l.applied, len(l.batch)) && l.unchanged > 0
}

// possible is enough to refuse a second copy. A single name in common is not, since two teams can well have a "Nightly sync" each.
func (l *likeness) possible() bool {
	mostlyTheSame := most(l.named, l.entries) || most(l.applied, len(l.batch))
	return mostlyTheSame && (l.unchanged > 0 || l.named > 1)
}

func most(part, whole int) bool { return 2*part > whole }

// likenessOf takes the namesakes of one user.
func (a *applier) likenessOf(ctx context.Context, defined *definition, namesakes []namesake) (*likeness, error) {
	theirs, err := a.Format.load(ctx, a.API, namesakes[0].ownerID, false, coveredBy(defined.entries))
	if err != nil {
		return nil, err
	}
	marks, err := a.marksOf(ctx, lo.Keys(theirs.byID))
	if err != nil {
		return nil, err
	}
	like := &likeness{namesakes: namesakes, state: theirs, batch: map[string]bool{}}
	like.entries = lo.CountBy(defined.entries, func(e *entry) bool { return !e.kind.ofInstallation })
	batches := map[string]bool{}
	for _, n := range namesakes {
		stored := theirs.find(n.entry)
		if stored == nil || stored.id != n.id {
			continue // Of several with one name, an entry means only one.
		}
		like.named++
		if mark := marks[n.id]; mark != nil {
			like.applied++
			batches[mark.Batch] = true
		}
		unchanged, err := n.entry.describes(stored)
		if err != nil {
			return nil, err
		}
		if unchanged {
			like.unchanged++
		}
	}
	for resourceID, mark := range marks {
		if batches[mark.Batch] {
			like.batch[resourceID] = true
		}
	}
	return like, nil
}

// describes reports whether a thing is as the entry says. Secrets cannot be read back, so their values do not count.
func (e *entry) describes(t *thing) (bool, error) {
	wanted, err := e.kind.describe(e.value)
	if err != nil {
		return false, err
	}
	stored, err := e.kind.describe(t.value)
	return wanted == stored, err
}
