package calibrate

import (
	"encoding/json"
	"errors"
	"image"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"go.uber.org/zap"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/internal/geometry/board/boardtest"
	"github.com/zerocam/zerocam/internal/geometry/lens/calib"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/geometry/lensfit"
	"github.com/zerocam/zerocam/internal/geometry/rigid"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/usererr"
)

const chessboard = "chessboard:9x6:0.025"

func newOptions(t *testing.T, board string, sources ...string) Options {
	t.Helper()
	options := Options{
		Board:  boardtest.Parse(t, board),
		Model:  optics.BrownConrady,
		Output: filepath.Join(t.TempDir(), "pair.yaml"),
		Name:   "camera",
		Report: io.Discard,
		Log:    zap.NewNop(),
	}
	for _, source := range sources {
		options.Sources = append(options.Sources, capture.Config{Source: source})
	}
	return options
}

// run calibrates, and returns the report.
func run(t *testing.T, options Options) string {
	t.Helper()
	var report strings.Builder
	options.Report = &report
	testenv.Must(t, Run(t.Context(), options))
	return report.String()
}

// reported returns the number that the group of a pattern first matches in a report.
func reported(t *testing.T, report, pattern string) float64 {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(report)
	if match == nil {
		t.Fatalf("the report lacks %q:\n%s", pattern, report)
	}
	number, err := strconv.ParseFloat(match[1], 64)
	testenv.Must(t, err)
	return number
}

func load(t *testing.T, path, camera string) *calib.Calibration {
	t.Helper()
	calibration, err := calib.Load(path, "", camera)
	testenv.Must(t, err)
	return calibration
}

func wantAsGoodAs(t *testing.T, report string, calibration *calib.Calibration, rms, focal float64) {
	t.Helper()
	if got := reported(t, report, `([\d.]+) px with the`); got > 1.05*rms {
		t.Errorf("the error is %.3f px, and OpenCV's %.3f", got, rms)
	}
	if got := calibration.Camera[optics.FX]; math.Abs(got/focal-1) > 0.005 {
		t.Errorf("the focal length is %.1f, and OpenCV's %.1f", got, focal)
	}
}

func TestChessboardPairsAgreeWithOpenCV(t *testing.T) {
	if testing.Short() {
		t.Skip("it is mostly arithmetic, which the race detector makes slow")
	}
	samples := filepath.Dir(testenv.OpenCVFile(t, "left01.jpg"))
	options := newOptions(t, chessboard, samples+"/left[01]*.jpg", samples+"/right[01]*.jpg")
	report := run(t, options)

	var opencv struct {
		RMS, Focal, PairRMS, ShiftMiss, RowMiss, Baseline, BaselineOfQ float64
	}
	output := testenv.RunOpenCV(t, nil, "testdata/reference.py", samples, filepath.Dir(options.Output))
	testenv.Must(t, json.Unmarshal(output, &opencv))

	wantAsGoodAs(t, report, load(t, options.Output, "1"), opencv.RMS, opencv.Focal)
	if got := reported(t, report, `Pairs +13 used\nError +([\d.]+)`); got > 1.05*opencv.PairRMS {
		t.Errorf("the pair's error is %.3f px, and OpenCV's %.3f", got, opencv.PairRMS)
	}
	if opencv.ShiftMiss > 0.001 || opencv.RowMiss > 0.2 || math.Abs(opencv.BaselineOfQ/opencv.Baseline-1) > 0.005 {
		t.Errorf("OpenCV finds %+v", opencv)
	}

	fromPair := load(t, options.Output, "2")
	fromOwnFile := load(t, outputPaths(options.Output, 2)[2], "")
	if fromPair.Camera != fromOwnFile.Camera || fromPair.Rectification != fromOwnFile.Rectification {
		t.Errorf("the right camera is %+v in the pair's file, and %+v in its own", fromPair, fromOwnFile)
	}
}

func TestCharucoPhotosAgreeWithOpenCV(t *testing.T) {
	options := newOptions(t, "charuco:8x8:0.0254:0.01905:DICT_4X4_1000", testenv.SharedFile(t, "boards/charuco_lifecam_1280"))
	report := run(t, options)
	// These numbers are from calibrateCameraCharuco in OpenCV 4.6.
	wantAsGoodAs(t, report, load(t, options.Output, ""), 0.2547, 1128.3)
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	testenv.Must(t, err)
	if string(got) != want {
		t.Errorf("%s holds %q, want %q", path, got, want)
	}
}

func TestNothingIsOverwrittenUnlessAsked(t *testing.T) {
	options := newOptions(t, chessboard, "left", "right")
	existing := outputPaths(options.Output, 2)[2]
	testenv.Must(t, os.WriteFile(existing, []byte("mine"), 0o644))
	if err := Run(t.Context(), options); !usererr.IsInput(err) || !strings.Contains(err.Error(), "--overwrite") {
		t.Errorf("got %v", err)
	}

	// The file may also appear while the views are taken.
	if writeOutputs([]string{existing}, []string{"new"}, false) == nil {
		t.Error("the file was replaced")
	}
	wantContent(t, existing, "mine")

	testenv.Must(t, writeOutputs([]string{existing}, []string{"new"}, true))
	wantContent(t, existing, "new")
}

func TestOldFilesStayIfOneOfTheNewCannotBeWritten(t *testing.T) {
	folder := t.TempDir()
	paths := []string{filepath.Join(folder, "pair.yaml"), filepath.Join(folder, "absent", "pair-left.yaml")}
	testenv.Must(t, os.WriteFile(paths[0], []byte("old"), 0o644))

	if err := writeOutputs(paths, []string{"new", "new"}, true); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	wantContent(t, paths[0], "old")
	files, err := os.ReadDir(folder)
	testenv.Must(t, err)
	if len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestTheReportIsPrintedIfAFileCannotBeWritten(t *testing.T) {
	camera := lensfit.Camera{
		Size:  image.Pt(640, 480),
		Model: optics.Equidistant,
		Terms: []float64{200, 200, 320, 240, 0.01, 0, 0, 0},
	}
	pair := &lensfit.Pair{
		Cameras:  [2]lensfit.Camera{camera, camera},
		ToSecond: rigid.Motion{Rotation: optics.Identity, Shift: r3.Vec{X: -0.1}},
	}
	var report strings.Builder
	s := &session{Options: newOptions(t, chessboard)}
	s.Report = &report
	paths := outputPaths(s.Output, 2)
	testenv.Must(t, os.WriteFile(paths[1], []byte("mine"), 0o644))

	if err := s.save(&result{pair: pair}, paths); !errors.Is(err, os.ErrExist) {
		t.Errorf("got %v", err)
	}
	if got := report.String(); !strings.Contains(got, "100.00 mm") || strings.Contains(got, "Wrote") {
		t.Errorf("the report is:\n%s", got)
	}
	wantContent(t, paths[1], "mine")
	if _, err := os.Stat(paths[0]); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a part of the pair's files was left: %v", err)
	}

	s.Overwrite = true
	testenv.Must(t, s.save(&result{pair: pair}, paths))
	if got := load(t, paths[0], "2").Spec.Model; got != optics.Equidistant {
		t.Errorf("the pair's file has the model %s", got)
	}
}

func TestMistakesAreExplained(t *testing.T) {
	b := boardtest.Parse(t, chessboard)
	picture := boardtest.Wide.Render(b, boardtest.Wide.Poses(b, 5, 1)[4])
	whole := testenv.PNG(t, picture)
	picture.Rect.Max.X--
	dir := t.TempDir()
	files := map[string][]byte{"a1.png": whole, "a2.png": whole, "b.png": testenv.PNG(t, picture), "c.png": whole[:99]}
	for name, content := range files {
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}

	for want, options := range map[string]Options{
		"good views, not 1":      newOptions(t, chessboard, dir+"/a*"),
		"has 9x6 inner corners":  newOptions(t, "chessboard:5x4:0.025", dir+"/a1*"),
		"b.png is 479x360":       newOptions(t, chessboard, dir+"/[ab]*"),
		"c.png":                  newOptions(t, chessboard, dir),
		"have 2 and 1 pictures":  newOptions(t, chessboard, dir+"/a*", dir+"/b*"),
		"two for a stereo pair,": newOptions(t, chessboard, dir, dir, dir),
	} {
		err := Run(t.Context(), options)
		if !usererr.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := os.Stat(options.Output); err == nil {
			t.Errorf("%s: a file was written", want)
		}
	}
}
