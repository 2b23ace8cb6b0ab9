package manifest

import (
	"encoding/json"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"belfry/internal/api"
)

func TestAFileLeavesOutTheServersDefaults(t *testing.T) {
	schema := gqlparser.MustLoadSchema(&ast.Source{Input: `scalar Milliseconds enum CatchUp { LATEST ALL }
		input PolicyInput { catchUp: CatchUp, maxRetries: Int, timeout: Milliseconds, autoResume: Boolean }`})
	policy := objectShape(schema, schema.Types["PolicyInput"])
	assert.Empty(t, newCatalog().fromAPI(api.Plain(api.ScheduleDefaults().Policy), policy))

	changed := api.ScheduleDefaults().Policy
	changed.MaxRetries, changed.AutoResume, changed.Timeout = new(0), new(false), new(90*time.Second)
	assert.Equal(t, map[string]any{"maxRetries": json.Number("0"), "autoResume": false, "timeout": "1m30s"}, newCatalog().fromAPI(api.Plain(changed), policy))
}

func TestADurationReadsBackAsItWasWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		d := time.Duration(random.Int64N(1<<random.IntN(36))) * time.Millisecond
		read, ok := parseDuration(FormatDuration(d))
		require.True(t, ok, FormatDuration(d))
		require.Equal(t, d, read)
	}
}
