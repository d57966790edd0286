"use strict";
// Stores what the marker types in this browser, shows the state of each mark, and saves written.csv.
//
// A draft has an entry for each field that the marker has edited:
//   value    what is typed now
//   saves    the values that went into saved sheets, oldest first
//   base     the merged value when the marker began, and `current`, the ids of the edits that produced it
//   seen     the ids of all the edits that had been merged then
// An entry is removed only when its value has been merged, or when the marker chooses the merged value.
const FIELDS = ["points", "comment"];
const bar = document.getElementById("save");
const rows = [...document.querySelectorAll(".marking")].map((form) => ({
  form,
  key: JSON.stringify(["nightrun-mark", location.pathname, form.dataset.student, form.dataset.day]),
  merged: JSON.parse(form.dataset.merged),
  draft: {},
}));
const input = (row, name) => row.form.querySelector(`[name=${name}]`);
let keepsDrafts = true;

function withStorage(action) {
  try { action(); } catch { keepsDrafts = false; }
}

function plain(name, value) {
  const text = value.normalize().trim().replace(/\s+/g, " ");
  const number = text.replace(",", ".");
  return name === "points" && /^(\d+\.?\d*|\.\d+)$/.test(number) ? String(Number(number)) : text;
}
const same = (name, one, other) => plain(name, one) === plain(name, other);
const typed = (row, name) => row.draft[name]?.value ?? row.merged[name].value;
const lastSaved = (entry) => entry.saves.at(-1) ?? entry.base;

function isValid(row) {
  const points = plain("points", typed(row, "points"));
  return /^(\d+\.?\d*)?$/.test(points) && Number(points) <= Number(row.form.dataset.worth);
}

function newEntry(row, name, value) {
  const { value: base, current, edits } = row.merged[name];
  return { value, saves: [], base, current, seen: Object.keys(edits) };
}

// Returns the values that have been merged since the marker began.
function mergedSince(row, name) {
  const edits = Object.entries(row.merged[name].edits);
  return edits.filter(([id]) => !row.draft[name].seen.includes(id)).map(([, value]) => value);
}

// Returns whether the marker has confirmed the same points for an answer that changed.
const confirms = (row, name) => name === "points" && row.merged.changed && row.draft.answer === row.merged.answer;

function stateOf(row, name) {
  const entry = row.draft[name];
  if (!entry) return "merged";
  const since = mergedSince(row, name);
  const merged = row.merged[name].value;
  const isSaved = entry.saves.length > 0 && same(name, entry.value, lastSaved(entry));
  if (since.length === 0) {
    if (isSaved) return "saved";
    return entry.saves.length || confirms(row, name) || !same(name, entry.value, merged) ? "typed" : "merged";
  }
  if (same(name, entry.value, merged)) return same(name, entry.value, lastSaved(entry)) || !entry.saves.length ? "merged" : "typed";
  // Each value that was saved has been merged, and someone has since replaced the last value.
  const count = (values) => values.filter((value) => same(name, value, entry.value)).length;
  if (isSaved && count(since) >= count(entry.saves)) return "merged";
  if (entry.saves.some((value) => same(name, value, merged))) return isSaved ? "saved" : "typed";
  return "conflict";
}

// Converts a draft from release d98a36f, which has the two typed values and the page's merged values.
function upgraded(row, old) {
  const draft = { answer: old.answer };
  JSON.parse(old.served).forEach((base, at) => {
    const name = FIELDS[at];
    if (same(name, old[name], base) && !(name === "points" && old.stands)) return;
    draft[name] = newEntry(row, name, old[name]);
    if (!same(name, base, row.merged[name].value)) Object.assign(draft[name], { base, current: [], seen: [] });
  });
  return draft;
}

function keep(row) {
  const about = { version: 2, origin: row.merged.origin, shown: row.merged.answer };
  withStorage(() => {
    if (FIELDS.some((name) => row.draft[name])) localStorage.setItem(row.key, JSON.stringify({ ...row.draft, ...about }));
    else localStorage.removeItem(row.key);
  });
}

function restore(row) {
  const stored = JSON.parse(localStorage.getItem(row.key)) ?? {};
  row.draft = stored.served ? upgraded(row, stored) : stored;
  const merged = FIELDS.filter((name) => row.draft[name] && stateOf(row, name) === "merged");
  for (const name of merged) delete row.draft[name];
  for (const name of FIELDS) input(row, name).value = typed(row, name);
  return merged.length > 0 || Boolean(stored.served);
}

// Moves a draft to its submission's new name, after the submission is matched to a student.
function moveRenamedDrafts() {
  const own = new Set(rows.map((row) => row.key));
  for (const key of Object.keys(localStorage).filter((key) => key.startsWith('["nightrun-mark",') && !own.has(key))) {
    const [, page, , day] = JSON.parse(key);
    const text = localStorage.getItem(key);
    const { origin, shown } = JSON.parse(text);
    const renamed = rows.filter((row) => page === location.pathname && row.form.dataset.day === day
      && row.merged.origin === origin && row.merged.answer === shown && !localStorage.getItem(row.key));
    for (const row of renamed) localStorage.setItem(row.key, text);
    if (renamed.length) localStorage.removeItem(key);
  }
}

// Returns the fingerprint of the answer that received the displayed points, or null for an earlier answer.
function markedAnswer(row) {
  if (row.draft.points) return row.draft.answer;
  return row.merged.changed ? null : row.merged.answer;
}

function showRow(row) {
  const states = FIELDS.map((name) => stateOf(row, name));
  row.state = ["conflict", "typed", "saved"].find((state) => states.includes(state)) ?? "merged";
  const { points, comment } = row.merged;
  let merged = points.value ? `The merged mark is ${points.value}.` : "No mark has been merged.";
  if (comment.value && row.draft.comment) merged += ` The merged comment is “${comment.value}”.`;
  const line = row.form.querySelector(".state");
  line.className = `state muted ${row.state}`;
  line.textContent = {
    merged: points.value || comment.value ? "Merged." : "",
    typed: `Typed, but not saved yet. ${merged}`,
    saved: `Saved, but not merged yet. After you merge it, reload this page. ${merged}`,
    conflict: `Another mark was merged after you started typing. ${merged}`,
  }[row.state];
  row.form.querySelector(".choice").hidden = row.state !== "conflict";
  const stands = markedAnswer(row) === row.merged.answer;
  if (!stands) row.form.querySelector(".changed").hidden = false;
  input(row, "stands").checked = stands;
  input(row, "points").setAttribute("aria-invalid", !isValid(row));
  row.form.querySelector(".range").hidden = isValid(row);
}

function showBar() {
  const written = rows.filter((row) => row.merged.answer);
  const marked = written.filter((row) => typed(row, "points").trim() && isValid(row));
  const counts = {
    "out of range": rows.filter((row) => !isValid(row)),
    "in conflict": rows.filter((row) => row.state === "conflict"),
    "not saved": rows.filter((row) => row.state === "typed"),
    "saved but not merged": rows.filter((row) => row.state === "saved"),
  };
  bar.querySelector("[role=status]").textContent = [
    `${marked.length} of ${written.length} marked.`,
    ...Object.entries(counts).filter(([, some]) => some.length).map(([what, some]) => `${some.length} ${what}.`),
    ...(keepsDrafts ? [] : ["This browser cannot store your marks, so save them before you leave the page."]),
  ].join(" ");
}

// Quotes a CSV cell. Like `escape_formulas` in tables.py, it prevents the text from starting a formula.
const cell = (text) => `"${text.replace(/(^|[;\t\n])(?=[ "]*[-=+@－＝＋＠])/g, "$1'").replaceAll('"', '""')}"`;

// Builds the `version` cell, in the same format as `Version` in sheet.py.
function version(row) {
  const { student, origin, answer, changed } = row.merged;
  const words = [`s${student}`, `h${origin}`, `a${markedAnswer(row) ?? answer}`, ...(changed ? ["changed"] : [])];
  const earlier = {};
  for (const name of FIELDS) {
    words.push(...(row.draft[name] ?? row.merged[name]).current);
    if (row.draft[name]?.saves.length > 1) earlier[name] = row.draft[name].saves.slice(0, -1);
  }
  return [...words, ...(Object.keys(earlier).length ? [JSON.stringify(earlier)] : [])].join(" ");
}

function line(row) {
  const flag = markedAnswer(row) === row.merged.answer ? "" : bar.dataset.changed + "\n";
  const answer = flag + (row.form.querySelector("blockquote")?.textContent ?? "");
  const { student, day, worth } = row.form.dataset;
  const points = plain("points", typed(row, "points"));
  return [student, day, answer, points, worth, typed(row, "comment"), version(row)].map(cell).join(",");
}

function save() {
  const wrong = rows.find((row) => !isValid(row) || row.state === "conflict");
  if (wrong) {
    wrong.form.closest("details").open = true;
    return input(wrong, "points").focus();
  }
  for (const row of rows.filter((row) => row.state === "typed")) {
    for (const name of FIELDS.filter((name) => stateOf(row, name) === "typed")) {
      row.draft[name].saves.push(name === "points" ? plain(name, typed(row, name)) : typed(row, name));
    }
    keep(row);
    showRow(row);
  }
  showBar();
  const text = ["\ufeff" + bar.dataset.columns, ...rows.map(line), ""].join("\r\n");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = "written.csv";
  link.click();
}

function edit(row, target) {
  const name = target.name === "stands" ? "points" : target.name;
  // Start a new entry for a merged field, so that this edit replaces the merged value.
  if (stateOf(row, name) === "merged") row.draft[name] = newEntry(row, name, "");
  row.draft[name].value = input(row, name).value;
  if (name === "points") row.draft.answer = target.name === "points" || target.checked ? row.merged.answer : "";
}

function choose(row, keepsOwn) {
  for (const name of FIELDS.filter((name) => stateOf(row, name) === "conflict")) {
    if (keepsOwn) row.draft[name] = newEntry(row, name, typed(row, name));
    else delete row.draft[name];
    input(row, name).value = typed(row, name);
  }
}

// The marker's position: the open sections, the first answer on the screen, and its distance from the top.
const PLACE = JSON.stringify(["nightrun-place", location.pathname]);
const sections = [...document.querySelectorAll("details[id]")];

function keepPlace() {
  const top = (row) => row.form.getBoundingClientRect().top;
  const row = rows.find((row) => row.form.closest("details").open && top(row) >= 0 && top(row) < innerHeight);
  const open = sections.filter((section) => section.open).map((section) => section.id);
  localStorage.setItem(PLACE, JSON.stringify({ open, key: row?.key, top: row && top(row), y: scrollY }));
}

function restorePlace() {
  const place = JSON.parse(localStorage.getItem(PLACE));
  const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
  if (!place || (location.hash && !isReload)) return;
  history.scrollRestoration = "manual";
  for (const section of sections) section.open = place.open.includes(section.id);
  const row = rows.find((row) => row.key === place.key);
  scrollTo(0, row ? scrollY + row.form.getBoundingClientRect().top - place.top : place.y);
}

withStorage(moveRenamedDrafts);
for (const row of rows) {
  withStorage(() => restore(row) && keep(row));
  showRow(row);
  const after = (change) => (event) => {
    change(event.target);
    keep(row);
    showRow(row);
    showBar();
  };
  row.form.addEventListener("input", after((target) => edit(row, target)));
  row.form.querySelectorAll(".choice button").forEach((button) => {
    button.addEventListener("click", after(() => choose(row, button.name === "mine")));
  });
}
// Two tabs share the drafts, so that a sheet saved in one tab includes the marks typed in the other tab.
addEventListener("storage", (event) => {
  for (const row of rows.filter((row) => row.key === event.key)) {
    restore(row);
    showRow(row);
  }
  showBar();
});
addEventListener("pagehide", () => withStorage(keepPlace));
bar.querySelector("button").addEventListener("click", save);
bar.hidden = false;
showBar();
withStorage(restorePlace);
