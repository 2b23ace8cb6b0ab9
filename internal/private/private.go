// Package private decides which runs may have a secret or read a private source.
//
// A run acts with all the rights of its schedule's owner. So whoever can change what a run does could send the owner's
// secrets and private data to themselves. One rule prevents that:
//
//	A run gets no secret and no private source while anything that it executes has a change by someone else
//	that the owner has not approved.
//
// "Someone else" is anyone but the owner in person or an admin. It includes the owner's own limited API tokens.
// What must hold depends on what the run asks for:
//
//	The run asks for                      It calls          What must hold
//	a private source, or private data     Read              the whole run is approved
//	a secret of a flow or a script        UseSecrets        the whole run is approved, and the owner of that flow or
//	                                                        script has approved its edits too (Vouched)
//	a secret of the schedule itself       UseSecrets        the schedule is approved, and the parameters are the owner's
//	the schedule's own secret headers     UseSecretHeaders  the same, unless the limited token that made the schedule
//	                                                        gave the headers and nobody else has touched it
//
// "The whole run" is the schedule, all that it uses, the run's parameters, and the prompt of a reply. See situation.refusal.
//
// A run that passes may still send a named secret only to the hosts and scripts that the secret lists, which package variable
// checks. A run that has read something private is marked (mark.go), and ent/rule then hides it from other readers.
// edit.go records changes, review.go finds those that wait, and approval.go shows and approves them.
package private

import (
	"context"

	"github.com/tidwall/gjson"

	"belfry/ent/run"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/db"
	"belfry/internal/i18n"
	runs "belfry/internal/run"
	"belfry/internal/target"
)

// Refused is the reason code of a run that may not have a private source or a secret.
const Refused = "private_source_refused"

// situation is what the rule knows of a run. Its zero value is a run that is wholly its owner's.
type situation struct {
	// newOwner says that the schedule was transferred after the run began.
	newOwner bool
	// steered says that someone else changed what the schedule does, or where its results go.
	steered bool
	// foreignParameters says that someone else gave the run its parameters.
	foreignParameters bool
	// edited is a flow, an agent or another part with an edit that waits for approval, or nil.
	edited *ownable.Resource
	// foreignPrompt says that the run answers a question from someone else.
	foreignPrompt bool
}

// refusal is the rule. It returns nil if the run may go on. because says what the run asked for.
func (s situation) refusal(because i18n.Text) error {
	switch {
	case s.newOwner:
		return target.Fail(Refused, "%s, and the schedule has a new owner.", because)
	case s.steered:
		return target.Fail(Refused, "%s, and someone else has changed this schedule. Its owner must approve the change first.", because)
	case s.foreignParameters:
		return target.Fail(Refused, "%s, so only the schedule's owner may run it with other parameters.", because)
	case s.edited != nil:
		return target.Fail(Refused, "%s, and someone else has changed the %s “%s”. The schedule's owner must approve the change first.",
			because, i18n.Word(s.edited.Noun), s.edited.Name)
	case s.foreignPrompt:
		return target.Fail(Refused, "%s, so only the schedule's owner may ask about it.", because)
	}
	return nil
}

// UseSecrets is called before a run uses the secrets that its schedule, a flow or a script holds. what names them for people.
func UseSecrets(ctx context.Context, a *target.Attempt, holderID string, what i18n.Text) error {
	because := i18n.Say("%s are guarded", what)
	if holderID == a.Schedule.ID {
		return atClaim(a).refusal(because)
	}
	if err := approved(ctx, a, because); err != nil {
		return err
	}
	return Vouched(ctx, a.DB, holderID, pinned(a.Schedule), what)
}

// UseSecretHeaders is UseSecrets for the secret headers of a schedule or a flow. Those that a limited API token gave
// to a schedule of its own making need no approval, since the token knows them anyway.
func UseSecretHeaders(ctx context.Context, a *target.Attempt, holderID string) error {
	token := a.Schedule.SoleTokenID
	giver := parametersGivenBy(a)
	if holderID == a.Schedule.ID && token != "" && (giver == "" || giver == token) {
		return nil
	}
	return UseSecrets(ctx, a, holderID, i18n.Say("The secret headers"))
}

// Vouched fails a run while the owner of a flow or a script has not approved what others changed in it.
// If version is not zero, only the edits up to that version of a script count.
func Vouched(ctx context.Context, d *db.DB, holderID string, version int, what i18n.Text) error {
	holder, err := ownable.Find(ctx, d.Conn, holderID)
	if err != nil || holder == nil {
		return err
	}
	edits, err := unapproved(ctx, d, holder.OwnerID, holder, version)
	if err != nil || len(edits) == 0 {
		return err
	}
	return target.Fail(Refused, "%s are guarded, and someone else has changed the %s. Its owner must approve the change first.",
		what, i18n.Word(holder.Noun))
}

// Recheck is called when a run has loaded something to execute. If the run holds private data already, that thing must be approved.
func Recheck(ctx context.Context, a *target.Attempt) error {
	private, err := IsPrivate(ctx, a)
	if err != nil || !private {
		return err
	}
	return approved(ctx, a, i18n.Say("The run holds private data"))
}

// atClaim is the part of a run's situation that shows in its schedule and its parameters, as they were when the attempt began.
func atClaim(a *target.Attempt) situation {
	return situation{steered: a.Schedule.SteeredBy != "", foreignParameters: parametersGivenBy(a) != ""}
}

// approved applies the rule to the whole run.
func approved(ctx context.Context, a *target.Attempt, because i18n.Text) error {
	ctx = access.System(ctx)
	s := atClaim(a)

	// The stored schedule counts too: notifications are read when the run ends, and may have been changed since it began.
	stored, err := a.DB.Read.Schedule.Get(ctx, a.Schedule.ID)
	if err != nil {
		return err
	}
	s.newOwner = stored.OwnerID != a.Schedule.OwnerID
	s.steered = s.steered || stored.SteeredBy != ""

	edits, err := waitingFor(ctx, a.DB, a.Kinds, a.Schedule)
	if err != nil {
		return err
	}
	if len(edits) > 0 {
		s.edited = edits[0].of
	}

	s.foreignPrompt, err = askedByOther(ctx, a)
	if err != nil {
		return err
	}
	return s.refusal(because)
}

// parametersGivenBy is empty for a run whose parameters are its owner's.
func parametersGivenBy(a *target.Attempt) string {
	return gjson.ParseBytes(a.Run.Parameters).Map()[runs.GivenBy].Str
}

// askedByOther reports whether the run has a prompt of its own, as a reply does, from someone who is neither owner nor admin.
func askedByOther(ctx context.Context, a *target.Attempt) (bool, error) {
	if a.Run.Prompt == "" || a.Run.TriggeredBy != run.TriggeredByUSER || a.Run.ActorID == a.Schedule.OwnerID {
		return false, nil
	}
	admin, err := a.DB.Read.User.Query().Where(user.ID(a.Run.ActorID), user.Admin(true)).Exist(ctx)
	return !admin, err
}
