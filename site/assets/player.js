// Replays and widgets. Every view was drawn at build time; course/site/frames.py describes the file.
import { fit } from "./narrow.js";

function unpack({ lines, frames }, positions) {
  const spans = frames[positions.join(",")];
  let html = "";
  for (let at = 0; at < spans.length; at += 2) html += lines.slice(spans[at], spans[at] + spans[at + 1]).join("");
  return html;
}

function position(control) {
  if (control.type === "checkbox") return Number(control.checked);
  return control.type === "range" ? Number(control.value) : control.selectedIndex;
}

async function load(address) {
  const response = await fetch(address);
  const data = await response.json();
  if (data.version !== 1) throw new Error(`${address} has an unknown version`);
  return data;
}

function connect(player) {
  const form = player.querySelector("form");
  const controls = [...form.querySelectorAll("[data-control]")];
  const frame = player.querySelector(".site-frame");
  const problem = player.querySelector("[role=alert]");
  let loading;

  async function draw() {
    const data = await (loading ??= load(player.dataset.frames)).catch(() => (loading = null));
    problem.hidden = Boolean(data);
    if (!data) return;
    if (data.kind === "replay") {
      // Runs differ in length. Lowering a slider's maximum brings its value within it.
      const [run, step] = controls;
      step.max = Object.keys(data.frames).filter((key) => key.startsWith(`${position(run)},`)).length - 1;
    }
    for (const slider of form.querySelectorAll(".site-slider")) {
      const input = slider.querySelector("input");
      const value = JSON.parse(slider.dataset.values)[input.value];
      slider.querySelector("output").value = value;
      input.setAttribute("aria-valuetext", value);
    }
    frame.innerHTML = unpack(data, controls.map(position));
    fit(frame);
  }

  form.addEventListener("input", draw);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("click", ({ target }) => {
    if (!target.dataset.move) return;
    const input = target.parentElement.querySelector("input");
    input.value = Number(input.value) + Number(target.dataset.move);
    draw();
  });
  // Fetch as the player comes into view, so that its first move is at once and its slider's length is right.
  new IntersectionObserver((entries, observer) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    draw();
  }).observe(player);
}

document.querySelectorAll(".site-player").forEach(connect);
