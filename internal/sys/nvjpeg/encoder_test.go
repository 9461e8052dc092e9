package nvjpeg

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
)

// The real library is tested through the package jpegenc.

func TestImagesOfAnySizeReachTheLibrary(t *testing.T) {
	gpu.WithNVJPEG(t, func(t *testing.T) {
		e, err := NewEncoder(0, 77)
		testenv.Must(t, err)
		got := []byte("before ")
		got, err = e.Append(got, []byte("rgb-RGB-"), 1, 2, 4)
		testenv.Must(t, err)
		got, err = e.Append(got, []byte("onetwosixten"), 2, 2, 6)
		testenv.Must(t, errors.Join(err, e.Close()))
		if want := "before [77 1x2 rgbRGB][77 2x2 onetwosixten]"; string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestEveryFailureIsNamedAndLeaksNothing(t *testing.T) {
	gpu.WithNVJPEG(t, func(t *testing.T) {
		for _, f := range functions {
			gpu.Fail(t, f.Name, 6)
			e, err := NewEncoder(0, 50)
			if err == nil {
				_, err = e.Append(nil, []byte("rgb"), 1, 1, 3)
				err = errors.Join(err, e.Close())
			}
			if err == nil || !strings.Contains(err.Error(), f.Name+": NVJPEG_STATUS_EXECUTION_FAILED") {
				t.Errorf("%s: %v", f.Name, err)
			}
		}
	})
}

func TestNoLibraryNewerThanTheDriverIsTried(t *testing.T) {
	if names := libraryNames(12040); names[0] != "libnvjpeg.so.12" || !slices.Contains(names, "libnvjpeg.so.11") {
		t.Errorf("a driver of CUDA 12.4 tries %v", names)
	}
}
