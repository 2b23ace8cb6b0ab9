package provider

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"belfry/ent"
	"belfry/ent/model"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/llm"
	"belfry/internal/llm/provider/gate"
)

// Connection is a model that is ready to be called.
type Connection struct {
	Model    *ent.Model
	Provider *ent.Provider
	Client   llm.Client
	Gate     *gate.Gate
}

// Connect prepares calls to a model that the viewer may use. It makes none yet.
// A model that is not there is CodeInvalid, and a provider that cannot be used CodeConflict.
func (s *Service) Connect(ctx context.Context, modelID string, kind model.Kind) (*Connection, error) {
	load := func(ctx context.Context) (*ent.Model, error) {
		m, err := s.DB.Read.Model.Query().Where(model.ID(modelID), model.KindEQ(kind)).Only(ctx)
		if err != nil {
			return nil, err
		}
		m.Edges.Provider, err = s.DB.Read.Provider.Get(access.System(ctx), m.ProviderID)
		return m, err
	}
	m, err := db.Once(ctx, s.DB, fmt.Sprint("model ", modelID, kind, access.Rights(ctx)), load)
	if ent.IsNotFound(err) {
		return nil, apperr.Invalid("modelId", "is not a model that you may use for this")
	} else if err != nil {
		return nil, err
	}
	p := m.Edges.Provider
	endpoint, err := s.endpoint(p, nil, nil)
	if err != nil {
		return nil, apperr.Conflict("The provider %s cannot be used. Its %v.", p.Name, err)
	}
	return &Connection{Model: m, Provider: p, Client: s.clientOf(p.ID, endpoint), Gate: s.gateOf(p)}, nil
}

type dialed struct {
	endpoint llm.Endpoint
	client   llm.Client
}

// clientOf caches a provider's client, because a client learns which form of request its server accepts.
func (s *Service) clientOf(id string, endpoint llm.Endpoint) llm.Client {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.clients == nil {
		s.clients = map[string]dialed{}
	}
	if s.clients[id].endpoint != endpoint {
		s.clients[id] = dialed{endpoint, s.Dial(endpoint)}
	}
	return s.clients[id].client
}

// gateOf returns a provider's gate. When the limit changes, calls that have begun finish under the old one.
func (s *Service) gateOf(p *ent.Provider) *gate.Gate {
	limit := cmp.Or(p.MaxConcurrentCalls, math.MaxInt32)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gates == nil {
		s.gates = map[string]*gate.Gate{}
	}
	if g := s.gates[p.ID]; g == nil || g.Limit() != limit {
		s.gates[p.ID] = gate.New(limit, s.Wake)
	}
	return s.gates[p.ID]
}
