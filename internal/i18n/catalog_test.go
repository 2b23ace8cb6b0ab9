package i18n

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKeysAndFormatsStandOnce(t *testing.T) {
	catalog := entries()
	assert.Len(t, catalog.byKey, len(catalog.all))
	assert.Len(t, catalog.byFormat, len(catalog.all))
	assert.NotContains(t, catalog.byKey, joinedKey)
	for _, e := range catalog.all {
		assert.Regexp(t, `^[a-z0-9_]+$`, e.key)
	}
}

func TestEveryWordingShowsEveryValue(t *testing.T) {
	for _, e := range entries().all {
		require.Len(t, e.wordings, len(Languages), e.key)
		s := sentence{Key: e.key}
		for i := range e.values {
			s.Values = append(s.Values, number(7001+i))
		}
		for column, lang := range Languages {
			forms := e.forms(column)
			assert.True(t, len(forms) == 1 || len(forms) == 2 && e.firstNumber() >= 0, "%s needs a number to choose a form by", e.key)
			worded := s.encode().In(lang)
			assert.NotContains(t, worded, "%!", e.key)
			for _, value := range s.Values {
				assert.Contains(t, worded, fmt.Sprint(value), e.key)
			}
		}
	}
}

func TestEnglishReadsAsItsFormat(t *testing.T) {
	for _, e := range entries().all {
		values := make([]any, e.values)
		for _, p := range e.pieces {
			switch {
			case p.verb == "":
			case p.verb == "%d":
				values[p.index] = 12345
			case p.verb[len(p.verb)-1] == 'f':
				values[p.index] = 1234.5
			default:
				values[p.index] = fmt.Errorf("value %d", p.index)
			}
		}
		assert.Equal(t, fmt.Errorf(e.format, values...).Error(), Say(e.format, values...).String())
	}
}

func TestKeysWithFindsWordsInEveryLanguage(t *testing.T) {
	key := entries().byFormat["The agent %s is switched off."].key
	for _, word := range []string{"SWITCH", "ausgeschaltet", "에이전트"} {
		assert.True(t, slices.Contains(KeysWith(word), key), word)
	}
	assert.Empty(t, KeysWith("{1}"))
	assert.Empty(t, KeysWith("%s"))
}
