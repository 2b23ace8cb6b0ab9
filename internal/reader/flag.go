package reader

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	entalert "belfry/ent/alert"
	"belfry/internal/alert"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/report"
	"belfry/internal/tmpl"
)

const (
	// The limits of a flag, in characters. An alert keeps a text of this length whole.
	maxComment = 500
	maxName    = 80
	maxForm    = 16 << 10
	// A schedule's owner gets at most flagsPerHour flags an hour, however many pages and instances there are.
	flagsPerHour = 10
)

// flag is a reader's doubt of a figure, or with no figure of the whole report.
type flag struct{ Figure, Comment, Name string }

var errTooManyFlags = errors.New("too many flags")

// takeFlag passes a posted flag on, and puts the outcome below the page. It returns the status of the answer.
func (s *Service) takeFlag(ctx context.Context, w http.ResponseWriter, req *http.Request, v *visit, b *below) (int, error) {
	refuse := func(status int, why i18n.Text) (int, error) {
		b.Outcome = v.document.Say(why)
		b.Refused = true
		return status, nil
	}
	req.Body = http.MaxBytesReader(w, req.Body, maxForm)
	formErr := req.ParseForm()
	b.Form = flag{Figure: req.PostForm.Get("figure"), Comment: req.PostForm.Get("comment"), Name: req.PostForm.Get("name")}
	comment := strings.Join(strings.Fields(db.Clean(b.Form.Comment)), " ")
	switch {
	case formErr != nil || utf8.RuneCountInString(comment) > maxComment:
		return refuse(http.StatusBadRequest, i18n.Say("A comment may have %d characters at most.", maxComment))
	case comment == "":
		return refuse(http.StatusBadRequest, i18n.Say("Please say what is wrong."))
	case b.Form.Figure != "" && !slices.Contains(b.Flaggable, b.Form.Figure):
		return refuse(http.StatusBadRequest, i18n.Say("This report has no such figure."))
	}
	err := s.raise(ctx, v.report, flag{Figure: b.Form.Figure, Comment: comment, Name: tmpl.OneLine(db.Clean(b.Form.Name), maxName)})
	if errors.Is(err, errTooManyFlags) {
		w.Header().Set("Retry-After", strconv.Itoa(int(time.Hour.Seconds())))
		return refuse(http.StatusTooManyRequests, i18n.Say("This report has had many comments. Please try again in an hour."))
	}
	b.Form = flag{}
	b.Outcome = v.document.Say(i18n.Say("Thank you. The report's owner has your comment."))
	return http.StatusOK, err
}

// raise puts a flag into the inbox of the schedule's owner. The same one again, as from a reloaded page, adds nothing.
func (s *Service) raise(ctx context.Context, r *report.Report, f flag) error {
	raised := alert.Alert{
		UserID: r.Schedule.OwnerID, Kind: alert.FigureFlagged, Key: "flag:" + id.Hash("flg", r.Run.ID, f.Figure, f.Comment, f.Name),
		ScheduleID: r.Schedule.ID, RunID: r.Run.ID, Subject: r.Schedule.Name, Detail: f.sentence(),
	}
	if r.Run.PartName != "" {
		raised.Subject += " (" + r.Run.PartName + ")"
	}
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		if err := tx.LockName(ctx, "flags of "+r.Schedule.ID); err != nil {
			return err
		}
		// Each admin has a copy of a disabled owner's alert, under the same key.
		recent, err := tx.Alert.Query().
			Where(entalert.ScheduleID(r.Schedule.ID), entalert.KindEQ(alert.FigureFlagged), entalert.CreatedAtGT(time.Now().Add(-time.Hour))).
			Unique(true).Select(entalert.FieldKey).Strings(ctx)
		switch {
		case err != nil || slices.Contains(recent, raised.Key):
			return err
		case len(recent) >= flagsPerHour:
			return errTooManyFlags
		}
		return alert.Raise(ctx, tx, raised)
	})
}

func (f flag) sentence() i18n.Text {
	who := cmp.Or(i18n.Plain(f.Name), i18n.Say("A reader"))
	if f.Figure == "" {
		return i18n.Say("%s writes: “%s”", who, f.Comment)
	}
	return i18n.Say("%s writes about %s: “%s”", who, f.Figure, f.Comment)
}
