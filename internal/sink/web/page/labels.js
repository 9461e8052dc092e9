// Places the labels of one frame so that none covers another. All sizes are in CSS pixels.

import { formatName } from "./format.js";
import { clamp } from "./geometry.js";

const font = "600 12px system-ui, sans-serif";
const labelHeight = 17;
const rowStep = labelHeight + 1;
const padding = 4;
// More labels than this could not be read, and would take long to place.
const maxLabels = 150;

// An offset is in widths of the label and in rows. The rows above come first, because a label in a row
// below covers a part of its own object.
const nearOffsets = [
  [0, 0],
  [0, -1],
  [0, 1],
];
const farOffsets = offsetsWithin(3, 6);

// Returns the offsets up to some columns and rows, the nearest first.
function offsetsWithin(columns, rows) {
  const offsets = [];
  for (let row = -rows; row <= rows; row++) {
    for (let column = -columns; column <= columns; column += 0.5) {
      offsets.push([column, row]);
    }
  }
  const distance = ([column, row]) => Math.hypot(4 * column, row + 0.25);
  return offsets.sort((a, b) => distance(a) - distance(b));
}

function overlap(a, b) {
  return a.x < b.x + b.width && b.x < a.x + a.width && Math.abs(a.y - b.y) < labelHeight;
}

// Labels collects labels and then draws them. One that is added earlier gets the better place.
export class Labels {
  // Each of these has x, y, width, text, color and anchor.
  placed = [];

  #context;
  #width;
  #height;

  constructor(context, width, height) {
    this.#context = context;
    this.#width = width;
    this.#height = height;
  }

  // Adds a label whose bottom left corner is at anchor, or else near it. Where it is crowded, the label
  // says only shortText. It is left out if even that finds no room.
  add(text, anchor, color, shortText = text) {
    if (this.placed.length >= maxLabels) {
      return;
    }
    const place = this.#findRoom(text, anchor, nearOffsets) ?? this.#findRoom(shortText, anchor, farOffsets);
    if (place !== null) {
      this.placed.push({ ...place, color, anchor });
    }
  }

  // Joins a name and an ending, and shortens the name so that the two fit the picture.
  shorten(name, ending) {
    const maxCharacters = 32;
    const all = [...name];
    for (let length = Math.min(all.length, maxCharacters); length > 0; length--) {
      const ellipsis = length < all.length ? "…" : "";
      const text = formatName(all.slice(0, length).join("") + ellipsis) + ending;
      if (this.#measure(text) <= this.#width) {
        return text;
      }
    }
    return ending;
  }

  draw() {
    const context = this.#context;
    for (const label of this.placed) {
      this.#drawLeader(label);
    }

    context.font = font;
    context.textBaseline = "middle";
    for (const { x, y, width, text, color } of this.placed) {
      context.fillStyle = color;
      context.fillRect(x, y, width, labelHeight);
      context.fillStyle = "#000";
      context.fillText(text, x + padding, y + labelHeight / 2 + 1);
    }
  }

  #measure(text) {
    this.#context.font = font;
    return Math.ceil(this.#context.measureText(text).width) + 2 * padding;
  }

  // Returns the first free place within the picture, or null.
  #findRoom(text, [anchorX, anchorY], offsets) {
    const width = this.#measure(text);
    // The label starts one pixel further left, in line with the outer edge of an outline.
    const left = clamp(anchorX - 1, 0, this.#width - width);
    const top = clamp(anchorY - labelHeight, 0, this.#height - labelHeight);

    for (const [column, row] of offsets) {
      const place = {
        x: clamp(left + column * (width + 1), 0, this.#width - width),
        y: clamp(top + row * rowStep, 0, this.#height - labelHeight),
        width,
        text,
      };
      if (!this.placed.some((other) => overlap(place, other))) {
        return place;
      }
    }
    return null;
  }

  // Joins a label that had to move to the thing that it names.
  #drawLeader({ x, y, width, color, anchor }) {
    const context = this.#context;
    context.beginPath();
    context.moveTo(...anchor);
    context.lineTo(clamp(anchor[0], x, x + width), clamp(anchor[1], y, y + labelHeight));
    context.strokeStyle = color;
    context.lineWidth = 1;
    context.stroke();
  }
}
