// Writes a layer of a sketch as YAML. The text has the indentation of the user's config, and all other
// keys of the zones, lines or stage, so that it can replace the old text as it is.

import { boundsOf } from "./geometry.js";
import { hasNames } from "./sketch.js";

// Such a name means itself without quotes, unless some YAML parser takes it for a boolean or for null.
const plainName = /^[A-Za-z][A-Za-z0-9_-]*$/;
const reservedWord = /^(null|true|false|yes|no|on|off|y|n)$/i;
// JSON leaves these as they are. YAML forbids them, or takes them for the end of a line.
const needsEscape = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

// Returns YAML that stands for exactly this text.
export function quote(text) {
  if (plainName.test(text) && !reservedWord.test(text)) {
    return text;
  }
  const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(needsEscape, escape);
}

// Writes a number, or nested lists of numbers.
function list(value) {
  return Array.isArray(value) ? `[${value.map(list).join(", ")}]` : String(value);
}

function mapping(keys) {
  return `{${keys.join(", ")}}`;
}

// imageSize is that of the remapped image. The text is empty if there is nothing to paste.
export function layerToYAML(layer, imageSize) {
  const { key } = layer;
  if (hasNames(layer)) {
    return cameraKeyToYAML(key.key, placesToYAML(layer), key.indent);
  }
  if (removesStage(layer)) {
    return "";
  }

  const stage = stageToYAML(layer, imageSize);
  if (key.stage.starts_list) {
    return cameraKeyToYAML("stages", [stage], key.indent);
  }
  return key.indent === null ? stage : `${" ".repeat(key.indent)}- ${stage}\n`;
}

// Writes a key that holds a list. spaces is null for a camera that is written in braces.
function cameraKeyToYAML(name, items, spaces) {
  if (spaces === null) {
    return `${name}: [${items.join(", ")}]`;
  }
  const indent = " ".repeat(spaces);
  if (items.length === 0) {
    return `${indent}${name}: []\n`;
  }
  const lines = items.map((item) => `${indent}  - ${item}\n`);
  return `${indent}${name}:\n${lines.join("")}`;
}

// Returns an item for each zone or line.
function placesToYAML({ key, shapes }) {
  return shapes.map(({ name, points, otherKeys }) => {
    let geometry = [`polygon: ${list(points)}`];
    if (key.type === "lines") {
      geometry = [`from: ${list(points[0])}`, `to: ${list(points[1])}`];
    }
    return mapping([`name: ${quote(name)}`, ...geometry, ...otherKeys]);
  });
}

function stageToYAML({ key, shapes }, imageSize) {
  const keys = [...(key.stage.other_keys ?? [])];

  if (shapes.length > 0 && key.type === "rectangle") {
    // A rectangle includes the pixels of both its corners.
    const [[left, top], [right, bottom]] = boundsOf(shapes[0].points);
    keys.push(`${key.key}: ${list([left, top, right - left + 1, bottom - top + 1])}`);
  } else if (shapes.length > 0) {
    keys.push(`${key.key}: ${list(shapes.map((shape) => shape.points))}`);
    if (key.with_size) {
      keys.push(`size: ${list([imageSize.width, imageSize.height])}`);
    }
  }

  return `${key.stage.name}: ${mapping(keys)}`;
}

// Reports whether a layer's stage has to leave the config, because its last shape is gone.
function removesStage({ key, shapes }) {
  return Boolean(key.stage?.needs_shapes) && shapes.length === 0;
}

// Returns a sentence that says where a layer's YAML belongs. owner is "camera" or "rig".
export function whereToPaste(layer, owner) {
  const { key } = layer;
  if (key.stage && key.stage.number > 0) {
    const stage = `the ${owner}'s stage ${key.stage.number}, ${key.stage.name}`;
    return removesStage(layer) ? `Remove ${stage}.` : `Replace ${stage}, with this:`;
  }
  if (key.stage && !key.stage.starts_list) {
    return `Add this at the end of the ${owner}'s stages:`;
  }

  const cameraKey = key.stage ? "stages" : key.key;
  return key.written ? `Replace the ${owner}'s ${cameraKey} with this:` : `Add this to the ${owner}:`;
}

// Returns the layers in the order of a camera's keys: the stages, then any new stage, then zones and lines.
// Pasted one below the other, their YAML then puts a new stage into the list of stages.
export function inConfigOrder(layers) {
  const ofStages = layers.filter((layer) => layer.key.stage?.number > 0);
  ofStages.sort((a, b) => a.key.stage.number - b.key.stage.number);
  const ofNewStages = layers.filter((layer) => layer.key.stage?.number === 0);
  return [...ofStages, ...ofNewStages, ...layers.filter(hasNames)];
}
