package event

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/internal/run"
)

func TestManyFollowersShareABoundOnTheirCopiesOfAResult(t *testing.T) {
	result := strings.Repeat("x", maxResult)
	ended := run.Ended{Run: &ent.Run{Result: &result}, Schedule: &ent.Schedule{}}

	few := gjson.ParseBytes(payloadOf(ended, true, 256))
	assert.Len(t, few.Get("result").Str, maxResult)
	assert.False(t, few.Get("cut").Bool())

	const followers = 10_000
	many := payloadOf(ended, true, followers)
	assert.Less(t, followers*len(many), maxStored)
	assert.True(t, gjson.GetBytes(many, "cut").Bool())
}
