// Package version says which Belfry this is.
package version

// version is set by the Makefile, from git.
var version = "dev"

// String returns the version.
func String() string { return version }
