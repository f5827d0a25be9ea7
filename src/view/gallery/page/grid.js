// The grid holds cards only as far as the user has scrolled, and keeps those that have not changed:
// a page that is moved starts again.

const BATCH = 48;
const grid = byId("grid");
/** @type {Map<string, {card: HTMLElement, look: string}>} */
const cards = new Map();
let reach = BATCH;

const end = new IntersectionObserver(
  (changes) => {
    if (!changes.some(({ isIntersecting }) => isIntersecting) || reach >= state.shown.length) return;
    reach += BATCH;
    showCards();
  },
  { rootMargin: "150% 0px" },
);

/**
 * What a card has to be made again for.
 * @param {Variant} variant
 */
function lookOf({ mark, near, files, ...rest }) {
  return JSON.stringify([rest, files[0]?.url, files[0]?.text?.slice(0, 300)]);
}

function showCards() {
  const wanted = new Map(state.shown.slice(0, reach).map((variant) => [variant.name, variant]));
  for (const [name, { card, look }] of cards) {
    const variant = wanted.get(name);
    if (variant && lookOf(variant) === look) continue;
    release(card);
    card.remove();
    cards.delete(name);
  }
  let next = grid.firstElementChild;
  for (const [name, variant] of wanted) {
    const kept = cards.get(name) ?? { card: cardOf(variant), look: lookOf(variant) };
    cards.set(name, kept);
    if (kept.card === next) next = next.nextElementSibling;
    else grid.insertBefore(kept.card, next);
  }
  // Observing again reports again, in case the end is still near.
  end.disconnect();
  end.observe(byId("more"));
}

function showHeading() {
  const { folder, variants, leftOut } = state.data;
  const cost = variants.reduce((sum, variant) => sum + (variant.cost ?? 0), 0);
  const stars = variants.filter(({ mark }) => mark === "star").length;
  const facts = [
    counted(variants.length, "variant"),
    cost > 0 && dollars(cost),
    stars > 0 && `${stars} starred`,
    leftOut > 0 && `${leftOut} more with --all`,
  ];
  document.title = `${folder} · gallery`;
  byId("folder").textContent = folder;
  byId("summary").textContent = facts.filter(Boolean).join(" · ");
}

/** Brings the whole page in line with the state. */
function showAll() {
  const all = state.data.variants;
  state.named = new Map(all.map((variant) => [variant.name, variant]));
  for (const name of state.picked) if (!state.named.has(name)) state.picked.delete(name);
  showHeading();
  showMenus();
  state.shown = chosenVariants();
  showCards();
  showChoices();
  const isFiltered = filters.size > 0 || search.value !== "";
  byId("count").textContent = isFiltered ? `${state.shown.length} of ${all.length}` : "";
  byId("clear").hidden = !isFiltered;
  byId("empty").hidden = state.shown.length > 0;
  const none = state.data.isServed ? "No variants yet. They appear here as they land." : "This folder holds no variants.";
  byId("empty").textContent = all.length > 0 ? "No variant matches." : none;
}

/** Shows a new choice of variants from its top. */
function startOver() {
  reach = BATCH;
  showAll();
  scrollTo(0, Math.min(scrollY, byId("folder").parentElement?.offsetHeight ?? 0));
}

/** @param {number} place */
function focusCard(place) {
  const variant = state.shown[place];
  if (!variant) return;
  if (place >= reach) {
    reach = place + BATCH;
    showCards();
  }
  const card = cards.get(variant.name)?.card;
  card?.querySelector("button")?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}
