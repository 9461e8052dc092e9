package config

import (
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/sink/quota"
)

// size reads a number of bytes, such as "500 MB" or "2GiB". It returns 0 for "".
func (c *checker) size(at schema.Path, text string) int64 {
	if text == "" {
		return 0
	}
	size, err := humanize.ParseBytes(strings.TrimSpace(text))
	// The library would read 1,5 as 15.
	if err != nil || size == 0 || size > math.MaxInt64 || strings.Contains(text, ",") {
		c.Addf(at, "expected a size above 0, such as 500MB or 1.5GiB, not %.60q", text)
		return 0
	}
	return int64(size)
}

// diskSize is [checker.size] for room on a disk. Less than a block is a unit left out.
func (c *checker) diskSize(at schema.Path, text string) int64 {
	size := c.size(at, text)
	if size > 0 && size < quota.Block {
		c.Addf(at, "is %d bytes, and a file takes at least %d; give a unit, as in 500MB", size, quota.Block)
	}
	return size
}

func seconds(s float64) time.Duration { return time.Duration(math.Round(s * float64(time.Second))) }
