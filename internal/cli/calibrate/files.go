package calibrate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/internal/usererr"
)

// cameraNames names the cameras of a pair.
var cameraNames = [maxSources]string{"left", "right"}

// outputPaths returns the files to write. A pair also gets a file for each camera, which ROS needs.
func outputPaths(output string, cameras int) []string {
	paths := []string{output}
	if cameras == 1 {
		return paths
	}
	extension := filepath.Ext(output)
	for _, name := range cameraNames {
		paths = append(paths, strings.TrimSuffix(output, extension)+"-"+name+extension)
	}
	return paths
}

func checkPDFName(path string) error {
	if !strings.EqualFold(filepath.Ext(path), ".pdf") {
		return usererr.Inputf("%s: the board is written as PDF; give a name that ends in .pdf", path)
	}
	return nil
}

// checkOutput refuses a path that could not be written, before the user has spent time on the views.
func checkOutput(path string, overwrite bool) error {
	info, err := os.Lstat(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return usererr.Input(err)
	case err == nil && !info.Mode().IsRegular():
		return usererr.Inputf("%s is not a regular file; give the name of a file to write", path)
	case err == nil && !overwrite:
		return usererr.Inputf("%s exists; choose another name, or replace it with --overwrite", path)
	}
	if err := unix.Access(filepath.Dir(path), unix.W_OK); err != nil {
		return usererr.Inputf("cannot write to the folder of %s: %w", path, err)
	}
	return nil
}

// writeOutputs writes all of the files or none. Old files stay until all the new ones are complete.
func writeOutputs(paths, contents []string, overwrite bool) error {
	if !overwrite {
		return writeAllNew(paths, contents)
	}

	var partials []string
	for _, path := range paths {
		partials = append(partials, fmt.Sprintf("%s.%d.partial", path, os.Getpid()))
	}
	if err := writeAllNew(partials, contents); err != nil {
		return err
	}

	for i, partial := range partials {
		err := os.Rename(partial, paths[i])
		if err != nil && i > 0 {
			// The old set is broken by now, so the rest of the new one must not be lost.
			return fmt.Errorf("%w; only %s was replaced, and the other new files are %s",
				err, strings.Join(paths[:i], " and "), strings.Join(partials[i:], " and "))
		}
		if err != nil {
			return errors.Join(err, removeAll(partials))
		}
	}
	return nil
}

func writeAllNew(paths, contents []string) error {
	for i, path := range paths {
		if err := writeNew(path, contents[i]); err != nil {
			return errors.Join(err, removeAll(paths[:i]))
		}
	}
	return nil
}

func removeAll(paths []string) error {
	var err error
	for _, path := range paths {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

func writeNew(path, content string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	err = errors.Join(err, file.Sync(), file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
