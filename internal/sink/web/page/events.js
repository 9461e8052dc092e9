// The list of recent events, and the dialog that shows an event's picture or plays its clip.

import { cloneTemplate, setText, syncChildren } from "./dom.js";
import { formatName, formatSeconds, formatTime } from "./format.js";
import { routeURL } from "./url.js";

const refreshIntervalMs = 1500;
const firstShownEvents = 12;
// A clip starts to play this long before its event.
const leadSeconds = 2;

const section = document.getElementById("events");
const cameraChoice = section.querySelector("select");
const moreButton = section.querySelector(".more");
const dialog = document.getElementById("player");
const video = dialog.querySelector("video");

// Each entry is a listedEvent of recent_routes.go.
let entries = [];
// This maps the id of each shown event to its tile. Keeping tiles keeps their pictures from loading again.
let tiles = new Map();
let showsAll = false;
let hasPlaces = false;
let isLoading = false;
let loadedAt = -Infinity;

// Call this with each status. The list is loaded only then, and so never while the server is away or wants
// another token.
export function updateEvents(status) {
  hasPlaces = status.cameras.some((camera) => camera.zones || camera.lines);
  showCameraChoice(status.cameras);
  if (!isLoading && performance.now() - loadedAt >= refreshIntervalMs) {
    load();
  }
}

function showCameraChoice(cameras) {
  const names = ["", ...cameras.map((camera) => camera.name)];
  const createOption = () => document.createElement("option");
  syncChildren(cameraChoice, names, createOption, (option, name) => {
    option.value = name;
    setText(option, name || "All cameras");
  });
  cameraChoice.hidden = cameras.length < 2;
}

async function load() {
  const camera = cameraChoice.value;
  let problem;
  isLoading = true;
  try {
    const response = await fetch(routeURL("page/events", { camera }));
    const list = await response.json();
    entries = list.events ?? entries;
    problem = list.error;
  } catch (error) {
    problem = error.message;
  }
  isLoading = false;

  // If another camera has been chosen meanwhile, the next status loads its events.
  loadedAt = camera === cameraChoice.value ? performance.now() : -Infinity;
  showProblem(section, problem && `Some events cannot be listed: ${problem}`);
  showList();
}

function showProblem(parent, text) {
  const notice = parent.querySelector(".notice");
  setText(notice, text ?? "");
  notice.hidden = !text;
}

function showList() {
  const list = section.querySelector("ol");
  const shown = showsAll ? entries : entries.slice(0, firstShownEvents);

  const oldTiles = tiles;
  tiles = new Map();
  for (const entry of shown) {
    const id = JSON.stringify([entry.event.camera, entry.event.run, entry.event.number]);
    const tile = oldTiles.get(id) ?? cloneTemplate("event");
    oldTiles.delete(id);
    tiles.set(id, tile);
    showTile(tile, entry);
  }

  for (const tile of oldTiles.values()) {
    tile.remove();
  }
  for (const [index, tile] of [...tiles.values()].entries()) {
    if (list.children[index] !== tile) {
      list.insertBefore(tile, list.children[index] ?? null);
    }
  }

  section.hidden = !hasPlaces && entries.length === 0 && cameraChoice.value === "";
  section.querySelector(".empty").hidden = entries.length > 0;
  moreButton.hidden = entries.length <= firstShownEvents;
  setText(moreButton, showsAll ? "Show fewer" : "Show more");
}

function showTile(tile, entry) {
  setText(tile.querySelector(".what"), describe(entry.event));
  setText(tile.querySelector(".when"), describeOrigin(entry.event));
  tile.querySelector(".play").hidden = !entry.clip;

  // A picture that the server has forgotten since stays.
  const image = tile.querySelector("img");
  if (entry.picture && image.src !== routeURL(entry.picture)) {
    image.src = routeURL(entry.picture);
  }
  image.hidden = image.src === "";
  tile.querySelector(".no-picture").hidden = !image.hidden || Boolean(entry.clip);

  const button = tile.querySelector("button");
  button.disabled = !entry.picture && !entry.clip;
  button.onclick = () => openDialog(entry);
}

// Returns text such as "person #12 crossed door, in".
function describe(event) {
  const tag = event.family && `${event.family} ${event.id}`;
  const subject = `${formatName(event.label ?? tag ?? event.kind)} #${event.track}`;

  switch (event.type) {
    case "cross":
      return `${subject} crossed ${event.line}, ${event.direction}`;
    case "enter":
      return `${subject} entered ${event.zone}`;
    case "dwell":
      return `${subject} stayed in ${event.zone} for ${formatSeconds(event.seconds)}`;
    default:
      return `${subject} ${event.lost ? "was lost in" : "left"} ${event.zone} after ${formatSeconds(event.seconds)}`;
  }
}

function describeOrigin(event) {
  const parts = [formatTime(event.time), event.camera];
  if (event.position !== undefined) {
    parts.push(`at ${formatSeconds(event.position)}`);
  }
  return parts.join(" · ");
}

function openDialog(entry) {
  setText(dialog.querySelector(".what"), describe(entry.event));
  setText(dialog.querySelector(".when"), describeOrigin(entry.event));
  showProblem(dialog, null);

  const image = dialog.querySelector("img");
  const url = routeURL(entry.clip ?? entry.picture);
  image.hidden = Boolean(entry.clip);
  video.hidden = !entry.clip;
  if (entry.clip) {
    video.src = `${url}#t=${Math.max(entry.offset - leadSeconds, 0)}`;
  } else {
    image.src = url;
  }

  const { camera, time, number } = entry.event;
  const extension = new URL(url).pathname.split(".").at(-1);
  const link = dialog.querySelector("a");
  link.href = url;
  link.download = `${camera} ${time} ${number}.${extension}`;
  dialog.showModal();
}

cameraChoice.addEventListener("change", () => {
  if (!isLoading) {
    load();
  }
});

moreButton.addEventListener("click", () => {
  showsAll = !showsAll;
  showList();
});

for (const media of dialog.querySelectorAll("img, video")) {
  media.addEventListener("error", () => {
    const causes = "It may have been deleted to make room, or be in a format that this browser lacks.";
    showProblem(dialog, `This cannot be shown. ${causes}`);
  });
}

// A click on the dialog itself, and not on its content, is a click on the backdrop.
dialog.addEventListener("click", (event) => {
  if (event.target === dialog || event.target.matches(".close")) {
    dialog.close();
  }
});

// This makes the player give up its connection.
dialog.addEventListener("close", () => {
  video.removeAttribute("src");
  video.load();
});
