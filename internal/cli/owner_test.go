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
		_, complaint = asBo.exits(4, "apply", "-f", folderOf(t, "", "Sync", "Extra"))
		assert.Contains(t, complaint, "belong to admin@example.com")
	})
}

func TestAFileCanNameItsOwner(t *testing.T) {
	apptest.Each(t, func(t *testing.T, s *apptest.Server) {
		s.User("CI")
		const head = "owner: ci@example.com"
		asAda := shellOf(t, s, "BELFRY_TOKEN="+secondAdmin(s).Token)
		shellOf(t, s).ok("apply", "-f", folderOf(t, "", "Sync"))
		shellOf(t, s).ok("apply", "-f", folderOf(t, head, "Sync", "Old"))
		assert.Contains(t, asAda.ok("apply", "-f", folderOf(t, head, "Sync", "New"), "--prune"), "1 created, 0 updated, 1 deleted, 1 unchanged")
		asAda.ok("apply", "-f", folderOf(t, head, "Sync", "New"), "--prune", "--fail-on-drift")
		assert.Equal(t, "New:CI Sync:CI", owners(s))

		s.CreateSchedule(obj{"name": "ByHand", "target": apptest.NewReceiver(t, nil).Target()})
		_, complaint := shellOf(t, s).exits(1, "apply", "-f", folderOf(t, head, "Sync", "New", "ByHand"))
		assert.Contains(t, complaint, "these files did not make")

		_, complaint = asAda.exits(2, "apply", "-f", folderOf(t, "owner: nobody@example.com", "Sync"))
		assert.Contains(t, complaint, "jobs.yaml:1: owner: no user has the address")
		_, complaint = asAda.exits(2, "apply", "-f", folderOf(t, head, "Sync"), "-f", folderOf(t, "owner: ada@example.com", "Other"))
		assert.Contains(t, complaint, "one owner")
		inside := head + "\nschedules: [{name: Inside, trigger: {once: 2100-01-01T00:00:00Z}, target: {handler: {name: http, config: {url: '" + s.URL + "'}}}}]"
		_, complaint = asAda.given(inside).exits(2, "apply", "-f", "-")
		assert.Contains(t, complaint, "private address")
	})
}
