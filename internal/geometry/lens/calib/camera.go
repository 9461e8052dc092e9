package calib

import (
	"slices"

	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
)

// intrinsicsForm is the way in which a file gives fx, fy, cx and cy.
type intrinsicsForm int

const (
	asMatrix intrinsicsForm = iota // ROS, OpenCV, PhotonVision, Open3D
	asList                         // Kalibr, EuRoC, mrcal
	asKeys                         // Basalt, ORB-SLAM, stella_vslam, VINS, RealSense
)

// camera is the keys of a section that belong to one camera. A section with several cameras tells
// them apart by a label in each key, such as the 1 of M1 or the LEFT of LEFT.K.
type camera struct {
	*section
	label string
	form  intrinsicsForm
	// intrinsics is the entry by which the camera was found: its matrix, its list, or its fx.
	intrinsics entry
}

// read returns what the file states about the camera. userModel is the lens model that the user
// named, or "".
func (c camera) read(userModel optics.Model) (*parameters, error) {
	p := new(parameters)
	if err := c.readLens(p, userModel); err != nil {
		return nil, err
	}
	if err := c.readSize(p); err != nil {
		return nil, err
	}
	if err := c.readWindow(p); err != nil {
		return nil, err
	}
	if err := c.readView(p); err != nil {
		return nil, err
	}
	return p, nil
}

// readLens reads the model, the camera matrix and the coefficients.
func (c camera) readLens(p *parameters, userModel optics.Model) error {
	if c.isMrcal() {
		return c.readMrcalLens(p, userModel)
	}

	model, err := c.readModel(userModel)
	if err != nil {
		return err
	}
	p.lens.value.Model = model.model
	p.lens.value.RadialFirst = model.radialFirst
	p.lens.location = c.intrinsics.location
	if err := c.readIntrinsics(p, model); err != nil {
		return err
	}

	if c.isOpen3D() {
		byRows := optics.Mat3(p.camera.value).Transposed()
		p.camera.value = byRows[:]
		if !c.hasCoefficients() {
			return nil
		}
	}
	return c.readCoefficients(p, model)
}

// mainSection returns the section that stands for the whole camera. That is the enclosing one, if the
// camera's own section only groups its intrinsics.
func (c camera) mainSection() *section {
	key := optics.NormalizeName(c.key)
	groupsIntrinsics := slices.Contains(intrinsicsKeys, key) || slices.Contains(cameraKeys, key)
	if groupsIntrinsics && c.parent != nil {
		return c.parent
	}
	return c.section
}

// withLabel returns the names with the camera's label after them and before them.
func (c camera) withLabel(names ...string) []string {
	if c.label == "" {
		return names
	}

	var labelled []string
	for _, name := range names {
		labelled = append(labelled, name+c.label, c.label+name)
	}
	return labelled
}

// findOwn returns the entries with any of the names that belong to this camera alone.
func (c camera) findOwn(names ...string) []entry {
	names = c.withLabel(names...)
	if found := c.findAll(names...); len(found) > 0 {
		return found
	}
	return c.mainSection().findAll(names...)
}

func (c camera) hasOwn(names ...string) bool {
	return len(c.findOwn(names...)) > 0
}

// findShared finds a key that the camera may have of its own, or in common with the file's other
// cameras.
func (c camera) findShared(names ...string) (entry, error) {
	return c.findInherited(slices.Concat(c.withLabel(names...), names)...)
}

// findMatrices is findOwn without single values, because the coefficients k1 and p1 are spelled like
// the matrices K1 and P1.
func (c camera) findMatrices(names []string) []entry {
	return slices.DeleteFunc(c.findOwn(names...), func(e entry) bool {
		// The name of a RealSense model has several words, and so looks like a list.
		return e.isSingleValue() || c.realSenseModelName(e.node.Value) != ""
	})
}

// parameterGroups returns the sections in which the camera keeps parameters of its lens.
func (c camera) parameterGroups() []*section {
	var groups []*section
	for _, e := range slices.Concat(c.findOwn(coefficientKeys...), c.findOwn("mirrorparameters")) {
		if group := e.asGroup(); group != nil {
			groups = append(groups, group)
		}
	}
	return groups
}

// findParameter finds a number that has a key of its own, such as k1 or xi.
func (c camera) findParameter(name string) (entry, error) {
	found := c.findOwn(name)
	for _, group := range c.parameterGroups() {
		found = append(found, group.findAll(name)...)
	}

	// A K1 with several numbers is another camera's matrix.
	found = keep(found, func(e entry) bool { return e.isScalar() || e.count() == 1 })
	return firstEntry(found)
}

// hasParameter is also true of a key that is repeated, so that reading it reports the conflict.
func (c camera) hasParameter(name string) bool {
	e, err := c.findParameter(name)
	return e.present() || err != nil
}

func (c camera) hasCoefficients() bool {
	return len(c.findMatrices(coefficientKeys)) > 0 || c.hasParameter("k1") || c.hasParameter("k2")
}
