// Package revision keeps the versions of a schedule that edits replaced, compares them and brings them back.
package revision

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"time"

	"belfry/ent"
	"belfry/ent/notification"
	entrevision "belfry/ent/revision"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/id"
	"belfry/internal/schedule"
	"belfry/internal/secret"
)

// Service is safe for several goroutines.
type Service struct {
	DB        *db.DB
	Box       *secret.Box
	Schedules *schedule.Service
}

// snapshot is what a revision holds, sealed.
type snapshot struct {
	Definition *api.CreateScheduleInput
	// Addresses are the direct URLs, by the id of their notification.
	Addresses map[string]string
}

// Extension stores the version that an edit replaces. A new schedule costs it nothing.
func (s *Service) Extension() schedule.Extension {
	return schedule.Extension{Prepare: func(ctx context.Context, tx *db.Tx, e schedule.Edit) error {
		if e.Old == nil {
			return nil
		}
		old, err := s.take(ctx, tx.Client, e.Old)
		if err != nil {
			return err
		}
		encoded, err := json.Marshal(old)
		if err != nil {
			return err
		}
		return tx.Revision.Create().SetScheduleID(e.Old.ID).SetNumber(e.Old.Version).SetAuthorID(e.Old.EditedBy).
			SetDefinitionSealed(s.Box.Seal(encoded)).Exec(access.System(ctx))
	}}
}

// take makes the snapshot of a schedule as it stands.
func (s *Service) take(ctx context.Context, c *ent.Client, row *ent.Schedule) (*snapshot, error) {
	ctx = access.System(ctx)
	definition, err := s.Schedules.Definition(ctx, c, row)
	if err != nil {
		return nil, err
	}
	definition.Paused = nil
	taken := &snapshot{Definition: definition, Addresses: map[string]string{}}
	if len(definition.Notifications) == 0 {
		return taken, nil
	}
	direct, err := c.Notification.Query().Where(notification.ScheduleID(row.ID), notification.ChannelIDIsNil()).All(ctx)
	for _, n := range direct {
		// An address that no longer opens must not stop the edit that repairs it.
		if address, err := s.Box.Open(n.URLSealed); err == nil {
			taken.Addresses[n.ID] = string(address)
		}
	}
	return taken, err
}

func (s *Service) open(row *ent.Revision) (*snapshot, error) {
	encoded, err := s.Box.Open(row.DefinitionSealed)
	if err != nil {
		return nil, err
	}
	var stored snapshot
	if err := json.Unmarshal(encoded, &stored); err != nil {
		return nil, err
	}
	stored.migrate()
	return &stored, nil
}

// migrate does for a version in format 0.1, which has no autoResume, what the migrations did for its schedule.
// They could not, as versions are sealed.
func (s *snapshot) migrate() {
	policy := s.Definition.Policy
	if policy.AutoResume != nil {
		return
	}
	policy.AutoResume = new(true)
	if s.Definition.Trigger.Event != nil && *policy.Overlap == entschedule.OverlapSKIP {
		policy.Overlap = new(entschedule.OverlapQUEUE)
	}
}

// public is the definition as every reader of the schedule may see it: of a direct URL, only the host.
func (s *snapshot) public() any {
	for _, n := range s.Definition.Notifications {
		if u, err := url.Parse(s.Addresses[api.Or(n.ID, "")]); err == nil && u.Host != "" {
			n.URL = new(u.Hostname() + "/…")
		}
		n.ID = nil
	}
	return api.Plain(s.Definition)
}

// Versions returns a schedule's versions, newest first, each with what it changed.
func (s *Service) Versions(ctx context.Context, row *ent.Schedule, first, before *int) ([]*api.ScheduleVersion, error) {
	size, err := api.PageSize(first)
	if err != nil {
		return nil, err
	}
	newest := min(row.Version, api.Or(before, row.Version+1)-1)
	if size == 0 || newest < 1 {
		return nil, nil
	}
	// One more than is listed: a version begins when the one before is replaced, and is compared with it.
	rows, err := s.DB.Read.Revision.Query().Where(entrevision.ScheduleID(row.ID), entrevision.NumberLTE(newest), entrevision.NumberGTE(newest-size)).
		Order(entrevision.ByNumber()).All(ctx)
	if err != nil {
		return nil, err
	}
	var versions []*api.ScheduleVersion
	var authors []string
	var previous any
	began := row.CreatedAt
	add := func(number int, author string, taken *snapshot) (err error) {
		definition := taken.public()
		v := &api.ScheduleVersion{Number: number, CreatedAt: began}
		if previous != nil {
			v.Changes = Diff(previous, definition)
		}
		previous = definition
		if number > newest-size {
			v.Definition, err = json.Marshal(definition)
			versions, authors = append(versions, v), append(authors, author)
		}
		return err
	}
	for _, stored := range rows {
		taken, err := s.open(stored)
		if err == nil {
			err = add(stored.Number, stored.AuthorID, taken)
		}
		if err != nil {
			return nil, err
		}
		began = stored.CreatedAt
	}
	if newest == row.Version && (len(rows) == 0 || rows[len(rows)-1].Number < newest) {
		taken, err := s.take(ctx, s.DB.Read, row)
		if err == nil {
			err = add(row.Version, row.EditedBy, taken)
		}
		if err != nil {
			return nil, err
		}
	}
	users, err := s.DB.Read.User.Query().Where(db.IDIn(authors)).All(ctx)
	for i, v := range versions {
		if at := slices.IndexFunc(users, func(u *ent.User) bool { return u.ID == authors[i] }); at >= 0 {
			v.Author = users[at]
		}
	}
	slices.Reverse(versions)
	return versions, err
}

// Restore saves an earlier version as a new one. It is an edit like any other, with the viewer's rights.
func (s *Service) Restore(ctx context.Context, scheduleID string, number int, expected *int) (*ent.Schedule, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Schedule, error) {
		if err := tx.Lock(ctx, entschedule.Table, scheduleID); err != nil {
			return nil, err
		}
		row, err := access.ForWrite(ctx, "schedule", tx.Schedule.Get, scheduleID)
		if err != nil {
			return nil, err
		}
		stored, err := tx.Revision.Query().Where(entrevision.ScheduleID(row.ID), entrevision.Number(number)).Only(ctx)
		if ent.IsNotFound(err) {
			return nil, apperr.Invalid("version", "is not an earlier version of this schedule, which is at version %d", row.Version)
		} else if err != nil {
			return nil, err
		}
		wanted, err := s.open(stored)
		if err != nil {
			return nil, err
		}
		present, err := s.take(ctx, tx.Client, row)
		if err != nil {
			return nil, err
		}
		in := wanted.replacing(present)
		channels, err := tx.Channel.Query().IDs(access.System(ctx))
		in.ExpectedVersion = expected
		if err != nil {
			return nil, err
		}
		// A channel that is deleted cannot come back.
		in.Notifications = slices.DeleteFunc(in.Notifications, func(n *api.NotificationInput) bool {
			return n.ChannelID != nil && !slices.Contains(channels, *n.ChannelID)
		})
		return s.Schedules.Update(tx.Context(ctx), row.ID, in)
	})
}

// replacing is the edit that turns present into s. Attached files stay, since a removed one is gone.
func (s *snapshot) replacing(present *snapshot) *api.UpdateScheduleInput {
	in := schedule.AsUpdate(s.Definition)
	// An empty list was not stored, and a missing one would keep the present value.
	in.Tags = append([]string{}, in.Tags...)
	in.Notifications = append([]*api.NotificationInput{}, in.Notifications...)
	in.DocumentIds = nil
	for _, n := range in.Notifications {
		if id := api.Or(n.ID, ""); s.Addresses[id] != present.Addresses[id] {
			n.URL = api.NilIfZero(s.Addresses[id])
		}
	}
	return in
}

// Purge deletes the versions of schedules that were replaced longer ago than keep, and returns their number.
func (s *Service) Purge(ctx context.Context, keep time.Duration) (int, error) {
	return s.DB.Purge(ctx, entrevision.Table, "SELECT id FROM revisions WHERE id < $1", id.At("rev", time.Now().Add(-keep)))
}
