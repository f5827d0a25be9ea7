// Search, filters and order.

/** A longer list is of no use in a menu. Search and a card's own chips reach the rest. */
const MOST_VALUES = 300;
const search = /** @type {HTMLInputElement} */ (byId("search"));
const order = /** @type {HTMLSelectElement} */ (byId("sort"));
/** @type {Map<string, string>} For each facet that filters, its value. */
const filters = new Map();
/** @type {WeakMap<Variant, string>} */
const searchTexts = new WeakMap();
const collator = new Intl.Collator(undefined, { numeric: true });

/** @type {Record<string, (variant: Variant, place: number) => number | string | null>} Lowest first; null last. */
const ORDERS = {
  "In order": (_, place) => place,
  "Newest first": (_, place) => -place,
  "Starred first": ({ mark }) => (mark ? { star: -1, reject: 1 }[mark] : 0),
  "Highest score": ({ score }) => score && -score,
  "Most distinct": ({ near }) => near[0]?.[1] ?? 0,
  "Most alike": ({ near }) => -(near[0]?.[1] ?? 0),
  "Highest cost": ({ cost }) => cost && -cost,
  "By title": titleOf,
};

/**
 * Each facet is its source, a space and its name, since an axis may be called "Wave" too.
 * @param {Variant} variant
 * @returns {Pair[]}
 */
function facetsOf({ mark, row, direction, wave, agent }) {
  /** @type {(source: string, pairs: Pair[]) => Pair[]} */
  const from = (source, pairs) => pairs.map(([name, value]) => [`${source} ${name}`, value]);
  return [
    ["fact Mark", mark ? { star: "Starred", reject: "Rejected" }[mark] : "Unmarked"],
    ...from("row", row.slice(0, 2)),
    ...from("direction", direction),
    ...from("fact", wave === null ? [] : [["Wave", String(wave)]]),
    ...from("fact", agent === null ? [] : [["Agent", agent]]),
  ];
}

/** @param {string} text */
function folded(text) {
  return text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
}

/** @param {Variant} variant */
function searchText(variant) {
  const { name, title, direction, row, files } = variant;
  // Markup would match nearly any word.
  const texts = files.filter(({ kind }, place) => kind !== "page" && kind !== "svg" && place === 0);
  const text = searchTexts.get(variant) ?? folded(`${name} ${title ?? ""} ${direction} ${row} ${texts[0]?.text ?? ""}`);
  searchTexts.set(variant, text);
  return text;
}

/** The variants that pass the search and the filters, in the chosen order. */
function chosenVariants() {
  const words = folded(search.value).split(/\s+/).filter(Boolean);
  /** @param {Variant} variant */
  const passes = (variant) =>
    words.every((word) => searchText(variant).includes(word)) &&
    [...filters].every(([facet, value]) => facetsOf(variant).some((its) => its[0] === facet && its[1] === value));
  const keyed = state.data.variants.filter(passes).map((variant, place) => ({ variant, key: ORDERS[order.value](variant, place) }));
  keyed.sort(({ key: a }, { key: b }) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return typeof a === "number" && typeof b === "number" ? a - b : collator.compare(String(a), String(b));
  });
  return keyed.map(({ variant }) => variant);
}

/** Builds the menus from what the folder holds. One that is in use is left alone. */
function showMenus() {
  /** @type {Map<string, Map<string, number>>} */
  const facets = new Map([...filters].map(([facet, value]) => [facet, new Map([[value, 0]])]));
  for (const [facet, value] of state.data.variants.flatMap(facetsOf)) {
    const counts = facets.get(facet) ?? new Map();
    facets.set(facet, counts.set(value, (counts.get(value) ?? 0) + 1));
  }
  const menus = new Map([...byId("facets").querySelectorAll("select")].map((menu) => [menu.name, menu]));
  for (const [facet, counts] of facets) {
    const label = facet.slice(facet.indexOf(" ") + 1);
    const menu = menus.get(facet) ?? byId("facets").appendChild(document.createElement("select"));
    menu.name = facet;
    menu.ariaLabel = `Filter by ${label}`;
    menu.onchange = () => toggleFilter(facet, menu.selectedIndex > 0 ? menu.value : null);
    menu.classList.toggle("active", filters.has(facet));
    menu.hidden = !filters.has(facet) && [...counts.values()][0] === state.data.variants.length;
    if (menu === document.activeElement && menu.selectedIndex > 0 === filters.has(facet)) continue;
    const chosen = filters.get(facet);
    const values = [...counts].slice(0, MOST_VALUES).sort(([a], [b]) => collator.compare(a, b));
    const options = values.map(([value, count]) => new Option(`${gist(value)} (${count})`, value, false, value === chosen));
    menu.replaceChildren(new Option(label, ""), ...options);
  }
  for (const [facet, menu] of menus) if (!facets.has(facet)) menu.remove();

  for (const [label, key] of Object.entries(ORDERS)) {
    const option = [...order.options].find(({ value }) => value === label) ?? order.appendChild(new Option(label));
    option.hidden = state.data.variants.every((variant, place) => key(variant, place) === null);
  }
}

/**
 * @param {string} facet
 * @param {string | null} value
 */
function toggleFilter(facet, value) {
  if (value === null || filters.get(facet) === value) filters.delete(facet);
  else filters.set(facet, value);
  startOver();
}

function clearFilters() {
  filters.clear();
  search.value = "";
  startOver();
}
