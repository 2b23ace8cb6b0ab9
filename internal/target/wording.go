package target

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/tmpl"
)

// MiswordedBy reports whether an owner's template would misword a watch's run.
// That is so if it reads a value that the run lacks, or if the run is a recovery and the template would not say so.
func (m Meta) MiswordedBy(template string, v *tmpl.Vars) bool {
	names := tmpl.Names(template)
	lacksValue := slices.ContainsFunc(names, func(name string) bool {
		root, _, _ := strings.Cut(name, ".")
		return root == "values" && !v.Lookup(name).Found
	})
	hidesRecovery := m.News == NewsOfRecovery && !lo.Some(names, []string{"result", "result.title"})
	return lacksValue || hidesRecovery
}
