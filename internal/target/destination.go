package target

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"strings"

	"belfry/ent"
	"belfry/ent/schedule"
)

// Remote is a Kind whose work goes to other hosts. Workers are shared between them.
type Remote interface {
	// Addresses returns, by schedule, the address that its runs wait for most. No privacy rule applies to ctx.
	Addresses(ctx context.Context, c *ent.Client, schedules []*ent.Schedule) (map[string]string, error)
}

// Destinations returns, by schedule, the host and port that its work goes to, or else its kind of target.
func (k Kinds) Destinations(ctx context.Context, c *ent.Client, schedules []*ent.Schedule) (map[string]string, error) {
	byKind := map[schedule.TargetKind][]*ent.Schedule{}
	for _, s := range schedules {
		byKind[s.TargetKind] = append(byKind[s.TargetKind], s)
	}
	destinations := make(map[string]string, len(schedules))
	for name, ofKind := range byKind {
		var addresses map[string]string
		if remote, ok := As[Remote](k[name]); ok {
			var err error
			addresses, err = remote.Addresses(ctx, c, ofKind)
			if err != nil {
				return nil, err
			}
		}
		for _, s := range ofKind {
			destinations[s.ID] = cmp.Or(hostPort(addresses[s.ID]), string(name))
		}
	}
	return destinations, nil
}

// hostPort is empty for an address with no host. What follows the host may be a template.
func hostPort(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	u, err := url.Parse("//" + rest)
	if err != nil || u.Hostname() == "" {
		return ""
	}
	port := "80"
	if strings.EqualFold(scheme, "https") {
		port = "443"
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}
