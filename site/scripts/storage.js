// The reader's small values, in local storage. Nothing is sent anywhere. docs/site.md lists the kinds.
// Each value has a key of its own, so that two tabs cannot undo each other.

const VERSION = 1;
const unsaved = new Map(); // by key, what the browser refused to store. It lasts until the page is left
const changes = new EventTarget();

const keyOf = (kind, name) => `nightrun/${kind}/${VERSION}/${name}`;

// Returns the value as other tabs see it, or null.
export function readShared(kind, name) {
  try {
    return localStorage.getItem(keyOf(kind, name));
  } catch {
    return null; // storage is blocked
  }
}

export function read(kind, name) {
  const key = keyOf(kind, name);
  return unsaved.has(key) ? unsaved.get(key) : readShared(kind, name);
}

// Stores a string, or removes the value if it is null.
export function write(kind, name, value) {
  const key = keyOf(kind, name);
  try {
    if (value === null) localStorage.removeItem(key);
    else localStorage.setItem(key, value);
    unsaved.delete(key);
  } catch {
    if (value === null) unsaved.delete(key);
    else unsaved.set(key, value);
  }
  queueMicrotask(() => changes.dispatchEvent(new Event("change")));
}

// Returns every [name, value] of one kind, in order of name.
export function entries(kind) {
  const keys = new Set(unsaved.keys());
  try {
    for (const key of Object.keys(localStorage)) keys.add(key);
  } catch {
    // storage is blocked
  }
  const prefix = keyOf(kind, "");
  const names = [...keys].filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
  return names.sort().map((name) => [name, read(kind, name)]).filter(([, value]) => value !== null);
}

// Whether the browser has refused a value of one of these kinds.
export function isRefused(...kinds) {
  return [...unsaved.keys()].some((key) => kinds.includes(key.split("/")[1]));
}

// Calls `listener` now, and whenever this tab or another may have changed a value.
export function watch(listener) {
  changes.addEventListener("change", listener);
  addEventListener("storage", listener);
  addEventListener("pageshow", listener);
  listener();
}
