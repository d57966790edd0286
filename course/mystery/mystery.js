const byId = (id) => document.getElementById(id);
const reader = logReader(byId("log"), data.items);
let answered = null; // the answers with which the night was last run again

function view(name) {
  for (const section of document.querySelectorAll("body > section")) section.hidden = section.id !== name;
  for (const tab of document.querySelectorAll("nav button")) tab.setAttribute("aria-current", tab.dataset.view === name);
}

function reveal(id) {
  byId(id).hidden = false;
  byId(id).focus({ preventScroll: true });
  byId("answer").scrollTop = byId(id).offsetTop - 60;
}

function heading(text, scope) {
  return Object.assign(element("th", "", text), { scope });
}

function resultRows(rerun) {
  return data.morning.map(([name, value], at) => {
    const now = rerun?.morning[at][1];
    const after = rerun ? [element("td", now === value ? "" : "changed", now)] : [];
    return element("tr", "", heading(name, "row"), element("td", "", value), after);
  });
}

function answers() {
  const picked = (name) => document.querySelector(`[name=${name}]:checked`)?.value;
  const given = [byId("step").value, picked("cause"), picked("repair")];
  return given.every(Boolean) ? given.map(Number) : null;
}

const optionText = (name, at) => document.getElementsByName(name)[at].parentElement.textContent;
const plain = (words) => words.replaceAll("`", "");

function mark(right, question, words) {
  return element("li", "", element("b", right ? "good" : "bad", `${right ? "✓" : "✗"} ${question}. `), words);
}

for (const button of document.querySelectorAll("[data-view]")) {
  button.onclick = () => {
    view(button.dataset.view);
    if (!button.closest("nav")) byId(button.dataset.view).focus({ preventScroll: true });
  };
}

// Returns the answers chosen so far, in the work file's format. The options are numbered from 1.
function chosen() {
  const place = (name) => [...document.getElementsByName(name)].findIndex((option) => option.checked) + 1;
  const all = { step: Number(byId("step").value), cause: place("cause"), repair: place("repair") };
  return Object.fromEntries(Object.entries(all).filter(([, number]) => number));
}

function showChosen() {
  byId("run").disabled = !answers();
  byId("missing").hidden = Boolean(answers());
  byId("result").hidden = byId("explanation").hidden = true;
}

// Restores the answers that the site stored. The site passes them in an attribute of this page's frame.
function restoreChosen() {
  const [kept, before] = [JSON.parse(frameElement.dataset.answers ?? "{}")[data.seed], JSON.stringify(chosen())];
  if (!kept) return;
  byId("step").value = kept.step ?? "";
  for (const name of ["cause", "repair"]) {
    document.getElementsByName(name).forEach((option, at) => (option.checked = at + 1 === kept[name]));
  }
  if (JSON.stringify(chosen()) !== before) showChosen();
}

byId("answer").onchange = () => {
  showChosen();
  window.frameElement?.dispatchEvent(new CustomEvent("answered", { detail: { seed: data.seed, answers: chosen() } }));
};

byId("run").onclick = () => {
  answered = answers();
  const rerun = data.reruns[answered[2]];
  byId("tried").textContent = optionText("repair", answered[2]);
  const columns = element("tr", "", element("td"), heading(data.labels.before, "col"), heading(data.labels.after, "col"));
  byId("compared").replaceChildren(columns, ...resultRows(rerun));
  Object.assign(byId("verdict"), { textContent: rerun.verdict, className: rerun.cured ? "good" : "bad" });
  byId("explain").textContent = byId("explain").dataset[rerun.cured ? "cured" : "uncured"];
  logReader(byId("rerun"), rerun.items);
  document.querySelector("nav [data-view=rerun]").hidden = false;
  reveal("result");
};

byId("explain").onclick = () => {
  const [step, cause, repair] = answered;
  byId("marks").replaceChildren(
    mark(data.accepted.includes(step), data.labels.step, data.stepVerdicts[step]),
    mark(cause === data.cause, data.labels.cause, plain(data.causeVerdicts[cause])),
    mark(repair === data.repair, data.labels.repair, plain(data.repairVerdicts[repair])),
  );
  reveal("explanation");
};

byId("look").onclick = () => {
  view("log");
  reader.goTo(data.step);
  byId("log").focus({ preventScroll: true });
};

// In a notebook or on the site, the frame's style says which theme the host has.
if (window.frameElement) {
  const follow = () => (document.documentElement.style.colorScheme = parent.getComputedStyle(frameElement).colorScheme);
  new MutationObserver(follow).observe(parent.document.body, { attributes: true });
  follow();
  new MutationObserver(restoreChosen).observe(frameElement, { attributeFilter: ["data-answers"] });
  restoreChosen();
}

document.documentElement.lang = data.language;
byId("found").append(...resultRows());
view("morning");
