// The lesson's notebook, with what the reader wrote in the page.

// `written` maps a cell's id to its new text.
export async function downloadNotebook(address, written) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${address} answered ${response.status}`);
  const notebook = await response.json();
  for (const cell of notebook.cells) {
    if (written[cell.id]?.trim()) cell.source = written[cell.id].trimEnd().split(/(?<=\n)/);
  }
  const link = document.createElement("a");
  link.download = address.split("/").pop();
  link.href = URL.createObjectURL(new Blob([`${JSON.stringify(notebook, null, 1)}\n`], { type: "application/x-ipynb+json" }));
  link.click();
}
