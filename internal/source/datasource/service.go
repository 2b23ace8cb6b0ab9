// Package datasource keeps the databases that agents, flows and dashboards read:
// outside ones by their address, and uploaded tables as a stored SQLite file.
package datasource

import (
	"context"
	"errors"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"belfry/ent"
	"belfry/ent/database"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/private"
	"belfry/internal/secret"
	"belfry/internal/source/linked"
	"belfry/internal/source/sqlread"
	"belfry/internal/source/upload"
	"belfry/internal/target"
)

const (
	maxDescription = 10_000
	// checkTimeout is how long saving waits to learn whether an address is refused.
	checkTimeout = 3 * time.Second
)

// Service manages and queries databases.
type Service struct {
	// Sources fetches the files of linked tables. It is set before the server starts.
	Sources *linked.Fetcher

	// kinds tells which schedules use a source that becomes private.
	kinds target.Kinds
	// lacking caches the answers of Lacks.
	lacking  *lru.Cache[compiledQuery, i18n.Text]
	catalogs *lru.Cache[string, keptCatalog]

	db           *db.DB
	box          *secret.Box
	files        upload.Store
	cache        *cache
	allowPrivate bool
	// imports bounds the imports that run at once on this instance.
	imports chan struct{}
}

// New returns a service that keeps its copies of uploaded tables in cacheDir.
func New(d *db.DB, box *secret.Box, cacheDir string, allowPrivate bool, kinds target.Kinds) *Service {
	files := upload.Store{DB: d}
	lacking, _ := lru.New[compiledQuery, i18n.Text](maxCompiled) // it fails only for a size below one
	catalogs, _ := lru.New[string, keptCatalog](keptCatalogs)
	return &Service{
		kinds: kinds, lacking: lacking, catalogs: catalogs,
		db: d, box: box, files: files, allowPrivate: allowPrivate,
		cache: &cache{dir: cacheDir, files: files}, imports: make(chan struct{}, 2),
	}
}

// Get returns a database that the viewer may read.
func (s *Service) Get(ctx context.Context, id string) (*ent.Database, error) {
	return access.ForRead(ctx, "database", func(ctx context.Context, id string) (*ent.Database, error) {
		return access.Shared(ctx, s.db, s.db.Read.Database.Get, id)
	}, id)
}

// List returns the databases that the viewer may read, by name.
func (s *Service) List(ctx context.Context, search string) ([]*ent.Database, error) {
	return s.db.Read.Database.Query().Where(database.NameContainsFold(db.Clean(search))).
		Order(db.ByName, database.ByID()).Limit(api.MaxPage).All(ctx)
}

// Create registers an outside database.
func (s *Service) Create(ctx context.Context, in api.CreateDatabaseInput) (*ent.Database, error) {
	viewer, err := access.Creator(ctx, ent.TypeDatabase)
	if err != nil {
		return nil, err
	}
	fill, err := s.fields(ctx, viewer, api.UpdateDatabaseInput{Name: &in.Name, URL: &in.URL, Description: in.Description, Private: in.Private, Tables: in.Tables, Notes: in.Notes})
	if err != nil {
		return nil, err
	}
	return db.Get(ctx, s.db, func(tx *db.Tx) (*ent.Database, error) {
		create := tx.Database.Create().SetOwnerID(viewer.ID)
		fill(create.Mutation())
		return create.Save(ctx)
	})
}

// Update edits a database.
func (s *Service) Update(ctx context.Context, id string, in api.UpdateDatabaseInput) (*ent.Database, error) {
	row, err := access.ForWrite(ctx, "database", s.db.Read.Database.Get, id)
	if err != nil {
		return nil, err
	}
	viewer := access.From(ctx)
	switch {
	case (in.URL != nil || api.Or(in.Private, row.Private) != row.Private) && !viewer.Admin && viewer.ID != row.OwnerID:
		return nil, apperr.Forbidden("only the owner or an admin may change a database's address or whether it is private")
	case in.URL != nil && row.Kind == database.KindUPLOAD:
		return nil, apperr.Invalid("url", "a database of uploaded tables has no address")
	}
	fill, err := s.fields(ctx, viewer, in)
	if err != nil {
		return nil, err
	}
	return db.Get(ctx, s.db, func(tx *db.Tx) (*ent.Database, error) {
		update := tx.Database.UpdateOneID(id)
		fill(update.Mutation())
		saved, err := update.Save(ctx)
		if err == nil && saved.Private && !row.Private {
			err = private.Hide(ctx, tx, s.kinds, id)
		}
		return saved, err
	})
}

// fields checks the given fields, and returns a function that sets them.
func (s *Service) fields(ctx context.Context, viewer *access.Viewer, in api.UpdateDatabaseInput) (func(*ent.DatabaseMutation), error) {
	var (
		name    string
		address *sqlread.Address
		err     error
	)
	if in.Name != nil {
		name, err = apperr.Name("name", *in.Name)
		if err != nil {
			return nil, err
		}
	}
	if err := apperr.Text("description", api.Or(in.Description, ""), maxDescription); err != nil {
		return nil, err
	}
	patterns, err := checkPatterns(in.Tables)
	if err != nil {
		return nil, err
	}
	notes, err := checkNotes(in.Notes)
	if err != nil {
		return nil, err
	}
	if in.URL != nil {
		address, err = s.vet(ctx, *in.URL, viewer.Admin)
		if err != nil {
			return nil, err
		}
	}
	return func(m *ent.DatabaseMutation) {
		if in.Name != nil {
			m.SetName(name)
		}
		if in.Description != nil {
			m.SetDescription(*in.Description)
		}
		if in.Tables != nil {
			m.SetTables(patterns)
		}
		if in.Notes != nil {
			m.SetNotes(notes)
		}
		if in.Private != nil {
			m.SetPrivate(*in.Private)
		}
		if address != nil {
			m.SetKind(database.Kind(address.Kind))
			m.SetAddress(address.String())
			m.SetURLSealed(s.box.Seal([]byte(*in.URL)))
			m.SetTrusted(viewer.Admin)
		}
	}, nil
}

// vet refuses an address that can never be used. One that is merely down passes: every use is checked again.
func (s *Service) vet(ctx context.Context, url string, trusted bool) (*sqlread.Address, error) {
	address, err := sqlread.Parse(url, s.reach(trusted))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if err := address.Check(ctx); errors.Is(err, sqlread.ErrRefused) {
		return nil, err
	}
	return address, nil
}

func (s *Service) reach(trusted bool) sqlread.Reach {
	switch {
	case trusted:
		return sqlread.Server
	case s.allowPrivate:
		return sqlread.PrivateHosts
	}
	return sqlread.Public
}

// Delete forgets a database, and deletes its uploaded tables.
func (s *Service) Delete(ctx context.Context, id string) error {
	row, err := access.ForWrite(ctx, "database", s.db.Read.Database.Get, id)
	if err != nil {
		return err
	}
	if err := s.db.Tx(ctx, func(tx *db.Tx) error { return tx.Database.DeleteOneID(id).Exec(ctx) }); err != nil {
		return err
	}
	return s.forget(ctx, row.FileID)
}

// Editable narrows ids to the databases that the viewer may change.
func (s *Service) Editable(ctx context.Context, ids []string) ([]string, error) {
	return s.db.Read.Database.Query().Where(db.IDIn(ids)).IDs(access.Writable(ctx))
}
