// The goals' tick boxes and the week's progress. Ticks are kept in this browser and sent nowhere.
// Each has a key of its own, under the format's version, so that two tabs cannot undo each other.
const PREFIX = "nightrun/goals/1/";
const PASSED = "nightrun/passed/1/"; // written by the editor
const unsaved = new Map(); // where storage is refused, ticks last until the page is left

function isStored(key) {
  try {
    return localStorage.getItem(key) !== null;
  } catch {
    return false;
  }
}

function isTicked(goal) {
  return unsaved.get(goal) ?? isStored(PREFIX + goal);
}

function save(goal, ticked) {
  try {
    if (ticked) localStorage.setItem(PREFIX + goal, "ticked");
    else localStorage.removeItem(PREFIX + goal);
  } catch {
    unsaved.set(goal, ticked);
  }
}

function draw() {
  for (const box of document.querySelectorAll("[data-goal]")) box.checked = isTicked(box.dataset.goal);
  let ticked = 0;
  let total = 0;
  let passed = 0;
  const days = document.querySelectorAll("[data-day]");
  for (const day of days) {
    const goals = Array.from({ length: day.dataset.goals }, (_, at) => `${day.dataset.day}/${at + 1}`);
    const done = goals.filter(isTicked).length;
    day.style.setProperty("--done", `${(100 * done) / goals.length}%`);
    day.querySelector("[data-count]")?.replaceChildren(`${done} of ${goals.length}`);
    const isPassed = day.toggleAttribute("data-passed", isStored(PASSED + day.dataset.day));
    day.querySelector("[data-count]")?.prepend(isPassed ? "✓ passed, " : "");
    if (day.ariaLabel) day.ariaLabel = `Day ${day.textContent}${isPassed ? ", passed" : ""}`;
    passed += isPassed;
    ticked += done;
    total += goals.length;
  }
  const caveat = unsaved.size ? ". This browser will not remember them." : "";
  const exercises = passed ? `${passed} of ${days.length} exercises passed, and ` : "";
  document.querySelector("[data-week]")?.replaceChildren(`${exercises}${ticked} of ${total} goals this week${caveat}`);
}

document.addEventListener("change", ({ target }) => {
  if (!target.dataset.goal) return;
  save(target.dataset.goal, target.checked);
  draw();
});
addEventListener("storage", draw);
addEventListener("pageshow", draw);
addEventListener("nightrun-passed", draw);
draw();
