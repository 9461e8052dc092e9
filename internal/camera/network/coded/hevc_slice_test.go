package coded

import (
	"slices"
	"testing"

	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h265"
)

// readerOf takes bits as the digits 0 and 1, between which there may be spaces.
func readerOf(digits string) *fieldReader {
	r := &fieldReader{data: make([]byte, len(digits))}
	position := 0
	for _, digit := range digits {
		if digit == ' ' {
			continue
		}
		r.data[position/8] |= byte(digit-'0') << (7 - position%8)
		position++
	}
	return r
}

// x265 lists the references in each slice, so the other two forms are written out here.
func TestReferencesCanComeFromTheSequence(t *testing.T) {
	sets := []*h265.SPS_ShortTermRefPicSet{
		{DeltaPocS0: []int32{-8, -10, -12, -16}, UsedByCurrPicS0Flag: []bool{true, true, true, true}},
		{DeltaPocS0: []int32{-1}, UsedByCurrPicS0Flag: []bool{false}},
		{DeltaPocS1: []int32{2}, UsedByCurrPicS1Flag: []bool{true}},
	}

	for digits, want := range map[string][]reference{
		"1 01": {{distance: -1}},
		"1 10": {{distance: 2, isUsed: true}},
		// The set is predicted from the third last, for a frame that is 4 earlier. It uses the first two references of
		// that set, keeps the third, drops the fourth, and uses the frame that has that set.
		"0 1 011 0 00100 1 1 01 00 1": {
			{distance: -4, isUsed: true},
			{distance: -6, isUsed: true},
			{distance: -8},
			{distance: 4, isUsed: true},
		},
	} {
		r := readerOf(digits)
		if got := readReferences(r, sets); r.err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gives %v and %v, want %v", digits, got, r.err, want)
		}
	}

	r := readerOf("1 11")
	if readReferences(r, sets); r.err == nil {
		t.Error("a set that the sequence lacks is accepted")
	}
}
