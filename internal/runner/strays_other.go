//go:build unix && !linux

package runner

// killStrays needs Linux's /proc; elsewhere a process that leaves its group is out of reach.
func killStrays(string) {}

func onlyZombies(int) bool { return false }
