package audience

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/ent"
	entdatabase "belfry/ent/database"
	"belfry/ent/notification"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/plainjson"
	"belfry/internal/run"
	"belfry/internal/target"
	"belfry/internal/target/uses"
	"belfry/internal/tmpl"
)

// A part keeps the row that it was made for. When it is restarted or resent, its address may have been corrected since.
// The corrected row is one that has no part of its own, and differs from the part's only in columns that recipients read.

// Restart is run.Service.Restart, which gives a part its corrected row.
func (s *Service) Restart(ctx context.Context, runID string) (*ent.Run, error) {
	old, err := s.Runs.Restartable(ctx, runID)
	if err != nil {
		return nil, err
	}
	row, err := s.corrected(ctx, old.Edges.Schedule, old)
	if err != nil {
		return nil, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Run, error) {
		restarted, err := s.Runs.Restart(ctx, tx, runID, row)
		if err != nil || row == nil {
			return restarted, err
		}
		return restarted, forgetRow(ctx, tx, old)
	})
}

// Readdress gives a part its corrected row, if there is one, before its message is sent again. The caller has checked the viewer's rights.
func (s *Service) Readdress(ctx context.Context, of *ent.Schedule, part *ent.Run) error {
	row, err := s.corrected(ctx, of, part)
	if err != nil || row == nil {
		return err
	}
	if err := s.refuseOthersReport(ctx, of, part, row); err != nil {
		return err
	}
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		if err := run.SetRow(ctx, tx, part, row); err != nil {
			return err
		}
		return forgetRow(ctx, tx, part)
	})
}

// refuseOthersReport refuses a new address that the report itself reads, as when a query selects the recipient's own rows.
func (s *Service) refuseOthersReport(ctx context.Context, of *ent.Schedule, part *ent.Run, row json.RawMessage) error {
	list := append(uses.InTemplates(of.Prompt), s.Kinds[of.TargetKind].Uses(target.RefOf(of))...)
	used, err := uses.NewSurvey(s.DB.Conn, s.DB.Read, nil).Expand(access.System(ctx), list)
	if err != nil {
		return err
	}
	for _, name := range used.Parameters() {
		now := gjson.GetBytes(row, name)
		if now.Exists() && now.String() != gjson.GetBytes(part.Parameters, name).String() {
			return apperr.Conflict("the report was made for another value of %s, so it must be made again", name)
		}
	}
	return nil
}

// forgetRow closes the alerts about a part's row as it was before its correction.
func forgetRow(ctx context.Context, tx *db.Tx, part *ent.Run) error {
	old := run.RowKey(part)
	return alert.ResolveRows(ctx, tx, part.ScheduleID, func(_, row string) bool { return row == old })
}

// corrected returns the row that has taken the place of a part's. It is nil if the row is unchanged or gone, and for a run that is no part.
func (s *Service) corrected(ctx context.Context, of *ent.Schedule, part *ent.Run) (json.RawMessage, error) {
	if part.ParentID == "" || !run.HasAudience(of) {
		return nil, nil
	}
	system := access.System(ctx)
	addressColumns, err := s.addressColumns(system, of)
	if err != nil || len(addressColumns) == 0 {
		return nil, err
	}
	parent, err := s.DB.Read.Run.Get(system, part.ParentID)
	if err != nil {
		return nil, err
	}
	rows, err := s.rowsNow(ctx, of, parent, part)
	if err != nil {
		return nil, err
	}
	siblings, err := s.DB.Read.Run.Query().Where(run.PartsOf(part.ScheduleID, part.ScheduledAt, parent.ID)).
		Select(entrun.FieldParameters).All(run.AsStored(system))
	if err != nil {
		return nil, err
	}
	// Rows are compared as their parts read them, with the run's parameters beneath.
	whole := func(row []byte) string { return string(target.Overlay(parent.Parameters, row)) }
	now := lo.Map(rows, func(row gjson.Result, _ int) string { return whole([]byte(row.Raw)) })
	then := lo.Map(siblings, func(sibling *ent.Run, _ int) string { return whole(sibling.Parameters) })
	place, err := successor(string(part.Parameters), then, now, addressColumns)
	if err != nil || place < 0 {
		return nil, err
	}
	return json.RawMessage(rows[place].Raw), nil
}

// successor finds the place, among the rows of now, of the one that has replaced a row of then. It is -1 if none has.
func successor(row string, then, now, addressColumns []string) (int, error) {
	keyOf := func(row string, _ int) string { return run.KeyOf([]byte(row)) }
	blank := plainjson.Encode(lo.Associate(addressColumns, func(name string) (string, string) { return name, "" }))
	unaddressed := func(row string) string { return run.KeyOf(target.Overlay([]byte(row), blank)) }
	report := unaddressed(row)
	sameReport := func(other string, _ int) bool { return unaddressed(other) == report }

	gone, added := lo.Difference(lo.Map(lo.Filter(then, sameReport), keyOf), lo.Map(lo.Filter(now, sameReport), keyOf))
	switch {
	case !slices.Contains(gone, keyOf(row, 0)) || len(added) == 0:
		return -1, nil
	case len(added) > len(gone):
		return -1, apperr.Conflict("several rows of the audience could be this one; use Run now for the one that you mean")
	}
	// Where several rows of the same report were corrected, each of their parts takes the next new one.
	return slices.Index(lo.Map(now, keyOf), added[0]), nil
}

// addressColumns names the parameters that a schedule's recipients read.
func (s *Service) addressColumns(ctx context.Context, of *ent.Schedule) ([]string, error) {
	notifications, err := s.DB.Read.Notification.Query().Where(notification.ScheduleID(of.ID)).All(ctx)
	recipients := lo.FlatMap(notifications, func(n *ent.Notification, _ int) []string { return n.Recipients })
	return tmpl.Below("params", recipients...), err
}

// rowsNow reads the audience as its owner, with the dates and parameters of a parent. It returns no rows where
// the rule of package private would not let the part have them.
func (s *Service) rowsNow(ctx context.Context, of *ent.Schedule, parent, part *ent.Run) ([]gjson.Result, error) {
	if part.Private && (of.SteeredBy != "" || !access.SpeaksFor(ctx, of.OwnerID)) {
		return nil, nil
	}
	if of.AudienceQuery == "" {
		return distinct(of.AudienceRows), nil
	}
	system := access.System(ctx)
	isPrivate, err := s.DB.Read.Database.Query().Where(entdatabase.ID(of.AudienceDatabaseID), entdatabase.Private(true)).Exist(system)
	if err != nil || isPrivate && !part.Private {
		return nil, err
	}
	owners, err := access.Viewers(system, s.DB.Read, of.OwnerID)
	if err != nil {
		return nil, err
	}
	if err := access.MaySchedule(owners[of.OwnerID]); err != nil {
		return nil, err
	}
	list, err := s.QueryNow(access.As(ctx, owners[of.OwnerID]), of, parent)
	if err == nil {
		list, err = checkRows("row", list)
	}
	if apperr.As(err) != nil {
		return nil, apperr.Conflict("The audience cannot be read: %v", err)
	}
	return distinct(list), err
}
