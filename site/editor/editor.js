// The exercise in a lesson's page. site/templates/editor.html has its parts.
import { makeEditor } from "./code.js";
import { Python } from "./python.js";

const root = document.querySelector(".site-editor");
const { lab, slug, starter, marker, checks, parts, notebook, scripts } = JSON.parse(root.querySelector("[data-settings]").textContent);
// These are not bundled, since the page's other scripts must share one copy of them.
const shared = (name) => import(new URL(`${scripts}/${name}`, location.href).href);
const [{ downloadNotebook }, { read, watch, write }, { isSame }, { showHistory }, { isAnyRefused, Writing }, { translate }] = await Promise.all(
  ["notebook.js", "storage.js", "history.js", "history-list.js", "writing.js", "translate.js"].map(shared),
);
const part = (name) => root.querySelector(`[data-part=${name}]`);
const explanationBox = document.querySelector("[data-explanation] textarea");
const answer = new Writing(slug, "answer", starter);
// The places in a challenge's lesson for the reader's own results, each with what it holds until there are some.
const ownPlaces = new Map([...document.querySelectorAll("[data-own]")].map((place) => [place, [...place.childNodes]]));
let starting; // a promise of Python, once the editor has had the focus
let running; // the AbortController of the current run
let marked; // the answer whose results are shown

const editor = makeEditor(part("code"), answer.text, {
  label: translate("Your answer"),
  describedBy: part("keys").id,
  onRun: run,
  onChange: () => answer.edit(editor.text()),
});

function draw() {
  const source = editor.text();
  const fresh = source === starter;
  const canUndo = fresh && read("replaced", slug) !== null;
  const saved = isSame(source, answer.passed) ? translate("passed, and kept in this browser") : translate("kept in this browser");
  part("saved").textContent = isAnyRefused() ? translate("not kept: use “Save my work”") : fresh ? translate("you write this") : saved;
  part("reset").textContent = canUndo ? translate("Restore my answer") : translate("Start again");
  part("reset").hidden = fresh && !canUndo;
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
    const sizes = { arrived: megabytes(arrived), total: megabytes(total) };
    if (arrived < total) showProgress(translate("Downloading Python: {arrived} of {total} MB", sizes), arrived / total);
    else showProgress(translate("Starting Python"));
  };
  if (!starting) {
    showProgress(translate("Downloading Python"));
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
  const written = editor.text();
  answer.keep(written, "run");
  setRunning(new AbortController());
  const { signal } = running;
  const stopped = new Promise((_, reject) => signal.addEventListener("abort", reject));
  stopped.catch(() => {});
  say(translate("Running the checks…"));
  try {
    const python = await Promise.race([startPython(), stopped]);
    const onCheck = (number) => showProgress(translate("Check {number} of {checks}", { number, checks }), (number - 1) / checks);
    const source = await python.upgrade(written);
    part("upgraded").hidden = source === written;
    if (source !== written) {
      answer.keep(source, "run");
      if (editor.text() === written) answer.replace(source);
    }
    const columns = document.querySelector("[data-columns]")?.dataset.columns ?? "{}";
    show(source, await python.check(source, columns, onCheck, signal));
  } catch (error) {
    marked = undefined;
    part("marks").replaceChildren();
    showOwn({});
    const advice = translate("This does not mean that your answer is wrong. Try again, reload the page, or use the installed course.");
    if (signal.aborted) say(translate("You stopped the checks, so there is no result."), "muted");
    else say([translate("Python could not run here ({reason}).", { reason: error.message }), advice].join("\n"), "warn");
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
  // The grading worker has escaped all text from the answer, and no answer runs in that worker.
  part("status").innerHTML = marks.verdict;
  part("marks").innerHTML = marks.checks;
  marked = source;
  if (source === editor.text()) editor.pointAt(marks.line);
  if (marks.passed) write("passed", slug, source);
  showOwn(marks.own);
}

function showOwn(results) {
  for (const [place, example] of ownPlaces) {
    const { own } = place.dataset;
    if (results[own]) place.innerHTML = results[own];
    else place.replaceChildren(own === "losses" ? part("no-losses").content.cloneNode(true) : "", ...example);
  }
}

async function download(event) {
  const source = editor.text();
  if (event.currentTarget.href && source === starter && !explanationBox?.value) return; // nothing to add to the linked notebook
  event.preventDefault();
  try {
    await downloadNotebook(notebook, marker, source, explanationBox?.value);
  } catch (error) {
    say(translate("The notebook could not be downloaded ({reason}). Your answer is still here. Try again.", { reason: error.message }), "warn");
    part("status").scrollIntoView({ block: "nearest" });
  }
}

function startAgain() {
  if (editor.text() === starter) return answer.replace(read("replaced", slug));
  write("replaced", slug, editor.text());
  answer.replace(starter);
}

function attach(writing, kind, show, field) {
  writing.keepStored();
  writing.follow(show);
  showHistory(document.querySelector(`[data-history=${kind}]`), writing, () => field.scrollIntoView({ block: "nearest" }));
}

part("code").addEventListener("focusin", startPython, { once: true });
part("run").addEventListener("click", run);
part("stop").addEventListener("click", () => running.abort());
part("reset").addEventListener("click", startAgain);
for (const each of document.querySelectorAll("[data-notebook]")) each.addEventListener("click", download);
attach(answer, "answer", editor.replace, part("code"));
if (explanationBox) {
  const explanation = new Writing(slug, "explanation");
  explanationBox.value = explanation.text;
  explanationBox.addEventListener("input", () => explanation.edit(explanationBox.value));
  explanationBox.addEventListener("change", () => explanation.keep(explanationBox.value));
  attach(explanation, "explanation", (text) => (explanationBox.value = text), explanationBox);
}
watch(draw);
showOwn({});
for (const each of document.querySelectorAll("[data-with-editor]")) each.hidden = false;
part("listing").remove();
