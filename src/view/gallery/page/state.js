// The data, what the user has chosen, and the few ways in which elements are made. The files of
// this folder, but for shim.js, are joined into one script.

/**
 * @typedef {"star" | "reject" | null} Mark
 * @typedef {[name: string, value: string]} Pair
 *
 * @typedef {object} Part One file of a variant.
 * @property {string} path From the folder.
 * @property {string} url
 * @property {"page" | "markdown" | "svg" | "image" | "prose" | "code" | "json"} kind
 * @property {string | null} text
 * @property {string | null} html Rendered Markdown, which is safe as it stands.
 * @property {boolean} isCut
 * @property {string} [mediaType] If it is embedded.
 * @property {string} [base64] If it is embedded, and is no text.
 *
 * @typedef {object} Variant
 * @property {string} name
 * @property {number | null} number
 * @property {string | null} title
 * @property {Pair[]} direction
 * @property {Pair[]} row
 * @property {number | null} wave
 * @property {number | null} cost
 * @property {number | null} score
 * @property {string | null} agent
 * @property {Mark} mark
 * @property {string[]} parents
 * @property {[name: string, percent: number][]} near
 * @property {number} bytes
 * @property {string | null} thumbnail
 * @property {boolean} needsServer It needs files or storage that a gallery on disk cannot give it.
 * @property {Part[]} files The one that stands for it comes first.
 *
 * @typedef {object} Data
 * @property {string} folder
 * @property {boolean} isServed
 * @property {boolean} isRunning
 * @property {number} leftOut
 * @property {Variant[]} variants
 */

const state = {
  /** @type {Data} */
  data: JSON.parse(byId("data").textContent ?? ""),
  /** @type {Map<string, Variant>} */
  named: new Map(),
  /** @type {Variant[]} Those that pass the filters, in the chosen order. */
  shown: [],
  /** @type {Set<string>} The names that are picked for comparison. */
  picked: new Set(),
};

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * An element. Strings become text, never markup, and children that are absent are skipped.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string | null | undefined | false)} children
 */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} name */
function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.ariaHidden = "true";
  use.setAttribute("href", `#icon-${name}`);
  svg.append(use);
  return svg;
}

/**
 * @param {string} name
 * @param {string} label
 * @param {() => void} onclick
 */
function iconButton(name, label, onclick) {
  return make("button", { className: `icon ${name}`, ariaLabel: label, title: label, onclick }, icon(name));
}

/** @param {Variant} variant */
function titleOf(variant) {
  return variant.title || variant.name;
}

/** @param {number} amount */
function dollars(amount) {
  return `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
}

/** @param {number} bytes */
function size(bytes) {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${Math.round(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

let toastTimer = 0;

/** @param {string} message */
function toast(message) {
  const element = byId("toast");
  element.showPopover();
  element.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.hidePopover(), 5000);
}
