// Formats numbers and names for display.

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const byteUnits = ["B", "kB", "MB", "GB", "TB", "PB"];

// Joins a number and its unit with a no-break space, so that they stay on one line.
function withUnit(value, unit) {
  return `${threeDigits.format(value)}\u00a0${unit}`;
}

// These are the blocks of Unicode for Hebrew, Arabic and the other common scripts that run from right to left.
const rightToLeft = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;

// Returns a name for use within a sentence. If it runs from right to left, a browser would otherwise move
// the number that follows it to its left.
export function formatName(name) {
  return rightToLeft.test(name) ? `\u2068${name}\u2069` : name;
}

// Returns text such as "1,234".
export function formatCount(count) {
  return count.toLocaleString("en");
}

// Returns text such as "1 reload" or "2 reloads".
export function formatCountOf(count, noun) {
  const ending = count === 1 ? "" : "s";
  return `${formatCount(count)} ${noun}${ending}`;
}

export function formatRate(fps) {
  return withUnit(fps, "fps");
}

export function formatDistance(distance, unit) {
  return withUnit(distance, unit);
}

export function formatSeconds(seconds) {
  return `${Number(seconds.toFixed(1))}\u00a0s`;
}

// Returns a time of day in the browser's time zone, with the date unless that is today.
export function formatTime(timestamp) {
  const time = new Date(timestamp);
  if (time.toDateString() === new Date().toDateString()) {
    return time.toLocaleTimeString();
  }
  return time.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}

export function formatPercent(score) {
  return `${Math.round(100 * score)}%`;
}

// Returns text such as "beagle 87%" for an entry of a list of classes. Of a label that lists several names,
// as ImageNet's do, it keeps the first.
export function formatClass(found) {
  const hasName = found.label && found.label !== String(found.class);
  const name = hasName ? found.label.split(",")[0] : `class ${found.class}`;
  return `${formatName(name)} ${formatPercent(found.score)}`;
}

// The limits are where rounding to three digits would give 1,000 of the smaller unit.
export function formatDuration(microseconds) {
  if (microseconds < 999.5) {
    return withUnit(microseconds, "µs");
  }
  if (microseconds < 999500) {
    return withUnit(microseconds / 1e3, "ms");
  }
  return withUnit(microseconds / 1e6, "s");
}

export function formatBytes(bytes) {
  let value = bytes;
  let unitIndex = 0;
  while (value >= 1000 && unitIndex < byteUnits.length - 1) {
    value /= 1000;
    unitIndex++;
  }
  return withUnit(value, byteUnits[unitIndex]);
}

// Returns "name number" for each value that a user's stage has put into a record.
export function formatValues(record) {
  const texts = [];
  for (const values of Object.values(record.values ?? {})) {
    for (const [name, number] of Object.entries(values)) {
      const rounded = number === null || Number.isInteger(number) ? number : Number(number.toPrecision(4));
      texts.push(`${name} ${rounded ?? "not a number"}`);
    }
  }
  return texts;
}
