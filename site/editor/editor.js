// The exercise in a lesson's page. site/templates/editor.html has its parts.
import { makeEditor } from "./code.js";
import { Kept } from "./kept.js";
import { downloadNotebook } from "./notebook.js";
import { Python } from "./python.js";

const root = document.querySelector(".site-editor");
const { lab, slug, starter, marker, checks, parts, notebook } = JSON.parse(root.querySelector("[data-settings]").textContent);
const part = (name) => root.querySelector(`[data-part=${name}]`);
const explanation = document.querySelector("[data-explanation] textarea");
const kept = new Kept(slug);
let starting; // a promise of Python, once the reader has turned to the editor
let running; // what stops the present run
let marked; // the answer that the marks on show are for

const editor = makeEditor(part("code"), kept.get("answer") ?? starter, {
  describedBy: part("keys").id,
  onRun: run,
  onChange() {
    if (editor.text() !== kept.get("answer")) kept.set("answer", editor.text());
    draw();
  },
});

function draw() {
  const source = editor.text();
  const fresh = source === starter;
  const saved = source === kept.get("passed") ? "passed, and kept in this browser" : "kept in this browser";
  part("saved").textContent = kept.refused ? "not kept" : fresh ? "yours to write" : saved;
  part("unsaved").hidden = !kept.refused;
  part("reset").textContent = fresh && kept.get("replaced") ? "Bring my answer back" : "Start again";
  part("reset").hidden = fresh && !kept.get("replaced");
  part("stale").hidden = marked === undefined || marked === source;
}

function say(words, tone) {
  const notice = Object.assign(document.createElement("div"), { className: tone ? `nr-notice nr-${tone}` : "nr-caption" });
  notice.textContent = words;
  part("status").replaceChildren(notice);
}

// With no share, the bar only shows that something is going on.
function showProgress(words, share) {
  part("progress").hidden = !words;
  part("doing").textContent = words ?? "";
  if (share === undefined) part("bar").removeAttribute("value");
  else part("bar").value = share;
}

function startPython() {
  const megabytes = (bytes) => (bytes / 1e6).toFixed(1);
  const onProgress = (arrived, total) => {
    if (!starting) return; // another part has failed
    if (arrived < total) showProgress(`Getting Python: ${megabytes(arrived)} of ${megabytes(total)} MB`, arrived / total);
    else showProgress("Starting Python");
  };
  if (!starting) {
    showProgress("Getting Python");
    starting = new Python().start(parts, lab, onProgress);
    starting.catch(() => (starting = undefined)).then(() => running || showProgress()); // the next run tries again
  }
  return starting;
}

function setRunning(controller) {
  running = controller;
  if (!running && document.activeElement === part("stop")) part("run").focus();
  part("run").ariaDisabled = part("marks").ariaBusy = String(Boolean(running)); // `disabled` would lose the focus
  part("stop").hidden = !running;
}

async function run() {
  if (running) return;
  const source = editor.text();
  setRunning(new AbortController());
  const { signal } = running;
  const stopped = new Promise((_, reject) => signal.addEventListener("abort", reject));
  stopped.catch(() => {});
  say("Running the checks…");
  try {
    const python = await Promise.race([startPython(), stopped]);
    const onCheck = (number) => showProgress(`Check ${number} of ${checks}`, (number - 1) / checks);
    show(source, await python.check(source, onCheck, signal));
  } catch (error) {
    marked = undefined;
    part("marks").replaceChildren();
    const advice = "This says nothing about your answer. Try again, reload the page, or use the installed course.";
    if (signal.aborted) say("Stopped, with no marks.", "muted");
    else say(`Python could not run here (${error.message}).\n${advice}`, "warn");
  }
  setRunning(undefined);
  showProgress();
  draw();
  // A run from the keyboard may end with its verdict just below the screen.
  if (root.contains(document.activeElement) && isOnScreen(part("run"))) part("status").scrollIntoView({ block: "nearest" });
}

function isOnScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

function show(source, marks) {
  // The keeper has escaped whatever came from the answer, and no answer runs where the keeper does.
  part("status").innerHTML = marks.verdict;
  part("marks").innerHTML = marks.checks;
  marked = source;
  if (source === editor.text()) editor.pointAt(marks.line);
  if (marks.passed) {
    kept.set("passed", source);
    dispatchEvent(new Event("nightrun-passed"));
  }
}

async function download(event) {
  const source = editor.text();
  if (event.currentTarget.href && source === starter && !explanation?.value) return; // the link's own file will do
  event.preventDefault();
  try {
    await downloadNotebook(notebook, { answer: source.includes(marker) ? source : `${marker}\n${source}`, explain: explanation?.value });
  } catch (error) {
    say(`The notebook could not be fetched (${error.message}). Your answer is still here: try again.`, "warn");
    part("status").scrollIntoView({ block: "nearest" });
  }
}

function startAgain() {
  if (editor.text() === starter) return editor.replace(kept.get("replaced"));
  kept.set("replaced", editor.text());
  editor.replace(starter);
}

// Another tab may have this lesson open, and the next key pressed here would undo its work.
function catchUp() {
  if (editor.text() !== (kept.get("answer") ?? editor.text())) editor.replace(kept.get("answer"));
  if (explanation) explanation.value = kept.get("explanation") ?? explanation.value;
  draw();
}

part("code").addEventListener("focusin", startPython, { once: true });
part("run").addEventListener("click", run);
part("stop").addEventListener("click", () => running.abort());
part("reset").addEventListener("click", startAgain);
for (const each of document.querySelectorAll("[data-notebook]")) each.addEventListener("click", download);
explanation?.addEventListener("input", () => {
  kept.set("explanation", explanation.value);
  draw();
});
addEventListener("storage", catchUp);
addEventListener("pageshow", catchUp);
addEventListener("beforeunload", (event) => kept.refused && event.preventDefault());
catchUp();
for (const each of document.querySelectorAll("[data-with-editor]")) each.hidden = false;
part("listing").remove();
