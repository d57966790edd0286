// The scripts' own sentences, in the page's language. The build writes translations.js for each language.
import translations from "./translations.js";

// Replaces each placeholder in a sentence, such as {file}, with its value.
export const fill = (sentence, values) => sentence.replace(/\{(\w+)\}/g, (_, name) => values[name]);

// Write `english` as a literal string, and not inside a template string, so that the build can find it.
export const translate = (english, values = {}) => fill(translations[english] ?? english, values);
