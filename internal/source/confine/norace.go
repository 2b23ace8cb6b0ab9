//go:build !race

package confine

const overhead = 1
