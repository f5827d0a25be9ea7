// Markdown, prose, code and JSON, made readable.

/** A card has room for no more, and colouring more than the second figure is slow. */
const [CARD_CHARACTERS, COLOURED_CHARACTERS] = [1600, 60_000];
const HASH_COMMENTS = /\.(py|rb|sh|bash|zsh|pl|r|ya?ml|toml|ini|conf|tf|exs?|nix|jl)$|(Docker|Make)file$/i;
const KEYWORDS =
  "async|await|break|case|catch|class|const|continue|def|default|elif|else|enum|export|extends|fn|for|from|" +
  "func|function|if|impl|import|in|interface|let|match|new|package|pub|return|static|struct|switch|throw|" +
  "trait|try|type|use|var|while|with|yield";

/**
 * Colours what most languages have in common.
 * @param {string} text
 * @param {string} path
 */
function coloured(text, path) {
  const comment = HASH_COMMENTS.test(path)
    ? String.raw`(?<!\S)#.*`
    : String.raw`(?<![:\w])\/\/.*|\/\*[^]*?(?:\*\/|$)|<!--[^]*?(?:-->|$)`;
  const quoted = String.raw`"(?:[^"\\\n]|\\.)*"`;
  const tokens = new RegExp(
    String.raw`(?<comment>${comment})|(?<key>${quoted}(?=:))|(?<string>"""[^]*?"""|${quoted}|(?<![\w&<])'(?:[^'\\\n]|\\.)*')` +
      String.raw`|(?<value>\b(?:\d[\d._]*|true|false|null|None|True|False)\b)|(?<word>(?<![.-])\b(?:${KEYWORDS})\b(?![-=])|(?<=<\/?)[a-zA-Z][\w-]*)`,
    "g",
  );
  const code = make("code", {});
  let end = 0;
  for (const token of text.slice(0, COLOURED_CHARACTERS).matchAll(tokens)) {
    const kind = Object.entries(token.groups ?? {}).find(([, found]) => found)?.[0];
    code.append(text.slice(end, token.index), make("span", { className: `is-${kind}` }, token[0]));
    end = token.index + token[0].length;
  }
  code.append(text.slice(end));
  return code;
}

/**
 * Lays JSON out without parsing it, so that long numbers keep their digits and a cut text works.
 * @param {string} json
 */
function indented(json) {
  let depth = 0;
  const line = () => `\n${"  ".repeat(Math.max(0, Math.min(depth, 20)))}`;
  return json.replace(/"(?:[^"\\]|\\.)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    if (token === "{" || token === "[" || token === ",") return token + line();
    if (token === "}" || token === "]") return line() + token + (depth === 0 ? "\n" : "");
    return token === ":" ? ": " : token.trim();
  });
}

/**
 * @param {Part} file
 * @param {{isCard?: boolean, asSource?: boolean}} how
 */
function textOf(file, { isCard, asSource }) {
  if (file.html !== null && !asSource) {
    const prose = make("div", { className: "prose", innerHTML: file.html, dir: "auto" });
    for (const link of prose.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noreferrer" });
    if (isCard) [...prose.children].slice(12).forEach((unseen) => unseen.remove());
    return prose;
  }
  const text = (file.text ?? "").slice(0, isCard ? CARD_CHARACTERS : undefined);
  if (file.kind === "prose" && !asSource) return make("div", { className: "prose verbatim", dir: "auto" }, text);
  if (file.kind === "json" && !asSource) return make("pre", { className: "code wraps" }, coloured(indented(text), ""));
  const isProse = file.kind === "prose" || file.kind === "markdown" || /\.[ct]sv$/i.test(file.path);
  return make("pre", { className: isProse ? "code wraps" : "code" }, isProse ? text : coloured(text, file.path));
}
