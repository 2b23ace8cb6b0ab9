package watch

import (
	"belfry/internal/id"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/target/uses"
)

// Uses implements target.Kind. A watch uses its source, the variables of its condition, and what works on its news.
func (s *Service) Uses(ref target.Ref) []uses.Use {
	w, _ := specOf(ref.Config) // with no settings, only what works on the news is known
	list := uses.InSettings(ref.Config)
	if request := w.Source.request(); request != nil {
		if s.Box != nil {
			stored, _ := s.Box.OpenSet(ref.Sealed, secret.Headers{}) // a run says so if they cannot be decrypted
			request.KeepSecrets("", stored)
		}
		list = append(list, request.Uses()...)
		list = append(list, s.Calls.Obstacles(request, w.Trusted)...)
	}
	if query := w.Source.SQL; query != nil {
		list = append(list, uses.Query(query.DatabaseID, query.Query)...)
	}
	for _, mention := range w.conditionMentions() {
		list = append(list, uses.InPaths(mention.Path)...)
	}
	if kind := s.Then[id.Prefix(ref.ID)]; kind != nil {
		list = append(list, kind.Uses(target.Ref{ID: ref.ID})...)
	}
	return list
}
