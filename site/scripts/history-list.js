// The list of an answer's or an explanation's versions. site/templates/history.html has its parts.
import { numberOf } from "./history.js";
import { watch } from "./storage.js";

const PAUSE_MS = 150; // a long history is not read again for every key that is pressed
const part = (parent, name) => parent.querySelector(`[data-part=${name}]`);

// Draws the history of a Writing in `root`, and keeps it up to date.
export function showHistory(root, writing, onRestore) {
  const template = root.querySelector("template");
  const origins = new Map(Object.entries(JSON.parse(template.dataset.origins)));
  const rows = new Map(); // by text. A row is made once, so that it stays open and keeps the focus
  let timer;

  function newRow({ text, time, origin }) {
    const row = template.content.firstElementChild.cloneNode(true);
    const when = Date.parse(time) ? new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }) : "";
    part(row, "origin").textContent = [origins.get(origin) ?? origin, when].filter(Boolean).join(", ");
    part(row, "text").textContent = text;
    part(row, "use").addEventListener("click", () => {
      writing.replace(text);
      onRestore();
    });
    part(root, "versions").prepend(row);
    return row;
  }

  async function draw() {
    const versions = await writing.versions();
    const [passed, current] = [writing.passed, writing.text].map((text) => numberOf(text, versions));
    versions.forEach((version, at) => {
      if (!rows.has(version.text)) rows.set(version.text, newRow(version));
      const row = rows.get(version.text);
      part(row, "number").textContent = at + 1;
      part(row, "passed").hidden = at + 1 !== passed;
      part(row, "current").hidden = at + 1 !== current;
    });
    part(root, "count").textContent = versions.length;
    part(root, "differs").hidden = !passed || passed === current;
    part(root, "passed-number").textContent = passed;
    root.hidden = !versions.length;
  }

  watch(() => {
    clearTimeout(timer);
    timer = setTimeout(draw, PAUSE_MS);
  });
}
