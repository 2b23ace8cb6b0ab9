package lifesign

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// die leaves what a killed process does: a file with no lock.
func die(t *testing.T, s Signs, instance string) {
	for _, folder := range s.folders {
		lock, err := hold(folder, instance+s.suffix)
		require.NoError(t, err)
		require.NoError(t, lock.Unlock())
	}
}

func TestOnlyAnAbandonedFileOfThisMachineProvesADeath(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	dataDir := t.TempDir()
	signs := In(dataDir)
	release, err := signs.Hold("alive")
	require.NoError(t, err)
	defer release()
	die(t, signs, "dead")
	die(t, Signs{folders: signs.folders, suffix: "@another-machine"}, "remote")

	assert.True(t, signs.Died("dead"))
	assert.True(t, In(t.TempDir()).Died("dead"), "an instance with another data folder sees it too")
	assert.False(t, signs.Died("alive"))
	assert.False(t, signs.Died("remote"))
	assert.False(t, signs.Died("unknown"))

	signs.Sweep()
	left, err := os.ReadDir(filepath.Join(dataDir, "instances"))
	require.NoError(t, err)
	assert.Len(t, left, 2, "the files of the living and the remote instance stay")
	assert.False(t, signs.Died("alive"))
}
