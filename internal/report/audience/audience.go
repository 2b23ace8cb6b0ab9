// Package audience makes one report for each row of a query or a list. Each is a run of its own, a part,
// and the tick's run waits for them all.
package audience

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/ent"
	entdatabase "belfry/ent/database"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/private"
	"belfry/internal/run"
	"belfry/internal/schedule"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// MaxRows is the largest audience.
const MaxRows = 5000

// Check is a schedule.Extension's Prepare.
func Check(ctx context.Context, tx *db.Tx, e schedule.Edit) (err error) {
	row := e.Schedule
	row.AudienceRows, err = checkRows("audienceRows", row.AudienceRows)
	if err != nil {
		return err
	}
	if in := e.Input.Audience; in != nil && in.DatabaseID == "" && strings.TrimSpace(in.Query) == "" {
		row.AudienceDatabaseID, row.AudienceQuery = "", ""
	} else if in != nil {
		row.AudienceDatabaseID, row.AudienceQuery = in.DatabaseID, in.Query
		if err := checkQuery(ctx, tx, in); err != nil {
			return err
		}
	}
	switch {
	case row.AudienceQuery != "" && row.AudienceRows != nil:
		return apperr.Invalid("audienceRows", "give a query or a list, not both")
	case run.HasAudience(row) && row.TargetKind == entschedule.TargetKindWATCH:
		return apperr.Invalid("audience", "a watch has one memory, and so cannot have an audience")
	}
	return nil
}

func checkQuery(ctx context.Context, tx *db.Tx, in *api.FlowSQLActionInput) error {
	if strings.TrimSpace(in.Query) == "" {
		return apperr.Invalid("audience.query", "must not be empty")
	}
	readable := tx.Database.Query().Where(entdatabase.ID(db.Clean(in.DatabaseID))).Exist
	if _, err := target.BindID(ctx, "audience.databaseId", in.DatabaseID, readable); err != nil {
		return err
	}
	if err := apperr.Text("audience.query", in.Query, schedule.MaxPrompt); err != nil {
		return err
	}
	return tmpl.Check("audience.query", in.Query)
}

// checkRows returns nil for no rows.
func checkRows(field string, given json.RawMessage) (json.RawMessage, error) {
	list := gjson.ParseBytes(given)
	rows := list.Array()
	switch {
	case len(rows) == 0:
		return nil, nil
	case !list.IsArray():
		return nil, apperr.Invalid(field, "must be a list of objects")
	case len(rows) > MaxRows:
		return nil, apperr.Limit(field, "an audience has at most %d rows", MaxRows)
	}
	for i, row := range rows {
		if _, err := run.CheckParameters(fmt.Sprint(field, ".", i), json.RawMessage(row.Raw)); err != nil {
			return nil, err
		}
	}
	return given, nil
}

// Service splits runs, and is the run.Observer that joins them again.
type Service struct {
	DB    *db.DB
	Runs  *run.Service
	Kinds target.Kinds
	// Query returns a list of objects, or fails when there are more than limit.
	Query func(ctx context.Context, a *target.Attempt, databaseID, query string, limit int) (json.RawMessage, error)
	// QueryNow is Query outside an attempt, with the rights of ctx and the variables of a run.
	QueryNow func(ctx context.Context, of *ent.Schedule, r *ent.Run) (json.RawMessage, error)
}

// Around gives a kind of target an audience.
func (s *Service) Around(kind target.Kind) target.Kind { return split{kind, s} }

type split struct {
	target.Kind
	service *Service
}

func (k split) Unwrap() target.Kind { return k.Kind }

func (k split) Run(ctx context.Context, a *target.Attempt) (*target.Result, error) {
	switch {
	case !run.HasAudience(a.Schedule):
	case run.Regular(a.Run):
		return k.service.lead(ctx, a)
	case a.Run.Origin == entrun.OriginTEST:
		rows, err := k.service.rows(ctx, a)
		if len(rows) == 0 {
			return nobody(), err
		}
		a.ExtraParameters = json.RawMessage(rows[0].Raw)
		result, err := k.Kind.Run(ctx, a)
		if err == nil {
			result.Meta.Parts = len(rows)
			result.Then = func(ctx context.Context, tx *db.Tx) error {
				return tx.Run.UpdateOneID(a.Run.ID).SetParameters(a.Vars().Params).SetPartName(run.PartName(a.ExtraParameters)).Exec(ctx)
			}
		}
		return result, err
	}
	return k.Kind.Run(ctx, a)
}

func nobody() *target.Result {
	return &target.Result{Reason: &api.RunReason{Code: target.NothingToReport, Message: i18n.Say("The audience has no rows, or each has its report already.")}}
}

func (s *Service) rows(ctx context.Context, a *target.Attempt) (_ []gjson.Result, err error) {
	list := a.Schedule.AudienceRows
	if a.Schedule.AudienceQuery != "" {
		list, err = s.Query(ctx, a, a.Schedule.AudienceDatabaseID, a.Schedule.AudienceQuery, MaxRows)
		if err == nil {
			list, err = checkRows("row", list)
		}
	}
	if apperr.As(err) != nil {
		err = target.Fail(target.InvalidConfig, "The audience cannot be read: %v", err)
	}
	return distinct(list), err
}

// distinct leaves out the repeats of a row, which would send its report twice.
func distinct(list json.RawMessage) []gjson.Result {
	return lo.UniqBy(gjson.ParseBytes(list).Array(), func(row gjson.Result) string { return row.Raw })
}

// lookAgain is how often a parent checks its parts by itself, in case it was not woken.
const lookAgain = time.Minute

// lead starts the parts, once, and waits for them.
func (s *Service) lead(ctx context.Context, a *target.Attempt) (*target.Result, error) {
	r, system := a.Run, access.System(ctx)
	var all []gjson.Result
	var requests []run.Request
	_, err := target.StepThen(ctx, a, target.Entry{Key: "audience", Kind: "audience", Name: "Audience", Acts: true}, func(ctx context.Context) (_ int, err error) {
		all, err = s.rows(ctx, a)
		if err != nil {
			return 0, err
		}
		requests, err = plan(ctx, a, all)
		return len(requests), err
	}, func(ctx context.Context, tx *db.Tx, _ int) error {
		if _, err := s.Runs.Start(ctx, tx, requests...); err != nil {
			return err
		}
		return forgetGoneRows(ctx, tx, r, all)
	})
	if err != nil {
		return nil, err
	}
	parts, err := a.DB.Read.Run.Query().Where(run.PartsOf(r.ScheduleID, r.ScheduledAt, r.ID)).Order(entrun.ByID()).
		Select(entrun.FieldStatus, entrun.FieldFinishedAt, entrun.FieldReasonMessage, entrun.FieldPrivate).All(system)
	if err != nil || len(parts) == 0 {
		return nobody(), err
	}
	if slices.ContainsFunc(parts, func(p *ent.Run) bool { return p.FinishedAt == nil }) {
		return nil, &target.Waiting{Running: true, Until: time.Now().Add(lookAgain)}
	}
	failed := lo.Filter(parts, func(p *ent.Run, _ int) bool { return p.Status != entrun.StatusCOMPLETED })
	if len(failed) == len(parts) {
		why := lo.Ternary(failed[0].Private, "", failed[0].ReasonMessage)
		return nil, target.Fail(run.ReasonPartsFailed, "None of the %d reports was made. %s", len(parts), why)
	}
	a.Aside, err = isForSomeRows(ctx, a, parts[0].ID)
	if err != nil {
		return nil, err
	}
	result := &target.Result{Text: i18n.Say("One report for each of %d rows.", len(parts)).In(target.Language(a.Schedule)), Meta: target.Meta{Parts: len(parts)}}
	result.Reason, err = warningOf(system, a.DB.Read, r.ID, len(parts))
	return result, err
}

// forgetGoneRows closes the alerts about rows that were changed or removed, since no later message would resolve them.
func forgetGoneRows(ctx context.Context, tx *db.Tx, parent *ent.Run, rows []gjson.Result) error {
	if len(run.Choosing(parent.Parameters, rows)) > 0 {
		return nil
	}
	present := sync.OnceValue(func() []string {
		return lo.Map(rows, func(row gjson.Result, _ int) string {
			return run.KeyOf(target.Overlay(parent.Parameters, []byte(row.Raw)))
		})
	})
	return alert.ResolveRows(ctx, tx, parent.ScheduleID, func(_, row string) bool { return !slices.Contains(present(), row) })
}

// plan asks for a part for each chosen row that has no report yet. A part stores only its row, and reads the rest from its parent.
func plan(ctx context.Context, a *target.Attempt, all []gjson.Result) ([]run.Request, error) {
	rows, err := chosen(ctx, a, all)
	if err != nil {
		return nil, err
	}
	rows, err = unserved(ctx, a, rows)
	if err != nil {
		return nil, err
	}
	isPrivate, err := private.IsPrivate(ctx, a)
	if err != nil {
		return nil, err
	}
	r := a.Run
	requests := make([]run.Request, len(rows))
	for i, row := range rows {
		requests[i] = run.Request{
			ScheduleID: r.ScheduleID, Origin: entrun.OriginPART, ParentID: r.ID, PartName: run.PartName(json.RawMessage(row.Raw)), Parameters: json.RawMessage(row.Raw), Private: isPrivate,
			By: r.TriggeredBy, ActorID: r.ActorID, ActorName: r.ActorName, At: r.ScheduledAt, DatedAt: r.DatedAt, EventChain: r.EventChain,
		}
	}
	return requests, nil
}

// unserved leaves out the rows that a run which this one restarts has served.
func unserved(ctx context.Context, a *target.Attempt, rows []gjson.Result) ([]gjson.Result, error) {
	earlier, err := a.Earlier(ctx)
	if err != nil || len(earlier) == 0 {
		return rows, err
	}
	r := a.Run
	parts, err := a.DB.Read.Run.Query().
		Where(run.PartsOf(r.ScheduleID, r.ScheduledAt, earlier...), entrun.StatusNotIn(entrun.StatusFAILED, entrun.StatusCANCELLED)).
		Select(entrun.FieldParameters).All(run.AsStored(access.System(ctx)))
	if err != nil {
		return nil, err
	}
	// A part may have stored some of the run's parameters beside its row, so both are compared with all of them.
	digest := func(own []byte) [sha256.Size]byte { return sha256.Sum256(target.Overlay(r.Parameters, own)) }
	served := map[[sha256.Size]byte]bool{}
	for _, part := range parts {
		served[digest(part.Parameters)] = true
	}
	return lo.Reject(rows, func(row gjson.Result, _ int) bool { return served[digest([]byte(row.Raw))] }), nil
}

// RunsEnded implements run.Observer. It wakes a run whose parts have all ended, and cancels the parts of one that was cancelled.
func (s *Service) RunsEnded(ctx context.Context, tx *db.Tx, ended []run.Ended) error {
	joined := map[string]bool{}
	for _, e := range ended {
		r := e.Run
		var err error
		switch {
		case r.ParentID != "" && !joined[r.ParentID]:
			joined[r.ParentID] = true
			err = s.join(ctx, tx, r)
		case run.Regular(r) && len(r.Meta) > 0 && target.MetaOf(r).Parts > 0:
			// A part's message may have been given up since the attempt looked.
			err = Review(ctx, tx, r.ID)
		case r.Status == entrun.StatusCANCELLED && run.Regular(r) && r.Attempts > 0:
			_, err = s.Runs.Abort(ctx, tx, r.ScheduleID, r.ReasonCode, r.ReasonMessage, run.PartsOf(r.ScheduleID, r.ScheduledAt, r.ID))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// join wakes the parent of a part that has ended, if no other part is still going.
func (s *Service) join(ctx context.Context, tx *db.Tx, part *ent.Run) error {
	going, err := tx.Run.Query().Where(run.PartsOf(part.ScheduleID, part.ScheduledAt, part.ParentID), entrun.FinishedAtIsNil()).Exist(ctx)
	if err != nil || going {
		return err
	}
	// The parent of a restarted part may have completed long ago.
	if err := Review(ctx, tx, part.ParentID); err != nil {
		return err
	}
	return s.Runs.Wake(ctx, tx, part.ParentID)
}
