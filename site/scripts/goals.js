// The goals' tick boxes, and the progress through the week and the challenges.
import { isRefused, read, watch, write } from "./storage.js";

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
    day.querySelector("[data-count]")?.replaceChildren(`${done} of ${goals.length} goals`);
    const isPassed = day.toggleAttribute("data-passed", hasPassed(day.dataset.day));
    day.querySelector("[data-count]")?.prepend(isPassed ? "✓ passed, " : "");
    if (day.ariaLabel) day.ariaLabel = `Day ${day.textContent}${isPassed ? ", passed" : ""}`;
    passed += isPassed;
    ticked += done;
    total += goals.length;
  }
  const caveat = isRefused("goals") ? ". This browser will not remember which goals you ticked." : "";
  const exercises = passed ? `${passed} of ${days.length} exercises passed, and ` : "";
  document.querySelector("[data-week]")?.replaceChildren(`${exercises}${ticked} of ${total} goals this week${caveat}`);
}

document.addEventListener("change", ({ target }) => {
  if (target.dataset.goal) write("goals", target.dataset.goal, target.checked ? "ticked" : null);
});
watch(draw);
