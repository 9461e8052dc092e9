package kernel

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/user"
)

// MaxStateBytes is the largest T in a zerocam::State<T>.
const MaxStateBytes = 1024

// port is the name of one of the types in zerocam.h that a kernel can take.
type port string

const (
	inputPort      port = "Input"
	outputPort     port = "Output"
	statePort      port = "State"
	cameraPort     port = "Camera"
	detectionsPort port = "Detections"
	reportPort     port = "Report"
	tensorPort     port = "Tensor"
	rigInputPort   port = "RigInput"
	rigCameraPort  port = "RigCamera"
)

// repeatablePorts lists the types that a kernel can take more than once.
var repeatablePorts = []port{statePort, tensorPort, rigInputPort, rigCameraPort}

// parameter is one parameter of a kernel.
type parameter struct {
	port port
	// format is that of an Output, or the one that a Camera or a RigCamera requires. 0 means any.
	format pixfmt.Format
	// stateBytes is the size of a State's elements.
	stateBytes int
	// tensorIndex is that of a Tensor.
	tensorIndex int
	// cameraIndex is that of a RigInput or a RigCamera.
	cameraIndex int
}

var outputFormats = map[string]pixfmt.Format{
	"uchar3":        pixfmt.RGB24,
	"uchar4":        pixfmt.RGBX32,
	"unsigned char": pixfmt.GREY,
}

var (
	// zerocamType matches a type of zerocam.h. Its groups are the version, the name and any template arguments.
	zerocamType = regexp.MustCompile(`^zerocam::v(\d+)::(\w+)(?:<(.*?) ?>)?$`)
	lastNumber  = regexp.MustCompile(`(\d+)u?$`)
)

// readSignature returns the parameters of a kernel.
func readSignature(e entry) ([]parameter, error) {
	if !e.hasTypes {
		return nil, fmt.Errorf(`remove extern "C" from %.60s, as it hides the types of the parameters`, e.name)
	}

	var parameters []parameter
	for i, typeName := range e.types {
		p, err := readParameter(typeName)
		if err != nil {
			return nil, fmt.Errorf("parameter %d of %s: %w", i+1, e.name, err)
		}
		if !slices.Contains(repeatablePorts, p.port) && findPort(parameters, p.port) != nil {
			return nil, fmt.Errorf("%s takes zerocam::%s twice; remove one", e.name, p.port)
		}
		parameters = append(parameters, p)
	}
	return parameters, nil
}

// findPort returns the first parameter of a type, or nil.
func findPort(parameters []parameter, wanted port) *parameter {
	i := slices.IndexFunc(parameters, func(p parameter) bool { return p.port == wanted })
	if i < 0 {
		return nil
	}
	return &parameters[i]
}

func readParameter(typeName string) (parameter, error) {
	match := zerocamType.FindStringSubmatch(typeName)
	if match == nil {
		return parameter{}, unknownTypeError(typeName)
	}
	if match[1] != strconv.Itoa(user.ABIVersion) {
		const format = "it was compiled for version %s of zerocam.h, and this is version %d; compile it again"
		return parameter{}, fmt.Errorf(format, match[1], user.ABIVersion)
	}

	p := parameter{port: port(match[2])}
	arguments := match[3]
	switch p.port {
	case inputPort, detectionsPort, reportPort:
		return p, nil

	case outputPort:
		p.format = outputFormats[arguments]
		if p.format == 0 {
			return p, fmt.Errorf("an Output cannot hold %s; use uchar3, uchar4 or unsigned char", arguments)
		}
		return p, nil

	case statePort:
		p.stateBytes = lastNumberIn(arguments)
		if p.stateBytes < 1 || p.stateBytes > MaxStateBytes {
			return p, fmt.Errorf("a State can hold at most %d bytes for each pixel", MaxStateBytes)
		}
		return p, nil

	case tensorPort:
		p.tensorIndex = lastNumberIn(arguments)
		if p.tensorIndex < 0 || strings.Contains(arguments, "-") {
			return p, fmt.Errorf("there is no Tensor<%.20s>; they are numbered from 0", arguments)
		}
		return p, nil

	case cameraPort:
		return p, p.readCameraFormat(arguments)

	case rigInputPort:
		return p, p.readCameraIndex(arguments)

	case rigCameraPort:
		index, format, _ := strings.Cut(arguments, ",")
		return p, errors.Join(p.readCameraIndex(index), p.readCameraFormat(format))

	default:
		return p, unknownTypeError(typeName)
	}
}

func (p *parameter) readCameraFormat(argument string) error {
	p.format = pixfmt.Format(lastNumberIn(argument))
	if p.format != 0 && !slices.Contains(pixfmt.All(), p.format) {
		return fmt.Errorf("no frame reaches a kernel in the format %q", p.format)
	}
	return nil
}

func (p *parameter) readCameraIndex(argument string) error {
	var err error
	p.cameraIndex, err = strconv.Atoi(argument)
	if err != nil || p.cameraIndex < 0 || p.cameraIndex >= program.MaxRigCameras {
		return fmt.Errorf("a rig has no camera %.20s; they are numbered from 0 to %d", argument, program.MaxRigCameras-1)
	}
	return nil
}

// lastNumberIn returns the number at the end of some template arguments, or -1.
func lastNumberIn(arguments string) int {
	match := lastNumber.FindStringSubmatch(arguments)
	if match == nil {
		return -1
	}

	number, err := strconv.ParseUint(match[1], 10, 32)
	if err != nil {
		return -1
	}
	return int(number)
}

func unknownTypeError(typeName string) error {
	const advice = "take zerocam::Input, Output<T>, State<T>, Camera<>, RigInput<N>, RigCamera<N>, Detections, " +
		"Tensor<> or Report by value, and declare numbers with ZEROCAM_PARAM"
	return fmt.Errorf("zerocam has no %q to pass; %s", typeName, advice)
}
