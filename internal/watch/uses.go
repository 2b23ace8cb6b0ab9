package watch

import (
	"slices"

	"github.com/samber/lo"

	"belfry/internal/httpcall"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/target/uses"
	"belfry/internal/variable"
)

// Uses implements target.Kind. A watch uses its source, the variables of its condition, and what works on its news.
func (s *Service) Uses(ref target.Ref) []uses.Use {
	w, _ := specOf(ref.Config) // with no settings, only what works on the news is known
	var list []uses.Use
	for _, request := range w.Source.requests() {
		if s.Box != nil {
			stored, _ := s.Box.OpenSet(ref.Sealed, secret.Headers{}) // a run says so if they cannot be decrypted
			request.KeepSecrets("", stored)
		}
		list = append(list, request.Uses()...)
		list = append(list, s.Calls.Obstacles(request, w.Trusted)...)
	}
	if slices.ContainsFunc(w.Source.hosts(), s.Calls.KeepsToAdmins) {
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
	if m := w.Source.Mailbox; m != nil && m.Connection != "" {
		list = append(list, variable.SentTo{Name: m.Connection, Origin: m.origin()})
	}
	for _, mention := range w.mentions() {
		list = append(list, uses.InPaths(mention.Path)...)
	}
	if kind := s.Then[id.Prefix(ref.ID)]; kind != nil {
		list = append(list, kind.Uses(target.Ref{ID: ref.ID})...)
	}
	return list
}

// hosts are the servers that a source reads.
func (s source) hosts() []string {
	if s.Mailbox != nil {
		return []string{s.Mailbox.Host}
	}
	return lo.Map(s.requests(), func(request *httpcall.Request, _ int) string { return request.Host() })
}
