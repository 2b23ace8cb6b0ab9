//go:build !linux

package runner

// hideEnvironment has no counterpart outside Linux.
func hideEnvironment() error { return nil }
