package calib

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zerocam/zerocam/internal/format/textfile"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/usererr"
)

// maxFileSize leaves room for the snapshots that PhotonVision stores.
const maxFileSize = 64 << 20

// Load reads a calibration file.
//
// model is the lens model that the user named, or "". It must agree with the file's own, if the file
// has one. camera is the name or the index of one of the file's cameras, or "" for the first.
func Load(path, model, camera string) (*Calibration, error) {
	userModel, err := parseOptionalModel(model)
	if err != nil {
		return nil, err
	}
	data, err := textfile.ReadBytes(path, maxFileSize)
	if err != nil {
		return nil, err
	}

	c, err := parse(path, data, userModel, camera)
	if err != nil {
		return nil, usererr.Inputf("%s: %w", path, err)
	}
	return c, nil
}

func parse(name string, data []byte, userModel optics.Model, wantedCamera string) (*Calibration, error) {
	s, err := parseSource(name, data, wantedCamera != "")
	if err != nil {
		return nil, err
	}
	if len(s.cameras) == 0 {
		return nil, s.noCameraError()
	}
	chosen, err := chooseCamera(s.cameras, wantedCamera)
	if err != nil {
		return nil, err
	}

	choice := selection{name: name, cameras: s.cameras, userModel: userModel}
	if len(chosen) < len(s.cameras) {
		choice.isNamed = wantedCamera != ""
		choice.isDefault = wantedCamera == ""
	}
	if choice.isDefault && s.noDefaultCamera {
		return nil, fmt.Errorf("describes several cameras; set `camera:` to one of %s", listCameras(s.cameras))
	}

	c, err := choice.readModes(chosen)
	if err != nil {
		return nil, err
	}
	c.Pair, c.Side = s.pairWith(chosen[0], userModel)
	return c, nil
}

// source is a parsed file, and the cameras that were found in it.
type source struct {
	*file
	name    string
	cameras []camera
	// pair holds the cameras that are called left and right, or else the only two. It is nil if there are none such.
	pair *[2]member
}

// parseSource finds a file's cameras. isNamed says whether the user has named the ones to use.
func parseSource(name string, data []byte, isNamed bool) (*source, error) {
	f, err := parseFile(data)
	if err != nil {
		return nil, err
	}
	if f.isRealSenseTable() {
		if !isNamed {
			return nil, errRealSenseTable
		}
		f = convertRealSenseTable(f.sections[0])
	}

	cameras, err := findCameras(f)
	if err != nil {
		return nil, err
	}
	s := &source{file: f, name: name, cameras: cameras}
	s.pair = s.findPair()
	return s, nil
}

// selection reads the cameras that were chosen from a file.
type selection struct {
	name      string
	cameras   []camera
	userModel optics.Model
	// If the file has other cameras too, one of these says how the choice was made.
	isNamed   bool
	isDefault bool
}

// readModes returns the calibration of the first of the chosen cameras, with all of them as its modes.
func (s selection) readModes(chosen []int) (*Calibration, error) {
	first, err := s.read(chosen[0])
	if err != nil || len(chosen) == 1 {
		return first, err
	}

	all := *first
	if s.isNamed {
		all.Choice = "using the chosen camera's calibration for the size of the frames"
	}
	for _, index := range chosen {
		c, err := s.read(index)
		if err == nil {
			all.modes = append(all.modes, mode{size: c.Size, calibration: c})
			continue
		}

		// Only cameras with a readable size are chosen together.
		size, _ := s.cameras[index].findSize()
		all.modes = append(all.modes, mode{size: size.value, err: fmt.Errorf("%s: %w", s.name, err)})
	}
	return &all, nil
}

func (s selection) read(index int) (*Calibration, error) {
	chosen := s.cameras[index]
	p, err := chosen.read(s.userModel)
	if err != nil {
		return nil, err
	}
	if s.isDefault {
		p.warnf("there are several cameras, and the first is used; set `camera:` to one of %s", listCameras(s.cameras))
	}

	c, err := p.calibration(s.name)
	if err != nil {
		return nil, err
	}
	c.fromFile = true
	if s.isNamed {
		c.Choice = "using camera " + chosen.title(index)
	}
	if s.isNamed && chosen.intrinsics.line > 0 {
		c.Choice += fmt.Sprintf(", on line %d", chosen.intrinsics.line)
	}
	return c, nil
}

// noCameraError gives the likeliest reason why no camera was found in the file.
func (f *file) noCameraError() error {
	if f.noCameraReason != nil {
		return f.noCameraReason
	}

	for _, s := range f.sections {
		for _, e := range s.findAll(slices.Concat(modelKeys, vagueModelKeys)...) {
			if isUnsupportedModel(e.node.Value) {
				_, err := optics.ParseModel(e.node.Value)
				return e.wrap(err)
			}
		}
	}

	return errors.New("holds no calibration in a known format: looked for a 3x3 camera matrix " +
		"(camera_matrix, cameraMatrix, K, M1 or mtx), a list of intrinsics, and fx, fy, cx and cy; " +
		"convert the file, or give those numbers and the distortion in the configuration")
}
