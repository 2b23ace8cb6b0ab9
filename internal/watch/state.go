package watch

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entwatchstate "belfry/ent/watchstate"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/id"
	"belfry/internal/plainjson"
)

// state is what a watch remembers between checks. It is stored as JSON, in the transaction that ends the run which changed it.
type state struct {
	// Source is the digest of the source that Seen is about. It is empty before the first check.
	Source string `json:"source,omitempty"`
	// Seen has the items that were told or noted, the most recent first.
	Seen   []seenItem `json:"seen,omitempty"`
	Cursor cursor     `json:"cursor,omitzero"`
	// Streak counts the checks in a row at which the condition held, until the alarm is raised.
	Streak int `json:"streak,omitempty"`
	// ToldAt is when the alarm, or the last reminder of it, was told.
	ToldAt time.Time `json:"toldAt,omitzero"`
	Alarm  bool      `json:"alarm,omitempty"`
	// Counted is the latest ping that a tick has used.
	Counted time.Time `json:"counted,omitzero"`
}

// seenItem has the digests of an item's key and of its content. For an item with no key of its own, both are the content's.
type seenItem struct {
	Key     string
	Content string
}

// MarshalJSON writes the stored form, a list of two texts.
func (s seenItem) MarshalJSON() ([]byte, error) { return plainjson.Marshal([]string{s.Key, s.Content}) }

// UnmarshalJSON reads the stored form.
func (s *seenItem) UnmarshalJSON(stored []byte) error {
	return json.Unmarshal(stored, &[]*string{&s.Key, &s.Content})
}

// cursor is what a source needs to give only what has changed.
type cursor struct {
	// Version is a feed's ETag, a mailbox's UIDVALIDITY, or wasJSON for an address.
	Version string
	// Position is a feed's Last-Modified, or the UID of a mailbox's last mail.
	Position string
}

// MarshalJSON writes the stored form, a list of two texts.
func (c cursor) MarshalJSON() ([]byte, error) {
	return plainjson.Marshal([]string{c.Version, c.Position})
}

// UnmarshalJSON reads the stored form.
func (c *cursor) UnmarshalJSON(stored []byte) error {
	return json.Unmarshal(stored, &[]*string{&c.Version, &c.Position})
}

// stored returns the row with a watch's state and pings. It is empty for a watch that has none yet.
func (s *Service) stored(ctx context.Context, scheduleID string) (*ent.WatchState, error) {
	row, err := db.Each(ctx, s.DB, "watches", scheduleID, func(ctx context.Context, ids []string) (map[string]*ent.WatchState, error) {
		rows, err := s.DB.Read.WatchState.Query().Where(entwatchstate.ScheduleIDIn(ids...)).All(access.System(ctx))
		return lo.KeyBy(rows, func(row *ent.WatchState) string { return row.ScheduleID }), err
	})
	return cmp.Or(row, &ent.WatchState{}), err
}

// stateChange is the next state of a schedule's watch.
type stateChange struct {
	scheduleID string
	next       state
}

// stateChanges stores the states of all checks that end in one transaction, with one statement.
var stateChanges = &db.Batch[stateChange]{Store: func(ctx context.Context, tx *db.Tx, changes []stateChange) error {
	var rows db.Rows
	for _, change := range changes {
		rows.Add(id.New("wst"), change.scheduleID, plainjson.Encode(change.next))
	}
	_, err := tx.Exec(ctx, `INSERT INTO watch_states (id, schedule_id, state, created_at)
		SELECT v.*, $2 FROM `+tx.Table("$1", "id text", "schedule text", "state json")+` v WHERE true
		ON CONFLICT (schedule_id) DO UPDATE SET state = excluded.state`, rows, time.Now())
	return err
}}
