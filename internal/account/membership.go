package account

import (
	"context"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/group"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/audit"
	"belfry/internal/db"
)

// A membership belongs to both a user and a group. An edit of one is therefore logged for the other too,
// which moves its revision, so that an edit made from an earlier reading cannot undo the change.

func groupsOf(ctx context.Context, tx *db.Tx, userID string) ([]string, error) {
	return tx.Strings(ctx, "SELECT group_id FROM group_users WHERE user_id = $1", userID)
}

func membersOf(ctx context.Context, tx *db.Tx, groupID string) ([]string, error) {
	return tx.Strings(ctx, "SELECT user_id FROM group_users WHERE group_id = $1", groupID)
}

// differing returns the ids that only one of two lists has.
func differing(before, after []string) []string {
	left, joined := lo.Difference(before, after)
	return append(left, joined...)
}

// logGroupsOf logs an edit of each group that a user has joined or left since they were in before.
func logGroupsOf(ctx context.Context, tx *db.Tx, userID string, before []string) error {
	after, err := groupsOf(ctx, tx, userID)
	if err != nil {
		return err
	}
	return logGroups(ctx, tx, audit.ActorOf(access.From(ctx)), differing(before, after))
}

func logGroups(ctx context.Context, tx *db.Tx, actor audit.Actor, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	groups, err := tx.Group.Query().Where(group.IDIn(ids...)).All(ctx)
	if err != nil {
		return err
	}
	entries := lo.Map(groups, func(g *ent.Group, _ int) audit.Entry {
		return audit.Entry{Action: audit.MembersChanged, ResourceID: g.ID, ResourceName: g.Name}
	})
	return audit.Record(ctx, tx, actor, entries...)
}

// logMembersOf logs an edit of each user who has joined or left a group since it had the members before.
func logMembersOf(ctx context.Context, tx *db.Tx, groupID string, before []string) error {
	after, err := membersOf(ctx, tx, groupID)
	if err != nil {
		return err
	}
	users, err := tx.User.Query().Where(db.IDIn(differing(before, after))).Select(user.FieldName).All(ctx)
	if err != nil {
		return err
	}
	entries := lo.Map(users, func(u *ent.User, _ int) audit.Entry { return groupsChanged(u) })
	return audit.Record(ctx, tx, audit.ActorOf(access.From(ctx)), entries...)
}

func groupsChanged(u *ent.User) audit.Entry {
	return audit.Entry{Action: audit.GroupsChanged, ResourceID: u.ID, ResourceName: u.Name}
}

// logProvisioned logs an edit of a user, and of the groups that single sign-on has put them in or taken them from.
func logProvisioned(ctx context.Context, tx *db.Tx, u *ent.User, groupIDs []string) error {
	if len(groupIDs) == 0 {
		return nil
	}
	provider := audit.Actor{ID: u.ID, Email: u.Email, Via: audit.ViaProvider}
	if err := audit.Record(ctx, tx, provider, groupsChanged(u)); err != nil {
		return err
	}
	return logGroups(ctx, tx, provider, groupIDs)
}
