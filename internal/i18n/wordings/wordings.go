// Package wordings holds the catalog's file. It is a package of its own for the build cache: as long as package i18n
// compiles to the same result, a changed sentence does not recompile the large generated packages that import it.
package wordings

import _ "embed"

// Catalog has a line for each sentence. Its first lines say how to write one.
//
//go:embed catalog.tsv
var Catalog string
