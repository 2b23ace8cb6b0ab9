package table

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/i18n"
)

// Pick returns the wanted columns of some rows, in the order asked for. If none are wanted, it returns all.
func Pick(names []string, rows [][]any, wanted []string) (columns []string, picked [][]any, err error) {
	if len(wanted) == 0 {
		return names, rows, nil
	}
	var places []int
	for _, name := range wanted {
		at := slices.IndexFunc(names, func(column string) bool { return strings.EqualFold(column, name) })
		if at < 0 {
			return nil, nil, i18n.Errorf("there is no column %q; the columns are %s", name, strings.Join(names, ", "))
		}
		places = append(places, at)
		columns = append(columns, names[at])
	}
	for _, row := range rows {
		picked = append(picked, lo.Map(places, func(at, _ int) any { return row[at] }))
	}
	return columns, picked, nil
}
