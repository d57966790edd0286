// Fitting wide things to the page: tables become cards, and code wraps under its indent.
const CRAMPED = 150; // pixels: a sentence in a narrower column is hard to read
const WIDE = 880; // pixels: a window that holds a whole line of source

function fitTable(table) {
  delete table.dataset.stacked;
  const cells = [...table.querySelectorAll("td")];
  const cramped = (cell) => cell.textContent.length > 55 && cell.offsetWidth < CRAMPED;
  if (!table.offsetWidth || (table.offsetWidth <= table.parentElement.clientWidth + 1 && !cells.some(cramped))) return;
  const headings = [...table.querySelectorAll("th")].map((heading) => heading.textContent);
  for (const cell of cells) {
    cell.dataset.label = headings[cell.cellIndex] ?? "";
    cell.toggleAttribute("data-blank", !cell.textContent.trim() && !cell.querySelector("[style], svg"));
    // A bare number says nothing without its column's heading.
    cell.toggleAttribute("data-heading", cell.cellIndex === 0 && /\p{L}/u.test(cell.textContent));
  }
  table.dataset.stacked = "";
}

// Whether a line of a docstring only carries on a sentence that had filled the line before.
function continues(before, line) {
  const isProse = (each) => each.lastElementChild?.matches(".sd") && !/\S {2}/.test(each.textContent);
  const [word] = line.textContent.trim().split(" ");
  const filled = before.textContent.length + word.length > 94;
  return filled && isProse(before) && isProse(line) && !/^(|-|\d+\.|""")$/.test(word);
}

function wrapLines(code) {
  if (code.querySelector(".site-line")) return;
  // The highlighter closes its tags at the end of each line.
  const texts = code.innerHTML.replace(/\n$/, "").split("\n");
  code.innerHTML = texts.map((text) => `<span class="site-line">${text}</span>`).join("\n");
  const lines = [...code.children];
  for (const line of lines) line.style.setProperty("--hang", `${line.textContent.search(/\S|$/) + 2}ch`);
  if (innerWidth >= WIDE) return;
  // Text that is wrapped twice is ragged, so a docstring's paragraphs are joined and wrapped once.
  for (const line of lines.filter((line, at) => at && continues(lines[at - 1], line))) {
    line.previousElementSibling.lastElementChild.append(` ${line.textContent.trim()}`);
    line.previousSibling.remove();
    line.remove();
  }
}

export function fit(part) {
  part.querySelectorAll("table").forEach(fitTable);
  part.querySelectorAll("pre.nr-code, .highlight code").forEach(wrapLines);
}

const page = document.querySelector(".md-content__inner");
let width;
new ResizeObserver(() => {
  if (width === page.clientWidth) return;
  width = page.clientWidth;
  requestAnimationFrame(() => fit(page));
}).observe(page);
page.addEventListener("toggle", ({ target }) => fit(target), true);
