package run

import (
	"context"
	"encoding/json"
	"slices"

	entgo "entgo.io/ent"
	"github.com/samber/lo"

	"belfry/ent"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/target"
)

// Parent is what the parts of an audience share. It can be large and there are thousands of them, so a part
// stores no event, and only the parameters that it lays over its parent's. A query of runs adds the rest.
type Parent struct {
	event, parameters json.RawMessage
}

// Complete returns a stored part with its parent's event and parameters. A nil Parent returns the run as it is.
func (p *Parent) Complete(part *ent.Run) *ent.Run {
	if p == nil {
		return part
	}
	whole := *part
	whole.Parameters = target.Overlay(p.parameters, part.Parameters)
	if len(whole.Event) == 0 {
		whole.Event = p.event
	}
	return &whole
}

// lacks returns those of a schedule's parameters that the parent does not have, as they were added after its start.
func (p *Parent) lacks(parameters json.RawMessage) json.RawMessage {
	if p == nil || len(p.parameters) == 0 {
		return parameters
	}
	if slices.Equal(p.parameters, parameters) {
		return nil
	}
	var added, had map[string]json.RawMessage
	// Both were checked when they were given.
	_ = json.Unmarshal(parameters, &added)
	_ = json.Unmarshal(p.parameters, &had)
	for name := range had {
		delete(added, name)
	}
	if len(added) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(added)
	return encoded
}

// Parents returns the parents of those runs that are parts, by id.
func (s *Service) Parents(ctx context.Context, runs []*ent.Run) (map[string]*Parent, error) {
	return s.parents(ctx, s.db.Read, runs, entrun.FieldParameters, entrun.FieldEvent)
}

func (s *Service) parents(ctx context.Context, c *ent.Client, runs []*ent.Run, columns ...string) (map[string]*Parent, error) {
	ids := lo.Compact(Distinct(runs, func(r *ent.Run) string { return r.ParentID }))
	if len(ids) == 0 {
		return nil, nil
	}
	rows, err := c.Run.Query().Where(db.IDIn(ids)).Select(columns...).All(AsStored(access.System(ctx)))
	if err != nil {
		return nil, err
	}
	parents := make(map[string]*Parent, len(rows))
	for _, row := range rows {
		parents[row.ID] = &Parent{
			event:      s.db.Intern("event of "+row.ID, row.Event),
			parameters: s.db.Intern("parameters of "+row.ID, row.Parameters),
		}
	}
	return parents, nil
}

type asStoredKey struct{}

// AsStored returns a context in which parts are read without what they share with their parents.
func AsStored(ctx context.Context) context.Context {
	return context.WithValue(ctx, asStoredKey{}, true)
}

// completeParts is the interceptor that gives the parts among the runs of a query what they share with their parents.
func (s *Service) completeParts(c *ent.Client) ent.Interceptor {
	return ent.InterceptFunc(func(next ent.Querier) ent.Querier {
		return ent.QuerierFunc(func(ctx context.Context, q ent.Query) (ent.Value, error) {
			value, err := next.Query(ctx, q)
			if err != nil || ctx.Value(asStoredKey{}) != nil {
				return value, err
			}
			runs, _ := value.([]*ent.Run)
			return value, s.complete(ctx, c, runs)
		})
	})
}

func (s *Service) complete(ctx context.Context, c *ent.Client, runs []*ent.Run) error {
	// Every part stores parameters. If one has none here, the query did not select them, or they are hidden from this viewer.
	parts := lo.Filter(runs, func(r *ent.Run, _ int) bool { return r.ParentID != "" && len(r.Parameters) > 0 })
	if len(parts) == 0 {
		return nil
	}
	columns := []string{entrun.FieldParameters}
	if selectsEvent(ctx) {
		columns = append(columns, entrun.FieldEvent)
	}
	parents, err := s.parents(ctx, c, parts, columns...)
	if err != nil {
		return err
	}
	for _, part := range parts {
		*part = *parents[part.ParentID].Complete(part)
	}
	return nil
}

// selectsEvent reports whether the query under way reads the event. One for the edge of another row reads all columns.
func selectsEvent(ctx context.Context) bool {
	query := entgo.QueryFromContext(ctx)
	if query == nil || query.Type != ent.TypeRun || len(query.Fields) == 0 {
		return true
	}
	return slices.Contains(query.Fields, entrun.FieldEvent)
}
