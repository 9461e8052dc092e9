package doctor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"runtime"
	"strconv"
	"strings"

	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/sys/egl"
	"github.com/zerocam/zerocam/internal/sys/nvbuf"
	"github.com/zerocam/zerocam/internal/sys/nvcuvid"
	"github.com/zerocam/zerocam/internal/sys/nvjpeg"
	"github.com/zerocam/zerocam/internal/sys/ort"
	"github.com/zerocam/zerocam/internal/sys/turbojpeg"
)

// fact is one row of the report.
type fact struct {
	Name  string
	Value string
}

// noGPUFact is the name of the first fact of [gpuFacts] if no GPU can be used.
const noGPUFact = "no GPU"

// systemFiles lists the facts that come from files. Each value is the rest of the first line that
// starts with the prefix.
var systemFiles = []struct {
	name   string
	path   string
	prefix string
}{
	{name: "system", path: "/etc/os-release", prefix: "PRETTY_NAME="},
	{name: "Linux", path: "/proc/sys/kernel/osrelease"},
	{name: "board", path: "/proc/device-tree/model"},
	{name: "L4T", path: "/etc/nv_tegra_release", prefix: "# "},
	{name: "driver", path: "/proc/driver/nvidia/version", prefix: "NVRM version: "},
}

// machineFacts loads no vendor library, so the parent process can call it. It names neither the
// host nor the user, because the report is meant to be posted.
func machineFacts(version string) []fact {
	facts := []fact{
		{"zerocam", fmt.Sprintf("%s, %s, %s", version, runtime.Version(), runtime.GOARCH)},
	}
	for _, file := range systemFiles {
		if value, found := readSystemFile(file.path, file.prefix); found {
			facts = append(facts, fact{file.name, value})
		}
	}

	_, ffmpegErr := exec.LookPath("ffmpeg")
	return append(facts,
		fact{"access", deviceAccess()},
		fact{"ffmpeg", availability(ffmpegErr)},
	)
}

func readSystemFile(path, prefix string) (string, bool) {
	text, err := os.ReadFile(path)
	if err != nil {
		// Most machines lack some of the files.
		return "", false
	}

	for line := range strings.Lines(string(text)) {
		value, found := strings.CutPrefix(line, prefix)
		if !found {
			continue
		}
		// After these words, the driver's line names the user and host that built it.
		value, _, _ = strings.Cut(value, "Release Build")
		return strings.Trim(value, "\"\x00\n "), true
	}
	return "", false
}

// deviceAccess says whether the user is in the groups that own cameras and GPUs.
func deviceAccess() string {
	if os.Geteuid() == 0 {
		return "root"
	}
	groupIDs, err := os.Getgroups()
	if err != nil {
		return err.Error()
	}

	isMember := map[string]bool{}
	for _, id := range append(groupIDs, os.Getegid()) {
		if group, err := user.LookupGroupId(strconv.Itoa(id)); err == nil {
			isMember[group.Name] = true
		}
	}
	return fmt.Sprintf("in the group video: %t, render: %t", isMember["video"], isMember["render"])
}

func availability(err error) string {
	if err != nil {
		return "no: " + err.Error()
	}
	return "yes"
}

// gpuFacts loads the vendors' libraries, so only a child process calls it. It returns an error
// along with the facts if the machine has a GPU but none can be used.
func gpuFacts() ([]fact, error) {
	turboJPEG := fact{"libjpeg-turbo", availability(tryTurboJPEG())}

	devices, cudaErr := cuda.Devices()
	var facts []fact
	firstUsable := -1
	for index, device := range devices {
		description := describeGPU(device)
		cudaErr = tryGPU(index)
		if cudaErr != nil {
			description += "\nFAILS: " + cudaErr.Error()
		} else if firstUsable < 0 {
			firstUsable = index
		}

		_, eglErr := egl.Open(index)
		facts = append(facts,
			fact{fmt.Sprint("GPU ", index), description},
			fact{"EGL", availability(eglErr)},
		)
	}

	if firstUsable < 0 {
		facts = []fact{{noGPUFact, fmt.Sprint(cudaErr)}, turboJPEG, onnxRuntimeFact()}
		if cuda.IsAbsent(cudaErr) && !cuda.HardwarePresent() {
			return facts, nil
		}
		return facts, errors.New("the machine has an NVIDIA GPU, but CUDA does not start; check its driver")
	}

	nvJPEGErr := tryNVJPEG(firstUsable)
	facts = append(facts,
		fact{"NvBufSurface", availability(nvbuf.Open())},
		fact{"nvJPEG", availability(nvJPEGErr)},
		fact{"NVDEC", availability(nvcuvid.Load())},
		turboJPEG,
		onnxRuntimeFact(),
	)
	return facts, nil
}

func describeGPU(device cuda.Device) string {
	// CUDA encodes its version as 1000*major + 10*minor.
	major := device.Version / 1000
	minor := device.Version % 1000 / 10
	return fmt.Sprintf("%s, CUDA %d.%d, integrated: %t, registers host memory: %t, graphs: %t",
		device.Name, major, minor, device.Integrated, device.HostRegister, cuda.HasGraphs())
}

func onnxRuntimeFact() fact {
	const name = "ONNX Runtime"
	library, err := ort.Load()
	if err != nil {
		return fact{name, availability(err)}
	}
	return fact{name, fmt.Sprintf("%s, providers: %s", library.Version, strings.Join(library.Providers, ", "))}
}

func tryGPU(index int) error {
	gpu, err := cuda.Open(index)
	if err != nil {
		return err
	}
	return gpu.Close()
}

func tryTurboJPEG() error {
	codec, err := turbojpeg.New()
	if err != nil {
		return err
	}
	return codec.Close()
}

func tryNVJPEG(gpu int) error {
	const anyQuality = 80
	encoder, err := nvjpeg.NewEncoder(gpu, anyQuality)
	if err != nil {
		return err
	}
	return encoder.Close()
}
