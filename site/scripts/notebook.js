// A lesson's notebook: writing the reader's work into it, and reading that work from it.
import { isSame } from "./history.js";
import { asCell, Refusal } from "./work-file.js";
import { now } from "./writing.js";

const CELLS = { answer: "answer", explanation: "explain" }; // the id of the cell that holds each kind of text

async function fetchNotebook(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${address} answered ${response.status}`);
  return response.json();
}

export function downloadJson(name, content, type) {
  const link = document.createElement("a");
  link.download = name;
  link.href = URL.createObjectURL(new Blob([`${JSON.stringify(content, null, 1)}\n`], { type }));
  link.click();
}

export async function downloadNotebook(address, marker, answer, explanation) {
  const notebook = await fetchNotebook(address);
  const written = { [CELLS.answer]: asCell(answer, marker), [CELLS.explanation]: explanation };
  for (const cell of notebook.cells) {
    if (written[cell.id]?.trim()) cell.source = written[cell.id].trimEnd().split(/(?<=\n)/);
  }
  downloadJson(address.split("/").pop(), notebook, "application/x-ipynb+json");
}

// Returns a notebook's work as the labs of a work file. `folder` is the address of the site's own notebooks.
// `placeholders` has the text of an untouched written answer in each language.
export async function labsInNotebook(notebook, slugs, folder, placeholders) {
  const cellOf = ({ cells }, id) => cells.find((cell) => (cell?.metadata?.nbgrader?.grade_id ?? cell?.id) === id);
  const textOf = (document, id) => [cellOf(document, id)?.source ?? ""].flat().join("");
  const name = /open_lab\(["']([\w/-]+)["']\)/.exec(textOf(notebook, "setup"))?.[1];
  const slug = slugs.find((each) => `/${each}`.endsWith(`/${name}`));
  if (!slug || !textOf(notebook, CELLS.answer)) throw new Refusal("notebook");
  const untouched = await fetchNotebook(`${folder}${slug}.ipynb`);
  const lab = {};
  for (const [kind, id] of Object.entries(CELLS)) {
    const text = textOf(notebook, id);
    const supplied = [textOf(untouched, id), String(cellOf(notebook, id)?.metadata?.nightrun?.given ?? ""), ...placeholders];
    if (text.trim() && !supplied.some((each) => isSame(text, each))) lab[kind] = { versions: [{ text, time: now(), origin: "saved" }], current: 1 };
  }
  return { [slug]: lab };
}
