package mqtt

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"go.uber.org/zap"
)

// window is how many records may be on their way to the broker.
const window = 100

var errSlow = errors.New("the broker takes records more slowly than they come; check the network, or publish fewer")

type message struct {
	topic   string
	payload []byte
	live    bool
	event   bool
}

func (m *message) size() int64 { return int64(len(m.topic) + len(m.payload)) }

// outbox holds the records that wait to be sent, and accounts for each until it
// is confirmed or lost. Any goroutine may use it.
type outbox struct {
	maxRecords int
	maxBytes   int64
	log        *zap.Logger
	filled     chan struct{} // there may be something to take

	mu      sync.Mutex
	changed sync.Cond
	waiting []*message
	bytes   int64
	// open and openFiles count the records that are waiting or on their way.
	open, openFiles int
	lost, lostFiles uint64
	filesLostTo     error
	// problem is what is wrong with the connection.
	problem     error
	overflowing bool
	// impatient is set once the broker has been away for too long to wait for it.
	impatient bool
}

func newOutbox(maxRecords int, maxBytes int64, log *zap.Logger) *outbox {
	o := &outbox{maxRecords: maxRecords, maxBytes: maxBytes, log: log, filled: make(chan struct{}, 1)}
	o.changed.L = &o.mu
	return o
}

// add makes room by dropping the oldest records, and only then events, but keeps at
// least one. A file waits instead, and leaves most of the room to live cameras.
func (o *outbox) add(m *message) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !m.live {
		for o.mustWait(m) {
			o.changed.Wait()
		}
		o.openFiles++
	}
	o.open++
	o.waiting, o.bytes = append(o.waiting, m), o.bytes+m.size()
	for len(o.waiting) > o.maxRecords || (o.bytes > o.maxBytes && len(o.waiting) > 1) {
		o.dropOldest()
	}
	select {
	case o.filled <- struct{}{}:
	default:
	}
}

func (o *outbox) mustWait(m *message) bool {
	return !o.impatient && len(o.waiting) > 0 && (len(o.waiting) >= min(window, o.maxRecords) || o.bytes+m.size() > o.maxBytes)
}

func (o *outbox) dropOldest() {
	// Files stay within the bounds while they wait, so a live record is among these.
	mayGo := func(m *message) bool { return m.live || o.impatient }
	i := slices.IndexFunc(o.waiting, func(m *message) bool { return mayGo(m) && !m.event })
	if i < 0 {
		i = slices.IndexFunc(o.waiting, mayGo)
	}
	m := o.waiting[i]
	copy(o.waiting[1:], o.waiting[:i])
	o.waiting[0] = m
	o.end(o.pop(), cmp.Or(o.problem, errSlow))
	if !o.overflowing {
		o.overflowing = true
		o.log.Warn("the buffer is full, so the oldest records are dropped")
	}
}

func (o *outbox) pop() *message {
	m := o.waiting[0]
	o.waiting[0] = nil
	o.waiting, o.bytes = o.waiting[1:], o.bytes-m.size()
	return m
}

// take returns the oldest record or nil. The caller must settle it.
func (o *outbox) take() *message {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.waiting) == 0 {
		return nil
	}
	o.changed.Broadcast()
	return o.pop()
}

// settle ends a record that was taken. It counts as lost if there is a cause.
func (o *outbox) settle(m *message, cause error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.end(m, cause)
	if len(o.waiting) == 0 {
		o.overflowing = false
	}
}

func (o *outbox) end(m *message, cause error) {
	if o.open--; cause != nil {
		o.lost++
	}
	if m.live {
		return
	}
	if o.openFiles--; cause != nil {
		o.lostFiles, o.filesLostTo = o.lostFiles+1, cause
	}
	o.changed.Broadcast()
}

func (o *outbox) empty() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.open == 0
}

func (o *outbox) awaitFiles() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for !o.impatient && o.openFiles > 0 {
		o.changed.Wait()
	}
}

// setPatience says whether files wait for the broker.
func (o *outbox) setPatience(patient bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !patient && !o.impatient && o.openFiles > 0 {
		o.log.Warn("files no longer wait for the broker, and may lose records")
	}
	o.impatient = !patient
	o.changed.Broadcast()
}

// setProblem returns the one before.
func (o *outbox) setProblem(problem error) (previous error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	previous, o.problem = o.problem, problem
	return previous
}

func (o *outbox) status() (lost uint64, problem error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.problem == nil && o.overflowing {
		return o.lost, errSlow
	}
	return o.lost, o.problem
}

// abandon counts all open records as lost, and says how many files have lost.
func (o *outbox) abandon() (lostFiles uint64, cause error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lost, o.lostFiles = o.lost+uint64(o.open), o.lostFiles+uint64(o.openFiles)
	o.waiting, o.bytes, o.open, o.openFiles = nil, 0, 0, 0
	return o.lostFiles, cmp.Or(o.filesLostTo, o.problem, errSlow)
}
