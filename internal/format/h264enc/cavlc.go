package h264enc

import (
	"math/bits"
	"slices"
)

// maxTrailingOnes is how many of a block's last levels need only their sign, if they are 1 or -1.
const maxTrailingOnes = 3

// writeLevels writes one block in CAVLC, by section 9.2. No level may be larger than 2,000.
//
// The code goes from the last level to the first. It gives the number of levels that are not zero, then their values,
// then the number of zeros before the last of them, and then how those zeros are spread.
func writeLevels[Level int8 | int16](w *bitWriter, levels []Level, tokens, zeroCounts [][]code) {
	var values, places [BlockLevels]int
	present := presentLevels(levels)
	count := bits.OnesCount32(present)
	for i := range count {
		place := bits.Len32(present) - 1
		present ^= 1 << place
		values[i] = int(levels[place])
		places[i] = place
	}

	ones := 0
	for ones < min(count, maxTrailingOnes) && abs(values[ones]) == 1 {
		ones++
	}
	w.code(tokens[count][ones])
	if count == 0 {
		return
	}
	w.values(values[:count], ones)

	zeros := places[0] + 1 - count
	if count < len(levels) {
		w.code(zeroCounts[count-1][zeros])
	}
	for i := 0; i < count-1 && zeros > 0; i++ {
		run := places[i] - places[i+1] - 1
		w.code(zeroRuns[min(zeros, len(zeroRuns))-1][run])
		zeros -= run
	}
}

// presentLevels returns a bit for each level, which is set unless that is zero. Where the zeros lie cannot be
// predicted, so this has no branch.
func presentLevels[Level int8 | int16](levels []Level) uint32 {
	var present uint32
	for _, level := range slices.Backward(levels) {
		isPresent := min(uint32(level), 1)
		present = present<<1 | isPresent
	}
	return present
}

// values writes levels that are not zero. Their code adapts, as the later ones tend to be larger.
func (w *bitWriter) values(values []int, trailingOnes int) {
	const (
		manyValues      = 10
		maxSuffixLength = 6
	)

	for _, one := range values[:trailingOnes] {
		w.flag(one < 0)
	}

	cannotStartWithOne := trailingOnes < maxTrailingOnes
	suffixLength := 0
	if len(values) > manyValues && cannotStartWithOne {
		suffixLength = 1
	}
	for i, value := range values[trailingOnes:] {
		// The values 1, -1, 2, -2 and so on have the numbers from 0 on.
		number := 2 * (abs(value) - 1)
		if value < 0 {
			number++
		}
		if i == 0 && cannotStartWithOne {
			number -= 2
		}
		w.levelNumber(number, suffixLength)

		suffixLength = max(suffixLength, 1)
		if abs(value) > 3<<(suffixLength-1) {
			suffixLength = min(suffixLength+1, maxSuffixLength)
		}
	}
}

// levelNumber writes a number's upper part as that many zeros and a one, and then its lower bits. The longest two
// prefixes announce a longer suffix instead.
func (w *bitWriter) levelNumber(number, suffixLength int) {
	const (
		shortEscape       = 14
		shortEscapeLength = 4
		longEscape        = 15
		longEscapeLength  = 12
	)

	firstLong := longEscape << suffixLength
	if suffixLength == 0 {
		firstLong = shortEscape + 1<<shortEscapeLength
	}

	switch {
	case number >= firstLong:
		w.fixed(1, longEscape+1)
		w.fixed(uint32(number-firstLong), longEscapeLength)
	case suffixLength == 0 && number >= shortEscape:
		w.fixed(1, shortEscape+1)
		w.fixed(uint32(number-shortEscape), shortEscapeLength)
	default:
		w.fixed(1, number>>suffixLength+1)
		w.fixed(uint32(number%(1<<suffixLength)), suffixLength)
	}
}

func abs(value int) int {
	return max(value, -value)
}
