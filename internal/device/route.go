package device

import (
	"context"
	"slices"
	"strings"
	"time"

	"belfry/ent"
	"belfry/ent/execution"
	"belfry/ent/grant"
	"belfry/ent/pool"
	"belfry/ent/runasuser"
	"belfry/ent/scheduleruser"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/device/placement"
	"belfry/internal/device/script"
)

// request is what a schedule or a flow's step asks for. It is stored with the execution, and judged
// again at the start, since rights can change during a wait.
type request struct {
	ScriptID        string   `json:"scriptId"`
	Version         int      `json:"version,omitempty"`
	FlowID          string   `json:"flowId,omitempty"`
	PoolID          string   `json:"poolId,omitempty"`
	RunAsUserIDs    []string `json:"runAsUserIds,omitempty"`
	SchedulerUserID string   `json:"schedulerUserId,omitempty"`
	// Env holds the inputs as given, and in a stored request the whole environment but for secrets.
	Env map[string]string `json:"env,omitempty"`

	// These have columns of their own. A queueTimeout of zero means the installation's.
	priority     int
	queueTimeout time.Duration
}

// plan is a request resolved with one person's rights.
type plan struct {
	script  *ent.Script
	version *ent.ScriptVersion
	route   placement.Route
	// routedBy is empty when nothing decides where the script runs.
	routedBy      execution.RoutedBy
	schedulerUser string
	// obstacles are the rights that are missing.
	obstacles []*placement.Obstacle
}

func (p *plan) lacks(kind placement.Kind, subject string) {
	p.obstacles = append(p.obstacles, &placement.Obstacle{Kind: kind, Subject: subject})
}

// resolve works out where the viewer's request may run. Its apperr errors name the request's fields.
func resolve(ctx context.Context, c *ent.Client, r request) (*plan, error) {
	viewer, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	if len(r.RunAsUserIDs) > maxList {
		return nil, apperr.Limit("runAsUserIds", "has %d entries; the limit is %d", len(r.RunAsUserIDs), maxList)
	}
	p := &plan{}
	if p.script, err = c.Script.Get(ctx, r.ScriptID); ent.IsNotFound(err) {
		return nil, apperr.Invalid("scriptId", "the script does not exist, or is not shared with the owner")
	} else if err != nil {
		return nil, err
	}
	if r.Version == 0 {
		r.Version = p.script.Version
	}
	if p.version, err = script.Version(access.System(ctx), c, r.ScriptID, r.Version); ent.IsNotFound(err) {
		return nil, apperr.Invalid("version", "the script has the versions 1 to %d", p.script.Version)
	} else if err != nil {
		return nil, err
	}
	p.route = placement.Route{Interpreter: string(p.version.Interpreter), RunAsUsers: distinct(r.RunAsUserIDs)}

	var through *ent.SchedulerUser
	switch {
	case r.SchedulerUserID != "":
		p.routedBy = execution.RoutedBySCHEDULER_USER
		if through, err = c.SchedulerUser.Get(ctx, r.SchedulerUserID); ent.IsNotFound(err) {
			p.lacks(placement.NotShared, "")
			return p, nil
		}
	case r.PoolID == "":
		through, p.routedBy, err = lookUp(ctx, c, viewer, r)
	}
	if err != nil {
		return nil, err
	}
	if through != nil {
		return p, p.goThrough(ctx, c, through, r.PoolID)
	}
	return p, p.goDirectly(ctx, c, viewer, r.PoolID)
}

// lookUp finds the scheduler user of the viewer's team, or else of the script or its flow, or else the
// global one. Being made the default is what lets people use it: it need not be shared with them.
func lookUp(ctx context.Context, c *ent.Client, viewer *access.Viewer, r request) (*ent.SchedulerUser, execution.RoutedBy, error) {
	all, err := c.SchedulerUser.Query().Order(scheduleruser.ByName()).All(access.System(ctx))
	for _, level := range []struct {
		by      execution.RoutedBy
		applies func(*ent.SchedulerUser) bool
	}{
		{execution.RoutedByTEAM, func(u *ent.SchedulerUser) bool { return overlap(u.TeamIds, viewer.Principals) }},
		{execution.RoutedByPROCESS, func(u *ent.SchedulerUser) bool { return slices.Contains(u.ProcessIds, r.ScriptID) }},
		{execution.RoutedByPROCESS, func(u *ent.SchedulerUser) bool { return slices.Contains(u.ProcessIds, r.FlowID) }},
		{execution.RoutedByGLOBAL, func(u *ent.SchedulerUser) bool { return u.Global }},
	} {
		if i := slices.IndexFunc(all, level.applies); i >= 0 {
			return all[i], level.by, nil
		}
	}
	return nil, "", err
}

// goThrough routes by a scheduler user. A pool and run-as users that the request names narrow its own.
func (p *plan) goThrough(ctx context.Context, c *ent.Client, u *ent.SchedulerUser, poolID string) error {
	p.schedulerUser, p.route.Pools, p.route.OwnedPools = u.Name, u.PoolIds, u.OwnedPoolIds
	if poolID != "" {
		p.route.Pools = []string{poolID}
	}
	if len(p.route.RunAsUsers) == 0 {
		p.route.RunAsUsers = u.RunAsUserIds
	}
	if len(without(p.route.Pools, u.PoolIds))+len(without(p.route.RunAsUsers, u.RunAsUserIds)) > 0 {
		p.lacks(placement.NotShared, u.Name)
	}

	// The right to a folder passes down to the script; the right to the script alone does not reach up.
	folders, err := script.Ancestry(ctx, c, p.script.FolderID)
	if err != nil {
		return err
	}
	needed, subject := []string{p.script.ID}, p.script.Name
	if len(folders) > 0 {
		needed, subject = nil, folders[0].Name+"/"
		for _, folder := range folders {
			needed = append(needed, folder.ID)
		}
	}
	permitted, err := c.Grant.Query().
		Where(grant.ResourceIDIn(needed...), grant.PrincipalIDIn(principalsOf(u)...), grant.AccessNEQ(grant.AccessNONE)).
		Exist(access.System(ctx))
	if !permitted {
		p.lacks(placement.NoPermission, subject)
	}
	return err
}

// goDirectly routes by the viewer's own rights to a pool and to run-as users.
func (p *plan) goDirectly(ctx context.Context, c *ent.Client, viewer *access.Viewer, poolID string) error {
	users := p.route.RunAsUsers
	switch {
	case poolID != "":
		p.routedBy, p.route.Pools = execution.RoutedByPOOL, []string{poolID}
	case len(users) > 0:
		p.routedBy = execution.RoutedByDEFAULT_DEVICE
	default:
		p.lacks(placement.NoSchedulerUser, "")
		return nil
	}
	usablePools, err := c.Pool.Query().Where(pool.IDIn(p.route.Pools...)).Count(ctx)
	if err != nil {
		return err
	}
	usableUsers, err := c.RunAsUser.Query().Where(runasuser.IDIn(users...)).Count(ctx)
	if usablePools < len(p.route.Pools) || usableUsers < len(users) {
		p.lacks(placement.NotShared, "")
	} else if len(users) == 0 && !viewer.Admin {
		p.lacks(placement.NoRunAsUser, "")
	}
	return err
}

// survey adds what the fleet puts in the way, unless the route itself is not the viewer's to know.
func (p *plan) survey(ctx context.Context, c *ent.Client) error {
	if slices.ContainsFunc(p.obstacles, func(o *placement.Obstacle) bool { return o.Kind != placement.NoPermission }) {
		return nil
	}
	f, err := loadFleet(ctx, c)
	if err != nil {
		return err
	}
	if _, obstacle := f.Find(p.route); obstacle != nil {
		p.obstacles = append(p.obstacles, obstacle)
	}
	return nil
}

// blocked says in words what waiting would not cure; it is empty when there is nothing.
func (p *plan) blocked() string {
	var causes []string
	for _, o := range p.obstacles {
		if o.Blocking() {
			causes = append(causes, o.String())
		}
	}
	return strings.Join(causes, "; ")
}

func overlap(a, b []string) bool { return len(without(a, b)) < len(a) }
