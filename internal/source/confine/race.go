//go:build race

package confine

// overhead widens the limits by the memory and the time that the race detector takes for itself.
const overhead = 4
