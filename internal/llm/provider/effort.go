package provider

import (
	"cmp"

	"belfry/ent"
	"belfry/internal/api"
	"belfry/internal/llm"
)

// StoredEffort is a level as rows hold it: AUTO is empty.
func StoredEffort(level api.Effort) string {
	if level == api.EffortAuto {
		return ""
	}
	return string(level)
}

// Level is a stored level as the API shows it.
func Level[T ~string](stored T) api.Effort { return cmp.Or(api.Effort(stored), api.EffortAuto) }

// Levels is Level for a list.
func Levels[T ~string](stored []T) []api.Effort {
	levels := make([]api.Effort, len(stored))
	for i, level := range stored {
		levels[i] = Level(level)
	}
	return levels
}

// Effort returns the level to send: the first of the stored levels that is set, or else
// the model's default, moved to the nearest that the model offers.
func Effort(m *ent.Model, stored ...string) llm.Effort {
	offered := make([]llm.Effort, len(m.Efforts))
	for i, level := range m.Efforts {
		offered[i] = llm.Effort(level)
	}
	return llm.Effort(cmp.Or(cmp.Or(stored...), m.DefaultEffort)).Clamp(offered)
}
