package notify

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"belfry/ent"
	entchannel "belfry/ent/channel"
	"belfry/ent/notification"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/id"
	"belfry/internal/netguard"
)

// MaxNotifications is the most notifications of one schedule.
const MaxNotifications = 20

// Notifications returns a schedule's notifications in order, each with its channel.
func (s *Service) Notifications(ctx context.Context, scheduleID string) ([]*ent.Notification, error) {
	return loader.Many(ctx, "notifications", scheduleID, scheduleOf, func(ctx context.Context, ids []string) ([]*ent.Notification, error) {
		return notificationsOf(ctx, s.DB.Read, ids...)
	})
}

// Formats are the kinds of file that a notification attaches. It may be nil.
func Formats(n *ent.Notification) []api.AttachFormat {
	return lo.Map(api.Or(n, ent.Notification{}).Attach, func(format string, _ int) api.AttachFormat { return api.AttachFormat(format) })
}

func scheduleOf(n *ent.Notification) string { return n.ScheduleID }

func notificationsOf(ctx context.Context, c *ent.Client, scheduleIDs ...string) ([]*ent.Notification, error) {
	return c.Notification.Query().Where(notification.ScheduleIDIn(scheduleIDs...)).Order(notification.ByPosition()).WithChannel().All(ctx)
}

func checkCount(inputs []*api.NotificationInput) error {
	if len(inputs) > MaxNotifications {
		return apperr.Limit("notifications", "a schedule has at most %d notifications", MaxNotifications)
	}
	return nil
}

// plan checks the notifications that are to replace a schedule's stored ones, and returns them as rows.
func (s *Service) plan(
	ctx context.Context, c *ent.Client, scheduleID string,
	inputs []*api.NotificationInput, stored []*ent.Notification, channels map[string]*ent.Channel,
) ([]*ent.Notification, error) {
	rows := make([]*ent.Notification, len(inputs))
	for i, in := range inputs {
		n, err := s.check(ctx, c, in, stored, channels)
		if err != nil {
			return nil, apperr.Under("notifications."+strconv.Itoa(i), err)
		}
		n.ID = id.New("ntf")
		n.ScheduleID = scheduleID
		n.Position = i
		// One that continues a stored notification keeps its id, and with it what it last saw.
		for _, old := range stored {
			same := old.ChannelID == n.ChannelID && s.sameAddress(old.URLSealed, n.URLSealed)
			taken := slices.ContainsFunc(rows[:i], func(row *ent.Notification) bool { return row.ID == old.ID })
			// An input continues the notification whose id it gives, or else one with the same destination.
			continues := api.Or(in.ID, "") == old.ID || in.ID == nil && same
			if taken || !continues {
				continue
			}
			n.ID = old.ID
			if same && old.SendWhen == n.SendWhen && old.ChangeField == n.ChangeField {
				n.LastSeen = old.LastSeen
			}
			break
		}
		rows[i] = n
	}
	return rows, nil
}

func (s *Service) sameAddress(a, b []byte) bool {
	plainA, errA := s.Box.Open(a)
	plainB, errB := s.Box.Open(b)
	return errA == nil && errB == nil && bytes.Equal(plainA, plainB)
}

func (s *Service) check(
	ctx context.Context, c *ent.Client, in *api.NotificationInput, stored []*ent.Notification, channels map[string]*ent.Channel,
) (n *ent.Notification, err error) {
	n = &ent.Notification{
		SendWhen: in.When, RespectQuietHours: api.Or(in.RespectQuietHours, false),
		Subject: strings.TrimSpace(api.Or(in.Subject, "")), Message: api.Or(in.Message, ""),
	}
	if n.SendWhen == "" {
		n.SendWhen = notification.SendWhenALWAYS
	}
	if strings.TrimSpace(n.Message) == "" {
		n.Message = ""
	}
	if err := (wording{subject: n.Subject, message: n.Message}).check(); err != nil {
		return nil, err
	}
	if n.SendWhen == notification.SendWhenCHANGE {
		// People write the field as they would in a template.
		n.ChangeField = strings.TrimPrefix(strings.Trim(api.Or(in.ChangeField, ""), "{} "), "result.")
		if err := apperr.Text("changeField", n.ChangeField, apperr.MaxName); err != nil {
			return nil, err
		}
	}

	channelID := api.Or(in.ChannelID, "")
	address := api.Or(in.URL, "")
	switch {
	case channelID != "" && address != "":
		err = apperr.Invalid("url", "give a channel or a direct address, not both")
	case channelID != "" && channels[channelID] == nil:
		err = apperr.Invalid("channelId", "there is no such channel")
	case channelID != "":
		n.ChannelID = channelID
		n.Kind = string(channels[channelID].Kind)
	default:
		err = s.checkDirect(ctx, n, in, stored)
	}
	if err == nil && n.Kind == string(entchannel.KindEMAIL) {
		n.Recipients, err = s.checkRecipients(ctx, c, in.Recipients)
	}
	n.Attach = lo.UniqMap(in.Attach, func(format api.AttachFormat, _ int) string { return string(format) })
	return n, err
}

// checkDirect gives n the input's direct address, or else that of the stored notification which the input names.
func (s *Service) checkDirect(ctx context.Context, n *ent.Notification, in *api.NotificationInput, stored []*ent.Notification) error {
	kept := slices.IndexFunc(stored, func(old *ent.Notification) bool { return old.ID == api.Or(in.ID, "") && len(old.URLSealed) > 0 })
	switch {
	case api.Or(in.URL, "") != "":
		u, err := netguard.CheckURL("url", *in.URL)
		if err != nil {
			return err
		}
		n.URLSealed = s.Box.Seal([]byte(u.String()))
		n.URLHost = u.Hostname()
		n.URLTrusted = isAdmin(ctx)
		n.Kind = string(kindAt(n.URLHost))
		if !n.URLTrusted && !s.Config.AllowPrivateTargets && netguard.PrivateHost(n.URLHost) {
			return apperr.Invalid("url", "is a private address, which only an admin may use")
		}
	case kept >= 0:
		old := stored[kept]
		n.URLSealed = old.URLSealed
		n.URLHost = old.URLHost
		n.URLTrusted = old.URLTrusted
		n.Kind = old.Kind
	default:
		return apperr.Invalid("url", "give a channel or a direct address")
	}
	if in.Kind != nil {
		n.Kind = string(*in.Kind)
		if !kinds[*in.Kind].Direct {
			return apperr.Invalid("kind", "%s needs a registered channel", *in.Kind)
		}
	}
	return nil
}

// replace stores rows in place of the stored ones.
func replace(ctx context.Context, tx *db.Tx, stored, rows []*ent.Notification) error {
	ctx = access.System(ctx)
	kept := map[string]bool{}
	for _, n := range rows {
		kept[n.ID] = true
	}
	for batch := range slices.Chunk(stored, batchSize) {
		var ids, goneKeys []string
		for _, old := range batch {
			ids = append(ids, old.ID)
			if kept[old.ID] {
				continue
			}
			gone := alert.DeliveryKey(old.ID)
			goneKeys = append(goneKeys, gone)
			if err := alert.ResolveRows(ctx, tx, old.ScheduleID, func(key, _ string) bool { return key == gone }); err != nil {
				return err
			}
		}
		if _, err := tx.Notification.Delete().Where(notification.IDIn(ids...)).Exec(ctx); err != nil {
			return err
		}
		if err := alert.Resolve(ctx, tx, goneKeys...); err != nil {
			return err
		}
	}
	for batch := range slices.Chunk(rows, batchSize) {
		if err := tx.Notification.MapCreateBulk(batch, func(c *ent.NotificationCreate, i int) {
			n := batch[i]
			c.SetID(n.ID).SetScheduleID(n.ScheduleID).SetPosition(n.Position).SetKind(n.Kind).SetNillableChannelID(api.NilIfZero(n.ChannelID)).
				SetURLSealed(n.URLSealed).SetURLHost(n.URLHost).SetURLTrusted(n.URLTrusted).
				SetSendWhen(n.SendWhen).SetChangeField(n.ChangeField).SetLastSeen(n.LastSeen).SetRespectQuietHours(n.RespectQuietHours).
				SetAttach(n.Attach).SetRecipients(n.Recipients).SetSubject(n.Subject).SetMessage(n.Message)
		}).Exec(ctx); err != nil {
			return err
		}
	}
	return nil
}
