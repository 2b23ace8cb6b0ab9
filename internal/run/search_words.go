package run

import (
	"strings"
	"unicode/utf8"

	"entgo.io/ent/dialect"
	"entgo.io/ent/dialect/sql"
	"github.com/samber/lo"

	entrun "belfry/ent/run"
	"belfry/internal/i18n"
)

// mentions matches the runs that have a word in their result, or in their reason as it reads in any language.
func mentions(word string) Predicate {
	keys := i18n.KeysWith(word)
	return func(s *sql.Selector) {
		s.Where(sql.Or(hasWord(s.C(entrun.FieldResult), word), reasonHas(s.C(entrun.FieldReasonMessage), word, keys)))
	}
}

func hasWord(column, word string) *sql.Predicate {
	either := []*sql.Predicate{sql.ContainsFold(column, word)}
	if len(word) > utf8.RuneCountInString(word) {
		// SQLite folds the case of ASCII alone, so other letters are tried in their usual spellings.
		for _, spelling := range lo.Uniq([]string{word, strings.ToLower(word), strings.ToUpper(word), lo.Capitalize(word)}) {
			either = append(either, sql.Contains(column, spelling))
		}
	}
	return sql.Or(either...)
}

// reasonHas searches a column that holds an i18n.Text. A sentence is stored without its own words, so it matches when
// it, or one within it, has one of the keys, or has the word in a value.
func reasonHas(column, word string, keys []string) *sql.Predicate {
	return sql.P(func(b *sql.Builder) {
		// Both queries give a row for each key and each value, at every depth.
		parts := "SELECT key = 'key' AS is_key, CAST(atom AS text) AS part FROM json_tree(" + column + ") WHERE atom IS NOT NULL"
		if b.Dialect() == dialect.Postgres {
			parts = "SELECT true AS is_key, k #>> '{}' AS part FROM jsonb_path_query(" + column + "::jsonb, 'strict $.**.key', '{}', true) k" +
				" UNION ALL SELECT false, v #>> '{}' FROM jsonb_path_query(" + column + "::jsonb, 'strict $.**.values', '{}', true) l," +
				" jsonb_array_elements(l) v WHERE jsonb_typeof(v) <> 'object'"
		}
		b.WriteString("CASE WHEN " + column + " = '' THEN false WHEN substr(" + column + ", 1, ").Arg(len(i18n.SentencePrefix))
		b.WriteString(") = ").Arg(i18n.SentencePrefix)
		b.WriteString(" THEN EXISTS (SELECT 1 FROM (" + parts + ") parts WHERE CASE WHEN is_key THEN ")
		b.Join(sql.In("part", lo.ToAnySlice(keys)...)).WriteString(" ELSE ").Join(hasWord("part", word)).WriteString(" END)")
		b.WriteString(" ELSE ").Join(hasWord(column, word)).WriteString(" END")
	})
}
