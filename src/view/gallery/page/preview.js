// Small previews. Each is filled as it nears the window and emptied when it is far away, so the
// work does not grow with the folder.

const PAGE_WIDTH = 1280;
/** Pages start one at a time, but a slow one holds the others up no longer than this. */
const TURN_MS = 150;

/** @type {WeakMap<Element, Variant>} */
const subjects = new WeakMap();
/** @type {Set<HTMLElement>} */
const waiting = new Set();
let isStarting = false;

const nearness = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) {
      const preview = /** @type {HTMLElement} */ (target);
      waiting.delete(preview);
      preview.replaceChildren();
      if (isIntersecting) fill(preview);
    }
    startPages();
  },
  { rootMargin: "40% 0px" },
);
const widths = new ResizeObserver((changes) => {
  for (const { target, contentRect } of changes) {
    /** @type {HTMLElement} */ (target).style.setProperty("--scale", String(contentRect.width / PAGE_WIDTH));
  }
});

/** @param {Variant} variant */
function previewOf(variant) {
  const preview = make("div", { className: `preview of-${variant.files[0]?.kind}`, inert: true });
  subjects.set(preview, variant);
  nearness.observe(preview);
  widths.observe(preview);
  return preview;
}

/**
 * Lets go of the previews in an element that is being thrown away.
 * @param {Element} element
 */
function release(element) {
  for (const preview of element.querySelectorAll(".preview")) {
    nearness.unobserve(preview);
    widths.unobserve(preview);
  }
}

/** @param {HTMLElement} preview */
function fill(preview) {
  const variant = subjects.get(preview);
  const file = variant?.files[0];
  if (variant?.thumbnail) preview.append(make("img", { src: variant.thumbnail, alt: "" }));
  else if (file?.kind === "page") waiting.add(preview);
  else if (file?.kind === "image" || file?.kind === "svg") preview.append(make("img", { src: file.url, alt: "" }));
  else preview.append(file?.text ? textOf(file, { isCard: true }) : make("p", { className: "none" }, "No preview"));
}

/**
 * Runs the page in a preview, over its thumbnail if it has one.
 * @param {HTMLElement} preview
 * @returns {Promise<unknown>} When it has loaded.
 */
async function startPage(preview) {
  const variant = subjects.get(preview);
  if (variant?.files[0]?.kind !== "page" || preview.querySelector("iframe")) return;
  const frame = preview.appendChild(frameOf(variant, variant.files[0], false));
  await new Promise((loaded) => frame.addEventListener("load", loaded));
  frame.classList.add("loaded");
}

async function startPages() {
  if (isStarting) return;
  isStarting = true;
  while (waiting.size > 0) {
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
    /** @param {HTMLElement} preview */
    const isInSight = (preview) => {
      const { top, bottom } = preview.getBoundingClientRect();
      return bottom > 0 && top < innerHeight;
    };
    const [next] = [...[...waiting].filter(isInSight), ...waiting];
    if (!waiting.delete(next) || !next.isConnected) continue;
    await Promise.race([startPage(next), new Promise((late) => setTimeout(late, TURN_MS))]);
  }
  isStarting = false;
}
