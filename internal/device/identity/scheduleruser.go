package identity

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/flow"
	"belfry/ent/group"
	"belfry/ent/pool"
	"belfry/ent/runasuser"
	"belfry/ent/scheduleruser"
	entscript "belfry/ent/script"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/device/fleet"
	"belfry/internal/i18n"
)

// SchedulerUsers returns those that the viewer may schedule through, by name.
func (s *Service) SchedulerUsers(ctx context.Context) ([]*ent.SchedulerUser, error) {
	return s.db.Read.SchedulerUser.Query().Order(db.ByName).All(ctx)
}

// SchedulerUser returns nil for one that the viewer cannot see.
func (s *Service) SchedulerUser(ctx context.Context, id string) (*ent.SchedulerUser, error) {
	return db.OrNil(s.db.Read.SchedulerUser.Get(ctx, id))
}

// CreateSchedulerUser is for admins and the owners of a pool.
func (s *Service) CreateSchedulerUser(ctx context.Context, in api.CreateSchedulerUserInput) (*ent.SchedulerUser, error) {
	return db.Get(ctx, s.db, func(tx *db.Tx) (*ent.SchedulerUser, error) {
		viewer, err := fleet.PoolAdmin(ctx, tx.Client)
		if err != nil {
			return nil, err
		}
		create := tx.SchedulerUser.Create().SetOwnerID(viewer.ID)
		err = s.applySchedulerUser(ctx, tx, create.Mutation(), &ent.SchedulerUser{}, api.UpdateSchedulerUserInput{
			Name: &in.Name, Description: in.Description, RoleID: &in.RoleID, RunAsUserIds: in.RunAsUserIds, Pools: in.Pools,
			TeamIds: in.TeamIds, ProcessIds: in.ProcessIds, Global: in.Global,
		})
		if err != nil {
			return nil, err
		}
		return fleet.UniquelyNamed(create.Save(ctx))
	})
}

// UpdateSchedulerUser edits a scheduler user.
func (s *Service) UpdateSchedulerUser(ctx context.Context, id string, in api.UpdateSchedulerUserInput) (*ent.SchedulerUser, error) {
	return db.Get(ctx, s.db, func(tx *db.Tx) (*ent.SchedulerUser, error) {
		old, err := access.ForWrite(ctx, "scheduler user", tx.SchedulerUser.Get, id)
		if err != nil {
			return nil, err
		}
		update := tx.SchedulerUser.UpdateOne(old)
		if err := s.applySchedulerUser(ctx, tx, update.Mutation(), old, in); err != nil {
			return nil, err
		}
		return fleet.UniquelyNamed(update.Save(ctx))
	})
}

func (s *Service) applySchedulerUser(
	ctx context.Context, tx *db.Tx, m *ent.SchedulerUserMutation, old *ent.SchedulerUser, in api.UpdateSchedulerUserInput,
) error {
	s.changes.Note(tx, "")
	description := api.Or(in.Description, old.Description)
	name, err := fleet.CheckLabels(api.Or(in.Name, old.Name), description)
	if err != nil {
		return err
	}
	m.SetName(name)
	m.SetDescription(description)
	if in.RoleID != nil {
		if err := checkAdded("roleId", "group", []string{*in.RoleID}, nil, groupsIn(ctx, tx)); err != nil {
			return err
		}
		m.SetRoleID(*in.RoleID)
	}
	// Only someone who may change a run-as user or a pool may add it.
	writable := access.Writable(ctx)
	isNew := old.ID == ""
	if in.RunAsUserIds != nil || isNew {
		if err := applyRunAsUsers(writable, tx, m, old, in.RunAsUserIds); err != nil {
			return err
		}
	}
	if in.Pools != nil || isNew {
		if err := applyPools(writable, tx, m, old, in); err != nil {
			return err
		}
	}
	return applyDefaults(ctx, tx, m, old, in)
}

func applyRunAsUsers(writable context.Context, tx *db.Tx, m *ent.SchedulerUserMutation, old *ent.SchedulerUser, ids []string) error {
	if len(ids) == 0 {
		return apperr.Invalid("runAsUserIds", "choose at least one run-as user")
	}
	err := checkAdded("runAsUserIds", "run-as user that you may change", ids, old.RunAsUserIds, func(added []string) (int, error) {
		return tx.RunAsUser.Query().Where(runasuser.IDIn(added...)).Count(writable)
	})
	if err != nil {
		return err
	}
	m.SetRunAsUserIds(lo.Uniq(ids))
	return nil
}

func applyPools(
	writable context.Context, tx *db.Tx, m *ent.SchedulerUserMutation, old *ent.SchedulerUser, in api.UpdateSchedulerUserInput,
) error {
	var all, owned []string
	for _, p := range in.Pools {
		all = append(all, p.PoolID)
		if p.Role == api.PoolRoleOwner {
			owned = append(owned, p.PoolID)
		}
	}
	if len(all) == 0 {
		return apperr.Invalid("pools", "choose at least one pool")
	}
	err := checkAdded("pools", "pool that you own", all, old.PoolIds, func(ids []string) (int, error) {
		return tx.Pool.Query().Where(pool.IDIn(ids...)).Count(writable)
	})
	if err != nil {
		return err
	}
	m.SetPoolIds(lo.Uniq(all))
	m.SetOwnedPoolIds(lo.Uniq(owned))
	return nil
}

// applyDefaults sets for which teams, scripts and flows the scheduler user is the default. A default receives other
// people's scripts and their secrets on its devices, so only an admin may choose it for a team or for everyone.
func applyDefaults(
	ctx context.Context, tx *db.Tx, m *ent.SchedulerUserMutation, old *ent.SchedulerUser, in api.UpdateSchedulerUserInput,
) error {
	global := api.Or(in.Global, old.Global)
	teams := old.TeamIds
	if in.TeamIds != nil {
		teams = in.TeamIds
	}
	processes := old.ProcessIds
	if in.ProcessIds != nil {
		processes = in.ProcessIds
	}
	if err := checkAdded("teamIds", "group", teams, old.TeamIds, groupsIn(ctx, tx)); err != nil {
		return err
	}
	sameTeams := lo.Every(teams, old.TeamIds) && lo.Every(old.TeamIds, teams)
	if !access.From(ctx).Admin && (global != old.Global || !sameTeams) {
		return apperr.Forbidden("only an admin may choose the scheduler user of a team, or the global one")
	}
	err := checkAdded("processIds", "script or flow that you may change", processes, old.ProcessIds, func(ids []string) (int, error) {
		scripts, err := tx.Script.Query().Where(entscript.IDIn(ids...)).Count(access.Writable(ctx))
		if err != nil {
			return 0, err
		}
		flows, err := tx.Flow.Query().Where(flow.IDIn(ids...)).Count(access.Writable(ctx))
		return scripts + flows, err
	})
	if err != nil {
		return err
	}

	if err := tx.LockName(ctx, "default scheduler users"); err != nil {
		return err
	}
	others, err := tx.SchedulerUser.Query().Where(scheduleruser.IDNEQ(old.ID)).All(access.System(ctx))
	if err != nil {
		return err
	}
	for _, other := range others {
		switch {
		case global && other.Global:
			return apperr.Invalid("global", "%q is the global scheduler user already", other.Name)
		case lo.Some(teams, other.TeamIds):
			return apperr.Invalid("teamIds", "one of these teams has the scheduler user %q already", other.Name)
		case lo.Some(processes, other.ProcessIds):
			return apperr.Invalid("processIds", "one of these has the scheduler user %q already", other.Name)
		}
	}
	m.SetTeamIds(lo.Uniq(teams))
	m.SetProcessIds(lo.Uniq(processes))
	m.SetGlobal(global)
	return nil
}

// checkAdded refuses a list unless count finds every id that is new in it.
func checkAdded(field, what string, ids, old []string, count func(ids []string) (int, error)) error {
	if len(ids) > maxList {
		return apperr.Limit(field, "has %d entries; the limit is %d", len(ids), maxList)
	}
	added := lo.Uniq(lo.Without(ids, old...))
	n, err := count(added)
	if err == nil && n < len(added) {
		return apperr.Invalid(field, "there is no such %s", i18n.Word(what))
	}
	return err
}

func groupsIn(ctx context.Context, tx *db.Tx) func([]string) (int, error) {
	return func(ids []string) (int, error) {
		return tx.Group.Query().Where(group.IDIn(ids...)).Count(access.System(ctx))
	}
}

// DeleteSchedulerUser leaves its run-as users and pools as they are.
func (s *Service) DeleteSchedulerUser(ctx context.Context, id string) (string, error) {
	return id, s.db.Tx(ctx, func(tx *db.Tx) error {
		if _, err := access.ForWrite(ctx, "scheduler user", tx.SchedulerUser.Get, id); err != nil {
			return err
		}
		if err := tx.SchedulerUser.DeleteOneID(id).Exec(ctx); err != nil {
			return err
		}
		return s.changes.Forget(ctx, tx, id)
	})
}

// Role returns a scheduler user's group, or nil.
func (s *Service) Role(ctx context.Context, u *ent.SchedulerUser) (*ent.Group, error) {
	return loader.Row(ctx, "scheduler roles", api.Or(u.RoleID, ""), func(g *ent.Group) string { return g.ID },
		func(ctx context.Context, ids []string) ([]*ent.Group, error) {
			return s.db.Read.Group.Query().Where(group.IDIn(ids...)).All(ctx)
		})
}

// Members names the run-as users of a scheduler user that still exist, to anyone who may use it.
func (s *Service) Members(ctx context.Context, u *ent.SchedulerUser) ([]*api.SchedulerUserMember, error) {
	f, err := fleet.Current(ctx, s.db)
	if err != nil {
		return nil, err
	}
	var members []*api.SchedulerUserMember
	for _, id := range u.RunAsUserIds {
		if member := f.RunAsUsers[id]; member != nil {
			members = append(members, &api.SchedulerUserMember{ID: id, Name: member.Name})
		}
	}
	return members, nil
}

// PoolsOf names the pools of a scheduler user that still exist, to anyone who may use it.
func (s *Service) PoolsOf(ctx context.Context, u *ent.SchedulerUser) ([]*api.SchedulerUserPool, error) {
	all, err := loader.Once(ctx, "all pools", func(ctx context.Context) ([]*ent.Pool, error) {
		return s.db.Read.Pool.Query().Order(db.ByName, pool.ByID()).All(access.System(ctx))
	})
	var pools []*api.SchedulerUserPool
	for _, p := range all {
		switch {
		case slices.Contains(u.OwnedPoolIds, p.ID):
			pools = append(pools, &api.SchedulerUserPool{PoolID: p.ID, Name: p.Name, Role: api.PoolRoleOwner})
		case slices.Contains(u.PoolIds, p.ID):
			pools = append(pools, &api.SchedulerUserPool{PoolID: p.ID, Name: p.Name, Role: api.PoolRoleConsumer})
		}
	}
	return pools, err
}

// CanEditSchedulerUser reports whether the viewer may change it.
func (s *Service) CanEditSchedulerUser(ctx context.Context, id string) (bool, error) {
	return loader.Has(ctx, "writable scheduler users", id, func(ctx context.Context, ids []string) ([]string, error) {
		return s.db.Read.SchedulerUser.Query().Where(scheduleruser.IDIn(ids...)).IDs(access.Writable(ctx))
	})
}
