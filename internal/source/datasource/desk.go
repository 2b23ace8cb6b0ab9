package datasource

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belfry/ent"
	"belfry/internal/apperr"
	"belfry/internal/i18n"
	"belfry/internal/llm/tool"
	"belfry/internal/target"
)

// catalogTokens is the room for the tables of all of a model's databases. With the sentences around them, it stays below 8,000.
const catalogTokens = 7500

// Desk is the databases that a model has before it: what it is told of them, and the tools by which it learns more.
type Desk struct {
	// Context is a section for the system prompt. What depends on the task comes last in it.
	Context string
	Lookups []tool.Tool

	service *Service
	byName  map[string]*ent.Database
}

// NewDesk reads the catalogs of databases that the viewer may read. zone is the schedule's, and task has the texts that say
// what the model is to do, the most telling first. Its error may be a target.Failure.
func (s *Service) NewDesk(ctx context.Context, rows []*ent.Database, zone *time.Location, task ...string) (*Desk, error) {
	d := &Desk{service: s, byName: map[string]*ent.Database{}}
	ids := map[string]string{}
	stable := []string{"# Databases"}
	var matched []string
	for _, row := range rows {
		name := claimName(ids, row)
		d.byName[strings.ToLower(name)] = row
		known, err := s.catalogOf(ctx, row, catalogLife)
		if e := apperr.As(err); e != nil {
			message := i18n.Say("The database %s cannot be read: %s", row.Name, e.Message)
			return nil, &target.Failure{Code: Unreachable, Message: message, Transient: errors.Is(err, ErrUnreachable)}
		} else if err != nil {
			return nil, err
		}
		prompt := known.Prompt(catalogTokens/len(rows), slices.Concat(task, []string{row.Description})...)
		stable = append(stable, fmt.Sprintf("## %s (%s)\n%s\n%s%s\n%s", name, Engine(row).Title(), row.Description, Engine(row).Advice(), aboutZones(known.Zone, zone), prompt.Stable))
		if prompt.Matched != "" {
			matched = append(matched, "## Tables of "+name+"\n"+prompt.Matched)
		}
		if !prompt.IsWhole && d.Lookups == nil {
			d.Lookups = []tool.Tool{d.findTables(), d.describeTables()}
		}
	}
	d.Lookups = append(d.Lookups, d.columnValues())
	d.Context = strings.Join(slices.Concat(stable, matched), "\n\n")
	return d, nil
}

func aboutZones(own string, schedule *time.Location) string {
	if own == schedule.String() || schedule == time.UTC && own == "Etc/UTC" {
		return "Its queries run in the time zone " + own + ", which is the report's too."
	}
	return fmt.Sprintf("Its queries run in the time zone %[1]s, but the report's days are those of %[2]s. "+
		"So convert a point in time to %[2]s before you take its date, or compare it with a day. A column of plain dates needs nothing.", own, schedule)
}

// Database finds one by the name that the model knows. The error is for the model.
func (d *Desk) Database(name string) (*ent.Database, error) {
	row := d.byName[strings.ToLower(strings.TrimSpace(name))]
	if row == nil {
		return nil, fmt.Errorf("there is no database named %q", name)
	}
	return row, nil
}

// claimName gives a database a name that no other of an agent's has, in any case.
func claimName(ids map[string]string, row *ent.Database) string {
	name := row.Name
	for n := 2; ids[strings.ToLower(name)] != ""; n++ {
		name = fmt.Sprintf("%s %d", row.Name, n)
	}
	ids[strings.ToLower(name)] = row.ID
	return name
}

// Names returns the ids of an agent's databases by the names that its model knows, in lower case.
func Names(order []string, rows []*ent.Database) map[string]string {
	ids := map[string]string{}
	slices.SortFunc(rows, func(a, b *ent.Database) int { return slices.Index(order, a.ID) - slices.Index(order, b.ID) })
	for _, row := range rows {
		claimName(ids, row)
	}
	return ids
}
