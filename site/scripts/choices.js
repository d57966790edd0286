// Keeps what the reader chose in a lesson's quiz and mystery. Both count their options from 1.
import { entries, read, watch, write } from "./storage.js";

const slug = document.querySelector("[data-lab]").dataset.lab;

document.querySelectorAll(".site-quiz fieldset").forEach((question, at) => {
  const [name, options] = [`${slug}/${at + 1}`, [...question.querySelectorAll("input")]];
  question.addEventListener("change", ({ target }) => write("quiz", name, String(options.indexOf(target) + 1)));
  watch(() => options.forEach((option, place) => (option.checked = read("quiz", name) === String(place + 1))));
});

// course/mystery/mystery.js runs inside the frame. It sends the "answered" event and reads `data-answers`.
for (const frame of document.querySelectorAll("iframe.nr-mystery")) {
  frame.addEventListener("answered", ({ detail }) => write("mystery", `${slug}/${detail.seed}`, JSON.stringify(detail.answers)));
  watch(() => {
    const here = entries("mystery").filter(([name]) => name.startsWith(`${slug}/`));
    frame.dataset.answers = JSON.stringify(Object.fromEntries(here.map(([name, answers]) => [name.split("/").pop(), JSON.parse(answers)])));
  });
}
