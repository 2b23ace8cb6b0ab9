package db

/*
#include <malloc.h>

static void limit_retention(void) {
#ifdef __GLIBC__
	mallopt(M_MMAP_THRESHOLD, 1 << 20);
	mallopt(M_TRIM_THRESHOLD, 2 << 20);
#endif
}
*/
import "C"

// SQLite reads a large value whole, on whichever thread asks. By default glibc would keep that much for each thread.
func init() { C.limit_retention() }
