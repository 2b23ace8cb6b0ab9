package decide

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"belfry/internal/plainjson"
)

// State is what a watch remembers between checks. It is stored as JSON.
type State struct {
	// Source and Origin are those of the rules under which the state was written.
	Source string `json:"source,omitempty"`
	Origin string `json:"origin,omitempty"`
	// Parts has what is known of each part of the source, by name. A part that has never been read is absent.
	Parts map[string]Part `json:"parts,omitempty"`

	// Untold is the news that waits to be told, the oldest first. LastNumber is the number of the latest news.
	Untold     []News `json:"untold,omitempty"`
	LastNumber int    `json:"lastNumber,omitempty"`

	// Alarm is stored with the schedule, where lists read it and an edit can end it.
	Alarm bool `json:"-"`
	// Streak counts the checks in a row at which the condition held, until the alarm is raised.
	Streak int `json:"streak,omitempty"`
	// AlarmedAt is when the alarm was raised, or last repeated.
	AlarmedAt time.Time `json:"toldAt,omitzero"`

	Job Job `json:"job,omitzero"`
	// Retimed is when a heartbeat was last given other times. No ping is owed for an earlier tick.
	Retimed time.Time `json:"retimed,omitzero"`
}

// Part is what is known of one part of a source. Each feed of a watch is a part, and any other source has just one.
type Part struct {
	Cursor Cursor `json:"cursor,omitzero"`
	// Seen has the items that were told or noted, the most recent first.
	Seen []Seen `json:"seen,omitempty"`
	// Page has the lines of a page, in their order.
	Page []string `json:"page,omitempty"`
	// Unknown says that the part was tried, and has given nothing yet to compare with.
	Unknown bool `json:"unknown,omitempty"`
	// Blanks counts the checks in a row at which a page had no text. It is 1 for a list that seems to have ended by accident.
	Blanks int `json:"blanks,omitempty"`
	// Troubled says that the part's trouble has been told. It is not told again until the part has been read well.
	Troubled bool `json:"troubled,omitempty"`
	// Coarse marks a part that release 0.2 stored. That release kept no page, counted equal rows once, and worded entries differently.
	Coarse bool `json:"coarse,omitempty"`
}

// Cursor is what a source needs to give only what has changed. Each kind of source has its own fields.
type Cursor struct {
	// ETag and LastModified are those of a feed.
	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"lastModified,omitempty"`

	// JSON says that an address has given JSON. A page in its place, such as one for signing in, is then a failure.
	JSON bool `json:"json,omitempty"`
	// Long is set for an address that had more pages than are read.
	Long LongList `json:"long,omitzero"`

	// UIDValidity and LastUID are the numbering of a mailbox and its last mail that was read. LastArrival is when the newest mail came.
	UIDValidity uint32    `json:"uidValidity,omitempty"`
	LastUID     uint32    `json:"lastUid,omitempty"`
	LastArrival time.Time `json:"lastArrival,omitzero"`
}

// Seen has the digests of an item's key and of its content. For an item with no key of its own, both are the content's.
type Seen struct {
	Key     string
	Content string
}

// MarshalJSON writes the stored form, a list of two texts.
func (s Seen) MarshalJSON() ([]byte, error) { return plainjson.Marshal([]string{s.Key, s.Content}) }

// UnmarshalJSON reads the stored form.
func (s *Seen) UnmarshalJSON(stored []byte) error {
	return json.Unmarshal(stored, &[]*string{&s.Key, &s.Content})
}

// Under returns the state as it counts under the rules. A watch whose source was edited starts afresh. It keeps its untold news,
// unless that came from elsewhere: a run is only as private as what it reads itself.
func (s State) Under(rules Rules) State {
	if s.Source != rules.Source {
		s.Source = rules.Source
		s.Parts = nil
		s.Streak = 0
	}
	if s.Origin != rules.Origin {
		s.Origin = rules.Origin
		s.Untold = nil
		s.Job = Job{}
	}
	return s
}

// Knows reports whether a part has been read before, so that there is something to compare with.
func (s State) Knows(partName string) bool {
	part, tried := s.Parts[partName]
	return tried && !part.Unknown
}

// clone returns a copy whose parts may be replaced, and whose lists may be appended to.
func (s State) clone() State {
	parts := make(map[string]Part, len(s.Parts))
	maps.Copy(parts, s.Parts)
	s.Parts = parts
	s.Untold = slices.Clip(s.Untold)
	return s
}
