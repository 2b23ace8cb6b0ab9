package run

import (
	"context"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/instance"
	"belfry/internal/access"
	"belfry/internal/config/setting"
)

const (
	// MissedAfter is how old a tick must be, when an instance returns, for the catch-up policy to apply.
	MissedAfter = 10 * time.Second
	// OutagesKey names the setting in which the engine keeps the latest outages.
	OutagesKey = "outages"
)

// Outage is a time in which no instance was alive. It covers the ticks after From, up to and including Until.
type Outage struct{ From, Until time.Time }

// LastDowntime is the latest time in which no instance was alive, however short. Before the first instance, From is zero.
func LastDowntime(ctx context.Context, c *ent.Client) (Outage, error) {
	ctx = access.System(ctx)
	instances, err := c.Instance.Query().Order(ent.Desc(instance.FieldSeenAt)).All(ctx)
	if err != nil || len(instances) == 0 {
		return Outage{}, err
	}
	down := Outage{Until: instances[0].CreatedAt}
	for _, earlier := range instances[1:] {
		if earlier.SeenAt.Before(down.Until) {
			down.From = earlier.SeenAt
			break
		}
		down.Until = lo.Earliest(down.Until, earlier.CreatedAt)
	}

	// The engine's record also has the times in which an instance was frozen, or cut off from its database.
	// It ends each outage MissedAfter before the instance returned.
	outages, err := setting.Get(ctx, c, OutagesKey, []Outage(nil))
	recorded := lo.LastOrEmpty(outages)
	recorded.Until = recorded.Until.Add(MissedAfter)
	if recorded.Until.After(down.Until) {
		return recorded, err
	}
	return down, err
}
