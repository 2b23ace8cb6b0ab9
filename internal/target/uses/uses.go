// Package uses describes what a schedule needs in order to run.
//
// A target, an audience, a trigger and a template each report what they use, as values of the type Use. The badge
// "Cannot run", the warning before a change, copying, transfer and the approval of edits all read that one list.
package uses

import (
	"context"
	"slices"

	"belfry/ent"
	"belfry/internal/i18n"
)

// Use is one thing that a run needs. It must be comparable: equal values are checked once for all of an owner's schedules.
type Use interface {
	// Check says why the context's viewer cannot use it. The answer is empty when they can.
	// Every reader of the schedule may see the answer, so it does not name a thing that is not shared.
	Check(ctx context.Context, s *Survey) (i18n.Text, error)
}

// Stored is a Use of something that has an id. Its check depends on no other thing that can be shared, unless that is among its parts.
type Stored interface {
	Use
	StoredID() string
}

// Composite is a Use that uses other things, as a flow does.
type Composite interface {
	Use
	// Parts lists those things. One that is deleted has none. No privacy rule applies to ctx.
	Parts(ctx context.Context, c *ent.Client) ([]Use, error)
}

// List is what a schedule uses.
type List []Use

// IDs returns the ids of the stored things in the list.
func (l List) IDs() []string {
	var ids []string
	for _, use := range l {
		stored, ok := use.(Stored)
		if ok && !slices.Contains(ids, stored.StoredID()) {
			ids = append(ids, stored.StoredID())
		}
	}
	return ids
}

// MayDependOn reports whether a change of a stored thing could make an obstacle in the list.
// A use without an id, such as a variable or a script's route, may depend on anything.
func (l List) MayDependOn(thingID string) bool {
	return slices.ContainsFunc(l, func(use Use) bool {
		stored, ok := use.(Stored)
		return !ok || stored.StoredID() == thingID
	})
}

// Variables returns the variables and the secrets in the list.
func (l List) Variables() []Variable {
	var variables []Variable
	for _, use := range l {
		if variable, ok := use.(Variable); ok {
			variables = append(variables, variable)
		}
	}
	return variables
}

// Parameters returns the names of the parameters in the list, each once.
func (l List) Parameters() []string {
	var names []string
	for _, use := range l {
		parameter, ok := use.(Parameter)
		if ok && !slices.Contains(names, parameter.Name) {
			names = append(names, parameter.Name)
		}
	}
	return names
}

// HasSecret reports whether the list has a secret.
func (l List) HasSecret() bool {
	return slices.ContainsFunc(l.Variables(), func(v Variable) bool { return v.Secret })
}
