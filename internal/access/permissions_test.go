package access

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/ent"
	"belfry/ent/grant"
)

func TestAUsersOwnPermissionComesBeforeTheGroupsAndTheDefault(t *testing.T) {
	const none, read, write = `{"flows":"NONE"}`, `{"flows":"READ"}`, `{"flows":"WRITE"}`
	for name, c := range map[string]struct {
		admin  bool
		own    string
		groups []string
		want   grant.Access
	}{
		"nothing is set":           {want: grant.AccessREAD},
		"a group lowers it":        {groups: []string{none}, want: grant.AccessNONE},
		"the highest group counts": {groups: []string{none, write, read}, want: grant.AccessWRITE},
		"the user's own is lower":  {own: none, groups: []string{write}, want: grant.AccessNONE},
		"an admin has all":         {admin: true, own: none, want: grant.AccessWRITE},
	} {
		u := &ent.User{Admin: c.admin, Permissions: json.RawMessage(c.own)}
		for _, permissions := range c.groups {
			u.Edges.Groups = append(u.Edges.Groups, &ent.Group{Permissions: json.RawMessage(permissions)})
		}
		got, err := inForce(builtIn, u)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, got.Flows, name)
	}
}
