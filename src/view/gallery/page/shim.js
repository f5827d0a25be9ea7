(() => {
  // Runs first in a previewed page. In a sandbox, storage throws; here it lasts until the page goes.
  const newStorage = () => {
    /** @type {Record<string, string>} */
    const items = Object.create({
      /** @param {string} key */
      getItem: (key) => (Object.hasOwn(items, key) ? String(items[key]) : null),
      /** @type {(key: string, value: unknown) => void} */
      setItem: (key, value) => void (items[key] = String(value)),
      /** @param {string} key */
      removeItem: (key) => void delete items[key],
      clear: () => Object.keys(items).forEach((key) => delete items[key]),
      /** @param {number} index */
      key: (index) => Object.keys(items)[index] ?? null,
      get length() {
        return Object.keys(items).length;
      },
    });
    return items;
  };
  for (const name of ["localStorage", "sessionStorage"]) {
    Object.defineProperty(window, name, { value: newStorage(), configurable: true });
  }
  Object.defineProperty(document, "cookie", { get: () => "", set() {}, configurable: true });

  // The browser's own would scroll the gallery too, and take the keyboard from it.
  Element.prototype.scrollIntoView = function () {
    for (let box = this.parentElement; box; box = box.parentElement) {
      const top = box === document.scrollingElement ? 0 : box.getBoundingClientRect().top;
      const scrolls = box === document.scrollingElement || /auto|scroll/.test(getComputedStyle(box).overflowY);
      if (scrolls) box.scrollBy(0, this.getBoundingClientRect().top - top);
    }
  };
  const { focus } = HTMLElement.prototype;
  HTMLElement.prototype.focus = function (options) {
    if (document.hasFocus()) focus.call(this, options);
  };

  const map = document.currentScript?.previousElementSibling;
  document.currentScript?.remove();
  if (location.protocol !== "about:") return;

  // From here on, the page was given as text, and its files with it.
  /** @type {Record<string, string>} */
  const files = JSON.parse(map?.textContent ?? "").imports;
  /** @param {unknown} link */
  const embedded = (link) => files[URL.parse(String(link).split(/[?#]/)[0], document.baseURI)?.href ?? ""];
  const { fetch } = window;
  window.fetch = (link, options) => fetch(embedded(link) ?? link, options);
  const source = Object.getOwnPropertyDescriptor(HTMLImageElement.prototype, "src");
  Object.defineProperty(HTMLImageElement.prototype, "src", {
    ...source,
    set(link) {
      source?.set?.call(this, embedded(link) ?? link);
    },
  });
  // A link to one of its own parts would leave for its file.
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a[href^='#']") : null;
    if (!link || event.defaultPrevented) return;
    event.preventDefault();
    location.hash = link.getAttribute("href") ?? "";
  });
})();
