package kernels

import "fmt"

// optionError tells the config which key to point at.
type optionError struct {
	key string
	error
}

func (e optionError) Key() string   { return e.key }
func (e optionError) Unwrap() error { return e.error }

func wrongOption(key, format string, args ...any) error {
	return optionError{key, fmt.Errorf(format, args...)}
}

// checkRange refuses a value that is not from 0 to limit.
func checkRange[T int | float64](key string, value, limit T) error {
	if value >= 0 && value <= limit {
		return nil
	}
	return wrongOption(key, "%s is %v, outside 0 to %v", key, value, limit)
}

// fitSize completes a size of which one side or both may be 0, keeping the
// aspect ratio of fullWidth to fullHeight.
func fitSize(width, height, fullWidth, fullHeight int) (int, int) {
	switch {
	case width == 0 && height == 0:
		return fullWidth, fullHeight
	case width == 0:
		return max((height*fullWidth+fullHeight/2)/fullHeight, 1), height
	case height == 0:
		return width, max((width*fullHeight+fullWidth/2)/fullWidth, 1)
	}
	return width, height
}
