// The workbench is in English, so its numbers and dates are too.
const LOCALE = "en";
const STEPS = [
  ["year", 31_536_000],
  ["month", 2_592_000],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];

export const number = (value) => value.toLocaleString(LOCALE);

export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

/** It never rounds to all or to nothing. */
export function percent(share, digits = 0) {
  const least = 10 ** -(digits + 2);
  const text = (value) => value.toLocaleString(LOCALE, { style: "percent", maximumFractionDigits: digits });
  if (share > 0 && share < least) return `<${text(least)}`;
  return share < 1 && share > 1 - least ? `>${text(1 - least)}` : text(share);
}

export const dateTime = (time) => new Date(time).toLocaleString(LOCALE, { dateStyle: "medium", timeStyle: "short" });

export function ago(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  const [unit, size] = STEPS.find(([, size]) => seconds >= size) ?? [];
  return unit ? new Intl.RelativeTimeFormat(LOCALE).format(-Math.floor(seconds / size), unit) : "just now";
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");
