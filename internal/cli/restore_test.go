package cli_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/db"
	"belfry/internal/db/dbtest"
)

func works(c *apptest.Client) bool { return c.Try(`{ viewer { id } }`).Get("data.viewer.id").Exists() }

func share(c *apptest.Client, id string, grants ...obj) {
	c.Do(`mutation($id: ID!, $grants: [GrantInput!]!) { setGrants(resourceId: $id, grants: $grants) { access } }`, obj{"id": id, "grants": append([]obj{}, grants...)})
}

func TestARestoreKeepsWhatWasRevokedSince(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		leaver, bo, leaked := s.User("Leaver"), s.User("Bo"), s.User("Bo")
		target := apptest.NewReceiver(t, nil).Target()
		unshared, deleted := s.CreateSchedule(obj{"name": "Unshared", "target": target}), s.CreateSchedule(obj{"name": "Deleted", "target": target})
		hooks := map[string]string{}
		for _, id := range []string{unshared, deleted} {
			share(s.Client, id, obj{"userId": bo.UserID, "access": "READ"})
			hooks[id] = s.Do(`mutation($id: ID!) { createInboundHook(scheduleId: $id) { url } }`, obj{"id": id}).Get("createInboundHook.url").Str
		}
		base := s.Do(`mutation { createKnowledgeBase(input: {name: "Pay"}) { id } }`).Get("createKnowledgeBase.id").Str
		key := s.Do(`mutation { createVariable(input: {name: "KEY", value: "hush", secret: true, hosts: ["a.test", "b.test"]}) { id } }`).Get("createVariable.id").Str
		mail := func(host, from string) obj {
			return obj{"email": obj{"host": host, "port": 587, "from": from}}
		}
		channel := func(name string) string {
			input := obj{"name": name, "config": mail("a.test", "old@example.com")}
			return s.Do(`mutation($input: CreateChannelInput!) { createChannel(input: $input) { id } }`, obj{"input": input}).Get("createChannel.id").Str
		}
		moved, edited := channel("Moved"), channel("Edited")
		file := filepath.Join(t.TempDir(), "backup.db")
		shellOf(t, s).ok("backup", file)

		for id, host := range map[string]string{moved: "c.test", edited: "a.test"} {
			s.Do(`mutation($id: ID!, $input: UpdateChannelInput!) { updateChannel(id: $id, input: $input) { id } }`, obj{"id": id, "input": obj{"config": mail(host, "new@example.com")}})
		}
		s.Do(`mutation($id: ID!) { updateUser(id: $id, input: {disabled: true}) { id } }`, obj{"id": leaver.UserID})
		bo.Do(`mutation($id: ID!) { deleteApiToken(id: $id) }`, obj{"id": bo.Do(`{ apiTokens { id } }`).Get("apiTokens.0.id").Str})
		share(s.Client, unshared)
		s.Do(`mutation($id: ID!) { deleteInboundHook(scheduleId: $id) }`, obj{"id": unshared})
		s.Do(`mutation($id: ID!) { deleteSchedule(id: $id) }`, obj{"id": deleted})
		s.Do(`mutation($id: ID!) { updateKnowledgeBase(id: $id, input: {private: true}) { id } }`, obj{"id": base})
		s.Do(`mutation($id: ID!) { updateVariable(id: $id, input: {hosts: ["a.test", "c.test"], value: "another"}) { id } setRecipientDomains(domains: ["example.com"]) }`, obj{"id": key})
		s.Do(`mutation($id: ID!) { updateUser(id: $id, input: {email: "bo@example.org"}) { id } }`, obj{"id": bo.UserID})
		rotated := s.Box.Seal([]byte("{}"))
		require.NoError(t, s.DB.Tx(t.Context(), func(tx *db.Tx) error {
			tx.SignIn.Create().SetHolderID(moved).SetGrantSealed(rotated).ExecX(s.System())
			tx.SignIn.Create().SetHolderID(edited).SetGrantSealed(rotated).ExecX(s.System())
			return tx.SignIn.Create().SetHolderID(key).SetGrantSealed(rotated).Exec(s.System())
		}))
		s.Stop()
		assert.Contains(t, shellOf(t, s).ok("restore", "--replace", file), "carried over: 9.")

		s = s.Restart()
		assert.False(t, works(leaver))
		assert.True(t, s.DB.Read.User.GetX(s.System(), leaver.UserID).Disabled)
		assert.False(t, works(leaked))
		assert.Equal(t, `["Deleted"]`, bo.Do(`{ schedules { nodes { name } } }`).Get("schedules.nodes.#.name").Raw)
		assert.True(t, s.DB.Read.KnowledgeBase.GetX(s.System(), base).Private)
		assert.JSONEq(t, `{"variables":[{"hosts":["a.test"]}],"recipientDomains":["example.com"]}`, s.Do(`{ variables { hosts } recipientDomains }`).Raw)
		assert.Equal(t, "bo@example.org", bo.Do(`{ viewer { email } }`).Get("viewer.email").Str)
		assert.ElementsMatch(t, []string{key, edited}, s.DB.Read.SignIn.Query().Select("holder_id").StringsX(s.System()))
		for id, status := range map[string]int{unshared: http.StatusNotFound, deleted: http.StatusAccepted} {
			response, _ := (&apptest.Client{T: t}).Request(http.MethodPost, hooks[id], nil)
			assert.Equal(t, status, response.StatusCode)
		}
	})
}

func TestARestoreElsewhereSuspendsTokensUntilTheirUserSignsIn(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	shellOf(t, s).given("a long password\n").ok("user", "create", "--email", "bo@example.com", "--name", "Bo", "--password-stdin")
	token := s.User("Bo").Token
	file := filepath.Join(t.TempDir(), "backup.db")
	shellOf(t, s).ok("backup", file)
	restoredAt := func(at db.Location, flags ...string) *apptest.Client {
		shellOf(t, s, "BELFRY_DATA_DIR="+at.Dir).ok(append([]string{"restore", file}, flags...)...)
		return &apptest.Client{T: t, URL: apptest.Start(t, at).URL, Token: token}
	}
	assert.True(t, works(restoredAt(db.Location{Dir: t.TempDir()}, "--keep-tokens")))

	// Another installation knows nothing of the backup's users, and disables none.
	another := apptest.Start(t, dbtest.SQLite(t))
	another.Stop()
	for _, bo := range []*apptest.Client{restoredAt(db.Location{Dir: t.TempDir()}), restoredAt(another.DB.Location, "--replace")} {
		assert.Contains(t, bo.Refused(`{ viewer { id } }`).Message, "suspended")
		browser := &apptest.Client{T: t, URL: bo.URL}
		response, answer := browser.Request(http.MethodPost, "/auth/sign-in", []byte(`{"email":"bo@example.com","password":"a long password"}`), "Content-Type", "application/json")
		require.Equal(t, http.StatusOK, response.StatusCode, string(answer))
		assert.True(t, works(bo))
	}
}
