// The file of "Save my work" and "Load my work". `course export` and `course import` use the same format and rules.
import { addVersions, isSame, numberOf, slugsWithVersions } from "./history.js";
import { entries, read, write } from "./storage.js";
import { Writing } from "./writing.js";

const FORMAT = "nightrun-work";
const VERSION = 1;
const KINDS = ["answer", "explanation"];

// Its message is the name of a sentence in site/templates/work.html.
export class Refusal extends Error {
  constructor(sentence, detail = "") {
    super(sentence);
    this.detail = detail;
  }
}

// Returns all the work in this browser. An answer cell starts with `marker`, which the page does not show.
export async function exportWork(marker) {
  const labs = Object.create(null);
  const lab = (slug) => (labs[slug] ??= {});
  const slugs = await slugsWithVersions();
  for (const [slug] of [...KINDS, "passed", "replaced"].flatMap(entries)) slugs.add(slug);
  for (const slug of [...slugs].sort()) {
    for (const kind of KINDS) {
      const writing = new Writing(slug, kind);
      writing.keepStored();
      const [text, passed] = [writing.text, writing.passed];
      const versions = await writing.versions();
      if (!versions.length) continue;
      lab(slug)[kind] = { versions, current: numberOf(text, versions) };
      if (kind !== "answer") continue;
      lab(slug).answer.passed = numberOf(passed, versions);
      for (const version of versions) version.text = asCell(version.text, marker);
    }
  }
  const numbered = (kind) => entries(kind).map(([name, value]) => [...name.split(/\/(?=[^/]*$)/), value]);
  for (const [slug, count] of entries("hints")) lab(slug).hints = Number(count);
  for (const [slug, goal] of numbered("goals")) (lab(slug).goals ??= []).push(Number(goal));
  for (const [slug, question, option] of numbered("quiz")) (lab(slug).quiz ??= {})[question] = Number(option);
  for (const [slug, seed, answers] of numbered("mystery")) (lab(slug).mysteries ??= {})[seed] = JSON.parse(answers);
  return { format: FORMAT, version: VERSION, labs };
}

export const asCell = (answer, marker) => (answer.includes(marker) ? answer : `${marker}\n${answer}`);

// Returns the labs of a work file, or throws a Refusal that names the first thing that is wrong.
export function labsIn(work) {
  if (work?.format !== FORMAT) throw new Refusal("other");
  if (work.version > VERSION) throw new Refusal("newer");
  const need = (condition, where) => {
    if (!condition) throw new Refusal("damaged", where);
  };
  const isTable = (value) => value?.constructor === Object;
  const isCount = (value) => Number.isSafeInteger(value) && value > 0;
  const isTableOf = (table, isValue) => isTable(table) && Object.entries(table).every(([key, value]) => /^-?\d+$/.test(key) && isValue(value));
  const isVersion = (each) => typeof each?.text === "string" && typeof (each.time ?? "") === "string" && typeof (each.origin ?? "") === "string";
  need(work.version === VERSION, "version");
  need(isTable(work.labs), "labs");
  for (const [slug, lab] of Object.entries(work.labs)) {
    need(/^([a-z0-9-]{1,60}\/)?[a-z0-9-]{1,60}$/.test(slug) && isTable(lab), slug);
    for (const kind of KINDS) {
      need(isTable(lab[kind] ?? {}), `${slug}: ${kind}`);
      const { versions = [], current, passed } = lab[kind] ?? {};
      need(Array.isArray(versions) && versions.every(isVersion), `${slug}: ${kind}`);
      need([current, passed].every((number) => number == null || (isCount(number) && number <= versions.length)), `${slug}: ${kind}`);
    }
    need(isCount(lab.hints || 1), `${slug}: hints`);
    need(Array.isArray(lab.goals ?? []) && (lab.goals ?? []).every(isCount), `${slug}: goals`);
    need(isTableOf(lab.quiz ?? {}, isCount), `${slug}: quiz`);
    need(isTableOf(lab.mysteries ?? {}, (answers) => isTable(answers) && Object.values(answers).every(Number.isSafeInteger)), `${slug}: mysteries`);
  }
  return work.labs;
}

// Merges labs into this browser's work, and replaces nothing. Returns the number of new versions.
// For each current text that was kept, it also returns the version number of the file's text.
export async function importWork(labs, marker) {
  const result = { added: 0, stayed: [] };
  for (const [slug, lab] of Object.entries(labs)) {
    for (const kind of KINDS) if (lab[kind]) await mergeWriting(slug, kind, lab[kind], marker, result);
    if (lab.hints > read("hints", slug)) write("hints", slug, String(lab.hints));
    const fillIn = (kind, name, value) => read(kind, `${slug}/${name}`) ?? write(kind, `${slug}/${name}`, value);
    for (const goal of lab.goals ?? []) fillIn("goals", goal, "ticked");
    for (const [question, option] of Object.entries(lab.quiz ?? {})) fillIn("quiz", question, String(option));
    for (const [seed, answers] of Object.entries(lab.mysteries ?? {})) fillIn("mystery", seed, JSON.stringify(answers));
  }
  return result;
}

async function mergeWriting(slug, kind, { versions = [], current, passed }, marker, result) {
  const asShown = (text) => text.replace(/\r\n?/g, "\n").replace(kind === "answer" && text.startsWith(marker) ? `${marker}\n` : "", "");
  const theirs = versions.map(({ text, time, origin }) => ({ text: asShown(text), time: time ?? null, origin: origin ?? "saved" }));
  const [theirCurrent, theirPassed] = [current, passed].map((number) => theirs[number - 1]?.text ?? null);
  const writing = new Writing(slug, kind);
  writing.keepStored();
  const before = await writing.versions();
  addVersions(slug, kind, theirs);
  const after = await writing.versions();
  result.added += after.length - before.length;

  const continuesThisWork = !numberOf(theirCurrent, before) && numberOf(writing.text, theirs);
  const moves = theirCurrent !== null && (isSame(writing.text, "") || continuesThisWork);
  if (moves) writing.replace(theirCurrent);
  else if (numberOf(theirCurrent, after) && !isSame(theirCurrent, writing.text)) result.stayed.push({ slug, kind, number: numberOf(theirCurrent, after) });
  if (kind !== "answer" || theirPassed === null) return;
  if (writing.passed === null || (moves && isSame(theirCurrent, theirPassed))) write("passed", slug, theirPassed);
}
