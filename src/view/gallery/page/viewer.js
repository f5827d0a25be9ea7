// One variant at full size with its facts and its kin, or several side by side.

const MOST_KIN = 8;
const viewer = /** @type {HTMLDialogElement} */ (byId("viewer"));
const viewing = {
  /** @type {string[]} */
  names: [],
  asPhone: false,
  asSource: false,
};

/** @param {string[]} names */
function view(names) {
  const variants = names.flatMap((name) => state.named.get(name) ?? []);
  if (variants.length === 0) return;
  const focused = viewer.querySelector(".bar :focus")?.className;
  viewing.names = variants.map(({ name }) => name);
  release(viewer);
  const body =
    variants.length === 1
      ? make("div", { className: "single" }, stageOf(variants[0]), detailsOf(variants[0]))
      : make("div", { className: "columns" }, ...variants.map((variant) => columnOf(variant, variants)));
  viewer.replaceChildren(barOf(variants), body);
  if (!viewer.open) viewer.showModal();
  viewer.focus();
  if (focused) /** @type {HTMLElement | undefined} */ (viewer.getElementsByClassName(focused)[0])?.focus();
}

/** @param {number} step */
function viewNext(step) {
  const place = state.shown.findIndex(({ name }) => name === viewing.names[0]);
  const next = state.shown[place + step];
  if (next && viewing.names.length === 1) view([next.name]);
}

/** @param {Variant[]} variants */
function barOf(variants) {
  const only = variants.length === 1 && variants[0];
  const kinds = variants.flatMap(({ files }) => files.map(({ kind }) => kind));
  /** @type {(name: string, label: string, key: "asPhone" | "asSource") => HTMLElement} */
  const toggle = (name, label, key) => {
    const button = iconButton(name, label, () => {
      viewing[key] = !viewing[key];
      view(viewing.names);
    });
    return Object.assign(button, { ariaPressed: String(viewing[key]) });
  };
  const place = only ? state.shown.indexOf(only) : -1;
  return make(
    "header",
    { className: "bar" },
    iconButton("close", "Close (Esc)", () => viewer.close()),
    make("h2", { id: "viewer-title" }, only ? titleOf(only) : `${variants.length} side by side`),
    kinds.includes("page") && toggle("phone", "Phone width", "asPhone"),
    kinds.some((kind) => kind !== "image" && kind !== "code") && toggle("source", "Source", "asSource"),
    only && actionsOf(only),
    place >= 0 &&
      make(
        "nav",
        { ariaLabel: "Other variants" },
        Object.assign(iconButton("previous", "Previous (←)", () => viewNext(-1)), { disabled: place === 0 }),
        `${place + 1} / ${state.shown.length}`,
        Object.assign(iconButton("next", "Next (→)", () => viewNext(1)), { disabled: place === state.shown.length - 1 }),
      ),
  );
}

/**
 * The variant's main file, and a way to its others.
 * @param {Variant} variant
 */
function stageOf(variant) {
  const sheet = make("div", { className: "sheet", tabIndex: 0, role: "region", ariaLabel: variant.name });
  const link = make("a", { className: "icon", target: "_blank", rel: "noreferrer" }, icon("open"));
  link.ariaLabel = link.title = "Open the file in a new tab";
  /** @param {Part} file */
  const show = (file) => {
    link.href = file.url;
    sheet.replaceChildren(...contentOf(variant, file));
    sheet.scrollTo(0, 0);
    tabs.forEach((tab, place) => (tab.ariaPressed = String(variant.files[place] === file)));
  };
  const tabs = variant.files.map((file) =>
    make("button", { onclick: () => show(file) }, file.path.slice(variant.name.length + 1) || file.path),
  );
  if (variant.files[0]) show(variant.files[0]);
  else sheet.append(make("p", { className: "none" }, "It holds no plain file."));
  const strip = make("div", { className: "tabs" }, make("div", {}, ...tabs), tabs.length > 0 && link);
  return make("div", { className: viewing.asPhone ? "stage as-phone" : "stage" }, strip, sheet);
}

/**
 * @param {Variant} variant
 * @param {Part} file
 */
function contentOf(variant, file) {
  const asSource = viewing.asSource && file.text !== null;
  if (file.kind === "page" && !asSource) return [frameOf(variant, file, true)];
  if (file.kind === "image" || (file.kind === "svg" && !asSource)) {
    return [make("img", { src: file.url, alt: titleOf(variant), className: file.kind })];
  }
  if (file.text === null) return [make("p", { className: "none" }, "This file is no text.")];
  const rest = make("a", { href: file.url, target: "_blank", rel: "noreferrer" }, "Open the whole file");
  return [textOf(file, { asSource }), ...(file.isCut ? [make("p", { className: "cut" }, "This is its start. ", rest)] : [])];
}

/**
 * @param {Variant} variant
 * @returns {Pair[]}
 */
function factsOf({ wave, cost, score, agent, bytes }) {
  /** @type {[string, string | null | false][]} */
  const facts = [
    ["Score", score !== null && `${score}/10`],
    ["Wave", wave !== null && String(wave)],
    ["Cost", cost !== null && dollars(cost)],
    ["Agent", agent],
    ["Size", size(bytes)],
  ];
  return facts.flatMap(([name, value]) => (value ? [[name, value]] : []));
}

/**
 * @param {Pair[]} pairs
 * @param {(pair: Pair) => boolean} isShared
 */
function listOf(pairs, isShared = () => false) {
  const rows = pairs.map((pair) =>
    make("div", { className: isShared(pair) ? "shared" : "" }, make("dt", {}, pair[0]), make("dd", {}, pair[1])),
  );
  return make("dl", {}, ...rows);
}

/** @param {Variant} variant */
function detailsOf(variant) {
  /** @type {(heading: string, pairs: Pair[]) => HTMLElement | false} */
  const facts = (heading, pairs) => pairs.length > 0 && make("section", {}, make("h3", {}, heading), listOf(pairs));
  /** @type {(heading: string, kin: Pair[]) => HTMLElement | false} */
  const kin = (heading, kin) =>
    kin.length > 0 &&
    make("section", {}, make("h3", {}, heading), ...kin.slice(0, MOST_KIN).map((pair) => kinOf(variant, pair)));
  const children = state.data.variants.filter(({ parents }) => parents.includes(variant.name));
  return make(
    "aside",
    { ariaLabel: "About this variant" },
    facts("Direction", variant.direction),
    facts("Table row", variant.row),
    facts("Details", factsOf(variant)),
    kin("Descends from", variant.parents.map((name) => [name, name])),
    kin(counted(children.length, "descendant"), children.map(({ name }) => [name, name])),
    kin("Nearest neighbours", variant.near.map(([name, percent]) => [name, `${percent || "<1"}% in common`])),
  );
}

/**
 * @param {Variant} variant
 * @param {Pair} kin Its name, and what to say of it.
 */
function kinOf(variant, [name, remark]) {
  const other = state.named.get(name);
  if (!other) return make("p", { className: "gone" }, `${name} is no longer in the folder`);
  return make(
    "div",
    { className: "kin" },
    previewOf(other),
    make("div", {}, make("button", { className: "open", onclick: () => view([name]) }, titleOf(other)), make("p", {}, remark)),
    iconButton("compare", `Compare with ${titleOf(other)}`, () => view([variant.name, name])),
  );
}

/**
 * What all of them share is dimmed, so that the differences stand out.
 * @param {Variant} variant
 * @param {Variant[]} all
 */
function columnOf(variant, all) {
  /** @param {Variant} variant */
  const pairsOf = (variant) => [...variant.direction, ...variant.row.slice(0, 2), ...factsOf(variant)];
  /** @param {Pair} pair */
  const isShared = (pair) => all.every((other) => pairsOf(other).some((its) => String(its) === String(pair)));
  const title = make("button", { className: "open", onclick: () => view([variant.name]) }, titleOf(variant));
  return make(
    "section",
    { className: "column" },
    make("header", {}, make("h3", {}, title), actionsOf(variant)),
    stageOf(variant),
    listOf(pairsOf(variant), isShared),
  );
}
