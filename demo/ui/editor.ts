// CodeMirror, as the playground needs it. It is large, so import this file with `import()`.
import { defaultKeymap, history, historyKeymap, isolateHistory } from '@codemirror/commands';
import { javascriptLanguage } from '@codemirror/lang-javascript';
import { bracketMatching, indentOnInput, syntaxHighlighting } from '@codemirror/language';
import { StateEffect, StateField } from '@codemirror/state';
import { Decoration, EditorView, keymap, lineNumbers } from '@codemirror/view';
import { classHighlighter } from '@lezer/highlight';

export interface Editor {
  /** One step, which undo takes back. */
  write(code: string): void;
  /** Marks a line until the next change; with none, takes the mark away. */
  markLine(line?: number): void;
  goToLine(line: number): void;
}

const markAt = StateEffect.define<number | null>();
const markedLine = StateField.define({
  create: () => Decoration.none,
  update(marks, { docChanged, effects }) {
    const start = effects.find((effect) => effect.is(markAt))?.value;
    if (typeof start === 'number') return Decoration.set(Decoration.line({ class: 'faulty' }).range(start));
    return docChanged || start === null ? Decoration.none : marks;
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** Takes the place of all that `parent` holds. Tab is left to move the focus. */
export function codeEditor(parent: Element, code: string, on: { run(): void; change(code: string): void }): Editor {
  const run = () => {
    on.run();
    return true;
  };
  const view = new EditorView({
    doc: code,
    extensions: [
      lineNumbers(),
      history(),
      indentOnInput(),
      bracketMatching(),
      javascriptLanguage,
      syntaxHighlighting(classHighlighter),
      markedLine,
      keymap.of([{ key: 'Mod-Enter', run }, { key: 'Ctrl-Enter', run }, ...defaultKeymap, ...historyKeymap]),
      EditorView.contentAttributes.of({ 'aria-label': 'Code' }),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && on.change(state.doc.toString())),
    ],
  });
  parent.replaceChildren(view.dom);
  const startOf = (line: number) => view.state.doc.line(Math.min(line, view.state.doc.lines)).from;
  return {
    write(insert) {
      const changes = { from: 0, to: view.state.doc.length, insert };
      view.dispatch({ changes, selection: { anchor: 0 }, annotations: isolateHistory.of('full') });
    },
    markLine: (line) => view.dispatch({ effects: markAt.of(line ? startOf(line) : null) }),
    goToLine(line) {
      view.dispatch({ selection: { anchor: startOf(line) }, scrollIntoView: true });
      view.focus();
    },
  };
}
