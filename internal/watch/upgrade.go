package watch

import (
	"encoding/json"
	"strconv"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/internal/api"
	"belfry/internal/plainjson"
	"belfry/internal/watch/decide"
	"belfry/internal/watch/extract"
)

// earlierState is a state as release 0.2 stored it. That release kept a job's pings in columns beside it.
type earlierState struct {
	Source string        `json:"source"`
	Seen   []decide.Seen `json:"seen"`
	// Cursor is a feed's ETag and Last-Modified, a mailbox's UIDVALIDITY and last UID, or "JSON" and nothing.
	Cursor  [2]string `json:"cursor"`
	Streak  int       `json:"streak"`
	ToldAt  time.Time `json:"toldAt"`
	Counted time.Time `json:"counted"`
}

// upgrade reads a state of release 0.2. It is not a migration in SQL, because the digests must be worked out anew.
func upgrade(of *ent.Schedule, row *ent.WatchState) (decide.State, error) {
	var old earlierState
	if len(row.State) > 0 {
		if err := json.Unmarshal(row.State, &old); err != nil {
			return decide.State{}, err
		}
	}
	w, err := specOf(of.TargetConfig)
	if err != nil {
		return decide.State{}, err
	}
	state := decide.State{}.Under(w.rules(of.Parameters))
	state.Streak = old.Streak
	state.AlarmedAt = old.ToldAt
	state.Job = decide.Job{
		Started: api.Or(row.StartedAt, time.Time{}),
		Ended:   lo.Latest(api.Or(row.PingedAt, time.Time{}), api.Or(row.FailedAt, time.Time{})),
		Counted: old.Counted,
	}

	sameSource := old.Source == extract.Digest(string(plainjson.Encode([]any{w.Source, w.ItemsPath, w.ItemKey, w.Selector, w.Condition == ""})))
	keyedAnew := w.Source.Feed != nil && w.ItemKey != ""
	if sameSource && w.Condition == "" && !keyedAnew {
		state.Parts = map[string]decide.Part{w.Source.partNames()[0]: old.part(w.Source)}
	}
	return state, nil
}

// part drops a feed's cursor, so that its entries are read again and remembered as they are worded now.
func (old earlierState) part(from source) decide.Part {
	part := decide.Part{Seen: old.Seen, Coarse: true}
	switch {
	case from.HTTP != nil:
		part.Cursor.JSON = old.Cursor[0] != ""
	case from.Mailbox != nil:
		validity, _ := strconv.ParseUint(old.Cursor[0], 10, 32) // Belfry wrote both
		last, _ := strconv.ParseUint(old.Cursor[1], 10, 32)
		part.Cursor = decide.Cursor{UIDValidity: uint32(validity), LastUID: uint32(last)}
	}
	return part
}
