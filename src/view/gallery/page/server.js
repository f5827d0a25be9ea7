// With --serve: following the folder, and saving marks.

const POLL_MS = 1000;
/** Marks are saved one after another, in the order in which they were given. */
let saving = Promise.resolve();
let marksGiven = 0;

/**
 * @param {string} name
 * @param {"star" | "reject"} pressed
 */
function toggleMark(name, pressed) {
  const variant = state.named.get(name);
  if (!variant) return;
  if (!state.data.isServed) return toast("A page on disk cannot save. Run infinite gallery with --serve to star and reject.");
  const before = variant.mark;
  const mark = (variant.mark = before === pressed ? null : pressed);
  marksGiven++;
  showAll();
  saving = saving.then(async () => {
    try {
      const headers = { "Content-Type": "application/json" };
      const answer = await fetch("/mark", { method: "POST", headers, body: JSON.stringify({ name, mark }), keepalive: true });
      if (!answer.ok) throw new Error(await answer.text());
    } catch (error) {
      variant.mark = before;
      showAll();
      toast(`Not saved: ${error instanceof TypeError ? "the server has ended" : /** @type {Error} */ (error).message}`);
    }
  });
}

/** @param {string} words */
function showPulse(words) {
  const pulse = byId("pulse");
  if (pulse.textContent !== words) pulse.textContent = pulse.dataset.state = words;
}

async function follow() {
  for (let tag = ""; ; ) {
    const given = marksGiven;
    await saving;
    try {
      const answer = await fetch("/variants", { headers: { "If-None-Match": tag } });
      /** @type {Data | null} */
      const data = answer.ok ? await answer.json() : null;
      // An answer from before a mark was given would take that mark back.
      if (data && given === marksGiven) {
        [state.data, tag] = [data, answer.headers.get("ETag") ?? ""];
        showAll();
      }
      if (answer.status >= 400) showPulse(await answer.text());
      else showPulse(state.data.isRunning ? "Generating" : "Live");
    } catch {
      showPulse("Offline");
    }
    do await new Promise((later) => setTimeout(later, POLL_MS));
    while (document.hidden);
  }
}
