package uses

import (
	"context"
	"log/slog"
	"slices"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/db"
	"belfry/internal/i18n"
)

// Tables knows the tables of uploaded databases.
type Tables interface {
	// Lacks says which tables or columns a query reads that a database does not have, or which linked table cannot be
	// refreshed. It is empty when there are none.
	Lacks(ctx context.Context, s *Survey, row *ent.Database, query string) (i18n.Text, error)
}

// Survey follows and checks uses. It caches every answer, so it serves one moment and one goroutine.
type Survey struct {
	Client *ent.Client

	conn    db.Conn
	tables  Tables
	parts   map[Use][]Use
	answers map[question]i18n.Text
	// unreadable has the files of uploaded tables that could not be opened.
	unreadable map[string]bool
	known      map[acquaintance]*ownable.Resource
}

// question asks whether a user can use something. An empty userID stands for one who has every right.
type question struct {
	userID string
	use    Use
}

// acquaintance asks whether a user may know of a thing.
type acquaintance struct{ userID, thingID string }

// NewSurvey returns a survey that knows nothing yet. tables may be nil for one that only expands lists.
func NewSurvey(conn db.Conn, c *ent.Client, tables Tables) *Survey {
	return &Survey{
		Client:     c,
		conn:       conn,
		tables:     tables,
		parts:      map[Use][]Use{},
		answers:    map[question]i18n.Text{},
		unreadable: map[string]bool{},
		known:      map[acquaintance]*ownable.Resource{},
	}
}

// Expand returns a list with the parts of its members at any depth, each once.
func (s *Survey) Expand(ctx context.Context, list List) (List, error) {
	var all List
	err := s.walk(ctx, list, func(use Use) (bool, error) {
		all = append(all, use)
		return true, nil
	})
	return all, err
}

// walk visits each use once, and then its parts if visit returns true.
func (s *Survey) walk(ctx context.Context, list List, visit func(Use) (descend bool, err error)) error {
	seen := map[Use]bool{}
	queue := slices.Clone(list)
	for len(queue) > 0 {
		use := queue[0]
		queue = queue[1:]
		if seen[use] {
			continue
		}
		seen[use] = true
		descend, err := visit(use)
		if err != nil {
			return err
		}
		if !descend {
			continue
		}
		parts, err := s.partsOf(ctx, use)
		if err != nil {
			return err
		}
		queue = append(queue, parts...)
	}
	return nil
}

func (s *Survey) partsOf(ctx context.Context, use Use) ([]Use, error) {
	composite, ok := use.(Composite)
	if !ok {
		return nil, nil
	}
	return Cached(s.parts, use, func() ([]Use, error) { return composite.Parts(access.System(ctx), s.Client) })
}

// Inquiry says whose obstacles are wanted, and who will be told of them.
type Inquiry struct {
	// Owner is the user for whom the schedule would run.
	Owner *access.Viewer
	// Reader is told the names of the things that they may read. With nil, the answer is fit for every reader of the schedule.
	Reader *access.Viewer
	// OnlyRights leaves out what would stop the schedule for anyone, such as a database that is deleted.
	OnlyRights bool
	// ForCopy says that Owner would get a copy of the schedule.
	ForCopy bool
	// NewOwner says that Owner does not own the schedule yet, so the answer calls them by name.
	NewOwner bool
}

// Obstacles lists everything that keeps a list from being used. It is empty when there is nothing.
func (s *Survey) Obstacles(ctx context.Context, list List, in Inquiry) (i18n.Text, error) {
	var obstacles []i18n.Text
	err := s.walk(ctx, list, func(use Use) (bool, error) {
		why, err := s.obstacle(ctx, use, in)
		if err != nil || why == "" {
			return true, err
		}
		why, descend, err := s.wordFor(ctx, in, use, why)
		if !slices.Contains(obstacles, why) {
			obstacles = append(obstacles, why)
		}
		return descend, err
	})
	if err != nil || len(obstacles) == 0 {
		return "", err
	}
	return i18n.Join(obstacles, " "), nil
}

func (s *Survey) obstacle(ctx context.Context, use Use, in Inquiry) (i18n.Text, error) {
	if trust, ok := use.(AdminsTrust); ok && in.ForCopy && !in.Owner.Admin {
		return trust.NotCopied, nil
	}
	why, err := Cached(s.answers, question{userID: in.Owner.ID, use: use}, func() (i18n.Text, error) {
		return use.Check(access.As(ctx, in.Owner), s)
	})
	if err != nil || why == "" || !in.OnlyRights {
		return why, err
	}
	forAnyone, err := Cached(s.answers, question{use: use}, func() (i18n.Text, error) {
		return s.standingObstacle(ctx, use, in.Owner)
	})
	if err != nil || forAnyone == why {
		return "", err
	}
	return why, nil
}

// standingObstacle is what stops a use for anyone, unless the present transaction has brought that about.
// A transfer does so when it parts an MCP server from its secret.
func (s *Survey) standingObstacle(ctx context.Context, use Use, owner *access.Viewer) (i18n.Text, error) {
	admin := *owner
	admin.Admin = true
	ctx = access.System(access.As(ctx, &admin))
	now, err := use.Check(ctx, s)
	if err != nil || now == "" {
		return "", err
	}
	before, err := use.Check(db.Committed(ctx), s)
	if err != nil || before != now {
		return "", err
	}
	return now, nil
}

// wordFor words an obstacle for the inquiry's reader, and reports whether they may hear of the parts behind it.
func (s *Survey) wordFor(ctx context.Context, in Inquiry, use Use, why i18n.Text) (worded i18n.Text, descend bool, err error) {
	if variable, ok := use.(Variable); ok && in.NewOwner {
		return i18n.Say("{{%s}} has no value, or is not shared with %s.", variable.path(), in.Owner.Name), true, nil
	}
	stored, ok := use.(Stored)
	if !ok {
		return why, true, nil
	}
	ofOwner, err := s.knownTo(ctx, in.Owner, stored.StoredID())
	if err != nil || ofOwner != nil {
		// The thing is shared, so the obstacle is something else, such as an agent that is switched off.
		return why, true, err
	}
	thing, err := s.knownTo(ctx, in.Reader, stored.StoredID())
	if err != nil {
		return "", false, err
	}
	if thing != nil {
		return NotShared(thing, in.Owner), true, nil
	}
	if noun := ownable.NounOf(stored.StoredID()); in.NewOwner && noun != "" {
		return i18n.Say("The %s that it uses is deleted, or not shared with %s.", i18n.Word(noun), in.Owner.Name), false, nil
	}
	return why, false, nil
}

// NotShared names a thing that a user may not read.
func NotShared(thing *ownable.Resource, user *access.Viewer) i18n.Text {
	return i18n.Say("The %s “%s” is not shared with %s.", i18n.Word(thing.Noun), thing.Name, user.Name)
}

// knownTo returns a thing if a user may read it, and otherwise nil.
func (s *Survey) knownTo(ctx context.Context, user *access.Viewer, thingID string) (*ownable.Resource, error) {
	if user == nil {
		return nil, nil
	}
	return Cached(s.known, acquaintance{userID: user.ID + user.TokenID, thingID: thingID}, func() (*ownable.Resource, error) {
		readable, err := ownable.Readable(access.As(ctx, user), s.Client, thingID)
		if err != nil || !readable {
			return nil, err
		}
		return ownable.Find(ctx, s.conn, thingID)
	})
}

// lacksOf finds nothing in a database whose file cannot be read. One such file must not keep all other schedules from being checked.
func (s *Survey) lacksOf(ctx context.Context, row *ent.Database, query string) i18n.Text {
	if s.unreadable[row.FileID] {
		return ""
	}
	why, err := s.tables.Lacks(ctx, s, row, query)
	if err != nil {
		slog.Warn("the tables of a database could not be checked", "database", row.ID, "error", err)
		s.unreadable[row.FileID] = true
	}
	return why
}

// Cached returns the value that a cache has for a key, and loads it first if there is none.
func Cached[K comparable, V any](cache map[K]V, key K, load func() (V, error)) (V, error) {
	if value, ok := cache[key]; ok {
		return value, nil
	}
	value, err := load()
	if err == nil {
		cache[key] = value
	}
	return value, err
}
