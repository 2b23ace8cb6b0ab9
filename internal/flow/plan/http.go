package plan

import (
	"fmt"
	"slices"

	"belfry/internal/tmpl"
)

func headerField(index int, part string) string { return fmt.Sprintf("headers.%d.%s", index, part) }

func (r *reader) http(request *HTTP) {
	r.text("url", request.URL)
	r.check(request.Check(headerField))
	for i, header := range request.Headers {
		field := headerField(i, "value")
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

// CheckRequest checks a request that is no step of a flow, and returns the variables that it reads.
func CheckRequest(request *HTTP) ([]string, error) {
	var r reader
	r.http(request)
	var paths []string
	for _, ref := range r.references {
		paths = append(paths, ref.path)
	}
	return paths, r.err
}
