package email

import (
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/samber/lo"
	"github.com/wneessen/go-mail"

	"belfry/internal/channel"
	"belfry/internal/i18n"
)

var errOverSize = i18n.Errorf("the mail is larger than the server accepts, even without its files")

// formsOf lists a message as it is, then with links in place of its files, and then also in place of its charts.
func formsOf(m *channel.Message) []*channel.Message {
	forms := []*channel.Message{m}
	linked := *m
	linked.Files = asLinks(m.Files)
	if len(m.UploadedFiles()) > 0 {
		forms = append(forms, &linked)
	}
	if len(m.UploadedImages()) > 0 {
		bare := linked
		bare.Images = asLinks(m.Images)
		bare.Files = slices.Concat(linked.Files, lo.Map(bare.Images, func(image channel.File, _ int) channel.File {
			return channel.File{ID: image.ID, Name: image.Label(), URL: image.URL}
		}))
		forms = append(forms, &bare)
	}
	return forms
}

// asLinks takes the content from files, so that a letter links to them.
func asLinks(files []channel.File) []channel.File {
	return lo.Map(files, func(f channel.File, _ int) channel.File {
		f.TooLarge = f.TooLarge || f.Content != nil
		f.Content = nil
		return f
	})
}

// checkSize refuses a mail over the limit that a server announces with SIZE (RFC 1870), which saves uploading it.
func checkSize(msg *mail.Msg, announced string) error {
	// A server may name no limit, or 0 for none.
	limit, _ := strconv.ParseInt(announced, 10, 64)
	if limit <= 0 {
		return nil
	}
	size, err := msg.WriteTo(io.Discard)
	if err != nil {
		return err
	}
	if size > limit {
		return errOverSize
	}
	return nil
}

// isTooLarge reports whether a mail was refused for its size.
func isTooLarge(err error) bool {
	refused, ok := errors.AsType[*mail.SendError](err)
	if !ok {
		return errors.Is(err, errOverSize)
	}
	// The first is the server's limit, and the second that of a mailbox (RFC 3463).
	if slices.Contains([]string{"5.3.4", "5.2.3"}, refused.EnhancedStatusCode()) {
		return true
	}
	// In answer to a recipient, 552 means a full mailbox.
	return refused.ErrorCode() == 552 && refused.Reason != mail.ErrSMTPRcptTo
}
