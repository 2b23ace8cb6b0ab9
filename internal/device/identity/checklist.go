package identity

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/grant"
	"belfry/ent/rule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/device/fleet"
	"belfry/internal/device/placement"
)

// Checklist says what is set up for a scheduler user, and what is missing.
func (s *Service) Checklist(ctx context.Context, u *ent.SchedulerUser) ([]*api.SchedulerUserCheck, error) {
	f, err := fleet.Current(ctx, s.db)
	if err != nil {
		return nil, err
	}
	// A grant on a script inside a folder does not count: the role needs the folder too.
	permitted, err := loader.Once(ctx, "principals with scripts", func(ctx context.Context) ([]string, error) {
		return s.db.Strings(ctx, `SELECT DISTINCT principal_id FROM grants WHERE access <> 'NONE' AND resource_id IN
			(SELECT id FROM script_folders UNION ALL SELECT id FROM scripts WHERE folder_id IS NULL)`)
	})
	if err != nil {
		return nil, err
	}
	shared, err := loader.Has(ctx, "shared scheduler users", u.ID, func(ctx context.Context, ids []string) ([]string, error) {
		return s.db.Read.Grant.Query().Where(grant.ResourceIDIn(ids...), grant.AccessNEQ(grant.AccessNONE)).
			Select(grant.FieldResourceID).Strings(access.System(ctx))
	})

	// Find names the first condition that fails, so a point holds unless it or an earlier one is named.
	passes := func(route placement.Route, kinds ...placement.Kind) bool {
		_, obstacle := f.Find(route)
		return obstacle == nil || !slices.Contains(kinds, obstacle.Kind)
	}
	route := placement.Route{Pools: u.PoolIds, RunAsUsers: u.RunAsUserIds}
	licensed := passes(route, placement.NoRunAsUser, placement.NoLicense)
	equipped := passes(placement.Route{Pools: u.PoolIds}, placement.NoDevice) || (licensed && passes(route, placement.NoDevice))
	admitted := licensed && passes(route, placement.NoDevice, placement.NoCredential)
	return []*api.SchedulerUserCheck{
		{Item: api.SchedulerUserCheckItemRole, Done: u.RoleID != nil},
		{Item: api.SchedulerUserCheckItemScripts, Done: lo.Some(principalsOf(u), permitted)},
		{Item: api.SchedulerUserCheckItemLicense, Done: licensed},
		{Item: api.SchedulerUserCheckItemDevice, Done: equipped},
		{Item: api.SchedulerUserCheckItemCredential, Done: admitted},
		{Item: api.SchedulerUserCheckItemOnline, Done: admitted && passes(route, placement.Offline, placement.Drained)},
		{Item: api.SchedulerUserCheckItemShared, Done: shared || u.Global || len(u.TeamIds)+len(u.ProcessIds) > 0},
	}, err
}

// principalsOf are the ids whose grants a scheduler user has. Without a role it has none.
func principalsOf(u *ent.SchedulerUser) []string {
	if u.RoleID == nil {
		return nil
	}
	return []string{*u.RoleID, rule.EveryoneID}
}
