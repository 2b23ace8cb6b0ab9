package schedule

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/target"
	"belfry/internal/target/uses"
	"belfry/internal/trigger"
)

// declared lists what a schedule's own row uses: its target, its leaders, its audience and its templates.
func declared(kinds target.Kinds, row *ent.Schedule) uses.List {
	var list uses.List
	if kind := kinds[row.TargetKind]; kind != nil {
		list = append(list, kind.Uses(target.RefOf(row))...)
	}
	for i, use := range list {
		if trust, ok := use.(uses.AdminsTrust); ok && row.SteeredBy != "" {
			list[i] = uses.Broken{Why: trust.AwaitsApproval}
		}
	}
	if _, leaderID, follows := trigger.RunEvent(row.EventName); follows && leaderID != "" {
		list = append(list, uses.Leader(leaderID))
	}
	for _, leaderID := range row.AfterScheduleIds {
		list = append(list, uses.Leader(leaderID))
	}
	if row.AudienceDatabaseID != "" {
		list = append(list, uses.Query(row.AudienceDatabaseID, row.AudienceQuery)...)
	}
	return append(list, uses.InTemplates(row.Prompt, row.TitleTemplate)...)
}

// Uses lists all that a stored schedule uses, at any depth.
func Uses(ctx context.Context, conn db.Conn, c *ent.Client, kinds target.Kinds, row *ent.Schedule) (uses.List, error) {
	if kinds[row.TargetKind] == nil {
		return nil, fmt.Errorf("the kind of target %s is unknown", row.TargetKind)
	}
	notified, err := notificationUses(ctx, conn, []string{row.ID})
	if err != nil {
		return nil, err
	}
	return uses.NewSurvey(conn, c, nil).Expand(ctx, append(declared(kinds, row), notified[row.ID]...))
}

// notificationUses lists, by schedule, the variables that the stored notifications read.
func notificationUses(ctx context.Context, conn db.Conn, scheduleIDs []string) (map[string]uses.List, error) {
	type templates struct {
		scheduleID, subject, message string
		recipients                   []byte
	}
	fields := func(t *templates) []any { return []any{&t.scheduleID, &t.subject, &t.message, &t.recipients} }
	rows, err := db.Collect(ctx, conn, fields, `SELECT schedule_id, subject, message, CAST(recipients AS text) FROM notifications
		WHERE `+conn.In("schedule_id", "$1")+` AND subject || message || COALESCE(CAST(recipients AS text), '') LIKE '%{{%'
		ORDER BY schedule_id, position`, conn.List(scheduleIDs))
	lists := map[string]uses.List{}
	for _, t := range rows {
		lists[t.scheduleID] = slices.Concat(lists[t.scheduleID], uses.InTemplates(t.subject, t.message), uses.InSettings(t.recipients))
	}
	return lists, err
}

// usesOfEdit lists what a schedule will declare once an edit is stored, with its notifications.
func (c *Checker) usesOfEdit(ctx context.Context, e Edit) (uses.List, error) {
	list := append(declared(c.kinds, e.Schedule), inputUses(e.Input.Notifications)...)
	if e.Old == nil || e.Input.Notifications != nil {
		return list, nil
	}
	notified, err := notificationUses(ctx, c.conn, []string{e.Schedule.ID})
	return append(list, notified[e.Schedule.ID]...), err
}

// inputUses is notificationUses for notifications that are yet to be stored.
func inputUses(notifications []*api.NotificationInput) uses.List {
	var list uses.List
	for _, n := range notifications {
		list = append(list, uses.InTemplates(api.Or(n.Subject, ""), api.Or(n.Message, ""))...)
		list = append(list, uses.InTemplates(n.Recipients...)...)
	}
	return list
}

// selection is an SQL condition on schedules, with its arguments.
type selection struct {
	where string
	args  []any
}

var (
	allSchedules = []selection{{where: "true"}}
	// mayHaveLeader leaves out the schedules in which declared can find no leader.
	mayHaveLeader = []selection{{where: "event_name <> '' OR after_schedule_ids IS NOT NULL"}}
)

// withIDs selects schedules by their ids, at most scanBatch with one condition.
func withIDs(conn db.Conn, ids []string) []selection {
	var batches []selection
	for batch := range slices.Chunk(ids, scanBatch) {
		batches = append(batches, selection{where: conn.In("id", "$1"), args: []any{conn.List(batch)}})
	}
	return batches
}

// scanBatch is how many schedules scan reads with one query.
const scanBatch = 2000

// scan calls visit with each selected schedule and what it declares. The row has only the columns that bear on that.
func scan(ctx context.Context, conn db.Conn, kinds target.Kinds, selected []selection, visit visitor) error {
	for _, only := range selected {
		if err := scanSelection(ctx, conn, kinds, only, visit); err != nil {
			return err
		}
	}
	return nil
}

type visitor func(row *ent.Schedule, list uses.List) error

func scanSelection(ctx context.Context, conn db.Conn, kinds target.Kinds, only selection, visit visitor) error {
	type scanned struct {
		ent.Schedule
		leaders []byte
	}
	fields := func(s *scanned) []any {
		return []any{
			&s.ID, &s.Name, &s.OwnerID, &s.State, &s.CreatedAt, &s.Obstacle, &s.SteeredBy, &s.SoleTokenID,
			&s.TargetKind, &s.TargetID, (*[]byte)(&s.TargetConfig), &s.TargetSealed,
			&s.EventName, &s.leaders, &s.AudienceDatabaseID, &s.AudienceQuery, &s.TitleTemplate, &s.Prompt,
			(*[]byte)(&s.Parameters), (*[]byte)(&s.AudienceRows),
		}
	}
	// A prompt can be long, and most name no variable.
	query := fmt.Sprintf(`SELECT id, name, owner_id, state, created_at, obstacle, steered_by, sole_token_id,
			target_kind, target_id, CAST(target_config AS text), target_sealed,
			event_name, CAST(after_schedule_ids AS text), audience_database_id, audience_query, title_template,
			CASE WHEN prompt LIKE '%%{{%%vars%%' OR prompt LIKE '%%{{%%params%%' THEN prompt ELSE '' END,
			CAST(parameters AS text), CAST(audience_rows AS text)
		FROM schedules WHERE (%s) AND id > $%d ORDER BY id LIMIT %d`, only.where, len(only.args)+1, scanBatch)
	lastID := ""
	for {
		rows, err := db.Collect(ctx, conn, fields, query, append(slices.Clone(only.args), lastID)...)
		if err != nil || len(rows) == 0 {
			return err
		}
		ids := make([]string, len(rows))
		for i := range rows {
			ids[i] = rows[i].ID
		}
		notified, err := notificationUses(ctx, conn, ids)
		if err != nil {
			return err
		}
		for i := range rows {
			row := &rows[i].Schedule
			if len(rows[i].leaders) > 0 {
				if err := json.Unmarshal(rows[i].leaders, &row.AfterScheduleIds); err != nil {
					return err
				}
			}
			if err := visit(row, append(declared(kinds, row), notified[row.ID]...)); err != nil {
				return err
			}
		}
		if len(rows) < scanBatch {
			return nil
		}
		lastID = ids[len(ids)-1]
	}
}

// Using returns the ids of the schedules that use any of some stored things, at any depth.
func Using(ctx context.Context, conn db.Conn, c *ent.Client, kinds target.Kinds, thingIDs ...string) ([]string, error) {
	return matching(ctx, conn, c, kinds, func(all uses.List) bool { return lo.Some(all.IDs(), thingIDs) })
}

// matching returns the ids of the schedules whose whole list passes a test.
func matching(ctx context.Context, conn db.Conn, c *ent.Client, kinds target.Kinds, passes func(all uses.List) bool) ([]string, error) {
	survey := uses.NewSurvey(conn, c, nil)
	var ids []string
	err := scan(ctx, conn, kinds, allSchedules, func(row *ent.Schedule, list uses.List) error {
		all, err := survey.Expand(ctx, list)
		if passes(all) {
			ids = append(ids, row.ID)
		}
		return err
	})
	return ids, err
}
