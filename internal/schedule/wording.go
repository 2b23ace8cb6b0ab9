package schedule

import (
	"context"

	"belfry/internal/target"
	"belfry/internal/target/uses"
)

// NeedingVariables makes the runs of a kind of target fail before they do anything, if a variable that the schedule's
// prompt, title or notifications read has no value. Otherwise a message would go out with a gap, or to fewer people.
func NeedingVariables(kind target.Kind) target.Kind { return needingVariables{kind} }

type needingVariables struct{ target.Kind }

func (k needingVariables) Unwrap() target.Kind { return k.Kind }

func (k needingVariables) Run(ctx context.Context, a *target.Attempt) (*target.Result, error) {
	// A reply has a prompt of its own, and uses none of these templates.
	if a.Run.Prompt == "" {
		if err := checkVariables(ctx, a); err != nil {
			return nil, err
		}
	}
	return k.Kind.Run(ctx, a)
}

func checkVariables(ctx context.Context, a *target.Attempt) error {
	row := a.Schedule
	list := uses.List(uses.InTemplates(row.Prompt, row.TitleTemplate))
	// A missing variable is an obstacle, so the runs of a schedule that has none are spared this query.
	if row.Obstacle != "" {
		notified, err := notificationUses(ctx, a.DB.Conn, []string{row.ID})
		if err != nil {
			return err
		}
		list = append(list, notified[row.ID]...)
	}
	for _, variable := range list.Variables() {
		if _, found := a.Named(variable.Name); !found {
			return target.Fail(target.InvalidConfig, "{{%s}} has no value, or is not shared with the schedule's owner.", "vars."+variable.Name)
		}
	}
	return nil
}
