// Package frontend embeds the built app.
package frontend

import (
	"embed"
	"io/fs"
)

//go:embed all:dist
var built embed.FS

// Files is the output of `npm run build`. Before that it is empty.
func Files() fs.FS {
	files, _ := fs.Sub(built, "dist") // the name is valid
	return files
}
