// Package notify gets results to people. A channel is a place that messages can go to, a notification is a
// schedule's wish to send there, and a delivery is one message on its way.
//
// This is how a run's report becomes a mail, or any other message:
//
//  1. The run ends. In the same transaction, RunsEnded (observe.go) stores a delivery and a job for each
//     notification that applies. An unchanged or held result is stored as suppressed, and goes no further.
//  2. The job calls Deliver (deliver.go). Messages of one schedule to one destination keep their order (line.go),
//     and only a few go to a destination at once (lane.go).
//  3. compose (message.go) fills the notification's templates from the run, which gives a channel.Message.
//     Package report makes the PDF, XLSX and CSV files that it attaches (attachments.go).
//  4. The kind of channel, here channel/email, turns the message into parts: one mail for each recipient.
//     send (send.go) sends those that have not arrived yet.
//  5. record (record.go) stores the outcome, and decides whether and when to retry. A delivery that fails for
//     good raises an alert (failure.go). It never fails the run.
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
	"belfry/internal/reader"
	"belfry/internal/report/audience"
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
	// Readers makes the links to the pages of reports.
	Readers *reader.Service
	// Audiences finds the corrected address of a part.
	Audiences *audience.Service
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
