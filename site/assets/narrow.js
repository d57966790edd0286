// Fitting wide things to the page: tables become cards, code wraps under its indent, figures can be enlarged.
const CRAMPED = 125; // pixels: a sentence in a narrower column is hard to read

function fitTable(table) {
  delete table.dataset.stacked;
  const cells = [...table.querySelectorAll("td")];
  const cramped = (cell) => cell.textContent.length > 55 && cell.offsetWidth < CRAMPED;
  if (!table.offsetWidth || (table.offsetWidth <= table.parentElement.clientWidth + 1 && !cells.some(cramped))) return;
  const headings = [...table.querySelectorAll("th")].map((heading) => heading.textContent);
  for (const cell of cells) {
    cell.dataset.label = headings[cell.cellIndex] ?? "";
    // A bare number says nothing without its column's heading.
    cell.toggleAttribute("data-heading", cell.cellIndex === 0 && /\p{L}/u.test(cell.textContent));
  }
  table.dataset.stacked = "";
}

function wrapLines(code) {
  if (code.querySelector(".site-line")) return;
  // The highlighter closes its tags at the end of each line.
  const lines = code.innerHTML.replace(/\n$/, "").split("\n");
  code.innerHTML = lines.map((line) => `<span class="site-line">${line}</span>`).join("\n");
  for (const line of code.children) line.style.setProperty("--hang", `${line.textContent.search(/\S|$/) + 2}ch`);
}

function offerEnlarging(figure) {
  if (figure.nextElementSibling?.matches(".site-enlarge")) return;
  const button = Object.assign(document.createElement("button"), { className: "site-enlarge", textContent: "Enlarge" });
  button.addEventListener("click", () => {
    button.textContent = figure.classList.toggle("site-enlarged") ? "Fit to the page" : "Enlarge";
  });
  figure.after(button);
}

export function fit(part) {
  part.querySelectorAll("table").forEach(fitTable);
  part.querySelectorAll("pre.nr-code, .language-python code, .language-sh code").forEach(wrapLines);
  part.querySelectorAll(".nr-figure").forEach(offerEnlarging);
}

const page = document.querySelector(".md-content__inner");
let width;
new ResizeObserver(() => {
  if (width === page.clientWidth) return;
  width = page.clientWidth;
  requestAnimationFrame(() => fit(page));
}).observe(page);
page.addEventListener("toggle", ({ target }) => fit(target), true);
