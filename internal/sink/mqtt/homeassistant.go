package mqtt

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/sink/monitor"
	"github.com/zerocam/zerocam/pipeline"
)

// refreshInterval is the time between two looks at the cameras' names and states.
const refreshInterval = time.Second

// HomeAssistantOptions makes the sink show its cameras in Home Assistant.
type HomeAssistantOptions struct {
	// DiscoveryPrefix is the start of the topics on which Home Assistant looks for entities.
	DiscoveryPrefix string
	// Status returns the state of the run. It also covers the cameras that give no results.
	Status func() monitor.Status
}

// homeAssistant keeps the retained messages that Home Assistant reads up to date.
//
// The sink owns it. It calls writeCounts from its own goroutine, and runs keepRefreshing in another.
// The session calls clearIfStale.
type homeAssistant struct {
	status   func() monitor.Status
	retained *retainedSet
	log      *zap.Logger
	topics   topics
	// selected names the cameras to show, or is empty for all.
	selected []string
	// configFilter matches the discovery topics of this sink.
	configFilter string

	// counted holds what each camera's counts were last published for. Only writeCounts uses it.
	counted map[string]countsVersion

	// mu guards the fields below.
	mu        sync.Mutex
	discovery discovery
	cameras   []cameraNames
	// inUse holds the topics of those cameras' entities, and the topics that the entities read.
	inUse map[string]bool
	// blurred holds the cameras that hid pixels at the last refresh.
	blurred map[string]bool
	// reloads is the number of reloads that had been applied by then.
	reloads uint64
}

// countsVersion changes whenever a camera's counts can have changed.
type countsVersion struct {
	tracking  *pipeline.Tracking
	lastEvent uint64
}

func newHomeAssistant(options *Options, topics topics, retained *retainedSet) *homeAssistant {
	described := discovery{prefix: options.HomeAssistant.DiscoveryPrefix, topics: topics}
	return &homeAssistant{
		status:       options.HomeAssistant.Status,
		retained:     retained,
		log:          options.Log,
		topics:       topics,
		selected:     options.Cameras,
		configFilter: described.configFilter(),
		counted:      map[string]countsVersion{},
		discovery:    described,
	}
}

// writeCounts publishes the counts of a result's camera.
//
// The status has counts too, but they can be ahead of the state file. After a crash they would then
// fall, and Home Assistant would take that for a new start from zero, and add them up a second time.
func (h *homeAssistant) writeCounts(r *pipeline.Result) {
	version := countsVersion{tracking: r.Tracking, lastEvent: r.LastEvent}
	if version == h.counted[r.Camera] {
		return
	}
	h.counted[r.Camera] = version

	for _, zone := range r.Zones {
		payload := fmt.Appendf(nil, `{"inside":%d,"entered":%d,"dwelled":%d,"left":%d}`,
			zone.Entered-zone.Left, zone.Entered, zone.Dwelled, zone.Left)
		h.retained.set(h.topics.zone(r.Camera, zone.Name), payload)
	}
	for _, line := range r.Lines {
		payload := fmt.Appendf(nil, `{"in":%d,"out":%d}`, line.In, line.Out)
		h.retained.set(h.topics.line(r.Camera, line.Name), payload)
	}
}

// keepRefreshing follows reloads and the cameras' states, until stop is closed. It then marks all
// cameras as offline, because the next sink may be one that does not update them.
func (h *homeAssistant) keepRefreshing(stop <-chan struct{}) {
	ticker := time.NewTicker(refreshInterval)
	defer ticker.Stop()

	for {
		select {
		case <-ticker.C:
			h.refresh()
		case <-stop:
			h.markAllOffline()
			return
		}
	}
}

func (h *homeAssistant) markAllOffline() {
	h.mu.Lock()
	defer h.mu.Unlock()

	for _, names := range h.cameras {
		h.setOnline(names.camera, false)
	}
}

func (h *homeAssistant) setOnline(camera string, isOnline bool) {
	payload := "offline"
	if isOnline {
		payload = "online"
	}
	h.retained.set(h.topics.camera(camera), []byte(payload))
}

// refresh publishes each camera's state, and the entities if they have changed.
func (h *homeAssistant) refresh() {
	status := h.status()
	status.Cameras = slices.DeleteFunc(slices.Clone(status.Cameras), h.leavesOut)

	h.mu.Lock()
	defer h.mu.Unlock()

	h.clearUnblurredPictures(status)

	var cameras []cameraNames
	for _, camera := range status.Cameras {
		cameras = append(cameras, namesOf(camera))
		h.setOnline(camera.Name, camera.State == pipeline.Running)
	}
	if reflect.DeepEqual(cameras, h.cameras) {
		return
	}

	h.cameras = cameras
	h.discovery.version = status.Version
	h.publishEntities()
}

func (h *homeAssistant) leavesOut(camera monitor.Camera) bool {
	return len(h.selected) > 0 && !slices.Contains(h.selected, camera.Name)
}

// clearUnblurredPictures deletes the picture of each camera that may hide more pixels than it did. That is
// so after any reload, and at the start, because an earlier run may not have hidden them.
func (h *homeAssistant) clearUnblurredPictures(status monitor.Status) {
	hasReloaded := status.Reloads.Applied != h.reloads
	h.reloads = status.Reloads.Applied

	blurred := map[string]bool{}
	for _, camera := range status.Cameras {
		if camera.Blurred && (hasReloaded || !h.blurred[camera.Name]) {
			h.retained.clear(h.topics.picture(camera.Name))
		}
		blurred[camera.Name] = camera.Blurred
	}
	h.blurred = blurred
}

func namesOf(camera monitor.Camera) cameraNames {
	names := cameraNames{camera: camera.Name}
	for _, zone := range camera.Zones {
		names.zones = append(names.zones, zone.Name)
	}
	for _, line := range camera.Lines {
		names.lines = append(names.lines, line.Name)
	}
	return names
}

// publishEntities publishes the entities of h.cameras, and deletes those that there were before.
func (h *homeAssistant) publishEntities() {
	usedBefore := h.inUse
	h.inUse = map[string]bool{}

	for _, names := range h.cameras {
		for _, e := range h.discovery.entitiesOf(names) {
			payload, err := json.Marshal(e)
			if err != nil {
				h.log.Error("an entity cannot be described to Home Assistant", zap.Error(err))
				continue
			}
			topic := h.discovery.configTopic(e)
			h.retained.set(topic, payload)
			h.inUse[topic] = true
			h.inUse[e.source()] = true
		}
	}

	for topic := range usedBefore {
		if !h.inUse[topic] {
			h.retained.clear(topic)
		}
	}
}

// clearIfStale takes an entity that the broker has retained. If that belongs to a camera, zone or line
// of an earlier run, it deletes the entity together with its counts or its picture.
func (h *homeAssistant) clearIfStale(topic string, payload []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()

	if h.inUse[topic] {
		return
	}
	h.retained.clear(topic)

	var stale entity
	if err := json.Unmarshal(payload, &stale); err != nil {
		return
	}
	source := stale.source()
	if h.topics.isState(source) && !h.inUse[source] {
		h.retained.clear(source)
	}
}
