// An answer or an explanation, as the reader writes it. Before a text is replaced, it is added to the history.
import { addVersions, requestPersistence, isSame, versionsOf, WAITING } from "./history.js";
import { isRefused, read, readShared, watch, write } from "./storage.js";

export const now = () => new Date().toISOString().replace(/\.\d+Z$/, "Z");
export const isAnyRefused = () => isRefused("answer", "explanation", WAITING);

export class Writing {
  #slug;
  #kind;
  #blank;
  #shown; // the text on this tab's screen
  #typedHere = false;
  #lastShared; // what local storage held when this tab last looked

  // `blank` is the text before the reader has written any. It is never a version.
  constructor(slug, kind, blank = "") {
    [this.#slug, this.#kind, this.#blank] = [slug, kind, blank];
    this.#shown = this.text;
    this.#lastShared = readShared(kind, slug);
  }

  get text() {
    return read(this.#kind, this.#slug) ?? this.#blank;
  }

  get passed() {
    return this.#kind === "answer" ? read("passed", this.#slug) : null;
  }

  versions() {
    return versionsOf(this.#slug, this.#kind);
  }

  // Adds a text to the history.
  keep(text, origin = "saved", time = now()) {
    if (text !== null && !isSame(text, this.#blank)) addVersions(this.#slug, this.#kind, [{ text, time, origin }]);
  }

  // Adds all that local storage holds to the history. Release d98a36f had no history, so this migrates its data.
  keepStored() {
    for (const kind of this.#kind === "answer" ? ["passed", "replaced"] : []) this.keep(read(kind, this.#slug), "earlier", null);
    this.keep(this.text);
    if (read(this.#kind, this.#slug) === this.#blank) this.#store(this.#blank);
  }

  // Stores an edit. One that removes much of the text, such as typing over all of it, keeps the old text too.
  edit(text) {
    if (text === this.#shown) return;
    if (removesMuch(this.#shown, text)) this.keep(this.#shown);
    this.#typedHere = true;
    this.#store((this.#shown = text));
    requestPersistence();
  }

  replace(text) {
    this.keep(this.text);
    this.#store(text);
  }

  // Calls `show` with the text whenever something other than typing here has changed it.
  follow(show) {
    watch(() => {
      if (this.text === this.#shown) return;
      if (this.#typedHere) this.keep(this.#shown);
      [this.#shown, this.#typedHere, this.#lastShared] = [this.text, false, readShared(this.#kind, this.#slug)];
      show(this.#shown);
    });
  }

  // The blank text is stored as no value, so that a page without the blank text can see that nothing was written.
  #store(text) {
    const shared = readShared(this.#kind, this.#slug);
    if (shared !== this.#lastShared) this.keep(shared); // another tab wrote it, and this one has not shown it
    write(this.#kind, this.#slug, text === this.#blank ? null : text);
    this.#lastShared = readShared(this.#kind, this.#slug);
  }
}

function removesMuch(before, after) {
  const shorter = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shorter && before[start] === after[start]) start++;
  while (start + end < shorter && before.at(-1 - end) === after.at(-1 - end)) end++;
  const removed = before.length - start - end;
  return removed > Math.min(200, Math.max(10, before.length / 2));
}
