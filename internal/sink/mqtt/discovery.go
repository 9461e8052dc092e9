package mqtt

import (
	"crypto/sha256"
	"fmt"
)

// entity is the message by which Home Assistant discovers an entity. The fields are described at
// https://www.home-assistant.io/integrations/mqtt/#mqtt-discovery.
//
// Names from the config appear only in names and in escaped topics. They must never become part of a
// template, because Home Assistant runs those.
type entity struct {
	// platform and objectID are levels of the message's topic.
	platform string
	objectID string

	Name           string `json:"name"`
	UniqueID       string `json:"unique_id"`
	DeviceClass    string `json:"device_class,omitempty"`
	StateClass     string `json:"state_class,omitempty"`
	EntityCategory string `json:"entity_category,omitempty"`

	StateTopic    string `json:"state_topic,omitempty"`
	ValueTemplate string `json:"value_template,omitempty"`
	ImageTopic    string `json:"image_topic,omitempty"`
	ContentType   string `json:"content_type,omitempty"`

	Availability     []availability `json:"availability"`
	AvailabilityMode string         `json:"availability_mode"`
	Device           device         `json:"device"`
	Origin           origin         `json:"origin"`
}

type availability struct {
	Topic         string `json:"topic"`
	ValueTemplate string `json:"value_template,omitempty"`
}

type device struct {
	Identifiers []string `json:"identifiers"`
	Name        string   `json:"name"`
	Model       string   `json:"model"`
	Version     string   `json:"sw_version,omitempty"`
}

type origin struct {
	Name    string `json:"name"`
	Version string `json:"sw_version,omitempty"`
}

// source returns the topic from which the entity takes its state or its picture.
func (e *entity) source() string {
	if e.ImageTopic != "" {
		return e.ImageTopic
	}
	return e.StateTopic
}

// cameraNames holds the name of a camera, and those of its zones and lines.
type cameraNames struct {
	camera string
	zones  []string
	lines  []string
}

// discovery describes cameras to Home Assistant. Each camera is a device.
type discovery struct {
	// prefix is the start of the topics on which Home Assistant looks for entities.
	prefix  string
	topics  topics
	version string
}

// nodeID is the level of the discovery topics that tells this sink's entities from all others.
func (d discovery) nodeID() string {
	return "zerocam_" + idOf(d.topics.root)
}

// configTopic returns the topic on which an entity is discovered.
func (d discovery) configTopic(e *entity) string {
	return d.prefix + "/" + e.platform + "/" + d.nodeID() + "/" + e.objectID + "/config"
}

// configFilter matches the topics of all entities of this sink, also those of earlier runs.
func (d discovery) configFilter() string {
	return d.configTopic(&entity{platform: "+", objectID: "+"})
}

func (d discovery) entitiesOf(names cameraNames) []*entity {
	camera := names.camera
	entities := []*entity{d.connectionSensor(camera)}
	for _, zone := range names.zones {
		entities = append(entities, d.zoneSensors(camera, zone)...)
	}
	for _, line := range names.lines {
		entities = append(entities, d.lineSensor(camera, line, "in"), d.lineSensor(camera, line, "out"))
	}
	if len(names.zones)+len(names.lines) > 0 {
		entities = append(entities, d.lastEventImage(camera))
	}
	return entities
}

func (d discovery) connectionSensor(camera string) *entity {
	e := d.newEntity("binary_sensor", camera, "connection")
	e.Name = "Camera"
	e.DeviceClass = "connectivity"
	e.EntityCategory = "diagnostic"
	e.StateTopic = d.topics.camera(camera)
	e.ValueTemplate = "{{ 'ON' if value == 'online' else 'OFF' }}"
	// This sensor has to stay available while the camera is not.
	e.Availability = []availability{d.sinkAvailability()}
	return e
}

func (d discovery) zoneSensors(camera, zone string) []*entity {
	topic := d.topics.zone(camera, zone)

	occupancy := d.newEntity("binary_sensor", camera, "zone", zone, "occupancy")
	occupancy.Name = zone + " occupancy"
	occupancy.DeviceClass = "occupancy"
	occupancy.StateTopic = topic
	// A zone's counts are deleted with an empty message, which can arrive before the entity is gone. A binary
	// sensor logs an error if its template fails on that. A sensor ignores the message.
	occupancy.ValueTemplate = "{% if value %}{{ 'ON' if value_json['inside'] > 0 else 'OFF' }}{% endif %}"

	inside := d.newEntity("sensor", camera, "zone", zone, "inside")
	inside.Name = zone + " inside"
	inside.StateClass = "measurement"
	inside.StateTopic = topic
	inside.ValueTemplate = "{{ value_json['inside'] }}"

	entered := d.newEntity("sensor", camera, "zone", zone, "entered")
	entered.Name = zone + " entered"
	entered.StateClass = "total_increasing"
	entered.StateTopic = topic
	entered.ValueTemplate = "{{ value_json['entered'] }}"

	return []*entity{occupancy, inside, entered}
}

// lineSensor returns the sensor for a direction, which is "in" or "out".
func (d discovery) lineSensor(camera, line, direction string) *entity {
	e := d.newEntity("sensor", camera, "line", line, direction)
	e.Name = line + " " + direction
	e.StateClass = "total_increasing"
	e.StateTopic = d.topics.line(camera, line)
	e.ValueTemplate = "{{ value_json['" + direction + "'] }}"
	return e
}

func (d discovery) lastEventImage(camera string) *entity {
	e := d.newEntity("image", camera, "last event")
	e.Name = "Last event"
	e.ImageTopic = d.topics.picture(camera)
	e.ContentType = "image/jpeg"
	// The picture is still of use when the camera is gone.
	e.Availability = []availability{d.sinkAvailability()}
	return e
}

// newEntity fills in what all entities of a camera share. The key tells the entity from the camera's
// other ones. Home Assistant keeps history by the ids, so their derivation must never change.
func (d discovery) newEntity(platform, camera string, key ...string) *entity {
	deviceID := idOf(camera)
	objectID := deviceID + "_" + idOf(key...)
	return &entity{
		platform: platform,
		objectID: objectID,
		UniqueID: d.nodeID() + "_" + objectID,
		Availability: []availability{
			d.sinkAvailability(),
			{Topic: d.topics.camera(camera)},
		},
		AvailabilityMode: "all",
		Device: device{
			Identifiers: []string{d.nodeID() + "_" + deviceID},
			Name:        camera,
			Model:       "zerocam",
			Version:     d.version,
		},
		Origin: origin{Name: "zerocam", Version: d.version},
	}
}

func (d discovery) sinkAvailability() availability {
	return availability{Topic: d.topics.status(), ValueTemplate: "{{ value_json['status'] }}"}
}

// idOf turns names into an id. Home Assistant allows only ASCII letters, digits, "_" and "-" in an id,
// and leaving out the other characters would give different names the same one.
func idOf(names ...string) string {
	hash := sha256.New()
	for _, name := range names {
		hash.Write([]byte(escapeLevel(name) + "/"))
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}
