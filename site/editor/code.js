// The text area: CodeMirror, styled like the lesson's code listings. More styles are in site/assets/editor.css.
import { defaultKeymap, history, historyKeymap, indentLess, indentMore, isolateHistory } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import { bracketMatching, HighlightStyle, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, highlightActiveLineGutter, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

// Pygments' class names, which the notebook's stylesheet colours.
const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.bool, tags.null], class: "k" },
  { tag: [tags.function(tags.definition(tags.variableName)), tags.definition(tags.className), tags.meta], class: "nf" },
  { tag: [tags.string, tags.escape], class: "s" },
  { tag: tags.number, class: "mi" },
  { tag: tags.comment, class: "c" },
]);

// A line that is too long wraps under its own indent, so nothing scrolls sideways on a phone.
const hanging = EditorView.decorations.compute(["doc"], ({ doc }) => {
  const lines = Array.from({ length: doc.lines }, (_, at) => doc.line(at + 1));
  const hang = ({ text }) => Decoration.line({ attributes: { style: `--hang: ${text.search(/\S|$/) + 2}ch` } });
  return Decoration.set(lines.map((line) => hang(line).range(line.from)));
});

const pointAt = StateEffect.define();
const pointed = StateField.define({
  create: () => Decoration.none,
  update(before, { effects, docChanged, newDoc }) {
    const number = effects.find((effect) => effect.is(pointAt))?.value;
    if (number === undefined) return docChanged ? Decoration.none : before;
    if (number < 1 || number > newDoc.lines) return Decoration.none;
    return Decoration.set(Decoration.line({ class: "site-pointed" }).range(newDoc.line(number).from));
  },
  provide: (field) => EditorView.decorations.from(field),
});

// Tab indents only once the reader has clicked or typed here. Until then, Tab moves the focus to the next control.
function tabs() {
  let editing = false;
  const whileEditing = (command) => (view) => editing && command(view);
  return [
    EditorView.domEventObservers({
      blur: () => (editing &&= !document.hasFocus()), // switching to another window does not end the editing
      pointerdown: () => (editing = true),
      input: () => (editing = true),
      keydown({ key }) {
        if (!["Tab", "Shift", "Control", "Alt", "Meta"].includes(key)) editing = key !== "Escape";
      },
    }),
    keymap.of([{ key: "Tab", run: whileEditing(indentMore), shift: whileEditing(indentLess) }]),
  ];
}

export function makeEditor(parent, source, { label, describedBy, onChange, onRun }) {
  const run = () => (onRun(), true);
  const view = new EditorView({
    parent,
    doc: source,
    extensions: [
      keymap.of([{ key: "Shift-Enter", run }, { key: "Mod-Enter", run }, ...defaultKeymap, ...historyKeymap]),
      tabs(),
      history(),
      lineNumbers(),
      highlightActiveLineGutter(),
      highlightSpecialChars(),
      pythonLanguage,
      indentUnit.of("    "),
      indentOnInput(),
      bracketMatching(),
      syntaxHighlighting(colours),
      hanging,
      pointed,
      EditorView.lineWrapping,
      EditorView.scrollMargins.of(() => ({ top: 60, bottom: 70 })), // the site's header, and the buttons
      EditorView.contentAttributes.of({ "aria-label": label, "aria-describedby": describedBy }),
      EditorView.updateListener.of((update) => update.docChanged && onChange()),
    ],
  });
  return {
    text: () => view.state.doc.toString(),
    replace: (insert) => view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, annotations: isolateHistory.of("full") }),
    pointAt: (number) => view.dispatch({ effects: pointAt.of(number) }),
  };
}
