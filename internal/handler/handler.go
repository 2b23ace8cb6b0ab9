// Package handler is the kind of target for Belfry's built-in work: HTTP calls, backups and maintenance.
// Anyone may schedule a call of a public address. All other handlers are for admins.
package handler

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/target"
)

// Handler is one piece of built-in work.
type Handler interface {
	// Bind checks a config and returns how it is stored. old is this handler's last target on
	// the schedule, if any. The fields of errors are relative to the config.
	Bind(config json.RawMessage, old target.Ref) (target.Ref, error)
	Run(ctx context.Context, a *target.Attempt) (*target.Result, error)
}

// Kind is the handlers by name. It implements target.Kind.
type Kind map[string]Handler

// Traits implements target.Kind.
func (Kind) Traits() target.Traits {
	return target.Traits{
		Given: func(in *api.TargetInput) bool { return in.Handler != nil },
		Input: func(ref target.Ref) (*api.TargetInput, error) {
			return &api.TargetInput{Handler: &api.HandlerTargetInput{Name: ref.ID, Config: withExactBody(ref.Config)}}, nil
		},
		WithoutSecrets: withoutMasks,
		Routine:        true,
	}
}

// Bind implements target.Kind. Someone who may edit an admin's schedule can send its target back unchanged.
func (k Kind) Bind(ctx context.Context, _ *db.Tx, in *api.TargetInput, old target.Ref) (target.Ref, error) {
	name := in.Handler.Name
	if old.ID != name {
		old = target.Ref{}
	}
	config := keepingEmptyHeaders(in.Handler.Config, old.Config)
	if !isAdmin(ctx) {
		if old.Config != nil && sameJSON(old.Config, config) {
			return old, nil
		}
		if calls, ok := k[name].(HTTP); ok {
			ref, err := calls.bind(config, old, false)
			ref.ID = name
			return ref, apperr.Under("target.handler.config", err)
		}
		return target.Ref{}, &apperr.Error{Code: apperr.CodeForbidden, Field: "target.handler", Message: i18n.Say("only an admin may choose a handler")}
	}
	h, ok := k[name]
	if !ok {
		return target.Ref{}, apperr.Invalid("target.handler.name", "%.50q is not a handler; use %s", name, strings.Join(slices.Sorted(maps.Keys(k)), ", "))
	}
	ref, err := h.Bind(config, old)
	ref.ID = name
	return ref, apperr.Under("target.handler.config", err)
}

// isAdmin holds for Belfry itself too, which has no viewer.
func isAdmin(ctx context.Context) bool {
	v := access.From(ctx)
	return v == nil || v.Admin
}

func sameJSON(a, b json.RawMessage) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

// Names implements target.Kind.
func (k Kind) Names(_ context.Context, _ *ent.Client, ids []string) (map[string]string, error) {
	names := map[string]string{}
	for _, id := range ids {
		if k[id] != nil {
			names[id] = id
		}
	}
	return names, nil
}

// Addresses implements target.Remote.
func (Kind) Addresses(_ context.Context, _ *ent.Client, schedules []*ent.Schedule) (map[string]string, error) {
	addresses := make(map[string]string, len(schedules))
	for _, s := range schedules {
		var config struct{ URL string }
		if json.Unmarshal(s.TargetConfig, &config) == nil {
			addresses[s.ID] = config.URL
		}
	}
	return addresses, nil
}

// Run implements target.Kind.
func (k Kind) Run(ctx context.Context, a *target.Attempt) (*target.Result, error) {
	if err := k.mayRun(ctx, a.Schedule); err != nil {
		return nil, err
	}
	return k[a.Schedule.TargetID].Run(ctx, a)
}

// decode reads a config strictly; none is an empty one. keys is what the refusal of another key offers.
func decode[T any](raw json.RawMessage, keys string) (config T, err error) {
	if len(raw) == 0 {
		return config, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&config)
	if err == nil {
		return config, nil
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return config, apperr.Invalid(e.Field, "needs %s, not %s", i18n.Word(kindNames[e.Type.Kind()]), e.Value)
	}
	return config, apperr.Invalid("", "%s; it takes %s", strings.TrimPrefix(err.Error(), "json: "), keys)
}

// kindNames say what a setting of each kind takes.
var kindNames = map[reflect.Kind]string{
	reflect.String: i18n.Mark("text"),
	reflect.Int:    i18n.Mark("a whole number"),
	reflect.Int64:  i18n.Mark("a whole number"),
	reflect.Bool:   i18n.Mark("true or false"),
	reflect.Map:    i18n.Mark("an object"),
	reflect.Struct: i18n.Mark("an object"),
}

// stored reads the config of an attempt's schedule.
func stored[T any](a *target.Attempt) (config T, err error) {
	if raw := a.Schedule.TargetConfig; len(raw) > 0 && json.Unmarshal(raw, &config) != nil {
		err = target.Fail(target.InvalidConfig, "The handler's stored settings cannot be read. Save the schedule again.")
	}
	return config, err
}
