package variable

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/ent"
	"belfry/ent/grant"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/db/dbtest"
	"belfry/internal/secret"
)

func newService(t *testing.T, d *db.DB) *Service {
	box, err := secret.New("a key")
	require.NoError(t, err)
	return &Service{DB: d, Box: box}
}

// asNewUser makes a person, and returns a context in which they act.
func asNewUser(t *testing.T, d *db.DB, name string) context.Context {
	system := access.System(t.Context())
	user, err := db.Get(system, d, func(tx *db.Tx) (*ent.User, error) {
		return tx.User.Create().SetName(name).SetEmail(name + "@example.com").Save(system)
	})
	require.NoError(t, err)
	mayWrite := api.Permissions{ScheduledTasks: true, Schedules: grant.AccessWRITE}
	return access.As(t.Context(), &access.Viewer{ID: user.ID, Principals: []string{user.ID}, Permissions: mayWrite})
}

func TestASecretGoesOnlyWhereItsOwnerAllows(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		s := newService(t, d)
		ann := asNewUser(t, d, "ann")
		bob := asNewUser(t, d, "bob")
		hosts := []string{"https://API.example.com/v1", "example.org:443"}
		row, err := s.Create(ann, api.CreateVariableInput{Name: "KEY", Value: "hush", Secret: new(true), Hosts: hosts})
		require.NoError(t, err)

		for address, allowed := range map[string]bool{
			"https://api.example.com/a":           true,
			"http://API.example.com:8080":         true,
			"https://example.org":                 true,
			"http://example.org":                  false,
			"https://example.com":                 false,
			"https://api.example.com.example.net": false,
			"{{event.url}}":                       false,
		} {
			secrets, err := s.ForRequest(ann, nil, "", address, "Bearer {{secrets.KEY}}")
			if allowed {
				assert.Equal(t, Secrets{"KEY": "hush"}, secrets, address)
			} else {
				assert.ErrorContains(t, err, "may not be sent", address)
			}
		}
		_, err = s.ForRequest(bob, nil, "", "https://api.example.com", "{{secrets.KEY}}")
		assert.ErrorContains(t, err, "not shared")
		_, err = s.ForScript(ann, &ent.Script{ID: "scr_1"}, []string{"KEY"}, false)
		assert.ErrorContains(t, err, "may not be given to the script")
		_, err = s.ForCommand(ann, access.From(bob).ID, []string{"KEY"})
		assert.ErrorContains(t, err, "does not belong")

		_, err = s.Update(ann, row.ID, api.UpdateVariableInput{Name: new("RENAMED"), Value: new("")})
		require.NoError(t, err)
		secrets, err := s.ForCommand(ann, row.OwnerID, []string{"RENAMED"})
		require.NoError(t, err)
		assert.Equal(t, Secrets{"RENAMED": "hush"}, secrets, "an edit with no value keeps it")
	})
}

func TestAClientSecretDoesNotFollowANewTokenAddress(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		s := newService(t, d)
		ann := asNewUser(t, d, "ann")
		at := func(address string) *api.OAuthClient { return &api.OAuthClient{TokenURL: address, ClientID: "belfry"} }
		row, err := s.Create(ann, api.CreateVariableInput{Name: "CRM", Value: "hush", Oauth: at("https://example.com/token")})
		require.NoError(t, err)

		_, err = s.Update(ann, row.ID, api.UpdateVariableInput{Oauth: at("https://example.com/v2/token")})
		require.NoError(t, err)
		_, err = s.Update(ann, row.ID, api.UpdateVariableInput{Oauth: at("https://example.org/token")})
		assert.ErrorContains(t, err, "must be given again")
		_, err = s.Update(ann, row.ID, api.UpdateVariableInput{Oauth: at("https://example.org/token"), Value: new("other")})
		assert.NoError(t, err)
	})
}

func TestNobodyNamesAVariableThatTheyMayNotRead(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		ann := asNewUser(t, d, "ann")
		bob := asNewUser(t, d, "bob")
		row, err := newService(t, d).Create(ann, api.CreateVariableInput{Name: "shop", Value: "north"})
		require.NoError(t, err)
		existing := MentionsIn("prompt", "{{vars.shop}}")
		future := MentionsIn("prompt", "{{vars.later}}")

		assert.NoError(t, MayName(ann, d.Read, row.OwnerID, existing, nil))
		assert.NoError(t, MayName(ann, d.Read, row.OwnerID, future, nil))
		assert.Error(t, MayName(bob, d.Read, row.OwnerID, existing, nil))
		assert.Error(t, MayName(bob, d.Read, row.OwnerID, future, nil))
		assert.NoError(t, MayName(bob, d.Read, row.OwnerID, existing, existing), "it was there before the edit")
	})
}

func TestASecretIsTheWholeOfAnInput(t *testing.T) {
	assert.Equal(t, "KEY", Whole(" {{secrets.KEY}} "))
	assert.NoError(t, CheckInput("input", "{{date}} and text"))
	assert.Error(t, CheckInput("input", "Bearer {{secrets.KEY}}"))
	assert.Error(t, CheckInput("input", "{{secrets.KEY}}{{date}}"))
}
