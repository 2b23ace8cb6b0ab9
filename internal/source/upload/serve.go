package upload

import (
	"errors"
	"net/http"
	"path"
	"strings"

	"belfry/ent/rule"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/web"
)

var errTooLarge = apperr.Limit("", "an upload has at most %d MiB", MaxSize>>20)

// ServeHTTP stores a request's body as the file named by ?name=, for a signed-in viewer.
func (s Store) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	file, err := s.receive(w, r)
	if err != nil {
		web.Error(w, err)
		return
	}
	web.JSON(w, http.StatusCreated, file)
}

func (s Store) receive(w http.ResponseWriter, r *http.Request) (File, error) {
	viewer := access.From(r.Context())
	name, err := apperr.Name("name", r.URL.Query().Get("name"))
	switch {
	case viewer.ReadOnly:
		return File{}, rule.ErrReadOnly
	case err != nil:
		return File{}, err
	case r.ContentLength > MaxSize:
		return File{}, errTooLarge
	}
	if err := s.checkRoom(r.Context(), viewer.ID); err != nil {
		return File{}, err
	}
	file, err := s.Put(r.Context(), path.Base(strings.ReplaceAll(name, `\`, "/")), http.MaxBytesReader(w, r.Body, MaxSize))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		err = errTooLarge
	}
	return file, err
}
