// Draws what the stages have found on a camera's picture. A point is an array [x, y].

import { formatClass, formatDistance, formatName, formatPercent } from "./format.js";
import { boundsOf, rectangleCorners, sidesOf } from "./geometry.js";

const kindColors = new Map([
  ["motion", "#00ff66"],
  ["object", "#ffc400"],
  ["tag", "#ff5cf0"],
]);
const defaultColor = "#00d5ff";
const classColor = "#ffffff";
const boneColor = "#5cf2ff";

// These sizes are in CSS pixels.
const cornerMarkSize = 8;
const keypointRadius = 2.5;
// On a narrower picture, tracked things are labelled with their ids alone once there are several of one label.
const narrowWidth = 480;

const maxFullLabelsWhenNarrow = 3;
const maxImageClasses = 3;
const maxLegendSegments = 4;
const minLegendShare = 0.01;
const minKeypointScore = 0.5;

// A person has the 17 key points of COCO: the nose, and then the left and the right eye, ear, shoulder,
// elbow, wrist, hip, knee and ankle. Each list is a chain of bones.
const personKeypoints = 17;
const personChains = [
  [5, 3, 1, 0, 2, 4, 6],
  [9, 7, 5, 6, 8, 10],
  [15, 13, 11, 12, 14, 16],
  [5, 11],
  [6, 12],
];
const personBones = personChains.flatMap((chain) => sidesOf(chain).slice(0, -1));

// Returns the detections to show for a record: the last ones of the stages that skipped this frame,
// and its own.
export function visibleDetections(record) {
  const held = record.held ?? [];
  return [...held, ...record.detections];
}

// Draws a record's classes and detections over its remapped image.
export function drawDetections(surface, record, distanceUnit) {
  // What is said of the whole image goes top right, because the labels of boxes start at their left.
  for (const found of bestOfEachStage(record.classes, maxImageClasses)) {
    surface.labels.add(formatClass(found), [surface.width, 0], classColor);
  }

  drawSegmentLegend(surface, record.segments ?? []);

  // Older tracks come first, so that labels keep their places from frame to frame.
  const age = (detection) => detection.track ?? Number.MAX_SAFE_INTEGER;
  const detections = visibleDetections(record).sort((a, b) => age(a) - age(b));
  const areAlike = detections.every((detection) => detection.label === detections[0].label);
  const isCrowded = areAlike && surface.width < narrowWidth && detections.length > maxFullLabelsWhenNarrow;

  for (const detection of detections) {
    const color = kindColors.get(detection.kind) ?? defaultColor;
    const outline = drawOutline(surface, detection, color);
    drawKeypoints(surface, detection.keypoints ?? []);

    const text = captionOf(detection, distanceUnit);
    const shortText = idsOf(detection) || text;
    if (text !== "") {
      surface.labels.add(isCrowded ? shortText : text, boundsOf(outline)[0], color, shortText);
    }
  }
}

// Names the largest classes of a class map, each in the colour in which the server has painted it. Class 0
// is the background, which is not painted.
function drawSegmentLegend(surface, segments) {
  const ofImage = segments.filter((segment) => segment.zone === undefined);
  const painted = ofImage.filter((segment) => segment.class !== 0 && segment.share >= minLegendShare);
  for (const segment of painted.slice(0, maxLegendSegments)) {
    const goldenRatio = 1.618034;
    const hue = 360 * ((segment.class / goldenRatio) % 1);
    const text = formatClass({ ...segment, score: segment.share });
    surface.labels.add(text, [surface.width, 0], `hsl(${hue} 100% 62.5%)`);
  }
}

// Draws a tag's corners, a polygon or a box, and returns its points on the canvas.
function drawOutline(surface, detection, color) {
  if (detection.corners?.length > 0) {
    const corners = detection.corners.map((corner) => surface.fromCentre(corner));
    surface.strokePolygon(corners, color);

    // The mark on the first corner shows a tag's rotation.
    const [x, y] = corners[0];
    surface.context.fillStyle = color;
    surface.context.fillRect(x - cornerMarkSize / 2, y - cornerMarkSize / 2, cornerMarkSize, cornerMarkSize);
    return corners;
  }

  if (detection.polygon?.length > 0) {
    const points = detection.polygon.map((point) => surface.fromEdge(point));
    surface.fillPolygon(points, color, 0.25);
    surface.stroke(outerSidesOf(points), color);
    return points;
  }

  const [x, y, width, height] = detection.box;
  const corners = rectangleCorners(surface.fromEdge([x, y]), surface.fromEdge([x + width, y + height]));
  surface.strokePolygon(corners, color);
  return corners;
}

// A mask's parts and holes are joined by sides that are walked there and back. This leaves those out.
function outerSidesOf(points) {
  const sides = sidesOf(points);
  const walked = new Set(sides.map(String));
  return sides.filter(([from, to]) => !walked.has(String([to, from])));
}

function drawKeypoints(surface, keypoints) {
  const points = keypoints.map(([x, y, score]) => (score >= minKeypointScore ? surface.fromEdge([x, y]) : null));

  if (points.length === personKeypoints) {
    const bones = personBones.map(([from, to]) => [points[from], points[to]]);
    const visibleBones = bones.filter((bone) => !bone.includes(null));
    surface.stroke(visibleBones, boneColor);
  }
  for (const point of points) {
    if (point !== null) {
      surface.drawDot(point, keypointRadius, "#fff");
    }
  }
}

// Returns text such as "person 91% #12", from whichever fields the detection has.
function captionOf(detection, distanceUnit) {
  const label = detection.label && formatName(detection.label);
  const parts = [label, detection.family, detection.id].filter((part) => part != null);

  if (detection.pose) {
    parts.push(`at ${formatDistance(Math.hypot(...detection.pose.translation), distanceUnit)}`);
  } else if (detection.distance != null) {
    parts.push(`at ${formatDistance(detection.distance, "m")}`);
  }
  if (detection.score != null) {
    parts.push(formatPercent(detection.score));
  }
  if (detection.track != null) {
    parts.push(`#${detection.track}`);
  }
  for (const found of bestOfEachStage(detection.classes, 1)) {
    parts.push(`· ${formatClass(found)}`);
  }
  return parts.join(" ");
}

// Returns the first few classes of each stage. The list may be absent.
function bestOfEachStage(classes = [], count) {
  const rankOf = (found) => classes.filter((other) => other.stage === found.stage).indexOf(found);
  return classes.filter((found) => rankOf(found) < count);
}

// Returns a tag's id and the track, or "" if the detection has neither.
function idsOf(detection) {
  const track = detection.track == null ? null : `#${detection.track}`;
  return [detection.id, track].filter((part) => part != null).join(" ");
}
