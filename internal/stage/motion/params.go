package motion

import (
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/sampler"
)

// The constants and structs in this file mirror those of motion.cuh.

const (
	// wordBits is the number of pixels in a word of a bit plane.
	wordBits = 32
	// blobsPerWord is how many runs of pixels a word has room for on the GPU.
	blobsPerWord = 8

	// Rates, fractions and gains are in fixed point, with fixedBits fractional bits.
	fixedBits = 12
	fixedOne  = 1 << fixedBits
	// A pixel's background and noise are levels of luma with levelBits fractional bits.
	levelBits = 8
	white     = 255 << levelBits

	// The image is divided into regionsPerSide by regionsPerSide regions to measure shake.
	regionsPerSide = 4
	regionCount    = regionsPerSide * regionsPerSide
	// searchRadius is how far from the centre of the search an edge is looked for, in pixels.
	searchRadius = 10
	searchSide   = 2*searchRadius + 1
	offsetCount  = searchSide * searchSide
	// turnBits is the number of fractional bits of an angle.
	turnBits = 16
)

// pixel is the model of one pixel of the scene, at the working resolution. The model stays in place
// when the camera shakes.
type pixel struct {
	background  uint16
	noise       uint16 // the mean distance of the luma from the background
	stillFrames uint16 // how long it has differed from the background without changing
	luma        uint8  // in the latest frame, divided by the gain of its row's light
	_           uint8
}

// history holds what is needed about a pixel only while it is foreground, or while a thing stands on it.
type history struct {
	replacedIn  uint32 // the number of the frame that set former, or 0
	appearedIn  uint32 // the number of the frame in which the pixel last appeared
	former      uint16 // the background before it was last replaced
	appearances uint16 // how often the pixel has appeared in quick succession
}

// point is a position or an offset in working pixels.
type point struct {
	x, y int32
}

// shift says how the camera has moved since the model was begun.
type shift struct {
	offset point // of the image's centre
	turn   int32 // about that centre, in steps of params.turnStep
}

// regionMatches says how well the edges of one region of the frame match the background.
type regionMatches struct {
	_           int32              // the GPU counts the edges here
	strongEdges int32              // how many of the edges are too strong to be noise
	scores      [offsetCount]int32 // the edges' sum for each offset around the centre of the search, row by row
}

// rowLight says how much brighter a row is than its background. Light may multiply the luma or add
// to it, so there is a range for each.
type rowLight struct {
	gain                      int32 // the median, in fixed point
	inverseGain               int32
	lowGain, highGain         int32
	lowAddition, highAddition int32 // in levels
}

// pixelCounts sums up a frame, to detect a sudden change of light.
type pixelCounts struct {
	all uint32 // the watched pixels that are not near anything that was moving
	// The others count those among them that are:
	relit       uint32 // a little brighter or darker than the background
	unexplained uint32 // the same, even after allowing for shake and for their row's light
	foreground  uint32
}

// scene holds what is known about the whole image.
type scene struct {
	counts pixelCounts

	frame uint32 // the number of the current frame, from 1
	// noiseRate is the learning rate of the pixels' noise, in fixed point.
	noiseRate int32
	// suddenFrames is how many frames in a row have had a sudden change, up to the previous one.
	suddenFrames int32
	// recoveryFrames counts down after a sudden change.
	recoveryFrames int32
	// relitFrames counts down after much of the image was brighter or darker than the background.
	relitFrames int32
	// restlessFrames counts down after more of the image was brighter or darker than noise explains.
	restlessFrames int32
	// ghostIn is the number of the latest frame that had a ghost.
	ghostIn uint32

	shift        shift
	searchCentre point
	steadyFrames int32 // for how many frames the shift has been the same
	recentre     int32 // 1 if the model is to start again because the camera has stayed aside
	lost         int32 // 1 if the camera has moved further than the search reaches

	boxCount int32

	// restless is 1 if restlessFrames was above 0 when this frame began. The last kernel changes that count,
	// so its threads must not go by it.
	restless int32
	_        [3]int32
}

// blob sums up a run of pixels. The blob at the root of a component sums up the whole component.
type blob struct {
	left, top, right, bottom int32

	// These count pixels.
	area         int32
	changed      int32 // those in the layer's plane changed
	unsettled    int32 // those in the plane unsettled
	suspect      int32 // those in the plane suspect
	outline      int32 // those next to a watched pixel that is outside the component
	novelOutline int32 // those of the outline that are in the plane novel
	novelty      int32 // those in the plane novel, less those in the plane familiar

	// contrast sums, over the left and right ends of runs, the frame's contrast minus the background's.
	contrast int32
	// besideGhost counts the probed pixels of the outline whose background continues a recent ghost.
	besideGhost int32
	_           int32
}

// box is in working pixels of the frame. A list of boxes ends at the first one with no width.
type box struct {
	left, top     uint16
	width, height uint16
	standing      uint32 // 1 for a thing that has become background
	_             uint32
}

// layer holds a mask of pixels and its connected components.
type layer struct {
	// These are bit planes, with a bit for each pixel.
	marked  *program.Buffer // the mask, before the cleanup
	cleaned *program.Buffer // the mask, after the cleanup
	changed *program.Buffer // see params.moving and params.standing

	// These have an element for each run of pixels. The parents form a union-find forest.
	parents *program.Buffer
	blobs   *program.Buffer
}

// params is the argument of all the kernels.
type params struct {
	source  sampler.Frame
	columns *program.Buffer
	rows    *program.Buffer

	// These have an element for each pixel.
	lumas     *program.Buffer // the frame
	expected  *program.Buffer // a copy of the background in whole levels, from before this frame
	pixels    *program.Buffer
	histories *program.Buffer

	scene   *program.Buffer
	matches *program.Buffer // for each region
	lights  *program.Buffer // for each row

	// moving marks the foreground. Its pixel has changed if it differs from the previous frame.
	moving layer
	// standing marks the things that were foreground and have become background. Its pixel has
	// changed if it shows the former background again.
	standing layer

	// These are bit planes too.
	watched    *program.Buffer // not excluded by the mask; unlike the others, in pixels of the frame
	nearMoving *program.Buffer // near the previous frame's foreground
	unsettled  *program.Buffer // foreground that is not ready to become background
	suspect    *program.Buffer // foreground that has appeared again and again, or during a change of light
	novel      *program.Buffer // foreground at an edge that has come or gone
	familiar   *program.Buffer // foreground at an edge of the background that is only relit or displaced

	boxes *program.Buffer

	width, height int32
	wordsPerRow   int32
	turnStep      int32 // in radians, with turnBits fractional bits
	threshold     int32
	learningRate  int32 // in fixed point
	settleFrames  int32
	lightChange   int32 // in fixed point
	minArea       int32 // in working pixels
}
