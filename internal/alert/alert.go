package alert

import (
	"context"
	"time"

	"belfry/ent"
	entalert "belfry/ent/alert"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/config"
	"belfry/internal/db"
)

// retention is how long an alert is kept after it last happened.
const retention = 90 * 24 * time.Hour

// Mailer is what the inbox needs of deliveries.
type Mailer interface {
	// Mail queues a mail of Belfry's own. Queued is false when there is no mail channel.
	Mail(ctx context.Context, tx *db.Tx, to, subject, markdown string) (queued bool, err error)
	// Announce queues the message of an alert route.
	Announce(ctx context.Context, tx *db.Tx, route *ent.AlertRoute, m *channel.Message) error
	// ResolveIncidents resolves the incidents of troubles that are over, on whichever channels they were opened.
	ResolveIncidents(ctx context.Context, tx *db.Tx, troubles ...string) error
	// HoldUntil gives a new time to the messages that a user's quiet hours hold.
	HoldUntil(ctx context.Context, tx *db.Tx, userID string, until time.Time) error
}

// Service shows the viewer's inbox, and mails everyone's.
type Service struct {
	DB     *db.DB
	Config *config.Config
	Mailer Mailer
}

// List returns a page of the viewer's alerts, latest first. Admins too see only their own.
func (s *Service) List(ctx context.Context, first *int, after *string, unread bool) (*api.AlertConnection, error) {
	v, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	size, err := api.PageSize(first)
	if err != nil {
		return nil, err
	}
	cursor, err := api.ParseCursor(after, 2)
	if err != nil {
		return nil, err
	}
	query := s.DB.Read.Alert.Query().Where(entalert.UserID(v.ID))
	if unread {
		query.Where(entalert.Read(false))
	}
	total, err := query.Clone().Count(ctx)
	if err != nil {
		return nil, err
	}
	if cursor != nil {
		at, err := time.Parse(time.RFC3339Nano, cursor[0])
		if err != nil {
			return nil, api.ErrCursor
		}
		query.Where(entalert.Or(entalert.LastAtLT(at), entalert.And(entalert.LastAt(at), entalert.IDLT(cursor[1]))))
	}
	rows, err := query.Order(ent.Desc(entalert.FieldLastAt, entalert.FieldID)).Limit(size + 1).All(ctx)
	if err != nil {
		return nil, err
	}
	page := &api.AlertConnection{TotalCount: total}
	page.Nodes, page.PageInfo = api.Paginate(rows, size, func(a *ent.Alert) string {
		return api.Cursor(a.LastAt.Format(time.RFC3339Nano), a.ID)
	})
	return page, nil
}

// MarkRead marks the viewer's alerts as read, all of them when ids is nil, and returns how many stay unread.
func (s *Service) MarkRead(ctx context.Context, ids []string) (int, error) {
	v, err := access.User(ctx)
	if err != nil {
		return 0, err
	}
	if len(ids) > api.MaxPage {
		return 0, apperr.Limit("ids", "at most %d alerts can be named at once", api.MaxPage)
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (int, error) {
		update := tx.Alert.Update().Where(entalert.UserID(v.ID), entalert.Read(false)).SetRead(true)
		if ids != nil {
			update.Where(entalert.IDIn(ids...))
		}
		if err := update.Exec(ctx); err != nil {
			return 0, err
		}
		changed(tx, v.ID)
		return countUnread(ctx, tx.Client, v.ID)
	})
}

func countUnread(ctx context.Context, c *ent.Client, userID string) (int, error) {
	return c.Alert.Query().Where(entalert.UserID(userID), entalert.Read(false)).Count(ctx)
}

// WatchUnread sends the number of the viewer's unread alerts, now and after each change, until ctx ends.
func (s *Service) WatchUnread(ctx context.Context) (<-chan int, error) {
	v, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	changes := s.DB.Bus.Subscribe(ctx, topic, v.ID)
	counts := make(chan int)
	go func() {
		defer close(counts)
		for {
			count, err := countUnread(ctx, s.DB.Read, v.ID)
			if err != nil {
				return
			}
			select {
			case counts <- count:
			case <-ctx.Done():
				return
			}
			// The error needs no handling. If changes were lost, we count again anyway. If ctx has ended, the count fails.
			_, _ = changes.Next(ctx)
		}
	}()
	return counts, nil
}

// Purge deletes old alerts, and returns how many. An open alert stays as long as it has an incident, which only its end resolves.
func (s *Service) Purge(ctx context.Context, now time.Time) (int, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (int, error) {
		needless := entalert.Or(entalert.ResolvedAtNotNil(), entalert.Not(hasIncident))
		return tx.Alert.Delete().Where(entalert.LastAtLT(now.Add(-retention)), needless).Exec(access.System(ctx))
	})
}
