package uses

import (
	"context"

	"belfry/ent"
	"belfry/ent/database"
	"belfry/internal/access/ownable"
	"belfry/internal/i18n"
)

// Shared is a stored thing that the schedule's owner must be able to read.
type Shared struct {
	ID string
	// Missing is what to say when they cannot.
	Missing i18n.Text
}

// StoredID implements Stored.
func (t Shared) StoredID() string { return t.ID }

// Check implements Use.
func (t Shared) Check(ctx context.Context, s *Survey) (i18n.Text, error) {
	readable, err := ownable.Readable(ctx, s.Client, t.ID)
	if err != nil || readable {
		return "", err
	}
	return t.Missing, nil
}

// Database is the use of a database.
func Database(id string) Shared {
	return Shared{ID: id, Missing: i18n.Say("A database is deleted, or not shared with the schedule's owner.")}
}

// Leader is the use of a schedule that another follows or waits for.
func Leader(id string) Shared {
	return Shared{ID: id, Missing: i18n.Say("The schedule that it follows is deleted, or no longer shared with its owner.")}
}

// Optional is a stored thing whose loss is no obstacle by itself, such as the model that summarises a dashboard.
type Optional struct{ ID string }

// StoredID implements Stored.
func (t Optional) StoredID() string { return t.ID }

// Check implements Use.
func (Optional) Check(context.Context, *Survey) (i18n.Text, error) { return "", nil }

// Broken is a target that runs for nobody, such as one whose stored settings cannot be read.
type Broken struct{ Why i18n.Text }

// Check implements Use.
func (b Broken) Check(context.Context, *Survey) (i18n.Text, error) { return b.Why, nil }

// Query returns what an SQL query uses: its database, the tables that it reads, and its variables.
func Query(databaseID, sql string) []Use {
	return append([]Use{Database(databaseID), tablesOf{databaseID: databaseID, sql: sql}}, InTemplates(sql)...)
}

// tablesOf is the tables and columns that a query reads.
// Only uploaded tables are checked, because a check never calls an outside database.
type tablesOf struct{ databaseID, sql string }

func (t tablesOf) Check(ctx context.Context, s *Survey) (i18n.Text, error) {
	row, err := s.Client.Database.Get(ctx, t.databaseID)
	if err != nil {
		// The use of the database itself reports that it is missing.
		return "", ent.MaskNotFound(err)
	}
	if row.Kind != database.KindUPLOAD {
		return "", nil
	}
	return s.lacksOf(ctx, row, t.sql), nil
}

// AdminsTrust is the use of a right that comes from an admin having saved the target.
type AdminsTrust struct {
	// AwaitsApproval is what to say while someone else's edit suspends the right. Whoever knows of that edit puts a Broken in its place.
	AwaitsApproval i18n.Text
	// NotCopied is what to say of a copy for someone who is no admin, which does not have the right.
	NotCopied i18n.Text
}

// Check implements Use.
func (AdminsTrust) Check(context.Context, *Survey) (i18n.Text, error) { return "", nil }
