// The history of each answer and explanation. Nothing is ever removed from it, and each text is stored once.
//
// It is in IndexedDB, since it could fill local storage. But IndexedDB is slow enough to lose a write when
// the page is left. So new versions first go to local storage, and wait there until IndexedDB has them.
import { entries, write } from "./storage.js";

export const WAITING = "versions"; // their kind in local storage
const TABLE = "versions";
let moving = Promise.resolve();
let persistenceRequested = false;

// Two texts are the same version if they differ only in line endings, or in the space at their end.
export function normalise(text) {
  let end = text.length;
  while (end && " \t\r\n".includes(text[end - 1])) end--;
  return text.slice(0, end).replaceAll("\r\n", "\n");
}

export const isSame = (one, other) => one !== null && other !== null && normalise(one) === normalise(other);

// Returns the number of the version with this text, counting from 1, or null.
export const numberOf = (text, versions) => versions.findIndex((version) => isSame(version.text, text)) + 1 || null;

// `kind` is "answer" or "explanation", and a version is {text, time, origin}.
export function addVersions(slug, kind, versions) {
  const written = unseen(versions, ownedBy(slug, kind, waitingVersions())).filter(({ text }) => normalise(text));
  if (written.length) {
    const latest = parseInt(entries(WAITING).at(-1)?.[0] ?? 0); // the names keep their order even if the clock goes back
    write(WAITING, `${Math.max(Date.now(), latest + 1)}-${Math.random()}`, JSON.stringify(written.map((version) => ({ slug, kind, ...version }))));
    requestPersistence();
  }
  moving = moving.then(moveWaiting);
}

// Returns the versions of one text, the oldest first.
export async function versionsOf(slug, kind) {
  const all = await allVersions([slug, kind]);
  return unseen(ownedBy(slug, kind, all), []).map(({ text, time, origin }) => ({ text, time, origin }));
}

export async function slugsWithVersions() {
  return new Set((await allVersions()).map(({ slug }) => slug));
}

// Asks the browser not to delete this site's data when it needs room, or after a time with no visit.
export function requestPersistence() {
  if (!persistenceRequested) navigator.storage?.persist?.().catch(() => {});
  persistenceRequested = true;
}

const waitingVersions = () => entries(WAITING).flatMap(([, batch]) => JSON.parse(batch));
const ownedBy = (slug, kind, versions) => versions.filter((each) => each.slug === slug && each.kind === kind);

async function allVersions(owner) {
  await moving;
  const waiting = waitingVersions(); // first, since another tab may move them
  const stored = await transact("readonly", (table) => table.index("owner").getAll(owner)).catch(() => []);
  return [...stored, ...waiting];
}

function unseen(versions, earlier) {
  const seen = new Set(earlier.map(({ text }) => normalise(text)));
  return versions.filter(({ text }) => !seen.has(normalise(text)) && seen.add(normalise(text)));
}

async function moveWaiting() {
  try {
    for (const [name, batch] of entries(WAITING)) {
      const versions = JSON.parse(batch);
      await transact("readwrite", (table) => {
        const earlier = table.index("owner").getAll([versions[0].slug, versions[0].kind]);
        earlier.addEventListener("success", () => unseen(versions, earlier.result).forEach((each) => table.add(each)));
        return earlier;
      });
      write(WAITING, name, null);
    }
  } catch {
    // IndexedDB is full or blocked, so the versions stay in local storage.
  }
}

// Runs `act` in one transaction, and returns the result of the request that it returns.
function transact(mode, act) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("nightrun", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore(TABLE, { autoIncrement: true }).createIndex("owner", ["slug", "kind"]);
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      try {
        const transaction = opening.result.transaction(TABLE, mode, { durability: "strict" });
        const request = act(transaction.objectStore(TABLE));
        transaction.oncomplete = () => resolve(request.result);
        transaction.onabort = () => reject(transaction.error);
      } catch (error) {
        reject(error);
      }
      opening.result.close(); // once the transaction has ended
    };
  });
}
