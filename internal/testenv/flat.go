package testenv

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

// footprint is what a process holds, with memory in KiB.
type footprint struct{ heap, resident, handles, goroutines int }

func (f footprint) String() string {
	return fmt.Sprintf("heap %d KiB, resident %d KiB, %d descriptors and mappings, %d goroutines", f.heap, f.resident, f.handles, f.goroutines)
}

func measure(t testing.TB) footprint {
	t.Helper()
	runtime.GC() // a sync.Pool outlives one collection
	debug.FreeOSMemory()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	statm, err := os.ReadFile("/proc/self/statm")
	Must(t, err)
	var size, pages int
	_, err = fmt.Sscan(string(statm), &size, &pages)
	Must(t, err)
	return footprint{int(memory.HeapAlloc >> 10), pages * os.Getpagesize() >> 10, len(held(t)), runtime.NumGoroutine()}
}

// CheckFlat fails the test if the process holds more after so many steps than after
// a fifth as many, which it takes first to warm up. Other work may go on meanwhile.
func CheckFlat(t testing.TB, steps int, step func(n int)) {
	t.Helper()
	var before, after footprint
	for n := range steps/5 + steps {
		if n == steps/5 {
			before = measure(t)
		}
		step(n)
	}
	// A queue that has once been full keeps its room. Resident memory has that of C's allocator and of the race detector.
	heap, resident := before.heap+512, before.resident+max(16<<10, before.resident/2)
	for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if after = measure(t); after.heap <= heap && after.resident <= resident && after.handles <= before.handles && after.goroutines <= before.goroutines {
			t.Logf("before %d steps: %v; after: %v", steps, before, after)
			return
		}
	}
	t.Errorf("before %d steps: %v; after: %v", steps, before, after)
}
