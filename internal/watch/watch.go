// Package watch is the kind of target that checks a source, and speaks only when something happened.
//
// Package decide says when a watch speaks. check.go runs one check, and followup.go hands its news to a model, an agent or a flow.
// read.go leads to the readers of each source, heartbeat.go and ping.go are about jobs elsewhere, and store.go keeps the state.
package watch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"belfry/ent"
	entdatabase "belfry/ent/database"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/flow"
	"belfry/internal/flow/plan"
	"belfry/internal/httpcall"
	"belfry/internal/id"
	"belfry/internal/plainjson"
	"belfry/internal/run"
	"belfry/internal/secret"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

// The reason codes of a check that completed with a warning. They are part of the API.
const (
	sourceTroubled = "source_troubled"
	followUpFailed = "follow_up_failed"
)

// Service is the target.Kind of watches.
type Service struct {
	DB    *db.DB
	Box   *secret.Box
	Runs  *run.Service
	Flows *flow.Service
	Calls *httpcall.Client
	// Then holds the kinds that can work on news, by the prefix of their ids.
	Then map[string]target.Kind
}

// Traits implements target.Kind.
func (*Service) Traits() target.Traits {
	return target.Traits{
		Given: func(in *api.TargetInput) bool { return in.Watch != nil },
		Input: func(ref target.Ref) (*api.TargetInput, error) {
			in := &api.TargetInput{}
			return in, json.Unmarshal(ref.Config, &in.Watch)
		},
		WithoutSecrets: withoutSecrets,
		// Anyone may have written what a source says, so work on it asks before it acts.
		Asks: true, Testable: true,
	}
}

// Bind implements target.Kind. The target's id is that of what works on the news, or else the kind of source.
func (s *Service) Bind(ctx context.Context, tx *db.Tx, in *api.TargetInput, old target.Ref) (target.Ref, error) {
	w, sealed, err := s.prepare(ctx, tx.Client, in.Watch, old)
	if err != nil {
		return target.Ref{}, apperr.Under("target.watch", err)
	}
	ref := target.Ref{ID: w.Source.kind(), Config: plainjson.Encode(w), Sealed: sealed}
	next := in.Watch.Then
	if next == nil {
		return ref, nil
	}
	ref.ID = cmp.Or(w.Then.ModelID, w.Then.AgentID, w.Then.FlowID)
	kind := s.Then[id.Prefix(ref.ID)]
	given := &api.TargetInput{ModelID: next.ModelID, AgentID: next.AgentID, FlowID: next.FlowID}
	if kind == nil || !kind.Traits().Given(given) {
		return target.Ref{}, apperr.Invalid("target.watch.then", "does not exist, or is not shared with you")
	}
	_, err = kind.Bind(ctx, tx, given, target.Ref{})
	if refusal := apperr.As(err); refusal != nil {
		return target.Ref{}, apperr.Invalid("target.watch.then", "%s", refusal.Message)
	}
	return ref, err
}

// prepare checks a watch, and takes its secrets out.
func (s *Service) prepare(ctx context.Context, c *ent.Client, in *api.WatchTargetInput, old target.Ref) (spec, []byte, error) {
	w, err := specOf(plainjson.Encode(in))
	if err != nil {
		return spec{}, nil, err
	}
	w.Condition = strings.TrimSpace(w.Condition)
	w.Label = strings.TrimSpace(w.Label)
	w.ItemKey = strings.TrimSpace(w.ItemKey)
	sealed, err := s.prepareSource(ctx, c, w.Source, old.Sealed)
	if err != nil {
		return spec{}, nil, apperr.Under("source."+w.Source.kind(), err)
	}
	// Someone else's edit keeps an admin's trust only if it leaves the source as it is.
	before, _ := specOf(old.Config) // a new watch has none
	sameSource := bytes.Equal(plainjson.Encode(before.Source), plainjson.Encode(w.Source))
	byAdmin := api.Or(access.From(ctx), access.Viewer{}).Admin
	w.Trusted = byAdmin || before.Trusted && sameSource
	return w, sealed, w.check()
}

// prepareSource checks a source, erases its secrets, and returns them sealed.
func (s *Service) prepareSource(ctx context.Context, c *ent.Client, from source, sealedBefore []byte) ([]byte, error) {
	switch {
	case from.SQL != nil:
		return nil, checkQuery(ctx, c, from.SQL)
	case from.Feed != nil:
		return nil, from.Feed.prepare()
	case from.Mailbox != nil:
		return from.Mailbox.prepare(s.Box, sealedBefore)
	case from.Heartbeat != nil:
		if from.Heartbeat.Grace <= 0 || from.Heartbeat.Grace > maxGrace {
			return nil, apperr.Invalid("grace", "must be above zero, and at most 31 days")
		}
		return nil, nil
	}
	return s.prepareRequest(from.HTTP, sealedBefore)
}

func checkQuery(ctx context.Context, c *ent.Client, q *plan.SQL) error {
	database := c.Database.Query().Where(entdatabase.ID(db.Clean(q.DatabaseID)))
	if _, err := target.BindID(ctx, "databaseId", "", database.Exist); err != nil {
		return err
	}
	if err := sqltmpl.Check("query", q.Query); err != nil {
		return err
	}
	return tmpl.Check("query", q.Query)
}

func (s *Service) prepareRequest(request *httpcall.Request, sealedBefore []byte) ([]byte, error) {
	stored, _ := s.Box.OpenSet(sealedBefore, secret.Headers{}) // those that cannot be decrypted count as not stored
	request.KeepSecrets("", stored)
	if _, err := plan.CheckRequest(request); err != nil {
		return nil, err
	}
	secrets := secret.Set{}
	if err := request.TakeSecrets("", secrets); err != nil {
		return nil, err
	}
	return s.Box.SealSet(secrets, secret.Headers{}), nil
}

// withoutSecrets gives each secret header an empty value, since one with none stands for a stored secret.
func withoutSecrets(config json.RawMessage) json.RawMessage {
	for i, header := range gjson.GetBytes(config, "source.http.headers").Array() {
		if header.Get("secret").Bool() {
			config, _ = sjson.SetBytes(config, fmt.Sprintf("source.http.headers.%d.value", i), "") // the header exists
		}
	}
	return config
}

// Mentions implements variable.Mentioner, for the flow that may work on the news.
func (s *Service) Mentions(ctx context.Context, c *ent.Client, targetID string) ([]variable.Mention, error) {
	return s.Flows.Mentions(ctx, c, targetID)
}

// Names implements target.Kind.
func (s *Service) Names(ctx context.Context, c *ent.Client, ids []string) (map[string]string, error) {
	names := lo.MapValues(fields, func(_ []string, kind string) string { return kind })
	for prefix, group := range lo.GroupBy(ids, id.Prefix) {
		if kind := s.Then[prefix]; kind != nil {
			found, err := kind.Names(ctx, c, group)
			if err != nil {
				return nil, err
			}
			maps.Copy(names, found)
		}
	}
	return names, nil
}

// Addresses implements target.Remote.
func (*Service) Addresses(_ context.Context, _ *ent.Client, schedules []*ent.Schedule) (map[string]string, error) {
	return lo.Associate(schedules, func(s *ent.Schedule) (string, string) {
		return s.ID, gjson.GetBytes(s.TargetConfig, "source.*.url").Str
	}), nil
}
