package testenv

import (
	"bytes"
	_ "embed" // for opencv_server.py
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const (
	// openCVServerVariable names the server's socket, so that child processes use it too.
	openCVServerVariable = "ZEROCAM_TEST_OPENCV_SERVER"
	// scriptSucceeded is SUCCESS in opencv_server.py.
	scriptSucceeded = "\nthe script has succeeded"
)

//go:embed opencv_server.py
var openCVServer string

// StartOpenCVServer makes all calls of [RunOpenCV] share one import of OpenCV. Call it in the TestMain of a package
// that has many such calls. It starts nothing if OpenCV is not installed.
//
// Each script still has a process of its own. It runs in the present folder and environment, it must write its output
// through sys.stdout, and any call of sys.exit counts as a failure.
func StartOpenCVServer() (stop func() error, err error) {
	pythons := pythonsWithOpenCV()
	if len(pythons) == 0 {
		return func() error { return nil }, nil
	}

	// The path of a socket must be short.
	dir, err := os.MkdirTemp("/tmp", "zerocam-opencv")
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "socket")
	socket, err := listenAsFile(path)
	if err != nil {
		return nil, err
	}
	// The server is left with the only copy, so that clients get an error if it dies.
	defer func() { err = errors.Join(err, socket.Close()) }()

	server := exec.Command(pythons[0], "-B", "-c", openCVServer)
	server.ExtraFiles = []*os.File{socket}
	server.Stderr = os.Stderr
	stdin, err := server.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := server.Start(); err != nil {
		return nil, err
	}

	stop = func() error {
		return errors.Join(stdin.Close(), server.Wait(), os.RemoveAll(dir), os.Unsetenv(openCVServerVariable))
	}
	return stop, os.Setenv(openCVServerVariable, path)
}

// listenAsFile returns a listening socket that another process can inherit.
func listenAsFile(path string) (*os.File, error) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	file, err := listener.File()
	return file, errors.Join(err, listener.Close())
}

// askOpenCVServer returns a script's output, or an error with its traceback.
func askOpenCVServer(t testing.TB, socket string, stdin []byte, args []string) ([]byte, error) {
	t.Helper()
	connection, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	Must(t, err)
	defer func() { Must(t, connection.Close()) }()

	Must(t, json.NewEncoder(connection).Encode(args))
	_, err = connection.Write(stdin)
	Must(t, err)
	Must(t, connection.CloseWrite())

	reply, err := io.ReadAll(connection)
	Must(t, err)
	output, succeeded := bytes.CutSuffix(reply, []byte(scriptSucceeded))
	if !succeeded {
		return nil, fmt.Errorf("the script has failed or crashed\n%.10000s", reply)
	}
	return output, nil
}
