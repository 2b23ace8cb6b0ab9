package private

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/db/dbtest"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/run"
	"belfry/internal/target"
	"belfry/internal/target/uses"
)

// oneThing is a kind of target that uses only itself.
type oneThing struct{ target.Kind }

func (oneThing) Uses(ref target.Ref) []uses.Use { return []uses.Use{uses.Shared{ID: ref.ID}} }

func TestWhereASecretMayGo(t *testing.T) {
	const owner, other, token = "usr_owner", "usr_other", "tok_limited"
	givenBy := func(who string) json.RawMessage { return json.RawMessage(`{"` + run.GivenBy + `":"` + who + `"}`) }
	type answers struct{ ownSecret, ownHeaders, flowSecret bool }
	cases := map[string]struct {
		schedule ent.Schedule
		run      ent.Run
		// flowOwner is the schedule's owner when empty. editor has changed the flow, and approver has approved that.
		flowOwner, editor, approver string
		transferred                 bool
		allowed                     answers
	}{
		"all is the owner's":               {editor: owner, allowed: answers{true, true, true}},
		"another changed the schedule":     {schedule: ent.Schedule{SteeredBy: other}},
		"another gave the parameters":      {run: ent.Run{Parameters: givenBy(other)}},
		"another changed the flow":         {editor: other, allowed: answers{true, true, false}},
		"the owner approved the change":    {editor: other, approver: owner, allowed: answers{true, true, true}},
		"the owner changed another's flow": {flowOwner: other, editor: owner, allowed: answers{true, true, false}},
		"the schedule was transferred":     {transferred: true, allowed: answers{true, true, false}},
		"another asks a question": {
			run:     ent.Run{Prompt: "Tell me", TriggeredBy: entrun.TriggeredByUSER, ActorID: other},
			allowed: answers{true, true, false},
		},
		"a limited token made the schedule": {
			schedule: ent.Schedule{SteeredBy: owner, SoleTokenID: token},
			run:      ent.Run{Parameters: givenBy(token)},
			allowed:  answers{ownHeaders: true},
		},
		"another runs the token's schedule": {
			schedule: ent.Schedule{SteeredBy: owner, SoleTokenID: token},
			run:      ent.Run{Parameters: givenBy(other)},
		},
	}
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		ctx := access.System(t.Context())
		for name, c := range cases {
			s := c.schedule
			s.ID = id.New("sch")
			s.OwnerID = owner
			s.TargetKind = entschedule.TargetKindFLOW
			s.TargetID = id.New("flw")
			require.NoError(t, d.Tx(ctx, func(tx *db.Tx) error {
				flow := tx.Flow.Create().SetID(s.TargetID).SetName(name).SetOwnerID(owner)
				if c.flowOwner != "" {
					flow.SetOwnerID(c.flowOwner)
				}
				flow.ExecX(ctx)
				stored := tx.Schedule.Create().SetID(s.ID).SetName(name).SetOwnerID(owner).SetTargetKind(s.TargetKind).SetTargetID(s.TargetID)
				if c.transferred {
					stored.SetOwnerID(other)
				}
				stored.ExecX(ctx)
				if c.editor == "" {
					return nil
				}
				edit := tx.Edit.Create().SetResourceID(s.TargetID).SetAuthorID(c.editor).SaveX(ctx)
				if c.approver == "" {
					return nil
				}
				return consentTo(ctx, tx, c.approver, []pendingEdit{{Edit: edit}}, nil)
			}))

			a := &target.Attempt{DB: d, Schedule: &s, Run: &c.run, Kinds: target.Kinds{s.TargetKind: oneThing{}}}
			passes := func(err error) bool {
				if err != nil {
					var failure *target.Failure
					require.ErrorAs(t, err, &failure, name)
					assert.Equal(t, Refused, failure.Code, name)
				}
				return err == nil
			}
			what := i18n.Plain("The keys")
			assert.Equal(t, c.allowed, answers{
				ownSecret:  passes(UseSecrets(ctx, a, s.ID, what)),
				ownHeaders: passes(UseSecretHeaders(ctx, a, s.ID)),
				flowSecret: passes(UseSecrets(ctx, a, s.TargetID, what)),
			}, name)
		}
	})
}

func TestAnEditStopsOnlyAScheduleThatNeedsSomethingGuarded(t *testing.T) {
	for s, stopped := range map[standing]bool{
		{ownSecrets: true, guardedPart: true}:   false,
		{steered: true, partEdited: true}:       false,
		{steered: true, ownSecrets: true}:       true,
		{steered: true, guardedPart: true}:      true,
		{partEdited: true, ownSecrets: true}:    false,
		{partEdited: true, guardedPart: true}:   true,
		{holderEdited: true, guardedPart: true}: true,
	} {
		assert.Equal(t, stopped, s.stopped(), "%+v", s)
	}
}
