package watch

import (
	"belfry/internal/httpcall"
	"belfry/internal/i18n"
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
	if s.Calls.KeepsToAdmins(w.Source.host()) {
		var private uses.Use = uses.Broken{Why: httpcall.PrivateAddress()}
		if w.Trusted {
			private = uses.AdminsTrust{
				AwaitsApproval: i18n.Say("It reads a private address, so another person's edit waits for approval."),
				NotCopied:      httpcall.PrivateAddress(),
			}
		}
		list = append(list, private)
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

// host is the server that a source reads, or empty.
func (s source) host() string {
	if s.Mailbox != nil {
		return s.Mailbox.Host
	}
	if request := s.request(); request != nil {
		return request.Host()
	}
	return ""
}
