package testenv

import (
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
)

// FaultsVariable makes the fault tests long. Its value is their seed.
const FaultsVariable = "ZEROCAM_FAULTS"

// Rounds returns how often a fault test repeats something.
func Rounds(quick, long int) int {
	if os.Getenv(FaultsVariable) != "" {
		return long
	}
	return quick
}

// Dice returns the source of a fault test's choices.
func Dice(t testing.TB) *rand.Rand {
	t.Helper()
	seed, err := strconv.ParseUint(os.Getenv(FaultsVariable), 10, 64)
	if err != nil && os.Getenv(FaultsVariable) != "" {
		t.Fatalf("%s must be a number: %v", FaultsVariable, err)
	}
	return rand.New(rand.NewPCG(seed, 0))
}

// Victims chooses which of a run's calls to fail, counted from 1: at most so many of
// each function.
func Victims[Function comparable](t testing.TB, calls []Function, most int) (chosen []int) {
	t.Helper()
	taken := map[Function]int{}
	for _, i := range Dice(t).Perm(len(calls)) {
		if taken[calls[i]]++; taken[calls[i]] <= most {
			chosen = append(chosen, i+1)
		}
	}
	slices.Sort(chosen)
	return chosen
}
