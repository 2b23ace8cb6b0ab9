package identity

import (
	"context"
	"slices"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/execution"
	"belfry/ent/grant"
	"belfry/ent/pool"
	"belfry/ent/runasuser"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/device/fleet"
	"belfry/internal/device/placement"
	"belfry/internal/device/script"
	"belfry/internal/i18n"
	"belfry/internal/target"
)

// Request is what a schedule or a flow's step asks for. It is stored with the execution, and checked
// again when the script starts, since rights can change during a wait.
type Request struct {
	ScriptID        string   `json:"scriptId"`
	Version         int      `json:"version,omitempty"`
	FlowID          string   `json:"flowId,omitempty"`
	PoolID          string   `json:"poolId,omitempty"`
	RunAsUserIDs    []string `json:"runAsUserIds,omitempty"`
	SchedulerUserID string   `json:"schedulerUserId,omitempty"`
	// Env holds the inputs as given, and in a stored request the whole environment but for secrets.
	Env map[string]string `json:"env,omitempty"`
	// Secrets names, by input, the secret that is its value.
	Secrets map[string]string `json:"secrets,omitempty"`

	// These have columns of their own. A QueueTimeout of zero means the installation's.
	Priority     int           `json:"-"`
	QueueTimeout time.Duration `json:"-"`
}

// Plan is a request resolved with one person's rights.
type Plan struct {
	Script  *ent.Script
	Version *ent.ScriptVersion
	Route   placement.Route
	// RoutedBy is empty when nothing decides where the script runs.
	RoutedBy      execution.RoutedBy
	SchedulerUser string
	// Obstacles are the rights that are missing.
	Obstacles []*placement.Obstacle
}

func (p *Plan) lacks(kind placement.Kind, subject string) {
	p.Obstacles = append(p.Obstacles, &placement.Obstacle{Kind: kind, Subject: subject})
}

// Resolve works out where the viewer's request may run. Its apperr errors name the request's fields.
func Resolve(ctx context.Context, c *ent.Client, r Request) (*Plan, error) {
	viewer, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	if len(r.RunAsUserIDs) > maxList {
		return nil, apperr.Limit("runAsUserIds", "has %d entries; the limit is %d", len(r.RunAsUserIDs), maxList)
	}
	row, version, err := scriptOf(ctx, c, r)
	if err != nil {
		return nil, err
	}
	p := &Plan{Script: row, Version: version}
	p.Route = placement.Route{Interpreter: string(p.Version.Interpreter), RunAsUsers: lo.Uniq(r.RunAsUserIDs)}

	var through *ent.SchedulerUser
	switch {
	case r.SchedulerUserID != "":
		p.RoutedBy = execution.RoutedBySCHEDULER_USER
		through, err = c.SchedulerUser.Get(ctx, r.SchedulerUserID)
		if ent.IsNotFound(err) {
			p.lacks(placement.NotShared, "")
			return p, nil
		}
	case r.PoolID == "":
		through, p.RoutedBy, err = lookUp(ctx, c, viewer, r)
	}
	if err != nil {
		return nil, err
	}
	if through != nil {
		return p, p.goThrough(ctx, c, through, r.PoolID)
	}
	return p, p.goDirectly(ctx, c, viewer, r.PoolID)
}

// scriptOf returns the script of a request, and the version to run.
func scriptOf(ctx context.Context, c *ent.Client, r Request) (*ent.Script, *ent.ScriptVersion, error) {
	row, err := c.Script.Get(ctx, r.ScriptID)
	if ent.IsNotFound(err) {
		return nil, nil, apperr.Invalid("scriptId", "the script does not exist, or is not shared with the owner")
	}
	if err != nil {
		return nil, nil, err
	}
	number := r.Version
	if number == 0 {
		number = row.Version
	}
	version, err := script.Version(access.System(ctx), c, r.ScriptID, number)
	if ent.IsNotFound(err) {
		return nil, nil, apperr.Invalid("version", "the script has the versions 1 to %d", row.Version)
	}
	return row, version, err
}

// lookUp finds the scheduler user of the viewer's team, or else of the script or its flow, or else the
// global one. A scheduler user that is such a default can be used without being shared.
func lookUp(ctx context.Context, c *ent.Client, viewer *access.Viewer, r Request) (*ent.SchedulerUser, execution.RoutedBy, error) {
	all, err := c.SchedulerUser.Query().Order(db.ByName).All(access.System(ctx))
	for _, level := range []struct {
		by      execution.RoutedBy
		applies func(*ent.SchedulerUser) bool
	}{
		{execution.RoutedByTEAM, func(u *ent.SchedulerUser) bool { return lo.Some(u.TeamIds, viewer.Principals) }},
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
func (p *Plan) goThrough(ctx context.Context, c *ent.Client, u *ent.SchedulerUser, poolID string) error {
	p.SchedulerUser = u.Name
	p.Route.Pools = u.PoolIds
	p.Route.OwnedPools = u.OwnedPoolIds
	if poolID != "" {
		p.Route.Pools = []string{poolID}
	}
	if len(p.Route.RunAsUsers) == 0 {
		p.Route.RunAsUsers = u.RunAsUserIds
	}
	if !lo.Every(u.PoolIds, p.Route.Pools) || !lo.Every(u.RunAsUserIds, p.Route.RunAsUsers) {
		p.lacks(placement.NotShared, u.Name)
	}

	// For a script in a folder, the role needs a grant on that folder or on one above it. A grant on the script is not enough.
	folders, err := script.Ancestry(ctx, c, p.Script.FolderID)
	if err != nil {
		return err
	}
	needed := []string{p.Script.ID}
	subject := p.Script.Name
	if len(folders) > 0 {
		needed = nil
		subject = folders[0].Name + "/"
		for _, folder := range folders {
			needed = append(needed, folder.ID)
		}
	}
	permitted, err := c.Grant.Query().
		Where(grant.ResourceIDIn(needed...), grant.PrincipalIDIn(principalsOf(u)...), grant.AccessNEQ(grant.AccessNONE)).
		Exist(access.System(ctx))
	if err != nil {
		return err
	}
	if !permitted {
		p.lacks(placement.NoPermission, subject)
	}
	return nil
}

// goDirectly routes by the viewer's own rights to a pool and to run-as users.
func (p *Plan) goDirectly(ctx context.Context, c *ent.Client, viewer *access.Viewer, poolID string) error {
	users := p.Route.RunAsUsers
	switch {
	case poolID != "":
		p.RoutedBy = execution.RoutedByPOOL
		p.Route.Pools = []string{poolID}
	case len(users) > 0:
		p.RoutedBy = execution.RoutedByDEFAULT_DEVICE
	default:
		p.lacks(placement.NoSchedulerUser, "")
		return nil
	}
	usablePools, err := c.Pool.Query().Where(pool.IDIn(p.Route.Pools...)).Count(ctx)
	if err != nil {
		return err
	}
	usableUsers, err := c.RunAsUser.Query().Where(runasuser.IDIn(users...)).Count(ctx)
	if err != nil {
		return err
	}
	if usablePools < len(p.Route.Pools) || usableUsers < len(users) {
		p.lacks(placement.NotShared, "")
	} else if len(users) == 0 && !viewer.Admin {
		p.lacks(placement.NoRunAsUser, "")
	}
	return nil
}

// Survey adds the obstacle that the present state of the devices causes, if any. It adds nothing when
// the viewer has no right to the route, so that they learn nothing about other people's devices.
func (p *Plan) Survey(ctx context.Context, c *ent.Client) error {
	if slices.ContainsFunc(p.Obstacles, func(o *placement.Obstacle) bool { return o.Kind != placement.NoPermission }) {
		return nil
	}
	f, err := fleet.Read(ctx, c)
	if err != nil {
		return err
	}
	if _, obstacle := f.Find(p.Route); obstacle != nil {
		p.Obstacles = append(p.Obstacles, obstacle)
	}
	return nil
}

// Blocked describes the obstacles that waiting would not remove. It is empty when there are none.
func (p *Plan) Blocked() i18n.Text {
	var causes []i18n.Text
	for _, o := range p.Obstacles {
		if o.Blocking() {
			causes = append(causes, o.Text())
		}
	}
	return i18n.Join(causes, "; ")
}

// Check refuses to save a request that the viewer could not run.
func Check(ctx context.Context, c *ent.Client, r Request) error {
	causes, err := Causes(ctx, c, r)
	if err != nil || causes == "" {
		return err
	}
	return apperr.Invalid("", "the script cannot run: %s", causes)
}

// Causes says what blocks a request's route for the viewer. It is empty when nothing does. A wrong version or input is an apperr.Error.
func Causes(ctx context.Context, c *ent.Client, r Request) (i18n.Text, error) {
	p, err := Resolve(ctx, c, r)
	if err != nil {
		return "", err
	}
	if _, err := script.Environment(p.Script, r.Env); err != nil {
		return "", err
	}
	if err := p.Survey(ctx, c); err != nil {
		return "", err
	}
	if target.Paused(ctx) {
		p.Obstacles = slices.DeleteFunc(p.Obstacles, func(o *placement.Obstacle) bool {
			return o.Kind == placement.NoSchedulerUser || o.Kind == placement.NoDevice
		})
	}
	return p.Blocked(), nil
}
