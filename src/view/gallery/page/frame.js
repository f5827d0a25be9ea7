// A variant's page, shut in a sandbox: no origin, no dialogs, no pop-ups, no way to move the gallery.

/** @type {string} */
const SHIM = JSON.parse(byId("shim").textContent ?? "");
const IMPORT = /(\b(?:from|import)\s*\(?\s*)(["'])(\.\.?\/[^"'\n]+)\2/g;
const STYLE_LINK = /url\(\s*["']?([^"')]+?)["']?\s*\)|(?<=@import\s*)["']([^"']+)["']/g;

/**
 * @param {Variant} variant
 * @param {Part} file
 * @param {boolean} isUsable It takes input, and is no mere picture.
 */
function frameOf(variant, file, isUsable) {
  const frame = make("iframe", { title: `Preview of ${titleOf(variant)}`, referrerPolicy: "no-referrer" });
  frame.setAttribute("sandbox", isUsable ? "allow-scripts allow-forms allow-pointer-lock" : "allow-scripts");
  if (file.mediaType && file.text !== null) frame.srcdoc = selfContained(variant, file);
  else frame.src = file.url;
  return frame;
}

/**
 * The page with the shim at its start, and with the variant's other files as data: in a sandbox, a
 * browser loads nothing from disk.
 * @param {Variant} variant
 * @param {Part} file
 */
function selfContained(variant, file) {
  const page = new DOMParser().parseFromString(file.text ?? "", "text/html");
  /** @type {(link: string, from: string) => string} */
  const resolved = (link, from) => URL.parse(link.split(/[?#]/)[0], from)?.href ?? "";
  const base = resolved(file.url, location.href);

  /** @type {Record<string, string>} Each file's content, by its address on disk. */
  const files = {};
  /** @type {(source: string, from: string) => string} */
  const script = (source, from) => source.replace(IMPORT, (_, start, __, path) => start + JSON.stringify(resolved(path, from)));
  /** @type {(source: string, from: string) => string} */
  const style = (source, from) =>
    source.replace(STYLE_LINK, (link, a, b) => {
      const content = files[resolved(a ?? b, from)];
      return content ? `url("${content}")` : link;
    });
  /** @type {(part: Part) => number} A style sheet takes in pictures, and then other style sheets. */
  const turn = ({ mediaType, text }) => (mediaType?.includes("css") ? 1 + Number(text?.includes("@import")) : 0);
  for (const { url, kind, mediaType, base64, text } of variant.files.toSorted((a, b) => turn(a) - turn(b))) {
    if (!mediaType || kind === "page") continue;
    const address = resolved(url, location.href);
    const rewrite = mediaType.includes("css") ? style : mediaType.includes("javascript") ? script : String;
    const content = base64 ? `;base64,${base64}` : `,${encodeURIComponent(rewrite(text ?? "", address))}`;
    files[address] = `data:${mediaType.replace(" ", "")}${content}`;
  }

  for (const element of page.querySelectorAll("[src], link[href], image[href], [poster]")) {
    for (const name of ["src", "href", "poster"]) {
      const content = files[resolved(element.getAttribute(name) ?? "", base)];
      if (content) element.setAttribute(name, content);
    }
  }
  for (const inline of page.querySelectorAll("style, script[type=module]")) {
    inline.textContent = (inline.localName === "style" ? style : script)(inline.textContent ?? "", base);
  }
  for (const element of page.querySelectorAll("[style*='url(']")) {
    element.setAttribute("style", style(element.getAttribute("style") ?? "", base));
  }
  // The shim finds the files in this map too.
  const map = make("script", { type: "importmap" }, JSON.stringify({ imports: files }));
  page.head.prepend(make("base", { href: base }), map, make("script", {}, SHIM));
  return `<!doctype html>${page.documentElement.outerHTML}`;
}
