package queue

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"belfry/ent/pool"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/device/identity"
	"belfry/internal/device/placement"
	"belfry/internal/i18n"
	"belfry/internal/target"
	"belfry/internal/target/uses"
	"belfry/internal/variable"
)

// Uses implements target.Kind.
func (Kind) Uses(ref target.Ref) []uses.Use {
	in, err := inputOf(ref)
	if err != nil {
		return []uses.Use{uses.Broken{Why: i18n.Say(unreadable)}}
	}
	list := usesOf(requestOf(*in.Script, func(template string) string { return template }))
	for _, input := range in.Script.Inputs {
		list = append(list, uses.InTemplates(input.Value)...)
	}
	return list
}

// Uses lists what a step's script needs, apart from the variables of its inputs.
func (c Call) Uses() []uses.Use { return usesOf(c.request()) }

func usesOf(r identity.Request) []uses.Use {
	// The values of inputs do not bear on the route. Without them, many schedules share one check.
	for name := range r.Env {
		r.Env[name] = ""
	}
	encoded, _ := json.Marshal(r) // it holds only texts and numbers
	list := append(sharedThings(r), route{request: string(encoded)})
	// Whether these may be used depends on the route, which reports them.
	for _, runAsUserID := range r.RunAsUserIDs {
		list = append(list, uses.Optional{ID: runAsUserID})
	}
	for _, name := range slices.Sorted(maps.Values(r.Secrets)) {
		list = append(list, variable.GivenTo{Name: name, ScriptID: r.ScriptID})
	}
	return list
}

// sharedThings lists what a request names, and its owner must be able to read.
func sharedThings(r identity.Request) []uses.Use {
	list := []uses.Use{uses.Shared{ID: r.ScriptID, Missing: i18n.Say("The script is deleted, or not shared with the schedule's owner.")}}
	var ids []string
	switch {
	case r.SchedulerUserID != "":
		ids = []string{r.SchedulerUserID}
	case r.PoolID != "":
		ids = append([]string{r.PoolID}, r.RunAsUserIDs...)
	}
	notShared := &placement.Obstacle{Kind: placement.NotShared}
	for _, id := range ids {
		list = append(list, uses.Shared{ID: id, Missing: cannotRun(notShared.Text())})
	}
	return list
}

// route is the way from a script to a device. It holds an identity.Request as JSON, so that it is comparable.
type route struct{ request string }

func (u route) Check(ctx context.Context, s *uses.Survey) (i18n.Text, error) {
	var r identity.Request
	if err := json.Unmarshal([]byte(u.request), &r); err != nil {
		return "", err
	}
	for _, thing := range sharedThings(r) {
		// Such a thing is in the list itself, and is reported there.
		if why, err := thing.Check(ctx, s); err != nil || why != "" {
			return "", err
		}
	}
	causes, err := identity.Causes(ctx, s.Client, r)
	if refusal := apperr.As(err); refusal != nil {
		return cannotRun(refusal.Message), nil
	}
	if err != nil {
		return "", err
	}
	if causes != "" {
		return cannotRun(causes), nil
	}
	return checkPools(ctx, s, r)
}

// cannotRun makes a sentence of a cause, since it will stand among other obstacles.
func cannotRun(cause i18n.Text) i18n.Text { return i18n.Say("The script cannot run: %s.", cause) }

// checkPools reports a scheduler user that has no pool left. An empty pool is no obstacle, since a device may join it.
func checkPools(ctx context.Context, s *uses.Survey, r identity.Request) (i18n.Text, error) {
	p, err := identity.Resolve(ctx, s.Client, r)
	if err != nil || p.SchedulerUser == "" {
		return "", err
	}
	hasPool, err := s.Client.Pool.Query().Where(pool.IDIn(p.Route.Pools...)).Exist(access.System(ctx))
	if err != nil || hasPool {
		return "", err
	}
	if err := p.Survey(ctx, s.Client); err != nil {
		return "", err
	}
	if slices.ContainsFunc(p.Obstacles, func(o *placement.Obstacle) bool { return o.Kind == placement.NoDevice }) {
		return i18n.Say("Its scheduler user has no pool."), nil
	}
	return "", nil
}
