package plan

import (
	"slices"

	"belfry/internal/httpcall"
	"belfry/internal/tmpl"
)

func (r *reader) http(request *HTTP) {
	r.text("url", request.URL)
	r.check(request.Check(httpcall.ListedHeader))
	for i, header := range request.Headers {
		field := httpcall.ListedHeader(i, "value")
		if !header.Secret {
			r.template(field, header.Value)
			continue
		}
		// A stored secret header has Reads, and one that is being saved has a Value.
		for _, path := range slices.Concat(header.Reads, tmpl.Known(header.Value)) {
			r.references = append(r.references, reference{field, path})
		}
	}
	r.template("body", request.Body)
	r.check(request.CheckJSON())
}

// CheckRequest checks a request that is being saved and is no step of a flow, and returns the variables that it reads.
func CheckRequest(request *HTTP) ([]string, error) {
	var r reader
	r.http(request)
	r.check(request.CheckSaving(httpcall.ListedHeader))
	var paths []string
	for _, ref := range r.references {
		r.check(tmpl.Check(ref.field, "{{"+ref.path+"}}", "secrets"))
		paths = append(paths, ref.path)
	}
	return paths, r.err
}
