package datasource

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"belfry/ent"
	"belfry/ent/database"
	"belfry/ent/linkedtable"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/source/linked"
)

// A linked table lives in a database of uploaded tables, and is read anew from its source.
//
// The source is read with the rights of the database's owner, whoever's run asks. So only that owner and admins may set or see it,
// and everyone else gets the rows alone. link_edit.go saves a link, link_refresh.go reads it anew, and link_run.go gives it to runs.

const ownerDisabled = "The owner of a database with linked tables is disabled."

// The three functions below read what only this package writes, so they cannot fail.

// sourceOf returns a link's source without its secrets.
func sourceOf(link *ent.LinkedTable) *linked.Source {
	source := &linked.Source{Trusted: link.Trusted}
	_ = json.Unmarshal(link.Source, source)
	return source
}

func optionsOf(link *ent.LinkedTable) *api.LinkOptions {
	options := &api.LinkOptions{}
	_ = json.Unmarshal(link.Options, options)
	return options
}

func layoutOf(link *ent.LinkedTable) (layout linked.Layout) {
	_ = json.Unmarshal(link.Layout, &layout)
	return layout
}

// linksOf returns the links of a database that the caller has checked, by name.
func (s *Service) linksOf(ctx context.Context, row *ent.Database) ([]*ent.LinkedTable, error) {
	if row.Kind != database.KindUPLOAD {
		return nil, nil
	}
	return db.Once(access.System(ctx), s.db, "links of "+row.ID, func(ctx context.Context) ([]*ent.LinkedTable, error) {
		return s.db.Read.LinkedTable.Query().Where(linkedtable.DatabaseID(row.ID)).Order(linkedtable.ByName()).All(ctx)
	})
}

// LinkedTables returns the linked tables of a database that the viewer may read.
func (s *Service) LinkedTables(ctx context.Context, row *ent.Database) ([]*api.LinkedTable, error) {
	links, err := s.linksOf(ctx, row)
	shown := make([]*api.LinkedTable, len(links))
	for i, link := range links {
		shown[i] = showLink(ctx, row, link)
	}
	return shown, err
}

// OwnLinkedTables returns the linked tables of the viewer's databases, and for an admin all.
func (s *Service) OwnLinkedTables(ctx context.Context) ([]*api.LinkedTable, error) {
	viewer, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	query := s.db.Read.LinkedTable.Query().WithDatabase().Order(linkedtable.ByID())
	if !viewer.Admin {
		query.Where(linkedtable.HasDatabaseWith(database.OwnerID(viewer.ID)))
	}
	links, err := query.All(ctx)
	var shown []*api.LinkedTable
	for _, link := range links {
		// A database may be deleted between the two reads.
		if link.Edges.Database != nil {
			shown = append(shown, showLink(ctx, link.Edges.Database, link))
		}
	}
	return shown, err
}

func showLink(ctx context.Context, row *ent.Database, link *ent.LinkedTable) *api.LinkedTable {
	shown := &api.LinkedTable{
		ID: link.ID, Name: link.Name, DatabaseID: row.ID, Private: row.Private,
		MaxAge: link.MaxAge, Options: optionsOf(link),
		Rows: link.RowCount, Notes: layoutOf(link).Notes, ReadAt: link.ReadAt, DataAsOf: link.DataAsOf,
		Problem: api.NilIfZero(link.Problem), FailedAt: link.FailedAt, ColumnsChanged: link.ColumnsChanged,
	}
	// Whoever has a Sheet's link can read all of its tabs, and may be able to edit them.
	if !access.SpeaksFor(ctx, row.OwnerID) {
		return shown
	}
	source := sourceOf(link)
	shown.CanEdit = !access.From(ctx).ReadOnly
	shown.URL = api.NilIfZero(source.URL)
	shown.ScheduleID = api.NilIfZero(source.ScheduleID)
	shown.File = api.NilIfZero(source.File)
	for _, header := range source.Headers {
		one := &api.FlowHeader{Name: header.Name, Value: &header.Value}
		if header.Secret {
			one = &api.FlowHeader{Name: header.Name, Secret: new(true)}
		}
		shown.Headers = append(shown.Headers, one)
	}
	return shown
}

// isFresh reports whether a link's copy will do for someone who asked at a given time. After a failure none does, however young.
func isFresh(link *ent.LinkedTable, asked time.Time, maxAge time.Duration) bool {
	return link.ReadAt != nil && link.FailedAt == nil && !link.Edited && !link.ReadAt.Before(asked.Add(-maxAge))
}

func isLinked(links []*ent.LinkedTable, name string) bool {
	return slices.ContainsFunc(links, func(link *ent.LinkedTable) bool { return link.Name == name })
}
