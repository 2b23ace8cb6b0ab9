package schedule

import (
	"context"
	"reflect"
	"strings"
	"unicode"

	"github.com/samber/lo"

	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
)

// Database triggers maintain two tables that ent does not know: a trigram index of each schedule's text, for searching,
// and the number of schedules in each state.

// maxCandidates is the most schedules that a search takes from the index.
// A text that is more common than that is searched without the index, because a page of matches is then found quickly.
const maxCandidates = 5000

// searching matches the schedules that contain a text in lower case.
func (s *Service) searching(ctx context.Context, text string) (Predicate, error) {
	ids, narrowed, err := s.candidates(ctx, []rune(text))
	if !narrowed || len(ids) > maxCandidates {
		return containing(text), err
	}
	return entschedule.And(db.IDIn(ids), containing(text)), err
}

func (s *Service) candidates(ctx context.Context, text []rune) (ids []string, narrowed bool, err error) {
	if len(text) < 2 {
		return nil, false, nil
	}
	var grams []string
	for i := range max(1, len(text)-2) {
		grams = append(grams, string(text[i:min(i+3, len(text))]))
	}
	if s.db.Postgres() {
		ids, err = s.db.Strings(ctx, "WITH found AS MATERIALIZED (SELECT id FROM schedule_texts WHERE grams @> $1::text[])"+
			" SELECT id FROM found LIMIT $2", grams, maxCandidates+1)
		return ids, true, err
	}
	join := " AND "
	if len(text) == 2 {
		// Many Korean words have two syllables.
		join = " OR "
		grams, err = s.db.Strings(ctx, "SELECT term FROM schedule_grams WHERE term >= $1 AND term < $2", string(text), string(text)+string(unicode.MaxRune))
		if len(grams) == 0 {
			return nil, true, err
		}
	}
	quoted := lo.UniqMap(grams, func(gram string, _ int) string { return `"` + strings.ReplaceAll(gram, `"`, `""`) + `"` })
	ids, err = s.db.Strings(ctx, "SELECT t.id FROM schedule_index i CROSS JOIN schedule_texts t ON t.n = i.rowid"+
		" WHERE schedule_index MATCH $1 LIMIT $2", strings.Join(quoted, join), maxCandidates+1)
	return ids, true, err
}

// count counts the schedules that match a filter. An admin's count by state alone reads no schedules but the system's.
func (s *Service) count(ctx context.Context, f *api.ScheduleFilter, match []Predicate) (int, error) {
	rest := api.Or(f, api.ScheduleFilter{})
	states := rest.States
	rest.States = nil
	rest.Infrastructure = nil
	if api.Or(rest.Search, "") == "" {
		rest.Search = nil
	}
	if v := access.From(ctx); v == nil || !v.Admin || !reflect.ValueOf(rest).IsZero() {
		return s.db.Read.Schedule.Query().Where(match...).Count(ctx)
	}
	total, err := s.countOwned(ctx, states...)
	if err != nil {
		return 0, err
	}
	system, err := s.db.Read.Schedule.Query().Where(entschedule.SourceEQ(entschedule.SourceSYSTEM)).IDs(ctx)
	if err != nil {
		return 0, err
	}
	shown, err := s.db.Read.Schedule.Query().Where(entschedule.IDIn(system...)).Where(match...).Count(ctx)
	return total + shown, err
}

// countOwned counts the schedules that the viewer may read, but for the system's, in some states or with none in all.
func (s *Service) countOwned(ctx context.Context, states ...entschedule.State) (total int, err error) {
	if v := access.From(ctx); v != nil && !v.Admin {
		return s.db.Read.Schedule.Query().Where(entschedule.StateIn(states...)).Count(ctx)
	}
	err = s.db.QueryRow(ctx, "SELECT CAST(COALESCE(SUM(n), 0) AS bigint) FROM schedule_counts WHERE $2 OR "+s.db.In("state", "$1"),
		s.db.List(lo.Map(states, func(state entschedule.State, _ int) string { return string(state) })), len(states) == 0).Scan(&total)
	return total, err
}

// FoldCounts adds up the rows of schedule_counts. On PostgreSQL each change is a row, so that no two transactions wait for one.
func (s *Service) FoldCounts(ctx context.Context) (int, error) {
	return db.Get(ctx, s.db, func(tx *db.Tx) (int, error) {
		return tx.Exec(ctx, `WITH taken AS (DELETE FROM schedule_counts WHERE (SELECT count(*) FROM schedule_counts) > 100 RETURNING state, n)
			INSERT INTO schedule_counts SELECT state, SUM(n) FROM taken GROUP BY state`)
	})
}
