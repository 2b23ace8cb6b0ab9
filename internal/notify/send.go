package notify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"belfry/ent"
	entchannel "belfry/ent/channel"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/document"
	"belfry/internal/i18n"
	"belfry/internal/netguard"
	"belfry/internal/report"
	"belfry/internal/target"
)

// send makes the calls that have yet to arrive, and notes each in d. Before any but the first it
// stores the progress and the message, so that a retry neither repeats a part nor splits the text anew.
func (s *Service) send(ctx context.Context, job Job, d *parcel) error {
	settings, trusted, err := s.destinationOf(ctx, d.Delivery)
	if err != nil {
		return err
	}
	m, err := s.messageOf(ctx, d)
	if err != nil {
		return err
	}
	parts := settings.Parts(m)
	d.Parts = len(parts)
	if d.Parts == 0 {
		return &channel.Error{Message: i18n.Say("there is no recipient"), Permanent: true}
	}
	if d.ContentSealed == nil && d.Parts > 1 {
		d.ContentSealed = s.Box.Seal(channel.JSON(m))
	}
	owed, err := s.owedEarlier(ctx, d.Delivery)
	if err != nil {
		return err
	}
	var failure *channel.Error
	unrecorded := false // a part has arrived since the progress was last stored
	waits := false      // a recipient must get an earlier message first
	for _, part := range parts {
		if slices.Contains(d.SentParts, part.Key) {
			continue
		}
		if slices.Contains(owed, part.Key) {
			waits = true
			continue
		}
		if unrecorded {
			if err := s.write(ctx, job, func(u *ent.DeliveryUpdate) { setProgress(u, d.Delivery) }, nil); err != nil {
				return err
			}
		}
		err := part.Send(ctx, netguard.Client(trusted))
		refusal, refused := errors.AsType[*channel.Error](err)
		unrecorded = !refused
		switch {
		case !refused:
			d.SentParts = append(d.SentParts, part.Key)
			if m.Thread != nil && d.Parts > 1 {
				d.ContentSealed = s.Box.Seal(channel.JSON(m))
			}
		case !refusal.PartOnly:
			return refusal
		case failure == nil || !refusal.Permanent:
			failure = refusal
		}
	}
	switch {
	case waits && (failure == nil || failure.Permanent):
		return errOwedEarlier
	case failure != nil:
		return failure
	}
	return nil
}

func setProgress(u *ent.DeliveryUpdate, d *ent.Delivery) {
	u.SetParts(d.Parts).SetSentParts(d.SentParts)
	if d.ContentSealed == nil {
		u.ClearContentSealed()
	} else {
		u.SetContentSealed(d.ContentSealed)
	}
}

// destinationOf returns where a delivery goes, and whether that may be a private address.
func (s *Service) destinationOf(ctx context.Context, d *ent.Delivery) (settings channel.Channel, trusted bool, err error) {
	if len(d.URLSealed) > 0 {
		address, err := s.Box.Open(d.URLSealed)
		return kinds[entchannel.Kind(d.Kind)].Blank(channel.Hook{URL: string(address)}), d.URLTrusted || s.Config.AllowPrivateTargets, err
	}
	row, err := access.Shared(ctx, s.DB, s.DB.Read.Channel.Get, d.ChannelID)
	if ent.IsNotFound(err) {
		return nil, false, &channel.Error{Message: i18n.Say("the channel was deleted"), Permanent: true}
	} else if err != nil {
		return nil, false, err
	}
	settings, err = s.open(row)
	return settings, true, err
}

func (s *Service) messageOf(ctx context.Context, d *parcel) (*channel.Message, error) {
	m := &channel.Message{}
	if len(d.ContentSealed) > 0 {
		stored, err := s.Box.Open(d.ContentSealed)
		if err != nil {
			return nil, err
		}
		if err := decode(stored, m); err != nil {
			return nil, err
		}
	} else {
		composed, err := s.composeFor(ctx, d)
		if err != nil {
			return nil, err
		}
		m = composed
	}
	m.Origin = channel.HostOf(s.Config.PublicURL)
	m.Recipients = d.Recipients
	m.ID = messageID(cmp.Or(m.ID, d.ID), d.Resends)
	if d.Kind == string(entchannel.KindEMAIL) && d.report != nil {
		if err := s.introduce(ctx, m, d.report.Schedule); err != nil {
			return nil, err
		}
	}
	if kinds[entchannel.Kind(d.Kind)].Uploads {
		return m, s.fill(ctx, d.report, lo.Slice(m.Images, 0, channel.MaxImages), m.Files)
	}
	return m, nil
}

// messageID gives a message that is resent on purpose a new id, so that its receiver does not drop it as a duplicate.
func messageID(id string, resends int) string {
	suffix := "-" + strconv.Itoa(resends)
	if resends == 0 || strings.HasSuffix(id, suffix) {
		return id
	}
	return id + suffix
}

func (s *Service) composeFor(ctx context.Context, d *parcel) (*channel.Message, error) {
	w := wording{kind: entchannel.Kind(d.Kind), subject: d.Subject, message: d.Message, attach: Formats(d.notification)}
	w.stillOpen = d.ReasonCode == reasonStillOpen
	r := d.report.Run
	// A message that is sent again may find its links closed, and then links to the app.
	w.linksClosed = d.Resends > 0 && apperr.As(report.CheckLinks(ctx, s.DB.Read, r)) != nil
	m := s.compose(ctx, d.report, w)
	// The same tick gives the same id, also after a restore.
	m.ID = fmt.Sprintf("msg_%.13x", sha256.Sum256([]byte(target.Key(r)+string(r.Status)+d.NotificationID)))
	page, err := s.pageOf(ctx, d.report, w, m)
	m.Link = cmp.Or(page, m.Link)
	return m, err
}

// pageOf is the address of the page that shows what a message holds, to anyone. It is empty for a run that has no page,
// and for a program or a pager, whose link is to the run.
func (s *Service) pageOf(ctx context.Context, r *report.Report, w wording, m *channel.Message) (string, error) {
	switch {
	case !w.isForPeople() || w.linksClosed:
		return "", nil
	case w.isDefault(r):
		return s.Readers.LinkToWhole(r.Run), nil
	}
	held := m.AsGuest().Document()
	held.Blocks = document.WithoutDetails(held.Blocks)
	return s.Readers.LinkTo(ctx, r.Run, held)
}
