package httpcall

import (
	"belfry/internal/target/uses"
	"belfry/internal/variable"
)

// Uses lists the variables and secrets that a request reads, also in its secret headers, and the server that each secret goes to.
func (r *Request) Uses() []uses.Use {
	list := uses.List(uses.InTemplates(r.URL, r.Body))
	for _, header := range r.Headers {
		list = append(list, uses.InTemplates(header.Value)...)
		list = append(list, uses.InPaths(header.Reads...)...)
	}
	for _, v := range list.Variables() {
		if v.Secret {
			list = append(list, variable.SentTo{Name: v.Name, Origin: r.Origin()})
		}
	}
	return list
}
