package poll

import "context"

// ContextWatcher calls a function when a context is done, to interrupt a wait. Arranging that allocates, so it
// does so only when the context differs from the last one. One goroutine at a time may use it.
type ContextWatcher struct {
	// OnDone is called on a goroutine of its own.
	OnDone func()

	done <-chan struct{}
	stop func() bool
}

// Watch makes ctx the watched context, in place of any earlier one.
func (w *ContextWatcher) Watch(ctx context.Context) {
	if ctx.Done() == w.done {
		return
	}
	w.Stop()
	w.done = ctx.Done()
	w.stop = context.AfterFunc(ctx, w.OnDone)
}

// Stop ends the watching, until the next Watch.
func (w *ContextWatcher) Stop() {
	if w.stop != nil {
		w.stop()
	}
	w.done = nil
	w.stop = nil
}
