// Package private keeps what runs read from private sources with the owner of their schedule.
//
// ent/rule hides a run once it is marked. This package does the marking, and keeps one rule: what someone
// else changed, anywhere in what a run executes, gets no private source and no secret until the owner has approved it.
package private

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/ent/conversation"
	"belfry/ent/message"
	"belfry/ent/run"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/i18n"
	runs "belfry/internal/run"
	"belfry/internal/target"
)

// Refused is the reason code of a run that may not have a private source or a secret.
const Refused = "private_source_refused"

// Read marks a run and its conversation private. Call it before the run takes in a private message,
// memory or result; source names that for people. It fails the run while an edit waits for approval.
func Read(ctx context.Context, a *target.Attempt, source i18n.Text) error {
	return a.Write(ctx, func(ctx context.Context, tx *db.Tx) error {
		if err := approved(tx.Context(ctx), a, i18n.Say("“%s” is private", source)); err != nil {
			return err
		}
		r, err := tx.Run.Query().Where(run.ID(a.Run.ID)).Select(run.FieldPrivate, run.FieldConversationID).Only(ctx)
		if err != nil {
			return err
		}
		if r.ConversationID != "" {
			tx.Publish(live.Change{Topic: live.TopicConversation, ID: r.ConversationID, Parent: r.ConversationID})
			if err := tx.Conversation.Update().Where(conversation.ID(r.ConversationID), conversation.Private(false)).SetPrivate(true).Exec(ctx); err != nil {
				return err
			}
		}
		if r.Private {
			return nil
		}
		tx.Publish(live.Change{Topic: live.TopicRun, ID: r.ID, Parent: a.Run.ScheduleID})
		if err := tx.Message.Update().Where(message.ConversationID(r.ConversationID), message.RunID(r.ID)).SetPrivate(true).Exec(ctx); err != nil {
			return err
		}
		return tx.Run.UpdateOneID(r.ID).SetPrivate(true).Exec(ctx)
	})
}

// ReadIf is Read for something that may not be private.
func ReadIf(ctx context.Context, a *target.Attempt, isPrivate bool, source i18n.Text) error {
	if !isPrivate {
		return nil
	}
	return Read(ctx, a, source)
}

// ReadSource is called before a run reads from a database, a knowledge base or an MCP server.
func ReadSource(ctx context.Context, a *target.Attempt, sourceID, name string, isPrivate bool) error {
	if isPrivate {
		return Read(ctx, a, i18n.Plain(name))
	}
	return noteUse(ctx, a, sourceID)
}

// IsPrivate reports whether a run has taken in something private so far.
func IsPrivate(ctx context.Context, a *target.Attempt) (private bool, err error) {
	if a.Untouched() {
		return a.Run.Private, nil
	}
	err = a.DB.QueryRow(ctx, "SELECT private FROM runs WHERE id = $1", a.Run.ID).Scan(&private)
	return private, err
}

// Recheck is called when a run has loaded something to execute. If it holds private data already, that must be approved too.
func Recheck(ctx context.Context, a *target.Attempt) error {
	if private, err := IsPrivate(ctx, a); err != nil || !private {
		return err
	}
	return approved(ctx, a, i18n.Say("The run holds private data"))
}

// UseSecrets is called before a run uses the secrets that its schedule, a flow or a script holds; what names them for people.
func UseSecrets(ctx context.Context, a *target.Attempt, holderID string, what i18n.Text) error {
	guarded := i18n.Say("%s are guarded", what)
	if holderID == a.Schedule.ID {
		return cmp.Or(unsteered(guarded, a.Schedule), ownParameters(guarded, a))
	}
	return cmp.Or(approved(ctx, a, guarded), Vouched(ctx, a.DB, holderID, pinned(a.Schedule), what))
}

// UseSecretHeaders is UseSecrets for the secret headers of a schedule or a flow. Those that a limited API token gave
// to a schedule of its own making need no approval, since the token knows them anyway.
func UseSecretHeaders(ctx context.Context, a *target.Attempt, holderID string) error {
	token, giver := a.Schedule.SoleTokenID, parametersGivenBy(a)
	if holderID == a.Schedule.ID && token != "" && (giver == "" || giver == token) {
		return nil
	}
	return UseSecrets(ctx, a, holderID, i18n.Say("The secret headers"))
}

// Vouched fails a run while the owner of a flow or a script has not approved what others changed in it, up to a version if that is not zero.
func Vouched(ctx context.Context, d *db.DB, holderID string, version int, what i18n.Text) error {
	holder, err := ownable.Find(ctx, d.Conn, holderID)
	if holder == nil {
		return err
	}
	edits, err := unapproved(ctx, d, holder.OwnerID, holder, version, time.Time{})
	if len(edits) > 0 {
		return target.Fail(Refused, "%s are guarded, and someone else has changed the %s. Its owner must approve the change first.", what, i18n.Word(holder.Noun))
	}
	return err
}

// approved fails a run that executes something which its owner neither wrote nor approved.
func approved(ctx context.Context, a *target.Attempt, because i18n.Text) error {
	ctx = access.System(ctx)
	// The stored schedule counts too: notifications are read when the run ends, and may have been changed since it began.
	stored, err := a.DB.Read.Schedule.Get(ctx, a.Schedule.ID)
	if err != nil {
		return err
	}
	if stored.OwnerID != a.Schedule.OwnerID {
		return target.Fail(Refused, "%s, and the schedule has a new owner.", because)
	}
	if err := cmp.Or(unsteered(because, stored, a.Schedule), ownParameters(because, a)); err != nil {
		return err
	}
	if edits, err := waitingFor(ctx, a.DB, a.Kinds, a.Schedule); err != nil {
		return err
	} else if len(edits) > 0 {
		return target.Fail(Refused, "%s, and someone else has changed the %s “%s”. The schedule's owner must approve the change first.", because, i18n.Word(edits[0].of.Noun), edits[0].of.Name)
	}
	if foreign, err := askedByOther(ctx, a); err != nil || !foreign {
		return err
	}
	return target.Fail(Refused, "%s, so only the schedule's owner may ask about it.", because)
}

// parametersGivenBy is empty for a run whose parameters are its owner's.
func parametersGivenBy(a *target.Attempt) string {
	return gjson.ParseBytes(a.Run.Parameters).Map()[runs.GivenBy].Str
}

func ownParameters(because i18n.Text, a *target.Attempt) error {
	if parametersGivenBy(a) != "" {
		return target.Fail(Refused, "%s, so only the schedule's owner may run it with other parameters.", because)
	}
	return nil
}

func unsteered(because i18n.Text, versions ...*ent.Schedule) error {
	if slices.ContainsFunc(versions, func(s *ent.Schedule) bool { return s.SteeredBy != "" }) {
		return target.Fail(Refused, "%s, and someone else has changed this schedule. Its owner must approve the change first.", because)
	}
	return nil
}

// askedByOther reports whether the run has a prompt of its own, as a reply does, from someone who is neither owner nor admin.
func askedByOther(ctx context.Context, a *target.Attempt) (bool, error) {
	if a.Run.Prompt == "" || a.Run.TriggeredBy != run.TriggeredByUSER || a.Run.ActorID == a.Schedule.OwnerID {
		return false, nil
	}
	admin, err := a.DB.Read.User.Query().Where(user.ID(a.Run.ActorID), user.Admin(true)).Exist(ctx)
	return !admin, err
}
