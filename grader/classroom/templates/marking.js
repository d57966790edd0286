"use strict";
// Keeps what the marker types in this browser, and saves it as written.csv.
const forms = [...document.querySelectorAll(".marking")];
const bar = document.getElementById("save");
const field = (form, name) => form.querySelector(`[name=${name}]`);
const flag = (form) => form.querySelector(".changed");
const keyOf = (form) => JSON.stringify(["nightrun-mark", location.pathname, form.dataset.student, form.dataset.day]);
// The mark that the page came with. Once that changes, it is newer than any draft.
const served = (form) => JSON.stringify(["points", "comment"].map((name) => field(form, name).defaultValue));
const typed = (form) => field(form, "points").value.trim().replace(",", ".");
let keepsDrafts = true;

function isValid(form) {
  const points = typed(form);
  return points === "" || (/^(\d+\.?\d*|\.\d+)$/.test(points) && Number(points) <= Number(form.dataset.worth));
}

function restore(form) {
  const draft = JSON.parse(localStorage.getItem(keyOf(form)));
  if (!draft) return;
  if (draft.served !== served(form)) return localStorage.removeItem(keyOf(form));
  field(form, "points").value = draft.points;
  field(form, "comment").value = draft.comment;
  const same = draft.answer === form.dataset.answer;
  if (!same && draft.points) flag(form).hidden = false;
  field(form, "stands").checked = same && draft.stands;
}

function keep(form) {
  const stands = field(form, "stands").checked;
  const draft = {
    points: field(form, "points").value, comment: field(form, "comment").value, stands,
    answer: flag(form).hidden || stands ? form.dataset.answer : "", served: served(form),
  };
  localStorage.setItem(keyOf(form), JSON.stringify(draft));
}

function withStorage(action) {
  try { action(); } catch { keepsDrafts = false; }
}

function show() {
  const wrong = forms.filter((form) => !isValid(form));
  for (const form of forms) {
    field(form, "points").setAttribute("aria-invalid", !isValid(form));
    form.querySelector(".range").hidden = isValid(form);
  }
  const written = forms.filter((form) => form.dataset.answer);
  const marked = written.filter((form) => typed(form) && isValid(form));
  bar.querySelector("[role=status]").textContent = `${marked.length} of ${written.length} marked.`
    + (wrong.length ? ` ${wrong.length} out of range.` : "")
    + (keepsDrafts ? "" : " This browser will not keep them: save before you leave.");
  return wrong;
}

// As `inert` in tables.py: no cell may start a formula.
const cell = (text) => `"${text.replace(/(^|[;\t\n])(?=[ "]*[-=+@－＝＋＠])/g, "$1'").replaceAll('"', '""')}"`;

function row(form) {
  const doubted = !flag(form).hidden && !field(form, "stands").checked;
  const answer = (doubted ? bar.dataset.changed + "\n" : "") + (form.querySelector("blockquote")?.textContent ?? "");
  const { student, day, worth } = form.dataset;
  return [student, day, answer, typed(form), worth, field(form, "comment").value].map(cell).join(",");
}

function save() {
  const [wrong] = show();
  if (wrong) {
    wrong.closest("details").open = true;
    return field(wrong, "points").focus();
  }
  const text = ["\ufeff" + bar.dataset.columns, ...forms.map(row), ""].join("\r\n");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = "written.csv";
  link.click();
}

for (const form of forms) {
  withStorage(() => restore(form));
  form.addEventListener("input", (event) => {
    if (event.target.name === "points") field(form, "stands").checked = true;
    withStorage(() => keep(form));
    show();
  });
}
// Two tabs share the drafts, so that neither saves a sheet without the other's.
addEventListener("storage", () => { forms.forEach(restore); show(); });
bar.querySelector("button").addEventListener("click", save);
bar.hidden = false;
show();
