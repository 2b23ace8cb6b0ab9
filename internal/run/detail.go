package run

import (
	"context"
	"encoding/json"
	"slices"

	"belfry/ent"
	"belfry/ent/attachment"
	"belfry/ent/step"
	"belfry/internal/api"
	"belfry/internal/figure"
)

// FailedAttempts reads the attempts of a run that were followed by another.
func FailedAttempts(r *ent.Run) (attempts []*api.FailedAttempt, err error) {
	if len(r.FailedAttempts) > 0 {
		err = json.Unmarshal(r.FailedAttempts, &attempts)
	}
	return attempts, err
}

// Figures reads the figures of a run that was found with its detail.
func Figures(r *ent.Run) (figures []*figure.Figure, err error) {
	if len(r.Figures) > 0 {
		err = json.Unmarshal(r.Figures, &figures)
	}
	return figures, err
}

// Steps returns the journals of runs, without the steps' outputs.
func (s *Service) Steps(ctx context.Context, runIDs []string) ([]*ent.Step, error) {
	return s.db.Read.Step.Query().Where(step.RunIDIn(runIDs...)).Order(step.ByID()).
		Select(without(step.Columns, step.FieldOutput)...).All(ctx)
}

// Internal are the kinds of attachment from which files are made, and which are no files themselves.
var Internal = []attachment.Kind{attachment.KindROWS, attachment.KindDOCUMENT}

// Attachments returns the files of runs, without their content.
func (s *Service) Attachments(ctx context.Context, runIDs []string) ([]*ent.Attachment, error) {
	return s.db.Read.Attachment.Query().
		Where(attachment.RunIDIn(runIDs...), attachment.KindNotIn(Internal...)).
		Order(attachment.ByID()).
		Select(without(attachment.Columns, attachment.FieldContent, attachment.FieldDrawing)...).All(ctx)
}

func without(columns []string, left ...string) []string {
	return slices.DeleteFunc(slices.Clone(columns), func(column string) bool { return slices.Contains(left, column) })
}
