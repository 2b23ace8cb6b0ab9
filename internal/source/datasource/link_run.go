package datasource

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"unicode"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/database"
	"belfry/ent/heldcopy"
	"belfry/ent/linkedtable"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/source/catalog"
	"belfry/internal/source/linked"
	"belfry/internal/source/sqlread"
	"belfry/internal/source/tabular"
	"belfry/internal/target"
)

// A run sees one version of each linked table, also after a retry or a wait: its first query holds the file that has that version,
// and its later queries read the same file, whatever other runs have refreshed since.

// namedIn returns the links whose names a query has. Uploaded tables have no views, so it can read no others.
func namedIn(query string, links []*ent.LinkedTable) []*ent.LinkedTable {
	if len(links) == 0 {
		return nil
	}
	words := lo.Keyify(strings.FieldsFunc(strings.ToLower(query), func(r rune) bool {
		return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
	}))
	return lo.Filter(links, func(link *ent.LinkedTable, _ int) bool { return lo.HasKey(words, link.Name) })
}

// withFirstCopies is for a query outside any run, which takes the copies as they are. It reads only the sources that have none.
func (s *Service) withFirstCopies(ctx context.Context, row *ent.Database, query string) (*ent.Database, error) {
	links, err := s.linksOf(ctx, row)
	if err != nil {
		return nil, err
	}
	unread := lo.Filter(namedIn(query, links), func(link *ent.LinkedTable, _ int) bool { return link.Digest == "" })
	if len(unread) == 0 {
		return row, nil
	}
	for _, link := range unread {
		if err := s.refresh(ctx, link, refreshWish{maxAge: link.MaxAge}); err != nil {
			return nil, asRefusal(err)
		}
	}
	return s.Get(ctx, row.ID)
}

// linkReads is what one attempt knows of linked tables.
type linkReads struct {
	// The lock makes the panels of a dashboard, which are filled side by side, agree on one version.
	sync.Mutex
	// failed has the outcome of each link that could not be refreshed, so that its source is asked once.
	failed map[string]error
}

// asRunReads returns a database with the file that a run's query is to read, after refreshing what is too old.
func (s *Service) asRunReads(ctx context.Context, a *target.Attempt, row *ent.Database, query string) (*ent.Database, error) {
	links, err := s.linksOf(ctx, row)
	if err != nil {
		return nil, err
	}
	return s.withHeldFile(ctx, a, row, namedIn(query, links))
}

// asAgentReads is asRunReads for all the tables that a model is shown, since their catalog already tells it of their rows.
func (s *Service) asAgentReads(ctx context.Context, a *target.Attempt, row *ent.Database) (*ent.Database, error) {
	links, err := s.linksOf(ctx, row)
	if err != nil {
		return nil, err
	}
	shown := lo.Filter(links, func(link *ent.LinkedTable, _ int) bool {
		return catalog.IsChosen(sqlread.Quote(sqlread.SQLite, link.Name), row.Tables)
	})
	return s.withHeldFile(ctx, a, row, shown)
}

func (s *Service) withHeldFile(ctx context.Context, a *target.Attempt, row *ent.Database, links []*ent.LinkedTable) (*ent.Database, error) {
	if len(links) == 0 {
		return row, nil
	}
	held, err := s.holdFresh(access.System(ctx), a, row, links)
	if err != nil {
		return nil, endsRun(ctx, err)
	}
	pinned := *row
	pinned.FileID = held.FileID
	return &pinned, nil
}

// endsRun makes a failure of any error. An agent would be shown another kind as its own mistake, and might answer without the table.
func endsRun(ctx context.Context, err error) error {
	_, isFailure := errors.AsType[*target.Failure](err)
	if isFailure || ctx.Err() != nil || errors.Is(err, target.ErrLeaseLost) {
		return err
	}
	return target.Transient(linked.Unreadable, 0, "%v", err)
}

func (s *Service) holdFresh(ctx context.Context, a *target.Attempt, row *ent.Database, links []*ent.LinkedTable) (*ent.HeldCopy, error) {
	reads := target.State[linkReads](a)
	reads.Lock()
	defer reads.Unlock()
	held, err := db.OrNil(s.db.Read.HeldCopy.Query().Where(heldcopy.RunID(a.Run.ID), heldcopy.DatabaseID(row.ID)).Only(ctx))
	if err != nil {
		return nil, err
	}
	if held == nil {
		held = &ent.HeldCopy{RunID: a.Run.ID, DatabaseID: row.ID}
	}
	var added []string
	for _, link := range links {
		if lo.HasKey(held.Digests, link.Name) {
			continue
		}
		if err := reads.failed[link.ID]; err != nil {
			return nil, err
		}
		if err := s.refresh(ctx, link, refreshWish{maxAge: link.MaxAge}); err != nil {
			reads.failed = lo.Assign(reads.failed, map[string]error{link.ID: err})
			return nil, err
		}
		added = append(added, link.Name)
	}
	if len(added) == 0 {
		return held, nil
	}
	next, err := s.holdMore(ctx, a, held, added)
	if err != nil || next.FileID == held.FileID {
		return next, err
	}
	return next, s.forget(ctx, held.FileID)
}

// holdMore adds the present version of some tables to what a run holds.
func (s *Service) holdMore(ctx context.Context, a *target.Attempt, held *ent.HeldCopy, added []string) (*ent.HeldCopy, error) {
	var next *ent.HeldCopy
	var movedOn bool
	err := a.Write(ctx, func(ctx context.Context, tx *db.Tx) error {
		fileID, present, err := presentVersions(ctx, tx, held.DatabaseID)
		if err != nil {
			return err
		}
		next = &ent.HeldCopy{RunID: held.RunID, DatabaseID: held.DatabaseID, FileID: fileID}
		next.Digests = lo.Assign(held.Digests, lo.PickByKeys(present, added))
		movedOn = !maps.Equal(next.Digests, lo.PickByKeys(present, lo.Keys(next.Digests)))
		if movedOn {
			return nil
		}
		return saveHeld(ctx, tx, next)
	})
	if err != nil || !movedOn {
		return next, err
	}
	// A table that the run has read was refreshed since. The run gets a file of its own, with that table as it was.
	next.FileID, err = s.combine(ctx, held.FileID, next.FileID, added)
	if err != nil {
		return nil, err
	}
	return next, a.Write(ctx, func(ctx context.Context, tx *db.Tx) error { return saveHeld(ctx, tx, next) })
}

// presentVersions returns a database's file, and the digest of each linked table in it. No refresh can replace them until tx ends.
func presentVersions(ctx context.Context, tx *db.Tx, databaseID string) (fileID string, digests map[string]string, err error) {
	if err := tx.Lock(ctx, database.Table, databaseID); err != nil {
		return "", nil, err
	}
	row, err := tx.Database.Get(ctx, databaseID)
	if err != nil {
		return "", nil, err
	}
	links, err := tx.LinkedTable.Query().Where(linkedtable.DatabaseID(databaseID)).All(ctx)
	return row.FileID, lo.Associate(links, func(link *ent.LinkedTable) (string, string) { return link.Name, link.Digest }), err
}

func saveHeld(ctx context.Context, tx *db.Tx, held *ent.HeldCopy) error {
	if _, err := tx.HeldCopy.Delete().Where(heldcopy.RunID(held.RunID), heldcopy.DatabaseID(held.DatabaseID)).Exec(ctx); err != nil {
		return err
	}
	return tx.HeldCopy.Create().SetRunID(held.RunID).SetDatabaseID(held.DatabaseID).SetFileID(held.FileID).SetDigests(held.Digests).Exec(ctx)
}

// combine stores a copy of one file with some tables of another, and returns its id.
func (s *Service) combine(ctx context.Context, baseID, otherID string, tables []string) (fileID string, err error) {
	err = s.onCopy(ctx, otherID, func(other string) error {
		fileID, err = s.storeChanged(ctx, baseID, func(path string) error {
			for _, table := range tables {
				if err := tabular.Copy(ctx, path, other, table); err != nil {
					return err
				}
			}
			return nil
		})
		return err
	})
	return fileID, err
}

// ReleaseHeld lets go of the files that ended runs held, and returns the number of holds.
func (s *Service) ReleaseHeld(ctx context.Context) (int, error) {
	fileIDs, err := db.Get(ctx, s.db, func(tx *db.Tx) ([]string, error) {
		return tx.Strings(ctx, `DELETE FROM held_copies
			WHERE EXISTS (SELECT 1 FROM runs WHERE runs.id = held_copies.run_id AND finished_at IS NOT NULL) RETURNING file_id`)
	})
	if err != nil || len(fileIDs) == 0 {
		return 0, err
	}
	return len(fileIDs), errors.Join(s.files.Release(ctx, lo.Uniq(fileIDs)...), s.cache.prune(ctx))
}
