package queue

import (
	"context"
	"time"

	"belfry/ent"
	"belfry/ent/execution"
	"belfry/ent/executionlog"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/device/fleet"
)

const (
	// changePause is the least time between two notices of changes to the fleet.
	changePause = 500 * time.Millisecond
	// followBatch keeps one message of a followed log under about 2 MiB.
	followBatch = 16
	// followPoll is how often a followed log is read anyway, in case a server died before announcing a change.
	followPoll = 5 * time.Second
)

// Execution returns nil for one that the viewer cannot see.
func (s *Service) Execution(ctx context.Context, id string) (*ent.Execution, error) {
	return db.OrNil(s.db.Read.Execution.Get(ctx, id))
}

// ExecutionsOf returns a run's executions, oldest first.
func (s *Service) ExecutionsOf(ctx context.Context, runID string) ([]*ent.Execution, error) {
	return loader.Many(ctx, "executions of runs", runID, func(e *ent.Execution) string { return *e.RunID },
		func(ctx context.Context, ids []string) ([]*ent.Execution, error) {
			return s.db.Read.Execution.Query().Where(execution.RunIDIn(ids...)).Order(execution.ByID()).All(ctx)
		})
}

// Reason says why an execution did not complete, or is nil.
func Reason(e *ent.Execution) *api.RunReason {
	if e.ReasonCode == "" {
		return nil
	}
	return &api.RunReason{Code: e.ReasonCode, Message: e.ReasonMessage}
}

// Log returns pieces of what a script printed.
func (s *Service) Log(ctx context.Context, id string, from, first int) ([]*ent.ExecutionLog, error) {
	size, err := api.PageSize(&first)
	if err != nil || size == 0 {
		return nil, err
	}
	return s.db.Read.ExecutionLog.Query().Where(executionlog.ExecutionID(id), executionlog.SeqGTE(from)).
		Order(executionlog.BySeq()).Limit(size).All(ctx)
}

// FollowLog sends what a script has printed and then what it prints, until it has ended.
func (s *Service) FollowLog(ctx context.Context, id string, from int) (<-chan []*ent.ExecutionLog, error) {
	if from < 0 {
		return nil, apperr.Invalid("from", "must not be negative")
	}
	changes := s.db.Bus.Subscribe(ctx, topicLog, id)
	e, err := access.ForRead(ctx, "execution", s.db.Read.Execution.Get, id)
	if err != nil {
		return nil, err
	}
	out := make(chan []*ent.ExecutionLog)
	go func() {
		defer close(out)
		// The execution is read before its pieces. If it had ended by then, no piece can follow those that are read.
		for {
			pieces, err := s.Log(ctx, id, from, followBatch)
			if err != nil {
				return
			}
			switch {
			case len(pieces) > 0:
				select {
				case out <- pieces:
					from = pieces[len(pieces)-1].Seq + 1
				case <-ctx.Done():
					return
				}
			case e.FinishedAt != nil:
				return
			default:
				pause, cancel := context.WithTimeout(ctx, followPoll)
				_, _ = changes.Next(pause) // however the wait ends, we read again
				cancel()
			}
			e, err = s.db.Read.Execution.Get(ctx, id)
			if err != nil {
				return
			}
		}
	}()
	return out, nil
}

// FollowChanges sends the time whenever a device, its load or the queue has changed.
func (s *Service) FollowChanges(ctx context.Context) (<-chan *time.Time, error) {
	if _, err := access.User(ctx); err != nil {
		return nil, err
	}
	changes := s.db.Bus.Subscribe(ctx, fleet.Topic, "")
	out := make(chan *time.Time)
	go func() {
		defer close(out)
		for changes.Skip(ctx) == nil {
			select {
			case out <- new(time.Now()):
			case <-ctx.Done():
			}
			select {
			case <-time.After(changePause):
			case <-ctx.Done():
			}
		}
	}()
	return out, nil
}
