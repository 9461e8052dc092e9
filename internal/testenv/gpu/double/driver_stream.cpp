// The CUDA driver API: streams, events and graphs. Work runs as late as CUDA allows, which is when
// someone waits for it. So a caller that forgets to wait sees stale results every time.
#include <time.h>
#include <unistd.h>

#include "driver.h"

enum {
  CU_STREAM_NON_BLOCKING = 1,
  CU_STREAM_CAPTURE_MODE_THREAD_LOCAL = 1,

  CU_EVENT_BLOCKING_SYNC = 1,
  CU_EVENT_DISABLE_TIMING = 2,
  CU_EVENT_RECORD_EXTERNAL = 1,
};

// Event is what a CUevent points to.
struct Event {
  bool is_timed = false;
  bool is_blocking = false;
  double milliseconds = 0;  // when its stream reached it

  // These describe where it was last recorded.
  Stream *stream = nullptr;
  Graph *capture = nullptr;
  size_t position = 0;  // it is complete when the stream has finished this many tasks

  // context_positions takes the place of those if the event was recorded for a whole context.
  std::map<Stream *, size_t> context_positions;
};

// all_streams holds the streams of every GPU.
static std::set<Stream *> all_streams;

// joined_streams holds the streams that take part in another stream's capture, because they have
// waited for an event in it.
static std::set<Stream *> joined_streams;

void enqueue(Stream *stream, const Task &task) {
  EXPECT(objects.contains(stream));
  if (stream->capture) {
    stream->capture->push_back(task);
  } else {
    stream->pending.push_back(task);
  }
}

// run_pending runs a stream's tasks until it has finished that many in all, or has none left.
static int run_pending(Stream *stream, size_t position = SIZE_MAX) {
  EXPECT(objects.contains(stream) && !stream->capture);
  while (stream->finished_count < position && !stream->pending.empty()) {
    Task task = std::move(stream->pending.front());
    stream->pending.pop_front();
    stream->finished_count++;
    if (!sticky_error) task();
  }
  return sticky_error;
}

// is_hung reports whether the test wants no stream to finish. See gpu.Hang.
static bool is_hung() {
  const char *path = getenv("ZEROCAM_DOUBLE_HANG");
  return path && access(path, F_OK) == 0;
}

// wait_while_hung is called without the lock, so that other calls can go on.
static void wait_while_hung() {
  while (is_hung()) usleep(1000);
}

static int create_stream(Stream **out, unsigned flags) {
  EXPECT(flags == CU_STREAM_NON_BLOCKING);
  *out = objects.create<Stream>();
  all_streams.insert(*out);
  return CUDA_SUCCESS;
}

EXPORT int cuStreamCreate(Stream **out, unsigned flags) {
  ENTER_CONTEXT;
  return create_stream(out, flags);
}

EXPORT int cuStreamCreateWithPriority(Stream **out, unsigned flags, int) {
  ENTER_CONTEXT;
  return create_stream(out, flags);
}

EXPORT int cuStreamDestroy_v2(Stream *stream) {
  ENTER_TO_RELEASE;
  all_streams.erase(stream);
  objects.destroy(stream);
  return result;
}

EXPORT int cuStreamSynchronize(Stream *stream) {
  wait_while_hung();
  ENTER_CONTEXT;
  return run_pending(stream);
}

// Every other query answers "not ready", so a caller always has to poll again.
EXPORT int cuStreamQuery(Stream *stream) {
  if (is_hung()) {
    // The caller polls in a tight loop, which would keep a core busy for the whole hang.
    usleep(1000);
    return CUDA_ERROR_NOT_READY;
  }
  ENTER_CONTEXT;

  stream->was_polled = !stream->was_polled;
  if (stream->was_polled) return CUDA_ERROR_NOT_READY;
  return run_pending(stream);
}

EXPORT int cuEventCreate(Event **out, unsigned flags) {
  ENTER_CONTEXT;
  Event *event = objects.create<Event>();
  event->is_timed = !(flags & CU_EVENT_DISABLE_TIMING);
  event->is_blocking = flags & CU_EVENT_BLOCKING_SYNC;
  *out = event;
  return CUDA_SUCCESS;
}

EXPORT int cuEventDestroy_v2(Event *event) {
  ENTER_TO_RELEASE;
  objects.destroy(event);
  return result;
}

static double now_in_milliseconds() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void record(Event *event, Stream *stream) {
  EXPECT(objects.contains(event) && objects.contains(stream));
  if (event->is_timed) {
    enqueue(stream, [=] { event->milliseconds = now_in_milliseconds(); });
  }
  event->stream = stream;
  event->capture = stream->capture;
  event->position = stream->finished_count + stream->pending.size();
}

EXPORT int cuEventRecord(Event *event, Stream *stream) {
  ENTER_CONTEXT;
  // Within a graph, only cuEventRecordWithFlags records a time.
  EXPECT(!stream->capture || !event->is_timed);
  record(event, stream);
  return CUDA_SUCCESS;
}

EXPORT int cuEventRecordWithFlags(Event *event, Stream *stream, unsigned flags) {
  ENTER_CONTEXT;
  EXPECT(stream->capture && flags == CU_EVENT_RECORD_EXTERNAL);
  record(event, stream);
  return CUDA_SUCCESS;
}

// queued_positions returns how far the work reaches that the current GPU's streams have been given.
static std::map<Stream *, size_t> queued_positions() {
  std::map<Stream *, size_t> positions;
  for (Stream *stream : all_streams) {
    if (objects.contains(stream)) positions[stream] = stream->finished_count + stream->pending.size();
  }
  return positions;
}

static int run_streams(const std::map<Stream *, size_t> &positions) {
  for (auto [stream, position] : positions) {
    if (all_streams.count(stream)) run_pending(stream, position);
  }
  return sticky_error;
}

EXPORT int cuCtxSynchronize() {
  wait_while_hung();
  ENTER_CONTEXT;
  return run_streams(queued_positions());
}

EXPORT int cuCtxRecordEvent(int *context, Event *event) {
  ENTER_CONTEXT;
  EXPECT(context == &context_references[current_gpu] && objects.contains(event));
  event->stream = nullptr;
  event->context_positions = queued_positions();
  return CUDA_SUCCESS;
}

EXPORT int cuEventSynchronize(Event *event) {
  wait_while_hung();
  ENTER_CONTEXT;
  EXPECT(event->is_blocking);
  if (!event->stream) return run_streams(event->context_positions);
  return run_pending(event->stream);
}

EXPORT int cuEventElapsedTime(float *milliseconds, Event *start, Event *end) {
  ENTER_CONTEXT;
  EXPECT(start->milliseconds > 0 && end->milliseconds > 0);
  EXPECT(end->stream != start->stream || end->milliseconds >= start->milliseconds);
  *milliseconds = end->milliseconds - start->milliseconds;
  return CUDA_SUCCESS;
}

EXPORT int cuStreamWaitEvent(Stream *stream, Event *event, unsigned flags) {
  ENTER_CONTEXT;
  EXPECT(flags == 0 && objects.contains(stream) && objects.contains(event) && event->stream);
  EXPECT(!stream->capture || stream->capture == event->capture);

  if (!event->capture) {
    // The wait is for the event as it is recorded now, even if it is recorded again later.
    Event recorded = *event;
    enqueue(stream, [=] { run_pending(recorded.stream, recorded.position); });
  } else if (!stream->capture) {
    stream->capture = event->capture;
    joined_streams.insert(stream);
  }
  return CUDA_SUCCESS;
}

EXPORT int cuStreamBeginCapture_v2(Stream *stream, int mode) {
  ENTER_CONTEXT;
  EXPECT(mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  stream->capture = objects.create<Graph>();
  return CUDA_SUCCESS;
}

static void release_joined_streams(Graph *capture) {
  std::set<Stream *> streams = joined_streams;
  for (Stream *stream : streams) {
    if (stream->capture != capture) continue;
    stream->capture = nullptr;
    joined_streams.erase(stream);
  }
}

EXPORT int cuStreamEndCapture(Stream *stream, Graph **out) {
  ENTER_TO_RELEASE;
  if (result == CUDA_SUCCESS && stream->capture_invalidated) result = CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;

  Graph *graph = stream->capture;
  stream->capture = nullptr;
  stream->capture_invalidated = false;
  release_joined_streams(graph);

  if (result != CUDA_SUCCESS) {
    objects.destroy(graph);
    graph = nullptr;
  }
  *out = graph;
  return result;
}

EXPORT int cuGraphInstantiateWithFlags(Graph **out, Graph *graph, unsigned long long) {
  ENTER_CONTEXT;
  *out = objects.create(*graph);
  return CUDA_SUCCESS;
}

EXPORT int cuGraphDestroy(Graph *graph) {
  ENTER_TO_RELEASE;
  objects.destroy(graph);
  return result;
}

EXPORT int cuGraphExecDestroy(Graph *graph) {
  ENTER_TO_RELEASE;
  objects.destroy(graph);
  return result;
}

EXPORT int cuGraphUpload(Graph *graph, Stream *) {
  ENTER_CONTEXT;
  EXPECT(objects.contains(graph));
  return CUDA_SUCCESS;
}

EXPORT int cuGraphLaunch(Graph *graph, Stream *stream) {
  ENTER_CONTEXT;
  EXPECT(objects.contains(graph));
  for (const Task &task : *graph) enqueue(stream, task);
  return CUDA_SUCCESS;
}
