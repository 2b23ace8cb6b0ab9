// Package notify gets results to people: it keeps channels and notifications, turns ended runs
// into deliveries, and retries each delivery on its own. What a service takes is in package channel.
package notify

import (
	"context"
	"sync"

	"belfry/ent"
	entchannel "belfry/ent/channel"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/channel"
	"belfry/internal/config"
	"belfry/internal/db"
	"belfry/internal/netguard"
	"belfry/internal/oauth"
	"belfry/internal/schedule"
	"belfry/internal/secret"
)

// Service is safe for several goroutines, and must not be copied.
type Service struct {
	DB     *db.DB
	Box    *secret.Box
	Config *config.Config
	// Schedules saves those that lose a notification with its channel.
	Schedules *schedule.Service
	// SignIns keeps the tokens of mail channels that use OAuth.
	SignIns *oauth.SignIns
	// Watchers hear of each attempt to deliver. They are added before the server starts.
	Watchers []func(Attempt)

	mu    sync.Mutex
	lanes map[string]*lane
}

// Setup says what the installation is able to deliver.
func (s *Service) Setup(ctx context.Context) (*api.DeliverySetup, error) {
	if _, err := access.User(ctx); err != nil {
		return nil, err
	}
	mail, err := mailChannel(ctx, s.DB.Read)
	return &api.DeliverySetup{ImagesReachable: s.public(), Mail: mail != nil, Heartbeat: s.Config.HeartbeatURL != ""}, err
}

// public reports whether a hosted service could fetch from this installation.
func (s *Service) public() bool {
	return !netguard.PrivateHost(channel.HostOf(s.Config.PublicURL))
}

// mailChannel returns the channel for Belfry's own mail, the oldest of its kind, or nil.
func mailChannel(ctx context.Context, c *ent.Client) (*ent.Channel, error) {
	row, err := c.Channel.Query().Where(entchannel.KindEQ(entchannel.KindEMAIL)).Order(entchannel.ByCreatedAt()).First(access.System(ctx))
	return row, ent.MaskNotFound(err)
}
