package engine

import (
	"context"
	"log/slog"
	"slices"

	"belfry/ent"
	"belfry/ent/notification"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/document/pdf"
	"belfry/internal/font"
	"belfry/internal/i18n"
	reports "belfry/internal/report"
	"belfry/internal/target"
)

// reviewPDF warns on a run that has no other reason if a notification attaches its PDF, and that will lack letters.
func (e *Engine) reviewPDF(ctx context.Context, t *ticket, r *ent.Run, result *target.Result) {
	if r.Status != entrun.StatusCOMPLETED || r.ReasonCode != "" {
		return
	}
	// Most runs are one text in a common script, and are spared the queries.
	isOneText := len(result.Blocks) == 0 && !t.attempt.HasDrawn()
	if isOneText && font.IsCommon(result.Text) && font.IsCommon(t.schedule.Name+r.PartName) {
		return
	}
	warning, err := e.pdfWarning(access.System(ctx), t.schedule, r, result)
	if err != nil {
		// The PDF itself still says what it lacks.
		slog.Warn("could not check the letters of a PDF", "run", r.ID, "error", err)
	}
	if warning != "" {
		r.ReasonCode, r.ReasonMessage = target.LettersMissing, warning
	}
}

func (e *Engine) pdfWarning(ctx context.Context, s *ent.Schedule, r *ent.Run, result *target.Result) (i18n.Text, error) {
	notifications, err := e.db.Read.Notification.Query().Where(notification.ScheduleID(s.ID)).Select(notification.FieldAttach).All(ctx)
	attachesPDF := func(n *ent.Notification) bool { return slices.Contains(n.Attach, string(api.AttachFormatPDF)) }
	if err != nil || !slices.ContainsFunc(notifications, attachesPDF) {
		return "", err
	}
	attachments, err := reports.Attachments(ctx, e.db.Read, r.ID)
	if err != nil {
		return "", err
	}
	made := reports.Report{Schedule: s, Run: r, Attachments: attachments}
	if len(result.Blocks) == 0 {
		return pdf.Warning(made.Document()), nil
	}
	// The blocks are stored only when the run ends.
	return pdf.Warning(made.Titled(made.Complete(result.Blocks))), nil
}
