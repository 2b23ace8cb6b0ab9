// Package approval lets a run wait, with no worker held, for a person's yes or no.
package approval

import (
	"cmp"
	"context"
	"strings"
	"time"

	"belfry/ent"
	entapproval "belfry/ent/approval"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/run"
	"belfry/internal/target"
)

// The reason codes of approvals. They are part of the API.
const (
	Pending  = "approval_pending"
	Rejected = run.ReasonDeclined
	Expired  = "approval_expired"
)

const (
	// DefaultTimeout outlasts a weekend.
	DefaultTimeout = 72 * time.Hour
	maxComment     = 2000
)

// Service asks for approvals and records decisions.
type Service struct {
	DB   *db.DB
	Runs *run.Service
}

// Request is what a run asks.
type Request struct {
	Title  i18n.Text
	Detail string
	// Tool is the tool that an agent wants to call, with Detail as its arguments.
	Tool string
	// Timeout is DefaultTimeout when zero.
	Timeout time.Duration
}

// Ask returns the approval once it is given. Until then, it returns an error that parks the run. After a rejection
// or the timeout, the error fails the run. The key is unique within the run. A test run goes on without asking.
func (s *Service) Ask(ctx context.Context, a *target.Attempt, key string, req Request) (*ent.Approval, error) {
	if a.Run.Origin == entrun.OriginTEST {
		return &ent.Approval{Status: entapproval.StatusAPPROVED, Title: req.Title, Comment: "Not asked in a test run."}, nil
	}
	var row *ent.Approval
	err := a.Write(ctx, func(ctx context.Context, tx *db.Tx) (err error) {
		row, err = findOrCreate(ctx, tx, a, key, req)
		return err
	})
	if err != nil {
		return nil, err
	}
	switch row.Status {
	case entapproval.StatusAPPROVED:
		return row, nil
	case entapproval.StatusPENDING:
		return nil, target.Wait(Pending, row.ExpiresAt, "Waiting for approval: %s", row.Title)
	case entapproval.StatusREJECTED:
		comment := strings.TrimRight(" "+row.Comment, " ")
		return nil, target.Fail(Rejected, "%s rejected “%s”.%s", row.DecidedBy, row.Title, comment)
	}
	return nil, target.Fail(Expired, "Nobody decided on “%s” in time.", row.Title)
}

// findOrCreate returns the approval with that key, expired if its time is up. The first call creates it and alerts the owner.
func findOrCreate(ctx context.Context, tx *db.Tx, a *target.Attempt, key string, req Request) (*ent.Approval, error) {
	now := time.Now()
	withKey := entapproval.And(entapproval.RunID(a.Run.ID), entapproval.Key(key))
	err := tx.Approval.Update().
		Where(withKey, entapproval.StatusEQ(entapproval.StatusPENDING), entapproval.ExpiresAtLTE(now)).
		SetStatus(entapproval.StatusEXPIRED).
		Exec(ctx)
	if err != nil {
		return nil, err
	}
	row, err := tx.Approval.Query().Where(withKey).Only(ctx)
	if !ent.IsNotFound(err) {
		return row, err
	}
	row, err = tx.Approval.Create().
		SetRunID(a.Run.ID).SetKey(key).
		SetTool(req.Tool).SetTitle(req.Title).SetDetail(db.Clean(req.Detail)).
		SetExpiresAt(now.Add(cmp.Or(req.Timeout, DefaultTimeout))).
		Save(ctx)
	if err != nil {
		return nil, err
	}
	return row, alert.Raise(ctx, tx, alert.Alert{
		UserID: a.Schedule.OwnerID, Kind: alert.Approval, Key: alertKey(row.ID),
		ScheduleID: a.Schedule.ID, RunID: a.Run.ID, Subject: a.Schedule.Name, Detail: row.Title,
	})
}

// Decide records the viewer's answer and wakes the run.
func (s *Service) Decide(ctx context.Context, id string, approve bool, comment string) (*ent.Approval, error) {
	viewer, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	if err := apperr.Text("comment", comment, maxComment); err != nil {
		return nil, err
	}
	status := entapproval.StatusREJECTED
	if approve {
		status = entapproval.StatusAPPROVED
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Approval, error) {
		row, err := access.ForWrite(ctx, "approval", tx.Approval.Get, id)
		if err != nil {
			return nil, err
		}
		// Wake locks the run. An attempt also locks the run before the approval, so the two cannot deadlock.
		if err := s.Runs.Wake(ctx, tx, row.RunID); err != nil {
			return nil, err
		}
		now := time.Now()
		decided, err := tx.Approval.UpdateOne(row).
			Where(entapproval.StatusEQ(entapproval.StatusPENDING), entapproval.ExpiresAtGT(now)).
			SetStatus(status).SetDecidedAt(now).SetDecidedBy(viewer.Name).SetComment(strings.TrimSpace(comment)).Save(ctx)
		if ent.IsNotFound(err) {
			return nil, apperr.Conflict("this approval no longer waits for a decision")
		}
		if err != nil {
			return nil, err
		}
		return decided, alert.Resolve(ctx, tx, alertKey(id))
	})
}

func alertKey(approvalID string) string { return "approval:" + approvalID }

// RunsEnded implements run.Observer. It withdraws what the runs were still asking.
func (s *Service) RunsEnded(ctx context.Context, tx *db.Tx, ended []run.Ended) error {
	var runIDs []string
	for _, e := range ended {
		if e.Run.Attempts > 0 {
			runIDs = append(runIDs, e.Run.ID)
		}
	}
	if len(runIDs) == 0 {
		return nil
	}
	undecided := entapproval.And(entapproval.RunIDIn(runIDs...), entapproval.DecidedAtIsNil())
	asked, err := tx.Approval.Query().Where(undecided).Exist(ctx)
	if err != nil || !asked {
		return err
	}
	return tx.Approval.Update().
		Where(undecided, entapproval.StatusEQ(entapproval.StatusPENDING)).
		SetStatus(entapproval.StatusWITHDRAWN).
		Exec(ctx)
}

// List returns a page of the viewer's approvals, newest first.
func (s *Service) List(ctx context.Context, first *int, after *string, status *entapproval.Status) (*api.ApprovalConnection, error) {
	size, err := api.PageSize(first)
	if err != nil {
		return nil, err
	}
	cursor, err := api.ParseCursor(after, 1)
	if err != nil {
		return nil, err
	}
	query := s.DB.Read.Approval.Query()
	if status != nil {
		query.Where(entapproval.StatusEQ(*status))
	}
	total, err := query.Clone().Count(ctx)
	if err != nil {
		return nil, err
	}
	if cursor != nil {
		query.Where(entapproval.IDLT(cursor[0]))
	}
	rows, err := query.Order(ent.Desc(entapproval.FieldID)).Limit(size + 1).All(ctx)
	page := &api.ApprovalConnection{TotalCount: total}
	page.Nodes, page.PageInfo = api.Paginate(rows, size, func(a *ent.Approval) string { return api.Cursor(a.ID) })
	return page, err
}

// OfRuns returns the approvals of runs, oldest first.
func (s *Service) OfRuns(ctx context.Context, runIDs []string) ([]*ent.Approval, error) {
	return s.DB.Read.Approval.Query().Where(entapproval.RunIDIn(runIDs...)).Order(entapproval.ByID()).All(ctx)
}
