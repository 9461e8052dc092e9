// Command avx2 generates the sampler's vector_amd64.s, or with -develop that of package develop. It is
// a module of its own, so that avo stays out of zerocam's dependencies.
//
// ../vector.go and ../patch.go explain the passes and their data, and ../vector_asm.go declares the
// functions. Operands are in the order of Go's assembler, so op(VPSUBD, a, b) computes b - a.
package main

import (
	"flag"
	"fmt"

	. "github.com/mmcloughlin/avo/build"
)

const (
	// groupSize is the number of points in a vector.
	groupSize = 8
	// arrayBytes is the size of an array that has a 32-bit number for each point of a run.
	arrayBytes = 4 * 256
)

func main() {
	develop := flag.Bool("develop", false, "generate the functions for raw frames")
	flag.Parse()

	if *develop {
		developFunctions()
	} else {
		samplerFunctions()
	}
	Generate()
}

func developFunctions() {
	locateRaw()
	fetchSamples()
	fetchLowSamples()
	fetchPacked()
	mixBayer()
	mixGrey()
	locateRawPatches()
	mixPatches("mixBytePatches", 1)
	mixPatches("mixWordPatches", 2)
	toLight()
	applyCurve()
	applyGreyCurve()
}

func samplerFunctions() {
	unpack()
	locate()
	address()
	fetch("fetch", false)
	fetch("fetchMore", true)
	mix("mixRGB", 3)
	mix("mixLuma", 1)
	locatePatches()
	addressPatches()
	for planes := 1; planes <= 3; planes++ {
		blendPatches(fmt.Sprint("blendPatches", planes), planes, loadHalves)
	}
	blendPatches("blendPaddedPatches", 1, loadPaddedHalves)
}
