package notify

import (
	"context"
	"fmt"

	"belfry/internal/access"
	"belfry/internal/channel"
	"belfry/internal/netguard"
)

// Heartbeat tells the outside monitor that Belfry is alive, unless its database is not.
func (s *Service) Heartbeat(ctx context.Context) error {
	if _, err := s.DB.Read.Setting.Query().Exist(access.System(ctx)); err != nil {
		return fmt.Errorf("withholding the heartbeat: %w", err)
	}
	return channel.Get(ctx, netguard.Client(true), s.Config.HeartbeatURL)
}
