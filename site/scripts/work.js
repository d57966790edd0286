// The buttons "Save my work" and "Load my work". site/templates/work.html has their parts and their sentences.
import { downloadJson, labsInNotebook } from "./notebook.js";
import { watch } from "./storage.js";
import { fill } from "./translate.js";
import { exportWork, importWork, labsIn, Refusal } from "./work-file.js";
import { isAnyRefused } from "./writing.js";

const MAX_BYTES = 20e6;
const root = document.querySelector(".site-work");
const part = (name) => root.querySelector(`[data-part=${name}]`);
const { marker, labels, notebooks, placeholders, sentences } = JSON.parse(root.querySelector("[data-settings]").textContent);
const sentence = (name, values) => fill(sentences[name], values);
let savedToFile = false; // since the last change

function say(tone, ...lines) {
  const notice = Object.assign(document.createElement("div"), { className: `nr-notice nr-${tone}`, textContent: lines.join("\n") });
  part("outcome").replaceChildren(notice);
}

async function save() {
  const [work, file] = [await exportWork(marker), "nightrun-work.json"];
  if (!Object.keys(work.labs).length) return say("muted", sentence("nothing"));
  downloadJson(file, work, "application/json");
  savedToFile = true;
  say("good", sentence("saved", { file }));
}

async function readLabs(file) {
  if (file.size > MAX_BYTES) throw new Refusal("large");
  let content;
  try {
    content = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer()));
  } catch {
    throw new Refusal("unreadable");
  }
  return Array.isArray(content?.cells) ? labsInNotebook(content, Object.keys(labels), notebooks, placeholders) : labsIn(content);
}

async function load(file) {
  let labs;
  try {
    labs = await readLabs(file);
  } catch (error) {
    const { message, detail } = error instanceof Refusal ? error : new Refusal("failed", error.message);
    return say("bad", sentence(message, { file: file.name, detail }), sentence("unchanged"));
  }
  const { added, stayed } = await importWork(labs, marker);
  const others = stayed.map(({ slug, kind, number }) => sentence(kind, { lab: labels[slug] ?? slug, number }));
  say("good", sentence("loaded", { file: file.name, added }), ...others);
}

part("save").addEventListener("click", save);
part("load").addEventListener("click", () => part("file").click());
part("file").addEventListener("change", ({ target }) => {
  const [file] = target.files;
  target.value = ""; // so that choosing the same file again is a change too
  part("outcome").replaceChildren();
  if (file) load(file);
});
watch(() => {
  savedToFile = false;
  document.querySelector("[data-part=unsaved]").hidden = !isAnyRefused();
});
addEventListener("beforeunload", (event) => isAnyRefused() && !savedToFile && event.preventDefault());
root.hidden = false;
