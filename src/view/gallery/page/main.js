// The keyboard, the fixed controls, and the start.

/** No event tells of a move from one frame to another. */
const FOCUS_CHECK_MS = 100;
const keys = /** @type {HTMLDialogElement} */ (byId("keys"));

/** The name of the variant that a key is meant for. */
function current() {
  const holder = document.activeElement?.closest(".card, .column")?.querySelector(".actions");
  if (holder instanceof HTMLElement) return holder.dataset.name;
  return viewer.open && viewing.names.length === 1 ? viewing.names[0] : undefined;
}

/**
 * @param {string} key
 * @returns {(() => void) | undefined}
 */
function actionFor(key) {
  const name = current();
  const place = state.shown.findIndex((variant) => variant.name === name);
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[key];
  const isSideways = key === "ArrowLeft" || key === "ArrowRight";
  if (step && viewer.open) return isSideways ? () => viewNext(step) : undefined;
  if (step && name) return () => focusCard(place + step);
  if (isSideways) {
    const firstInSight = [...grid.children].findIndex((card) => card.getBoundingClientRect().top > 0);
    return () => focusCard(firstInSight);
  }
  /** @param {"star" | "reject"} mark */
  const marking = (mark) => () => {
    if (name) toggleMark(name, mark);
    // Under a filter the card may have gone, and the next one has its place.
    if (name && !viewer.open && !current()) focusCard(Math.min(place, state.shown.length - 1));
  };
  return {
    s: marking("star"),
    x: marking("reject"),
    c: () => name && togglePick(name),
    v: () => view([...state.picked]),
    "/": () => search.focus(),
    "?": () => keys.showModal(),
  }[key];
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || keys.open) return;
  const leavesSearch = event.target === search && (event.key === "Enter" || event.key === "ArrowDown");
  const isTyping = event.target === search || event.target instanceof HTMLSelectElement;
  const action = leavesSearch && !event.isComposing ? () => focusCard(0) : !isTyping && actionFor(event.key);
  if (!action) return;
  event.preventDefault();
  action();
});

// A page in a small preview can take the keyboard without being asked. It is given back.
/** @type {EventTarget | null} */
let lastFocused = null;
addEventListener("focusin", ({ target }) => (lastFocused = target));
setInterval(() => {
  const thief = document.activeElement;
  if (!(thief instanceof HTMLIFrameElement && thief.closest(".preview"))) return;
  thief.blur();
  window.focus();
  if (lastFocused instanceof HTMLElement) lastFocused.focus({ preventScroll: true });
}, FOCUS_CHECK_MS);

viewer.onclose = () => {
  if (viewer.open) return;
  release(viewer);
  viewer.replaceChildren();
  focusCard(state.shown.findIndex(({ name }) => name === viewing.names[0]));
};
search.oninput = order.onchange = startOver;
byId("clear").onclick = clearFilters;
byId("compare").onclick = () => view([...state.picked]);
byId("unpick").onclick = () => [...state.picked].forEach(togglePick);
byId("show-keys").onclick = () => keys.showModal();
byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
};

document.body.classList.toggle("on-disk", !state.data.isServed);
showAll();
if (state.data.isServed) follow();
