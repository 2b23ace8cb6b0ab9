package engine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/ent"
)

func suspect(s *suspects, deaths, count int) (tickets []*ticket) {
	for range count {
		t := &ticket{deaths: deaths}
		s.add(t)
		tickets = append(tickets, t)
	}
	return tickets
}

func TestOnlyAnAttemptThatDiedCountsAsADeath(t *testing.T) {
	assert.Zero(t, deathsOf(&ent.Run{}))
	assert.Zero(t, deathsOf(&ent.Run{Attempts: 2, Retries: 2}), "it failed twice")
	assert.Zero(t, deathsOf(&ent.Run{Attempts: 1, Resuming: true}), "it is parked")
	assert.Equal(t, 1, deathsOf(&ent.Run{Attempts: 2, Retries: 1}))
	assert.Equal(t, 2, deathsOf(&ent.Run{Attempts: 3, Resuming: true}))
}

func TestAfterOneDeathAllRunsGoAtOnce(t *testing.T) {
	s, now := newSuspects(), time.Now()
	suspect(&s, 1, 100)
	assert.Len(t, s.nextTurn(now), 100)
	suspect(&s, 1, 50)
	assert.Len(t, s.nextTurn(now), 50)
}

func TestAfterTwoDeathsRunsGoAloneAndTheLeastSuspectFirst(t *testing.T) {
	s, now := newSuspects(), time.Now()
	guilty := suspect(&s, 3, 1)
	innocent := suspect(&s, 2, 5)
	for _, next := range append(innocent, guilty...) {
		turn := s.nextTurn(now)
		require.Len(t, turn, 1)
		require.Same(t, next, turn[0])
		require.Empty(t, s.nextTurn(now))
		s.forget(next)
	}
}

func TestASlowSuspectHoldsUpOthersOnlyForAWhile(t *testing.T) {
	s, now := newSuspects(), time.Now()
	suspect(&s, 2, 2)
	require.Len(t, s.nextTurn(now), 1)
	assert.Empty(t, s.nextTurn(now.Add(59*time.Second)))
	assert.Len(t, s.nextTurn(now.Add(time.Minute)), 1)
	suspect(&s, maxDeaths-1, 1)
	assert.Empty(t, s.nextTurn(now.Add(24*time.Hour)), "a last attempt is never made beside another suspect")
}

func TestACrowdGoesInGroupsUntilItsThirdDeath(t *testing.T) {
	twice, thrice := newSuspects(), newSuspects()
	suspect(&twice, 2, 1600)
	suspect(&thrice, 3, 1600)
	assert.Len(t, twice.nextTurn(time.Now()), 100)
	assert.Len(t, thrice.nextTurn(time.Now()), 1)
}
