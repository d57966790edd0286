// The goals' tick boxes, and the progress through the week and the challenges.
import { isRefused, read, watch, write } from "./storage.js";
import { translate } from "./translate.js";

const isTicked = (goal) => read("goals", goal) !== null;
const hasPassed = (slug) => read("passed", slug) !== null;

function draw() {
  for (const box of document.querySelectorAll("[data-goal]")) box.checked = isTicked(box.dataset.goal);
  for (const mark of document.querySelectorAll("[data-challenge]")) mark.hidden = !hasPassed(mark.dataset.challenge);
  let ticked = 0;
  let total = 0;
  let passed = 0;
  const days = document.querySelectorAll("[data-day]");
  for (const day of days) {
    const goals = Array.from({ length: day.dataset.goals }, (_, at) => `${day.dataset.day}/${at + 1}`);
    const done = goals.filter(isTicked).length;
    day.style.setProperty("--done", `${(100 * done) / goals.length}%`);
    const isPassed = day.toggleAttribute("data-passed", hasPassed(day.dataset.day));
    const values = { done, total: goals.length, day: day.textContent };
    const count = isPassed ? translate("✓ passed, {done} of {total} goals", values) : translate("{done} of {total} goals", values);
    day.querySelector("[data-count]")?.replaceChildren(count);
    if (day.ariaLabel) day.ariaLabel = isPassed ? translate("Day {day}, passed", values) : translate("Day {day}", values);
    passed += isPassed;
    ticked += done;
    total += goals.length;
  }
  const values = { passed, days: days.length, ticked, total };
  const progress = passed
    ? translate("{passed} of {days} exercises passed, and {ticked} of {total} goals this week", values)
    : translate("{ticked} of {total} goals this week", values);
  const said = isRefused("goals") ? translate("{progress}. This browser will not remember which goals you ticked.", { progress }) : progress;
  document.querySelector("[data-week]")?.replaceChildren(said);
}

document.addEventListener("change", ({ target }) => {
  if (target.dataset.goal) write("goals", target.dataset.goal, target.checked ? "ticked" : null);
});
watch(draw);
