package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/internal/app/apptest"
	"belfry/internal/db"
)

// folderOf writes a file with a schedule of each name, into a checkout of its own.
func folderOf(t *testing.T, head string, names ...string) string {
	content := head + "\nschedules:\n"
	for _, name := range names {
		content += fmt.Sprintf("  - {name: %s, trigger: {once: 2100-01-01T00:00:00Z}, target: {handler: {name: http, config: {url: 'https://example.com'}}}}\n", name)
	}
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "jobs.yaml"), []byte(content), 0o600))
	return folder
}

// owners lists the schedules of people, each as its name and its owner's.
func owners(s *apptest.Server) string {
	var all []string
	for _, row := range s.Do(`{ schedules { nodes { name source owner { name } } } }`).Get(`schedules.nodes.#(source!="SYSTEM")#`).Array() {
		all = append(all, row.Get("name").Str+":"+row.Get("owner.name").Str)
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func secondAdmin(s *apptest.Server) *apptest.Client {
	ada := s.User("Ada")
	s.Do(`mutation($id: ID!) { updateUser(id: $id, input: {admin: true}) { id } }`, obj{"id": ada.UserID})
	return ada
}

func TestAFileMeansTheSameThingsWhoeverAppliesIt(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		ada, bo, target := secondAdmin(s), s.User("Bo"), apptest.NewReceiver(t, nil).Target()
		asAda, asBo := shellOf(t, s, "BELFRY_TOKEN="+ada.Token), shellOf(t, s, "BELFRY_TOKEN="+bo.Token)
		shellOf(t, s).ok("apply", "-f", folderOf(t, "", "Sync", "Tidy", "Old"), "--prune")
		shellOf(t, s).ok("apply", "-f", folderOf(t, "", "Apart"))
		s.CreateSchedule(obj{"name": "ByHand", "target": target})
		ada.CreateSchedule(obj{"name": "Personal", "target": target})

		assert.Contains(t, asAda.ok("apply", "-f", folderOf(t, "", "Sync", "Tidy", "Old"), "--prune"), "0 created, 0 updated, 0 deleted, 3 unchanged")
		assert.Contains(t, asAda.ok("apply", "-f", folderOf(t, "", "Sync", "Tidy", "New"), "--prune"), "1 created, 0 updated, 1 deleted, 2 unchanged")
		assert.Equal(t, "Apart:Admin ByHand:Admin New:Admin Personal:Ada Sync:Admin Tidy:Admin", owners(s))

		// Another team's file may have one name in common.
		_, complaint := asAda.exits(1, "apply", "-f", folderOf(t, "", "Sync", "Theirs"), "--prune")
		assert.Contains(t, complaint, `"owner: ada@example.com"`)

		// A namesake that no file has made may or may not be meant.
		_, complaint = asAda.exits(1, "apply", "-f", folderOf(t, "", "ByHand"))
		assert.Regexp(t, `jobs.yaml:3: .*"owner: admin@example.com".*"owner: ada@example.com"`, complaint)
		asAda.ok("apply", "-f", folderOf(t, "owner: Ada@Example.com", "ByHand"))
		_, complaint = asAda.exits(1, "apply", "-f", folderOf(t, "", "Personal", "Sync", "Tidy"), "--prune")
		assert.Contains(t, complaint, "transfer their things")

		// Someone who may edit a file's things changes them, and adds none.
		share(s.Client, s.Do(`{ schedules(filter: {search: "Sync"}) { nodes { id } } }`).Get("schedules.nodes.0.id").Str, obj{"userId": bo.UserID, "access": "WRITE"})
		assert.Contains(t, asBo.ok("apply", "-f", folderOf(t, "", "Sync"), "--prune"), "0 created, 0 updated, 0 deleted, 1 unchanged")
		_, complaint = asBo.exits(4, "apply", "-f", folderOf(t, "owner: admin@example.com", "Sync", "Extra"))
		assert.Contains(t, complaint, "belong to admin@example.com")
	})
}

func TestAFileCanNameItsOwner(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		s.User("CI")
		const head = "owner: ci@example.com"
		asAda := shellOf(t, s, "BELFRY_TOKEN="+secondAdmin(s).Token)
		shellOf(t, s).ok("apply", "-f", folderOf(t, "", "Sync", "Old"))
		shellOf(t, s).ok("apply", "-f", folderOf(t, head, "Sync", "Old"))
		assert.Contains(t, asAda.ok("apply", "-f", folderOf(t, head, "Sync", "New"), "--prune"), "1 created, 0 updated, 1 deleted, 1 unchanged")
		asAda.ok("apply", "-f", folderOf(t, head, "Sync", "New"), "--prune", "--fail-on-drift")
		assert.Equal(t, "New:CI Sync:CI", owners(s))

		s.CreateSchedule(obj{"name": "ByHand", "target": apptest.NewReceiver(t, nil).Target()})
		_, complaint := shellOf(t, s).exits(1, "apply", "-f", folderOf(t, head, "Sync", "New", "ByHand"))
		assert.Contains(t, complaint, "not clear that these files made it")

		_, complaint = asAda.exits(2, "apply", "-f", folderOf(t, "owner: nobody@example.com", "Sync"))
		assert.Contains(t, complaint, "jobs.yaml:1: owner: no user has the address")
		_, complaint = asAda.exits(2, "apply", "-f", folderOf(t, head, "Sync"), "-f", folderOf(t, "owner: ada@example.com", "Other"))
		assert.Contains(t, complaint, "one owner")
		inside := head + "\nschedules: [{name: Inside, trigger: {once: 2100-01-01T00:00:00Z}, target: {handler: {name: http, config: {url: '" + s.URL + "'}}}}]"
		_, complaint = asAda.given(inside).exits(2, "apply", "-f", "-")
		assert.Contains(t, complaint, "private address")
	})
}

// belfryYAML writes belfry/belfry.yaml, whose schedules call the given path.
func belfryYAML(t *testing.T, head, path string, names ...string) string {
	content, err := os.ReadFile(filepath.Join(folderOf(t, head, names...), "jobs.yaml"))
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "belfry", "belfry.yaml")
	require.NoError(t, os.Mkdir(filepath.Dir(file), 0o700))
	require.NoError(t, os.WriteFile(file, []byte(strings.ReplaceAll(string(content), "https://example.com", "https://example.com/"+path)), 0o600))
	return file
}

func TestOneNameInCommonTakesNothingOver(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		asCI, asAdmin := shellOf(t, s, "BELFRY_TOKEN="+s.User("CI").Token), shellOf(t, s)
		ofCI := belfryYAML(t, "", "ci", "Sync")
		asCI.ok("apply", "-f", ofCI, "--prune")

		for _, file := range []string{
			belfryYAML(t, "", "admin", "Sync", "P", "Q"),
			belfryYAML(t, "", "ci", "Sync", "P", "Q"),
			belfryYAML(t, "", "admin", "Sync"),
		} {
			_, complaint := asAdmin.exits(1, "apply", "-f", file, "--prune")
			assert.Contains(t, complaint, `"owner: admin@example.com"`)
		}

		// The line that the refusal names settles it.
		_, notes := asAdmin.exits(0, "apply", "-f", belfryYAML(t, "owner: admin@example.com", "admin", "Sync", "P", "Q"), "--prune")
		assert.Contains(t, notes, "ci@example.com has another of this name")
		asCI.ok("apply", "-f", ofCI, "--prune", "--fail-on-drift")

		// Nor does a file for someone else take the admin's own things along.
		s.User("Bo")
		asAdmin.exits(1, "apply", "-f", belfryYAML(t, "owner: bo@example.com", "admin", "P"), "--prune")
		assert.Equal(t, "P:Admin Q:Admin Sync:Admin Sync:CI", owners(s))
	})
}

func TestNamingAnOwnerMovesAllThatTheFilesMade(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		asCI, asAdmin := shellOf(t, s, "BELFRY_TOKEN="+s.User("CI").Token), shellOf(t, s)
		const variables = "variables: [{name: SHOP, value: one}]"
		asAdmin.ok("apply", "-f", folderOf(t, variables, "Orders", "Tidy", "Old"))
		asAdmin.ok("apply", "-f", folderOf(t, "", "Apart"))
		orders := s.Do(`{ schedules(filter: {search: "Orders"}) { nodes { id } } }`).Get("schedules.nodes.0.id").Str
		s.Do(`mutation($id: ID!) { createInboundHook(scheduleId: $id) { url } }`, obj{"id": orders})

		named := folderOf(t, "owner: ci@example.com\n"+variables, "Orders", "Tidy")
		_, complaint := asAdmin.exits(1, "apply", "-f", named)
		assert.Contains(t, complaint, `"Old" was applied with these files and would stay behind`)
		for _, flag := range []string{"--dry-run", "--dry-run=false"} {
			out, notes := asAdmin.exits(0, "apply", "-f", named, "--prune", flag)
			assert.Contains(t, out, "Old")
			assert.Contains(t, notes, "schedule Orders: Its webhook ends")
			assert.Equal(t, 1, strings.Count(notes, "webhook"))
		}
		assert.Equal(t, "Apart:Admin Orders:CI Tidy:CI", owners(s))
		asCI.ok("apply", "-f", named, "--prune", "--fail-on-drift")
	})
}

func TestThingsWithNoNoteOfTheirFileAreNotDoubled(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		asAda := shellOf(t, s, "BELFRY_TOKEN="+secondAdmin(s).Token)
		shellOf(t, s).ok("apply", "-f", belfryYAML(t, "", "old", "Sync", "Tidy"))
		// This is how release 0.2 left them.
		require.NoError(t, s.DB.Tx(t.Context(), func(tx *db.Tx) error {
			_, err := tx.Exec(t.Context(), "DELETE FROM applied_things")
			return err
		}))

		for _, head := range []string{"", "owner: ada@example.com"} {
			for _, path := range []string{"old", "new"} {
				_, complaint := asAda.exits(1, "apply", "-f", belfryYAML(t, head, path, "Sync", "Tidy"), "--prune")
				assert.Contains(t, complaint, `"owner: admin@example.com"`)
			}
		}
		asAda.ok("apply", "-f", belfryYAML(t, "owner: admin@example.com", "old", "Sync", "Tidy"), "--prune", "--fail-on-drift")
		assert.Equal(t, "Sync:Admin Tidy:Admin", owners(s))
	})
}

func TestOneEditedThingUnderAnotherOwnerIsNotDoubled(t *testing.T) {
	s := apptest.New(t)
	s.User("CI")
	asAda := shellOf(t, s, "BELFRY_TOKEN="+secondAdmin(s).Token)
	shellOf(t, s).ok("apply", "-f", belfryYAML(t, "", "old", "Sync"))
	asAda.ok("apply", "-f", belfryYAML(t, "", "old", "Tidy"))

	asAda.exits(1, "apply", "-f", belfryYAML(t, "", "new", "Sync", "Tidy"))
	asAda.exits(1, "apply", "-f", belfryYAML(t, "owner: ci@example.com", "new", "Sync"))
	assert.Equal(t, "Sync:Admin Tidy:Ada", owners(s))
}
