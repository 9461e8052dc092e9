package mqtt

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zerocam/zerocam/internal/sink/monitor"
	"github.com/zerocam/zerocam/internal/sink/mqtt/mqtttest"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/pipeline"
	"github.com/zerocam/zerocam/vision"
)

// configTopicRule is the form that Home Assistant's manual gives for a discovery topic.
var configTopicRule = regexp.MustCompile(`^homeassistant/(sensor|binary_sensor|image)/[a-zA-Z0-9_-]+/[a-zA-Z0-9_-]+/config$`)

// site is a sink that serves Home Assistant, with cameras that the test can change.
type site struct {
	*Sink
	t       *testing.T
	cameras atomic.Pointer[[]monitor.Camera]
	reloads atomic.Uint64
}

func openSite(t *testing.T, options Options, cameras ...monitor.Camera) *site {
	s := &site{t: t}
	s.cameras.Store(&cameras)
	options.HomeAssistant = &HomeAssistantOptions{
		DiscoveryPrefix: "homeassistant",
		Status: func() monitor.Status {
			return monitor.Status{
				Version: "1.2",
				Cameras: *s.cameras.Load(),
				Reloads: monitor.Reloads{Applied: s.reloads.Load()},
			}
		},
	}
	s.Sink = openWithLongClose(options)
	return s
}

func (s *site) change(cameras ...monitor.Camera) {
	s.cameras.Store(&cameras)
	s.homeAssistant.refresh()
}

// count writes a result in which the zone has been entered and left so often, and the line crossed.
func (s *site) count(camera monitor.Camera, entered, left, in, out uint64) {
	testenv.Must(s.t, s.Write(&pipeline.Result{
		Camera:    camera.Name,
		Live:      true,
		LastEvent: entered + left + in + out,
		Zones:     []vision.ZoneCount{{Zone: vision.Zone{Name: camera.Zones[0].Name}, Entered: entered, Left: left}},
		Lines:     []vision.LineCount{{Line: vision.Line{Name: camera.Lines[0].Name}, In: in, Out: out}},
	}))
}

func runningCamera(name, zone, line string) monitor.Camera {
	return monitor.Camera{
		Name:  name,
		State: pipeline.Running,
		Zones: []monitor.Zone{{Name: zone}},
		Lines: []monitor.Line{{Name: line}},
	}
}

// entitiesIn returns the entities among retained messages, by their device's name and their own.
func entitiesIn(t *testing.T, retained map[string]string) map[string]entity {
	t.Helper()
	entities := map[string]entity{}
	for topic, payload := range retained {
		if !strings.HasPrefix(topic, "homeassistant/") {
			continue
		}
		if !configTopicRule.MatchString(topic) {
			t.Errorf("Home Assistant would ignore the topic %q", topic)
		}
		var e entity
		testenv.Must(t, json.Unmarshal([]byte(payload), &e))
		entities[e.Device.Name+": "+e.Name] = e
	}
	return entities
}

func entityNames(camera, zone, line string) []string {
	var names []string
	for _, name := range []string{"Camera", "Last event", zone + " occupancy", zone + " inside", zone + " entered", line + " in", line + " out"} {
		names = append(names, camera+": "+name)
	}
	return names
}

// awaitEntities waits until there are exactly the named entities, and returns them.
func awaitEntities(t *testing.T, heard *mqtttest.Subscriber, names []string) map[string]entity {
	t.Helper()
	slices.Sort(names)
	var entities map[string]entity
	testenv.Await(t, "the entities are "+strings.Join(names, ", "), func() bool {
		entities = entitiesIn(t, heard.Latest())
		return slices.Equal(slices.Sorted(maps.Keys(entities)), names)
	})
	return entities
}

// awaitPayload waits for a topic's latest payload. An empty one means that the topic has none.
func awaitPayload(t *testing.T, heard *mqtttest.Subscriber, topic, payload string) {
	t.Helper()
	testenv.Await(t, topic+" holds "+payload, func() bool {
		return heard.Latest()[topic] == payload
	})
}

func TestHomeAssistantFindsEverythingAfterTheBrokerHasForgottenIt(t *testing.T) {
	t.Parallel()
	for _, qos := range []byte{0, 1} {
		broker := mqtttest.Started(t, "persistence false")
		options := optionsFor(t, "tcp://"+broker.Address)
		options.QoS = qos
		door := runningCamera("door", "porch", "gate")
		s := openSite(t, options, door)

		s.count(door, 3, 1, 7, 4)
		awaitPayload(t, broker.Subscribe("#"), "zerocam/gate/cameras/door/lines/gate", `{"in":7,"out":4}`)
		broker.Stop()
		s.count(door, 4, 1, 7, 4)
		broker.Start()

		const counts = `{"inside":3,"entered":4,"dwelled":0,"left":1}`
		awaitPayload(t, broker.Subscribe("#"), "zerocam/gate/cameras/door/zones/porch", counts)
		finish(t, s.Sink)

		// A subscriber that comes only now, like a Home Assistant that starts, gets retained messages alone.
		late := broker.Subscribe("#")
		entities := awaitEntities(t, late, entityNames("door", "porch", "gate"))
		awaitPayload(t, late, entities["door: porch occupancy"].StateTopic, counts)
		awaitPayload(t, late, entities["door: gate out"].StateTopic, `{"in":7,"out":4}`)
		awaitPayload(t, late, entities["door: Camera"].StateTopic, "offline")
	}
}

func TestCountsAreAvailableOnlyWhileTheirCameraRuns(t *testing.T) {
	t.Parallel()
	broker := mqtttest.Started(t)
	heard := broker.Subscribe("#")
	door := runningCamera("door", "porch", "gate")
	s := openSite(t, optionsFor(t, "tcp://"+broker.Address), door)
	defer finish(t, s.Sink)

	sensor := awaitEntities(t, heard, entityNames("door", "porch", "gate"))["door: gate in"]
	if len(sensor.Availability) != 2 || sensor.AvailabilityMode != "all" || sensor.Availability[0].Topic != "zerocam/gate/status" {
		t.Fatalf("the sensor is %+v", sensor)
	}
	cameraTopic := sensor.Availability[1].Topic
	awaitPayload(t, heard, cameraTopic, "online")

	// The sink has to notice this by itself, because a lost camera gives no result.
	door.State = pipeline.Waiting
	s.cameras.Store(&[]monitor.Camera{door})
	awaitPayload(t, heard, cameraTopic, "offline")
}

func TestWhatAReloadOrARestartRemovesLeavesHomeAssistant(t *testing.T) {
	t.Parallel()
	broker := mqtttest.Started(t)
	heard := broker.Subscribe("#")
	options := optionsFor(t, "tcp://"+broker.Address)
	door := runningCamera("door", "porch", "gate")
	yard := runningCamera("yard", "lawn", "fence")

	otherHost := options
	otherHost.Host = "shed"
	neighbour := openSite(t, otherHost, runningCamera("bench", "top", "edge"))
	defer finish(t, neighbour.Sink)
	neighbours := entityNames("bench", "top", "edge")

	first := openSite(t, options, door, yard)
	first.count(door, 1, 0, 0, 0)
	first.count(yard, 0, 0, 2, 0)
	awaitPayload(t, heard, "zerocam/gate/cameras/yard/lines/fence", `{"in":2,"out":0}`)

	first.change(runningCamera("door", "steps", "gate"), yard)
	before := awaitEntities(t, heard, slices.Concat(neighbours, entityNames("door", "steps", "gate"), entityNames("yard", "lawn", "fence")))
	awaitPayload(t, heard, "zerocam/gate/cameras/door/zones/porch", "")
	finish(t, first.Sink)

	second := openSite(t, options, door)
	defer finish(t, second.Sink)
	after := awaitEntities(t, heard, slices.Concat(neighbours, entityNames("door", "porch", "gate")))
	awaitPayload(t, heard, "zerocam/gate/cameras/yard/lines/fence", "")
	awaitPayload(t, heard, "zerocam/gate/cameras/yard/status", "")
	if before["door: gate in"].UniqueID != after["door: gate in"].UniqueID {
		t.Error("a line that stays has a new id")
	}
}

func TestNamesStayTextInHomeAssistant(t *testing.T) {
	t.Parallel()
	broker := mqtttest.Started(t)
	heard := broker.Subscribe("#")

	// The names differ only in characters that an id cannot hold, or in where one ends and the next begins.
	const template = `{{ 7 * 7 }}"`
	cameras := []monitor.Camera{
		runningCamera("a/b", "c", "#"),
		runningCamera("a", "b/c", "+"),
		runningCamera("玄関", template, template),
		runningCamera("裏庭", "\x00", "$"),
	}
	s := openSite(t, optionsFor(t, "tcp://"+broker.Address), cameras...)
	defer finish(t, s.Sink)

	var names []string
	for _, camera := range cameras {
		names = append(names, entityNames(camera.Name, camera.Zones[0].Name, camera.Lines[0].Name)...)
	}
	entities := awaitEntities(t, heard, names)

	ids := map[string]bool{}
	for name, e := range entities {
		if ids[e.UniqueID] || strings.Contains(e.ValueTemplate, "7") {
			t.Errorf("%s has the id %s and the template %s", name, e.UniqueID, e.ValueTemplate)
		}
		ids[e.UniqueID] = true
	}
	for i, camera := range cameras {
		s.count(camera, 0, 0, uint64(i+1), 0)
	}
	awaitPayload(t, heard, "zerocam/gate/cameras/a%2Fb/lines/%23", `{"in":1,"out":0}`)
	awaitPayload(t, heard, entities["玄関: "+template+" in"].StateTopic, `{"in":3,"out":0}`)
}

// Home Assistant keeps an entity's history by its id. The parts of this one are the starts of what
// sha256sum prints for "zerocam%2Fgate%2F/", "door/" and "line/gate/in/".
func TestAnEntityKeepsItsID(t *testing.T) {
	d := discovery{topics: topicsOf("zerocam", "gate")}
	const want = "zerocam_11a0948a8900d2e2_a7b0c0d7eed3f766_c6332b464f73538d"
	if got := d.lineSensor("door", "gate", "in").UniqueID; got != want {
		t.Errorf("the id is %s, want %s", got, want)
	}
}

func TestEventsCanBeSentWithoutRecords(t *testing.T) {
	t.Parallel()
	broker := mqtttest.Started(t)
	heard := broker.Subscribe("#")
	options := optionsFor(t, "tcp://"+broker.Address)
	options.OnlyEvents = true
	s := openWithLongClose(options)

	feed(t, s, true, 0, 5)
	crossing := vision.Event{Number: 1, Type: "cross", Name: "gate", Direction: "in"}
	testenv.Must(t, s.Write(&pipeline.Result{Camera: "door", Sequence: 5, Events: []vision.Event{crossing}}))
	lost := finish(t, s)
	heard.AwaitStatus("stopped")

	messages := heard.Records()
	if lost != 0 || len(messages) != 1 || messages[0].Topic != "zerocam/gate/events/door" {
		t.Errorf("%d are lost, and these have arrived: %+v", lost, messages)
	}
}

func TestAPictureThatIsTooLargeForTheBrokerHoldsUpNothing(t *testing.T) {
	t.Parallel()
	const side = 256
	noise := pipeline.Image{Pix: make([]byte, 3*side*side), Width: side, Height: side, Stride: 3 * side}
	_, err := rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	testenv.Must(t, err)

	for _, qos := range []byte{0, 1} {
		broker := mqtttest.Started(t, "max_packet_size 10000")
		heard := broker.Subscribe("#")
		options := optionsFor(t, "tcp://"+broker.Address)
		options.QoS = qos
		door := runningCamera("door", "porch", "gate")
		s := openSite(t, options, door)

		pictures := s.Outputs()[1].Sink
		testenv.Must(t, pictures.Write(&pipeline.Result{Camera: "door", Width: side, Height: side, Image: noise}))
		testenv.Must(t, pictures.Close())
		testenv.Await(t, "the picture is given up", func() bool {
			s.retained.mu.Lock()
			defer s.retained.mu.Unlock()
			return s.retained.latest["zerocam/gate/cameras/door/last_event"] == nil
		})

		s.count(door, 0, 0, 1, 0)
		awaitPayload(t, heard, "zerocam/gate/cameras/door/lines/gate", `{"in":1,"out":0}`)
		awaitEntities(t, heard, entityNames("door", "porch", "gate"))
		finish(t, s.Sink)
	}
}

func TestAddingOrChangingBlurDeletesTheRetainedPicture(t *testing.T) {
	t.Parallel()
	broker := mqtttest.Started(t)
	heard := broker.Subscribe("#")
	door := runningCamera("door", "porch", "gate")
	s := openSite(t, optionsFor(t, "tcp://"+broker.Address), door)
	defer finish(t, s.Sink)

	const topic = "zerocam/gate/cameras/door/last_event"
	s.retained.set(topic, []byte("a face"))
	awaitPayload(t, heard, topic, "a face")

	door.Blurred = true
	s.change(door)
	awaitPayload(t, heard, topic, "")

	// Later pictures stay.
	s.retained.set(topic, []byte("a blur"))
	s.change(door)
	s.count(door, 0, 0, 1, 0)
	awaitPayload(t, heard, "zerocam/gate/cameras/door/lines/gate", `{"in":1,"out":0}`)
	awaitPayload(t, broker.Subscribe("#"), topic, "a blur")

	// A reload may have added a polygon.
	awaitPayload(t, heard, topic, "a blur")
	s.reloads.Add(1)
	s.change(door)
	awaitPayload(t, heard, topic, "")
}

func TestACameraThatIsLeftOutLeavesHomeAssistant(t *testing.T) {
	t.Parallel()
	broker := mqtttest.Started(t)
	heard := broker.Subscribe("#")
	options := optionsFor(t, "tcp://"+broker.Address)
	door := runningCamera("door", "porch", "gate")
	yard := runningCamera("yard", "lawn", "fence")

	first := openSite(t, options, door, yard)
	awaitEntities(t, heard, slices.Concat(entityNames("door", "porch", "gate"), entityNames("yard", "lawn", "fence")))
	finish(t, first.Sink)

	options.Cameras = []string{"yard"}
	second := openSite(t, options, door, yard)
	defer finish(t, second.Sink)
	awaitEntities(t, heard, entityNames("yard", "lawn", "fence"))
	awaitPayload(t, heard, "zerocam/gate/cameras/door/status", "")
}

// Home Assistant logs an error if a binary sensor's template fails, and an empty message has no value_json.
func TestBinarySensorsPutUpWithADeletedState(t *testing.T) {
	d := discovery{topics: topicsOf("zerocam", "gate")}
	for _, e := range d.entitiesOf(namesOf(runningCamera("door", "porch", "gate"))) {
		readsJSON := strings.Contains(e.ValueTemplate, "value_json")
		if e.platform == "binary_sensor" && readsJSON && !strings.HasPrefix(e.ValueTemplate, "{% if value %}") {
			t.Errorf("%s has the template %s", e.Name, e.ValueTemplate)
		}
	}
}
