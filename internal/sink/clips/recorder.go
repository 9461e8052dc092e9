package clips

import (
	"sync/atomic"
	"time"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/pipeline"
)

const (
	// jobQueueLength is more than the images that a camera can have on loan.
	jobQueueLength = 64

	// maxGap is the longest time without frames that a clip keeps.
	maxGap = 10 * time.Second
	// maxSilentPeriods keeps the frames of a very slow camera from counting as silence.
	maxSilentPeriods = 10
	// maxFileSilence replaces maxGap for a file, which can have to wait for its stages and for other sinks.
	maxFileSilence = time.Minute
)

// job is one result on its way to a recorder.
type job struct {
	// The slices of result are valid only while there is a loan.
	result pipeline.Result
	// A frame comes with either a loan of its image or its camera's stream.
	loan   *pipeline.Loan
	stream *coded.History

	note       note
	lateEvents []note
}

func (j *job) returnLoan() {
	if j.loan != nil {
		j.loan.Return()
	}
}

// adoptRecentEvents gives a video's first frame the events from just before it, which can have no video of their
// own. A sink gets those when a reload adds it while their frame is under way.
func (j *job) adoptRecentEvents() {
	const recent = time.Second

	var adopted [][]byte
	var others []note
	for _, late := range j.lateEvents {
		if j.note.time.Sub(late.time) <= recent && !late.endsLostTrack {
			adopted = append(adopted, late.events...)
		} else {
			others = append(others, late)
		}
	}
	j.note.events = append(adopted, j.note.events...)
	j.lateEvents = others
}

// recorder is the goroutine that divides one camera's results into sessions.
//
// The sink's goroutine calls send and isIdle, and finally stop.
type recorder struct {
	*shared
	camera string
	jobs   chan job
	// pending counts the jobs that are queued or under way, plus one while there is a session.
	pending atomic.Int32

	// session is nil while the camera is silent. Only run uses it.
	session *session
}

func newRecorder(s *shared, camera string) *recorder {
	return &recorder{shared: s, camera: camera, jobs: make(chan job, jobQueueLength)}
}

func (r *recorder) send(j job) {
	r.pending.Add(1)
	select {
	case r.jobs <- j:
	case <-r.ctx.Done():
		r.discard(&j)
		r.pending.Add(-1)
	}
}

// isIdle reports whether the recorder holds no video.
func (r *recorder) isIdle() bool {
	return r.pending.Load() == 0
}

// stop makes run return once it has done the queued jobs.
func (r *recorder) stop() {
	close(r.jobs)
}

func (r *recorder) run() {
	defer r.endSession()
	silence := time.NewTimer(maxGap)
	defer silence.Stop()

	for {
		select {
		case j, isOpen := <-r.jobs:
			if !isOpen {
				return
			}
			r.handle(&j)
			r.pending.Add(-1)
			silence.Reset(longestSilence(&j.result))
		case <-silence.C:
			// The camera is lost, or a reload has removed it. So it cannot recover from a problem of the encoder.
			r.endSession()
			r.status.clearProblem(r.camera, encoding)
		}
	}
}

// longestSilence returns how long an open clip waits for the result after this one.
func longestSilence(r *pipeline.Result) time.Duration {
	limit := maxGap
	if !r.Live {
		limit = maxFileSilence
	}
	if r.FPS > 0 {
		limit = max(limit, time.Duration(maxSilentPeriods/r.FPS*float64(time.Second)))
	}
	return limit
}

func (r *recorder) handle(j *job) {
	if r.ctx.Err() != nil {
		r.discard(j)
		return
	}
	defer j.returnLoan()

	if r.session == nil && !j.result.EventsOnly {
		j.adoptRecentEvents()
	}
	for _, late := range j.lateEvents {
		r.addLateEvent(late)
	}
	if j.result.EventsOnly {
		return
	}

	if r.session != nil && !r.session.addFrame(j) {
		r.endSession()
	}
	if r.session == nil {
		r.pending.Add(1)
		r.session = startSession(r.shared, j)
	}
	if j.result.Playback.Last {
		r.endSession()
	}
}

func (r *recorder) addLateEvent(late note) {
	switch {
	case r.session != nil:
		r.session.addLateEvent(late)
	case !late.endsLostTrack:
		r.status.loseEvents(r.camera, len(late.events))
	}
}

// discard counts a job for which there is no time left.
func (r *recorder) discard(j *job) {
	j.returnLoan()
	r.status.loseEvents(r.camera, len(j.note.events)+countEvents(j.lateEvents))
	if !j.result.EventsOnly {
		r.status.loseFrames(1)
	}
}

func (r *recorder) endSession() {
	if r.session == nil {
		return
	}
	r.session.end()
	r.session = nil
	r.pending.Add(-1)
}
