package private

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"entgo.io/ent/dialect/sql"
	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/ent/consent"
	"belfry/ent/edit"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/schedule"
)

// maxStopped is the most schedules that Stopped names.
const maxStopped = 100

// Service shows and approves the edits that wait.
type Service struct{ DB *db.DB }

type pendingEdit struct {
	*ent.Edit
	of *ownable.Resource
}

// unapproved returns the edits of a thing, after a moment, that a user neither made in person nor approved.
func unapproved(ctx context.Context, d *db.DB, userID string, of *ownable.Resource, version int, since time.Time) ([]pendingEdit, error) {
	ctx = access.System(ctx)
	foreign := edit.Or(edit.AuthorIDNEQ(userID), edit.TokenNameNEQ(""))
	q := d.Read.Edit.Query().Where(edit.ResourceID(of.ID), foreign, edit.CreatedAtGT(since), func(s *sql.Selector) {
		consents := sql.Table(consent.Table)
		s.Where(sql.NotExists(sql.Select().From(consents).Where(sql.And(
			sql.ColumnsEQ(consents.C(consent.FieldEditID), s.C(edit.FieldID)), sql.EQ(consents.C(consent.FieldUserID), userID)))))
	})
	if version > 0 {
		q.Where(edit.VersionLTE(version))
	}
	rows, err := q.Order(edit.ByID()).All(ctx)
	edits := make([]pendingEdit, len(rows))
	for i, row := range rows {
		edits[i] = pendingEdit{row, of}
	}
	return edits, err
}

// pinned is the script version that a schedule keeps to, or zero.
func pinned(s *ent.Schedule) int { return int(gjson.GetBytes(s.TargetConfig, "version").Int()) }

// waitingFor returns the edits that a schedule's owner has yet to approve, oldest first. Whoever schedules
// another's thing chooses it as it stands, so only its later edits count.
func waitingFor(ctx context.Context, d *db.DB, s *ent.Schedule) ([]pendingEdit, error) {
	parts, err := ownable.Parts(ctx, d.Conn, s.TargetID)
	if err != nil {
		return nil, err
	}
	edited, err := d.Strings(ctx, "SELECT DISTINCT resource_id FROM edits WHERE "+d.In("resource_id", "$1"), d.List(append(parts, s.ID)))
	variables, variablesErr := editedVariables(ctx, d, s, parts)
	if err := cmp.Or(err, variablesErr); err != nil {
		return nil, err
	}
	var all []pendingEdit
	for _, id := range append(edited, variables...) {
		part, err := ownable.Find(ctx, d.Conn, id)
		if err != nil {
			return nil, err
		} else if part == nil {
			continue
		}
		since := s.CreatedAt
		if part.OwnerID == s.OwnerID {
			since = time.Time{}
		}
		edits, err := unapproved(ctx, d, s.OwnerID, part, pinned(s), since)
		if err != nil {
			return nil, err
		}
		all = append(all, edits...)
	}
	slices.SortFunc(all, func(a, b pendingEdit) int { return strings.Compare(a.ID, b.ID) })
	return all, nil
}

// editedVariables returns those variables with recorded edits that a schedule or one of its parts reads.
func editedVariables(ctx context.Context, d *db.DB, s *ent.Schedule, parts []string) (ids []string, err error) {
	edited, err := db.Collect(ctx, d.Conn, func(v *[2]string) []any { return []any{&v[0], &v[1]} },
		"SELECT id, name FROM variables WHERE NOT secret AND EXISTS (SELECT 1 FROM edits WHERE resource_id = variables.id)")
	if len(edited) == 0 {
		return nil, err
	}
	texts, err := d.Strings(ctx, `SELECT prompt || title_template || audience_query || COALESCE(CAST(target_config AS text), '') FROM schedules WHERE id = $1
		UNION ALL SELECT subject || message || COALESCE(CAST(recipients AS text), '') FROM notifications WHERE schedule_id = $1
		UNION ALL SELECT CAST(steps AS text) || result FROM flows WHERE `+d.In("id", "$2")+`
		UNION ALL SELECT CAST(panels AS text) FROM dashboards WHERE `+d.In("id", "$2"), s.ID, d.List(parts))
	read := map[string]bool{}
	for _, match := range variableName.FindAllStringSubmatch(strings.Join(texts, " "), -1) {
		read[match[1]] = true
	}
	return lo.FilterMap(edited, func(v [2]string, _ int) (string, bool) { return v[0], read[v[1]] }), err
}

// variableName matches vars.NAME, vars[NAME], and vars["NAME"] inside JSON.
var variableName = regexp.MustCompile(`vars[\s?.\[\\"']+(\w+)`)

// Editor is the last person whose change to a schedule, or to what it runs, waits for approval; empty for none.
func Editor(ctx context.Context, d *db.DB, s *ent.Schedule) (string, error) {
	edits, err := waitingFor(ctx, d, s)
	if len(edits) == 0 {
		return s.SteeredBy, err
	}
	return edits[len(edits)-1].AuthorID, err
}

// OfSchedule returns the edits that wait for a schedule's owner, to that owner or an admin.
func (s *Service) OfSchedule(ctx context.Context, row *ent.Schedule) ([]*api.UnapprovedEdit, error) {
	if !access.Manages(ctx, row.OwnerID) {
		return nil, nil
	}
	edits, err := waitingFor(ctx, s.DB, row)
	if err != nil {
		return nil, err
	}
	return s.show(ctx, edits)
}

// OfHolder returns the edits that keep a flow or a script from its secrets, to its owner or an admin.
func (s *Service) OfHolder(ctx context.Context, holderID string) ([]*api.UnapprovedEdit, error) {
	holder, err := ownable.Find(ctx, s.DB.Conn, holderID)
	if holder == nil || !access.Manages(ctx, holder.OwnerID) {
		return nil, err
	}
	if guarded, err := s.guarded(ctx, []string{holderID}); err != nil || !guarded {
		return nil, err
	}
	edits, err := unapproved(ctx, s.DB, holder.OwnerID, holder, 0, time.Time{})
	if err != nil {
		return nil, err
	}
	return s.show(ctx, edits)
}

func (s *Service) show(ctx context.Context, edits []pendingEdit) ([]*api.UnapprovedEdit, error) {
	shown := make([]*api.UnapprovedEdit, len(edits))
	for i, e := range edits {
		author, err := s.nameOf(ctx, e.AuthorID)
		shown[i] = &api.UnapprovedEdit{ID: e.ID, ResourceName: e.of.Name, AuthorName: author, TokenName: e.TokenName, CreatedAt: e.CreatedAt}
		if err := cmp.Or(err, json.Unmarshal(e.Changes, &shown[i].Changes)); err != nil {
			return nil, err
		}
	}
	return shown, nil
}

func (s *Service) nameOf(ctx context.Context, userID string) (string, error) {
	names, err := s.DB.Strings(ctx, "SELECT name FROM users WHERE id = $1", userID)
	return append(names, "A deleted user")[0], err
}

// guarded reports whether one of the things is a private source, or holds secrets.
func (s *Service) guarded(ctx context.Context, ids []string) (bool, error) {
	var parts []string
	for table, condition := range map[string]string{
		"databases": "private", "knowledge_bases": "private", "mcp_servers": "private",
		"scripts":   "(length(secrets_sealed) > 0 OR EXISTS (SELECT 1 FROM variables WHERE CAST(script_ids AS text) LIKE '%' || scripts.id || '%'))",
		"flows":     "(length(headers_sealed) > 0 OR CAST(steps AS text) LIKE '%secrets.%')",
		"schedules": "(length(target_sealed) > 0 OR CAST(target_config AS text) LIKE '%secrets.%')",
	} {
		parts = append(parts, `SELECT id FROM "`+table+`" WHERE `+s.DB.In("id", "$1")+" AND "+condition)
	}
	slices.Sort(parts)
	found, err := s.DB.Strings(ctx, strings.Join(parts, " UNION ALL "), s.DB.List(ids))
	return len(found) > 0, err
}

// Stopped names, to an editor of a thing, the schedules that use it and fail until an edit is approved.
func (s *Service) Stopped(ctx context.Context, resourceID string) ([]*api.StoppedSchedule, error) {
	thing, err := ownable.Find(ctx, s.DB.Conn, resourceID)
	if thing == nil {
		return nil, err
	}
	if may, err := thing.Readable(access.Writable(ctx), s.DB.Read); err != nil || !may {
		return nil, err
	}
	users, err := ownable.Users(ctx, s.DB.Conn, resourceID)
	if err != nil {
		return nil, err
	}
	ctx = access.System(ctx)
	rows, err := s.DB.Read.Schedule.Query().Where(entschedule.Or(entschedule.ID(resourceID), entschedule.TargetIDIn(users...)),
		entschedule.StateNEQ(entschedule.StateENDED)).Order(db.ByName).Limit(10 * maxStopped).All(ctx)
	var stopped []*api.StoppedSchedule
	for i := 0; err == nil && i < len(rows) && len(stopped) < maxStopped; i++ {
		var stops bool
		if stops, err = s.stops(ctx, rows[i], thing); stops {
			entry := &api.StoppedSchedule{Name: rows[i].Name}
			entry.OwnerName, err = s.nameOf(ctx, rows[i].OwnerID)
			stopped = append(stopped, entry)
		}
	}
	return stopped, err
}

func (s *Service) stops(ctx context.Context, row *ent.Schedule, edited *ownable.Resource) (bool, error) {
	editor, err := Editor(ctx, s.DB, row)
	if err != nil {
		return false, err
	}
	if editor == "" {
		// The editor's own schedules still wait for the owner of the secrets.
		edits, err := unapproved(ctx, s.DB, edited.OwnerID, edited, pinned(row), time.Time{})
		if len(edits) == 0 {
			return false, err
		}
		return s.guarded(ctx, []string{edited.ID})
	}
	parts, err := ownable.Parts(ctx, s.DB.Conn, row.TargetID)
	if err != nil {
		return false, err
	}
	if guarded, err := s.guarded(ctx, append(parts, row.ID)); err != nil || guarded {
		return guarded, err
	}
	return hasReadPrivate(ctx, s.DB.Read, row.ID)
}

// ApproveSchedule accepts, for its owner, what others changed in a schedule and in what it runs. lastEditID may be nil.
func (s *Service) ApproveSchedule(ctx context.Context, scheduleID string, version int, lastEditID *string) (*ent.Schedule, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Schedule, error) {
		if err := tx.Lock(ctx, entschedule.Table, scheduleID); err != nil {
			return nil, err
		}
		row, err := access.ForRead(ctx, "schedule", tx.Schedule.Get, scheduleID)
		switch {
		case err != nil:
			return nil, err
		case !access.Manages(ctx, row.OwnerID):
			return nil, apperr.Forbidden("only its owner or an admin may approve changes to this schedule")
		case row.Version != version:
			return nil, apperr.Conflict("this schedule was changed again: it is at version %d now", row.Version)
		}
		edits, err := waitingFor(tx.Context(ctx), s.DB, row)
		if err := cmp.Or(err, consentTo(ctx, tx, row.OwnerID, edits, lastEditID), schedule.SetSteeredBy(ctx, tx, row.ID, "")); err != nil {
			return nil, err
		}
		return tx.Schedule.Get(ctx, row.ID)
	})
}

// Approve accepts, for its owner, what others changed in a thing.
func (s *Service) Approve(ctx context.Context, resourceID, lastEditID string) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		thing, err := ownable.Find(ctx, tx.Conn, resourceID)
		readable := false
		if thing != nil {
			readable, err = thing.Readable(ctx, tx.Client)
		}
		switch {
		case !readable:
			return cmp.Or(err, apperr.NotFound("flow or script"))
		case !access.Manages(ctx, thing.OwnerID):
			return apperr.Forbidden("only its owner or an admin may approve changes to this %s", i18n.Word(thing.Noun))
		}
		edits, err := unapproved(tx.Context(ctx), s.DB, thing.OwnerID, thing, 0, time.Time{})
		return cmp.Or(err, consentTo(ctx, tx, thing.OwnerID, edits, &lastEditID))
	})
}

func consentTo(ctx context.Context, tx *db.Tx, userID string, edits []pendingEdit, lastSeen *string) error {
	var rows db.Rows
	for _, e := range edits {
		if lastSeen != nil && e.ID > *lastSeen {
			return apperr.Conflict("the %s “%s” was changed again since you looked", i18n.Word(e.of.Noun), e.of.Name)
		}
		rows.Add(id.New("cns"), e.ID)
	}
	_, err := tx.Exec(ctx, "INSERT INTO consents (id, edit_id, user_id, created_at) SELECT v.*, $2, $3 FROM "+
		tx.Table("$1", "id text", "edit text")+" v WHERE true ON CONFLICT DO NOTHING", rows, userID, time.Now())
	return err
}

// Inherit gives the new owner of things the approvals of the old one, who also stood for their own edits.
func Inherit(ctx context.Context, tx *db.Tx, resourceIDs []string, fromID, toID string) error {
	ids, err := tx.Strings(ctx, "SELECT id FROM edits e WHERE "+tx.In("resource_id", "$1")+
		" AND (author_id = $2 AND token_name = '' OR EXISTS (SELECT 1 FROM consents c WHERE c.edit_id = e.id AND c.user_id = $2))", tx.List(resourceIDs), fromID)
	edits := make([]pendingEdit, len(ids))
	for i, editID := range ids {
		edits[i].Edit = &ent.Edit{ID: editID}
	}
	return cmp.Or(err, consentTo(ctx, tx, toID, edits, nil))
}

// Sweep deletes the edits of things that are gone, and returns their number.
func (s *Service) Sweep(ctx context.Context) (int, error) {
	query := "SELECT id FROM edits e WHERE true"
	for _, table := range []string{"schedules", "agents", "flows", "dashboards", "scripts", "variables"} {
		query += " AND NOT EXISTS (SELECT 1 FROM " + table + " WHERE id = e.resource_id)"
	}
	return s.DB.Purge(ctx, edit.Table, query)
}
