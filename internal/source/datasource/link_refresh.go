package datasource

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"belfry/ent"
	"belfry/ent/linkedtable"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/plainjson"
	"belfry/internal/secret"
	"belfry/internal/source/linked"
	"belfry/internal/source/tabular"
	"belfry/internal/target"
)

// Of all who find a copy too old, on any instance, the one who gets the link's lease reads the source. The others wait, and take its outcome.

const (
	// leaseTime is how long a link waits for an instance that died while it was reading the source.
	leaseTime    = 20 * time.Second
	leaseRenewal = leaseTime / 4
	pollInterval = 100 * time.Millisecond
)

// errLeaseLost ends a refresh whose link was edited, deleted or taken over meanwhile.
var errLeaseLost = errors.New("the refresh has lost its lease")

// columnsError marks a refusal that accepting the source as it is now would settle.
type columnsError struct{ error }

func (e columnsError) Unwrap() error { return e.error }

// tableCopy is what one reading of a source has made.
type tableCopy struct {
	digest   string
	layout   linked.Layout
	rows     int
	readAt   time.Time
	dataAsOf time.Time
}

func (c *tableCopy) record(m *ent.LinkedTableMutation) {
	m.SetDigest(c.digest)
	m.SetLayout(plainjson.Encode(c.layout))
	m.SetRowCount(c.rows)
	m.SetReadAt(c.readAt)
	m.SetDataAsOf(c.dataAsOf)
	m.SetEdited(false)
}

func clearProblem(m *ent.LinkedTableMutation) {
	m.SetProblem("")
	m.SetProblemPassing(false)
	m.SetColumnsChanged(false)
	m.ClearFailedAt()
}

func endLease(m *ent.LinkedTableMutation) {
	m.SetLease("")
	m.ClearLeasedUntil()
}

// RefreshLink reads a link's source now, for someone who may change its database.
func (s *Service) RefreshLink(ctx context.Context, linkID string, acceptColumns bool) (*api.LinkedTable, error) {
	link, err := access.ForRead(ctx, "table", s.db.Read.LinkedTable.Get, linkID)
	if err != nil {
		return nil, err
	}
	row, err := s.uploaded(ctx, link.DatabaseID)
	if err != nil {
		return nil, err
	}
	if acceptColumns || access.From(ctx).ReadOnly {
		if err := mayLink(ctx, row); err != nil {
			return nil, err
		}
	}
	if err := s.refresh(ctx, link, refreshWish{acceptColumns: acceptColumns}); err != nil {
		return nil, asRefusal(err)
	}
	link, err = access.ForRead(ctx, "table", s.db.Read.LinkedTable.Get, linkID)
	if err != nil {
		return nil, err
	}
	return showLink(ctx, row, link), nil
}

// refreshWish is what the caller of a refresh will take.
type refreshWish struct {
	maxAge        time.Duration
	acceptColumns bool
}

// refresh returns once a link's copy is young enough. What is wrong with the source is a target.Failure.
func (s *Service) refresh(ctx context.Context, link *ent.LinkedTable, wish refreshWish) error {
	ctx = access.System(ctx)
	// Instances compare times by the database's clock, since their own may differ.
	asked, err := s.db.Now(ctx)
	if err != nil {
		return err
	}
	for !isFresh(link, asked, wish.maxAge) {
		if link.FailedAt != nil && !link.FailedAt.Before(asked) && !wish.acceptColumns {
			return unreadable(link.Name, link.Problem, link.ProblemPassing)
		}
		done, err := s.refreshOrWait(ctx, link, wish)
		if done || err != nil {
			return err
		}
		name := link.Name
		link, err = access.Shared(ctx, s.db, s.db.Read.LinkedTable.Get, link.ID)
		if ent.IsNotFound(err) {
			return unreadable(name, i18n.Say("It was unlinked meanwhile."), true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func unreadable(table string, why i18n.Text, passing bool) *target.Failure {
	return &target.Failure{Code: linked.Unreadable, Message: i18n.Say("The linked table “%s” could not be refreshed: %s", table, why), Transient: passing}
}

// refreshOrWait reads the source if it gets the lease, and otherwise waits a moment. Unless it is done, the link must be looked at again.
func (s *Service) refreshOrWait(ctx context.Context, seen *ent.LinkedTable, wish refreshWish) (done bool, err error) {
	link, err := s.takeLease(ctx, seen)
	if err != nil {
		return false, err
	}
	if link == nil {
		select {
		case <-time.After(pollInterval):
			return false, nil
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
	stop := s.renewLease(ctx, link)
	err = s.readAnew(ctx, link, wish)
	stop()
	if err != nil && !errors.Is(err, errLeaseLost) {
		err = s.recordFailure(ctx, link, err)
	}
	if errors.Is(err, errLeaseLost) {
		return false, nil
	}
	return true, err
}

// takeLease returns nil if someone else holds the lease, or has ended a refresh since the link was seen.
func (s *Service) takeLease(ctx context.Context, seen *ent.LinkedTable) (*ent.LinkedTable, error) {
	now, err := s.db.Now(ctx)
	if err != nil || isLeased(seen, now) {
		return nil, err
	}
	return db.Get(ctx, s.db, func(tx *db.Tx) (*ent.LinkedTable, error) {
		if err := tx.Lock(ctx, linkedtable.Table, seen.ID); err != nil {
			return nil, err
		}
		link, err := db.OrNil(tx.LinkedTable.Get(ctx, seen.ID))
		if link == nil || isLeased(link, now) || !lastTried(link).Equal(lastTried(seen)) {
			return nil, err
		}
		return tx.LinkedTable.UpdateOneID(link.ID).SetLease(id.New("lse")).SetLeasedUntil(now.Add(leaseTime)).Save(ctx)
	})
}

func isLeased(link *ent.LinkedTable, now time.Time) bool {
	return link.LeasedUntil != nil && link.LeasedUntil.After(now)
}

func lastTried(link *ent.LinkedTable) time.Time {
	return api.Or(link.FailedAt, api.Or(link.ReadAt, time.Time{}))
}

// renewLease keeps a lease until stop is called.
func (s *Service) renewLease(ctx context.Context, link *ent.LinkedTable) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(leaseRenewal):
			}
			now, err := s.db.Now(ctx)
			if err != nil {
				continue
			}
			// If the lease ends after all, the refresh finds out when it stores its outcome.
			_ = s.db.Tx(ctx, func(tx *db.Tx) error {
				return whileLeased(ctx, tx, link, func(m *ent.LinkedTableMutation) { m.SetLeasedUntil(now.Add(leaseTime)) })
			})
		}
	}()
	return stop
}

// whileLeased changes a link, unless its lease has gone to someone else.
func whileLeased(ctx context.Context, tx *db.Tx, link *ent.LinkedTable, change func(*ent.LinkedTableMutation)) error {
	update := tx.LinkedTable.Update().Where(linkedtable.ID(link.ID), linkedtable.Lease(link.Lease))
	change(update.Mutation())
	n, err := update.Save(ctx)
	if err == nil && n == 0 {
		return errLeaseLost
	}
	return err
}

func (s *Service) readAnew(ctx context.Context, link *ent.LinkedTable, wish refreshWish) error {
	row, err := s.db.Read.Database.Get(ctx, link.DatabaseID)
	if err != nil {
		return err
	}
	// Each refresh may leave an old file behind, so each clears away those that are done with.
	if _, err := s.ReleaseHeld(ctx); err != nil {
		return err
	}
	if wish.acceptColumns {
		link.Layout = nil
		link.Digest = ""
	}
	asOwner, err := s.asOwner(ctx, row)
	if err != nil {
		return err
	}
	_, err = s.load(access.System(asOwner), row, link, func(tx *db.Tx, _ *ent.Database, made *tableCopy) error {
		return whileLeased(ctx, tx, link, func(m *ent.LinkedTableMutation) {
			made.record(m)
			clearProblem(m)
			endLease(m)
		})
	})
	return err
}

// recordFailure gives up the lease, tells those who wait why, and returns the failure.
func (s *Service) recordFailure(ctx context.Context, link *ent.LinkedTable, cause error) error {
	lasting, cancel := s.db.Lasting(ctx)
	defer cancel()
	if ctx.Err() != nil {
		// The caller gave up, which is not the source's fault. The next one reads it.
		_ = s.db.Tx(lasting, func(tx *db.Tx) error { return whileLeased(lasting, tx, link, endLease) }) // else the lease runs out
		return ctx.Err()
	}
	problem := problemOf(link, cause)
	_, columnsChanged := errors.AsType[columnsError](cause)
	now, err := s.db.Now(lasting)
	if err != nil {
		return err
	}
	err = s.db.Tx(lasting, func(tx *db.Tx) error {
		return whileLeased(lasting, tx, link, func(m *ent.LinkedTableMutation) {
			m.SetProblem(problem.Message)
			m.SetProblemPassing(problem.Transient)
			m.SetColumnsChanged(columnsChanged)
			m.SetFailedAt(now)
			endLease(m)
		})
	})
	if err != nil {
		return err
	}
	failure := unreadable(link.Name, problem.Message, problem.Transient)
	failure.RetryAfter = problem.RetryAfter
	return failure
}

// problemOf words a cause for all who may read the table.
func problemOf(link *ent.LinkedTable, cause error) *target.Failure {
	if failure, ok := errors.AsType[*target.Failure](cause); ok {
		return failure
	}
	if refusal := apperr.As(cause); refusal != nil {
		return &target.Failure{Message: refusal.Text(), Transient: refusal.Passing}
	}
	slog.Error("a linked table could not be stored", "link", link.ID, "error", cause)
	return &target.Failure{Message: i18n.Say("Belfry could not store it. The server's log has the cause."), Transient: true}
}

// asOwner returns a context with the rights of a database's owner.
func (s *Service) asOwner(ctx context.Context, row *ent.Database) (context.Context, error) {
	owners, err := access.Viewers(ctx, s.db.Read, row.OwnerID)
	if err != nil {
		return nil, err
	}
	if owners[row.OwnerID] == nil {
		return nil, target.Fail(linked.Unreadable, ownerDisabled)
	}
	return access.As(ctx, owners[row.OwnerID]), nil
}

// withFile gives f the present file of a link's source, which lasts until it returns.
func (s *Service) withFile(ctx context.Context, row *ent.Database, link *ent.LinkedTable, f func(*linked.File) error) error {
	asOwner, err := s.asOwner(ctx, row)
	if err != nil {
		return err
	}
	source := sourceOf(link)
	source.Secrets, _ = s.box.OpenSet(link.HeadersSealed, secret.Headers{}) // the request names a header that has no value
	return s.cache.scratch(func(dir string) error {
		file, err := s.Sources.Fetch(asOwner, source, linked.Demand{MaxAge: link.MaxAge, Private: row.Private}, dir)
		if err != nil {
			return err
		}
		return f(file)
	})
}

// load reads a link's source into its database. record is called in the transaction that makes the new copy count.
func (s *Service) load(
	ctx context.Context, row *ent.Database, link *ent.LinkedTable, record func(*db.Tx, *ent.Database, *tableCopy) error,
) (*ent.Database, error) {
	err := s.withFile(ctx, row, link, func(file *linked.File) (err error) {
		made := &tableCopy{layout: layoutOf(link), rows: link.RowCount}
		made.digest, err = file.Digest(optionsOf(link))
		if err != nil {
			return err
		}
		commit := func(tx *db.Tx, row *ent.Database) (err error) {
			// The time is that of the commit, so that all who have waited for this copy find it young enough.
			made.readAt, err = s.db.Now(tx.Context(ctx))
			if err != nil {
				return err
			}
			made.dataAsOf = api.Or(file.Made, made.readAt)
			return record(tx, row, made)
		}
		if made.digest == link.Digest {
			return s.db.Tx(ctx, func(tx *db.Tx) error { return commit(tx, row) })
		}
		return s.inTurn(ctx, func() error {
			source, err := made.importFrom(ctx, file, link)
			if err != nil {
				return err
			}
			row, err = s.rewriteLatest(ctx, row, func(path string) error { return tabular.Copy(ctx, path, source, link.Name) }, commit)
			return err
		})
	})
	return row, err
}

// importFrom reads a file into a SQLite file of its own, whose path it returns.
func (c *tableCopy) importFrom(ctx context.Context, file *linked.File, link *ent.LinkedTable) (string, error) {
	if link.Edited {
		c.layout = c.layout.AnsweredAnew()
	}
	reading, err := file.Look(ctx, link.Name, optionsOf(link))
	if err != nil {
		return "", err
	}
	table, path, err := reading.Store(ctx)
	if err != nil {
		return "", err
	}
	next := c.layout.Next(table)
	if err := c.layout.Fits(next); err != nil {
		return "", columnsError{err}
	}
	c.layout = next
	c.rows = table.Rows
	return path, nil
}

// rewriteLatest is rewriteWith that starts again when another table of the database was changed meanwhile.
func (s *Service) rewriteLatest(ctx context.Context, row *ent.Database, change func(path string) error, also alongside) (*ent.Database, error) {
	for {
		saved, err := s.rewriteWith(ctx, row, change, also)
		if !errors.Is(err, errOvertaken) {
			return saved, err
		}
		latest, getErr := access.ForRead(ctx, "database", s.db.Read.Database.Get, row.ID)
		if getErr != nil {
			return nil, getErr
		}
		if latest.FileID == row.FileID {
			return nil, err
		}
		row = latest
	}
}
