package revision

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAVersionOfFormat01DoesNotBringBackDroppedEvents(t *testing.T) {
	for stored, want := range map[string]string{
		`{"trigger": {"event": {"name": "a"}}, "policy": {"overlap": "SKIP"}}`:                     "QUEUE",
		`{"trigger": {"event": {"name": "a"}}, "policy": {"overlap": "REPLACE"}}`:                  "REPLACE",
		`{"trigger": {"event": {"name": "a"}}, "policy": {"overlap": "SKIP", "autoResume": true}}`: "SKIP",
		`{"trigger": {"cron": {"expression": "@daily"}}, "policy": {"overlap": "SKIP"}}`:           "SKIP",
	} {
		var s snapshot
		require.NoError(t, json.Unmarshal([]byte(stored), &s.Definition))
		s.migrate()
		assert.EqualValues(t, want, *s.Definition.Policy.Overlap, stored)
		assert.True(t, *s.Definition.Policy.AutoResume, stored)
	}
}
