// A variant in the grid, and the buttons that it shares with the viewer.

const MOST_COMPARED = 4;

/** @param {Variant} variant */
function cardOf(variant) {
  const { name, number, direction, row, wave, cost, score, parents } = variant;
  const preview = previewOf(variant);
  const facts = [
    wave !== null && `Wave ${wave}`,
    cost !== null && dollars(cost),
    variant.needsServer && "previews fully with --serve",
    parents.length > 0 && `from ${parents.map((parent) => state.named.get(parent)?.number ?? parent).join(", ")}`,
  ].filter(Boolean);
  const card = make(
    "li",
    { className: "card" },
    preview,
    make(
      "h2",
      {},
      number !== null && make("span", { className: "number" }, String(number)),
      make("button", { className: "open", title: titleOf(variant), onclick: () => view([name]) }, titleOf(variant)),
      score !== null && make("span", { className: "score", title: "The judge's score" }, `${score}/10`),
    ),
    make(
      "div",
      { className: "chips" },
      ...row.slice(0, 2).map((pair) => chipOf("row", pair)),
      ...direction.map((pair) => chipOf("direction", pair)),
    ),
    make(
      "footer",
      {},
      make("span", { className: "name", title: name }, name),
      facts.length > 0 && make("span", { className: "facts" }, facts.join(" · ")),
      actionsOf(variant),
    ),
  );
  card.dataset.name = name;
  if (variant.thumbnail) {
    card.onpointerenter = ({ pointerType }) => void (pointerType === "mouse" && startPage(preview));
    card.onpointerleave = () => preview.querySelector("iframe")?.remove();
  }
  return card;
}

/**
 * @param {"row" | "direction"} source
 * @param {Pair} pair
 */
function chipOf(source, [axis, value]) {
  const label = `${axis}: ${value}`;
  const onclick = () => toggleFilter(`${source} ${axis}`, value);
  // The toolbar has the same filters, so the keyboard need not stop at each of these.
  return make("button", { className: `chip ${source}`, title: label, ariaLabel: label, tabIndex: -1, onclick }, gist(value));
}

/**
 * A value such as "Loom: threads cross to build up a pattern" goes by its first words.
 * @param {string} value
 */
function gist(value) {
  return value.split(/: | [–—] /)[0] || value;
}

/** @param {Variant} variant */
function actionsOf({ name }) {
  const actions = make(
    "div",
    { className: "actions", role: "group", ariaLabel: name },
    iconButton("compare", "Pick for comparison (c)", () => togglePick(name)),
    iconButton("reject", "Reject (x)", () => toggleMark(name, "reject")),
    iconButton("star", "Star (s)", () => toggleMark(name, "star")),
  );
  actions.dataset.name = name;
  showChoice(actions);
  return actions;
}

/** @param {HTMLElement} actions */
function showChoice(actions) {
  const name = actions.dataset.name ?? "";
  const mark = state.named.get(name)?.mark;
  const pressed = [state.picked.has(name), mark === "reject", mark === "star"];
  [...actions.children].forEach((button, place) => (button.ariaPressed = String(pressed[place])));
}

function showChoices() {
  for (const actions of document.querySelectorAll(".actions")) showChoice(/** @type {HTMLElement} */ (actions));
  const count = state.picked.size;
  byId("tray").hidden = count === 0;
  byId("picked").textContent = count === 1 ? "Pick another to compare" : `${count} picked`;
  byId("compare").toggleAttribute("disabled", count < 2);
}

/** @param {string} name */
function togglePick(name) {
  if (state.picked.has(name)) state.picked.delete(name);
  else if (state.picked.size < MOST_COMPARED) state.picked.add(name);
  else toast(`Up to ${MOST_COMPARED} variants fit side by side.`);
  showChoices();
}
