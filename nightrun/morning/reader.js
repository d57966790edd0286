"use strict";

// Strings become text nodes, so nothing in a log is ever read as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat()) made.append(child);
  return made;
}

// Each line with its sign: " " if both texts have it, "-" if only the first, "+" if only the second.
// The nth copy of a line is paired with its nth copy, and the longest run of pairs in order is kept.
// That takes n log n, where the usual table would not fit a real model's context.
function difference(before, after) {
  const [old, now] = [before.split("\n"), after.split("\n")];
  const places = new Map();
  for (let at = old.length - 1; at >= 0; at--) {
    if (!places.has(old[at])) places.set(old[at], []);
    places.get(old[at]).push(at);
  }
  const ends = [];
  now.forEach((line, to) => {
    const from = places.get(line)?.pop();
    if (from === undefined) return;
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ends[middle].from < from) low = middle + 1;
      else high = middle;
    }
    ends[low] = { from, to, previous: ends[low - 1] };
  });
  const pairs = [{ from: old.length, to: now.length }];
  for (let pair = ends.at(-1); pair; pair = pair.previous) pairs.push(pair);
  const lines = [];
  let [from, to] = [0, 0];
  for (const pair of pairs.reverse()) {
    while (from < pair.from && old[from] === now[to] && to < pair.to) lines.push([" ", old[from++]]), to++;
    while (from < pair.from) lines.push(["-", old[from++]]);
    while (to < pair.to) lines.push(["+", now[to++]]);
    if (to < now.length) lines.push([" ", now[to]]);
    from++, to++;
  }
  return lines;
}

// A text of a packed log. It is joined only to be shown, since all the contexts together would not fit in memory.
class PackedText {
  constructor(batch, numbers) {
    Object.assign(this, { batch, numbers });
  }

  toString() {
    return this.numbers.map((number) => this.batch.lines[number]).join("\n");
  }

  // Each line of the batch is searched once, however many texts hold it.
  hits(pattern) {
    const { batch } = this;
    if (batch.pattern !== pattern) Object.assign(batch, { pattern, hits: batch.lines.map((line) => hitsIn(line, pattern)) });
    return this.numbers.reduce((sum, number) => sum + batch.hits[number], 0);
  }
}

function hitsIn(text, pattern) {
  if (!pattern || !text) return 0;
  return text instanceof PackedText ? text.hits(pattern) : (text.match(pattern)?.length ?? 0);
}

function inflate(data) {
  const binary = atob(data);
  const bytes = new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

// The items of a log that packing.py packed. A text that was left out is null.
async function unpack({ headlines, batches }) {
  const items = await inflate(headlines);
  for (const layers of batches) {
    const batch = { lines: [] };
    for (const { lines, texts } of await Promise.all(layers.map(inflate))) {
      batch.lines = batch.lines.concat(lines);
      for (const [event, place, distances] of texts) {
        let number = 0;
        items[event].parts[place][1] = new PackedText(batch, distances.map((distance) => (number += distance)));
      }
    }
  }
  return items;
}

// Fill `root` with a reader of `log`, which comes from `unpack`, or from `items` in reader.py.
function logReader(root, log) {
  const items = log.map((item, at) => ({ ...item, at }));
  root.replaceChildren(document.getElementById("reader").content.cloneNode(true));
  const [search, jump, compare, only, found, list, detail] = [
    "search", "jump", "compare", "only", "found", "events", "detail",
  ].map((name) => root.querySelector(`.${name}`));
  const steps = items.filter((item) => item.kind === "step");
  let chosen = steps[0] ?? items[0];
  let pattern = null;
  let matches = [];
  const folded = new Set(); // the titles of the parts that were closed, which stay so from step to step
  if (!chosen) return detail.append("The log is empty.");

  const rows = new Map(items.map((item) => {
    const row = element("div", `event ${["step", "window"].includes(item.kind) ? item.kind : ""}`);
    Object.assign(row, { id: `${root.id}-event-${item.at}`, title: item.text, onclick: () => choose(item) });
    row.setAttribute("role", "option");
    list.append(row);
    return [item, row];
  }));
  compare.append(new Option("nothing", ""), new Option("the previous step", "before"));
  steps.forEach((step, at) => compare.append(new Option(step.label, at)));

  function marked(text) {
    return pattern ? text.split(pattern).map((piece, at) => (at % 2 ? element("mark", "", piece) : piece)) : text;
  }

  function drawList() {
    const words = search.value;
    pattern = words ? new RegExp(`(${words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "gi") : null;
    matches = [];
    for (const [item, row] of rows) {
      const inParts = item.parts.reduce((sum, [, text]) => sum + hitsIn(text, pattern), 0);
      const hits = inParts || hitsIn(`${item.label} ${item.text}`, pattern);
      if (hits) matches.push(item);
      row.replaceChildren(hits ? element("mark", "", hits) : "", element("b", item.tone, item.label), ` ${item.text}`);
      row.hidden = Boolean(pattern) && only.checked && !hits;
    }
    found.hidden = !pattern;
    found.firstElementChild.textContent = `Found in ${matches.length} of ${items.length} events.`;
  }

  function part(title, stored, other) {
    const text = String(stored ?? `This text was left out of the page. To see it, run: nightrun log --step ${chosen.step}`);
    let aside = text.length > 200 ? `${text.length.toLocaleString("en")} characters` : "";
    let body = marked(text || "(empty)");
    if (stored === null) {
      body = element("span", "warn", text);
    } else if (other && other.parts[0][1] === null) {
      aside = `not compared, because the context of ${other.label} was left out of the page.`;
    } else if (other) {
      const lines = difference(String(other.parts[0][1]), text);
      const count = (wanted) => lines.filter(([sign]) => sign === wanted).length;
      aside = `compared with ${other.label}. Lines removed (-): ${count("-")}. Lines added (+): ${count("+")}.`;
      body = changedLines(lines);
    }
    const section = element("details", "", element("summary", "", `${title} `, element("small", "", aside)), element("pre", "", body));
    section.open = !folded.has(title);
    section.ontoggle = () => (section.open ? folded.delete(title) : folded.add(title));
    return section;
  }

  // A line is shown if it is near a change, or holds what is being searched for.
  function changedLines(lines) {
    const tags = { " ": "div", "-": "del", "+": "ins" };
    const shown = [];
    let skipped = 0;
    const gap = () => skipped && shown.push(element("div", "same", `⋮ ${skipped} unchanged ${skipped === 1 ? "line" : "lines"}`));
    lines.forEach(([sign, line], at) => {
      const near = lines.slice(Math.max(at - 2, 0), at + 3).some(([other]) => other !== " ");
      if (!near && !(pattern && line.match(pattern))) return skipped++;
      gap();
      skipped = 0;
      shown.push(element(tags[sign], "", `${sign} `, marked(line)));
    });
    gap();
    return shown;
  }

  function choose(item) {
    if (!item) return;
    rows.get(chosen).setAttribute("aria-selected", "false");
    chosen = item;
    const row = rows.get(item);
    row.setAttribute("aria-selected", "true");
    list.setAttribute("aria-activedescendant", row.id);
    // Not scrollIntoView, which would also move a page that this one is embedded in.
    list.scrollTop = Math.min(row.offsetTop, Math.max(list.scrollTop, row.offsetTop + row.offsetHeight - list.clientHeight));
    if (document.activeElement !== jump) jump.value = item.step;
    const isStep = item.kind === "step";
    const other = isStep && steps[compare.value === "before" ? steps.indexOf(item) - 1 : compare.value];
    const when = [isStep ? "" : `at step ${item.step}`, item.time ? new Date(item.time * 1000).toLocaleTimeString() : ""];
    detail.replaceChildren(
      element("h2", "", element("span", item.tone, item.label), ` ${item.text} `, element("small", "", when.filter(Boolean).join(", "))),
      element("div", isStep ? "parts step" : "parts", item.parts.map(([title, text], at) => part(title, text, !at && other))),
    );
  }

  const after = (among) => among.find((item) => item.at > chosen.at);
  const before = (among) => among.findLast((item) => item.at < chosen.at);

  // Scroll so that there is room below the step, where the events that it caused are listed.
  function goTo(step) {
    const item = steps.findLast((each) => each.step === step) ?? items.find((each) => each.step === step);
    if (!item) return;
    choose(item);
    list.scrollTop = rows.get(item).offsetTop - list.clientHeight / 3;
  }

  function showMatch(item) {
    choose(item);
    const mark = detail.querySelector("mark");
    if (mark) detail.scrollTop = mark.offsetTop - detail.clientHeight / 3;
  }

  search.oninput = only.onchange = () => (drawList(), showMatch(chosen));
  const nextMatch = () => showMatch(after(matches) ?? matches[0]);
  root.querySelector(".next").onclick = nextMatch;
  search.addEventListener("keydown", (event) => event.key === "Enter" && nextMatch());
  jump.oninput = () => goTo(jump.valueAsNumber);
  compare.onchange = () => choose(chosen);
  root.querySelector(".earlier").onclick = () => choose(before(steps));
  root.querySelector(".later").onclick = () => choose(after(steps));
  list.onkeydown = (event) => {
    const shown = items.filter((item) => !rows.get(item).hidden);
    const moves = {
      ArrowUp: before(shown), ArrowDown: after(shown), ArrowLeft: before(steps), ArrowRight: after(steps),
      Home: shown[0], End: shown.at(-1),
    };
    if (!(event.key in moves)) return;
    event.preventDefault();
    choose(moves[event.key]);
  };
  drawList();
  choose(chosen);
  return { goTo };
}
