package identity

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/grant"
	"belfry/ent/rule"
	entscript "belfry/ent/script"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/device/fleet"
	"belfry/internal/device/placement"
	"belfry/internal/device/script"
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

	if err != nil {
		return nil, err
	}
	seen, err := s.seenByItsPeople(ctx, u)
	if err != nil {
		return nil, err
	}
	// Find reports only the first obstacle. So an item passes unless its own obstacle, or an earlier one, is reported.
	passes := func(route placement.Route, kinds ...placement.Kind) bool {
		_, obstacle := f.Find(route)
		return obstacle == nil || !slices.Contains(kinds, obstacle.Kind)
	}
	route := placement.Route{Pools: u.PoolIds, RunAsUsers: u.RunAsUserIds}
	licensed := passes(route, placement.NoRunAsUser, placement.NoLicense)
	hasDevice := passes(placement.Route{Pools: u.PoolIds}, placement.NoDevice) || (licensed && passes(route, placement.NoDevice))
	hasCredential := licensed && passes(route, placement.NoDevice, placement.NoCredential)
	return []*api.SchedulerUserCheck{
		{Item: api.SchedulerUserCheckItemRole, Done: u.RoleID != nil},
		{Item: api.SchedulerUserCheckItemScripts, Done: lo.Some(principalsOf(u), permitted)},
		{Item: api.SchedulerUserCheckItemPeople, Done: seen},
		{Item: api.SchedulerUserCheckItemLicense, Done: licensed},
		{Item: api.SchedulerUserCheckItemDevice, Done: hasDevice},
		{Item: api.SchedulerUserCheckItemCredential, Done: hasCredential},
		{Item: api.SchedulerUserCheckItemOnline, Done: hasCredential && passes(route, placement.Offline, placement.Drained)},
		{Item: api.SchedulerUserCheckItemShared, Done: shared || u.Global || len(u.TeamIds)+len(u.ProcessIds) > 0},
	}, nil
}

// seenByItsPeople reports whether everyone whom a scheduler user is shared with by name may read a script that its role may run.
func (s *Service) seenByItsPeople(ctx context.Context, u *ent.SchedulerUser) (bool, error) {
	c := s.db.Read
	system := access.System(ctx)
	people, err := c.Grant.Query().Where(grant.ResourceID(u.ID)).Select(grant.FieldPrincipalID).Strings(system)
	if err != nil {
		return false, err
	}
	allowed, err := c.Grant.Query().Where(grant.PrincipalIDIn(principalsOf(u)...)).Select(grant.FieldResourceID).Strings(system)
	if err != nil {
		return false, err
	}
	viewers, err := access.Viewers(ctx, c, people...)
	if err != nil {
		return false, err
	}
	for _, v := range viewers {
		sees, err := readsAScriptOf(access.As(ctx, v), c, allowed)
		if err != nil || !sees {
			return false, err
		}
	}
	return true, nil
}

// readsAScriptOf reports whether the viewer may read a script that is allowed. The ids are of folders, which allow
// all scripts below them, and of scripts that are in no folder.
func readsAScriptOf(ctx context.Context, c *ent.Client, allowed []string) (bool, error) {
	readable, err := c.Script.Query().Select(entscript.FieldFolderID).All(ctx)
	if err != nil {
		return false, err
	}
	for _, row := range readable {
		if row.FolderID == nil && slices.Contains(allowed, row.ID) {
			return true, nil
		}
		folders, err := script.Ancestry(ctx, c, row.FolderID)
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(folders, func(f *ent.ScriptFolder) bool { return slices.Contains(allowed, f.ID) }) {
			return true, nil
		}
	}
	return false, nil
}

// principalsOf are the ids whose grants a scheduler user has. Without a role it has none.
func principalsOf(u *ent.SchedulerUser) []string {
	if u.RoleID == nil {
		return nil
	}
	return []string{*u.RoleID, rule.EveryoneID}
}
