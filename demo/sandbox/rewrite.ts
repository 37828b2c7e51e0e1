// Makes a module of the visitor's code. Every line keeps its number, so that a stack trace names the visitor's own.
import { type AnyNode, type ImportDeclaration, type Node, parse, type Program } from 'acorn';
import { simple } from 'acorn-walk';

/** What the rewritten code calls. */
export interface Hooks {
  /** For `import`. `names` are those that the module must have. */
  load(line: number, specifier: unknown, names?: string[]): Promise<object>;
  /** For `await` and `throw`, whose errors may have no frame of the visitor's. Both give `value` back. */
  awaited<T>(line: number, value: T): T;
  thrown<T>(line: number, value: T): T;
  /** Gives `value` back. A call inside it is then no tail call, whose caller's frame WebKit drops. */
  returned<T>(value: T): T;
  /** For the last expression. */
  last(value: unknown): void;
}

/** An error that knows its line without a stack. */
export class CodeError extends SyntaxError {
  constructor(
    message: string,
    readonly line: number,
  ) {
    super(message);
  }
}

const HOOKS = '__playground';
const CLOSERS: Record<string, string> = { '(': ')', '[': ']', '{': '}', '${': '}' };

const lineOf = (node: Pick<Node, 'loc'>) => node.loc!.start.line;

/** Another kind of closer does. So does, in a list, the end of a statement or the start of the next. */
function suggestsUnclosed(bracket: string, token: string, isOnLaterLine: boolean): boolean {
  if (')]}'.includes(token)) return token !== CLOSERS[bracket];
  return bracket !== '{' && (token === ';' || (isOnLaterLine && /^\w/.test(token)));
}

/** A parser fails where it can go no further, which may be far from a forgotten bracket. So that is named too. */
function parseCode(code: string): Program {
  const open: { bracket: string; line: number }[] = [];
  try {
    return parse(code, {
      ecmaVersion: 'latest',
      sourceType: 'module',
      allowReturnOutsideFunction: true,
      allowHashBang: false,
      locations: true,
      onToken({ type: { label }, loc }) {
        if (Object.hasOwn(CLOSERS, label)) open.push({ bracket: label, line: lineOf({ loc }) });
        else if (label === CLOSERS[open.at(-1)?.bracket ?? '']) open.pop();
      },
    });
  } catch (error) {
    const { message, pos, loc } = error as SyntaxError & { pos?: number; loc: { line: number } };
    if (pos === undefined) throw error;
    const reason = message.replace(/ \(\d+:\d+\)$/, '');
    if (reason !== 'Unexpected token') throw new CodeError(reason, loc.line);
    const token = /^(\w+|\S)/u.exec(code.slice(pos))?.[0];
    const unclosed = open.at(-1);
    const hint = unclosed && `The ${unclosed.bracket} of line ${unclosed.line} has no ${CLOSERS[unclosed.bracket]}`;
    if (token) {
      const isToBlame = unclosed && suggestsUnclosed(unclosed.bracket, token, unclosed.line < loc.line);
      throw new CodeError(`Unexpected ${token}${isToBlame ? `\n${hint} before it.` : ''}`, loc.line);
    }
    const lastLine = code.trimEnd().split('\n').length;
    throw new CodeError(`The code ends too soon.${hint ? ` ${hint}.` : ''}`, unclosed?.line ?? lastLine);
  }
}

function importAsStatement(node: ImportDeclaration): string {
  const load = (names: string[]) =>
    `await ${HOOKS}.load(${lineOf(node)}, ${JSON.stringify(node.source.value)}, ${JSON.stringify(names)})`;
  const bindings = node.specifiers.map((specifier) => {
    if (specifier.type === 'ImportNamespaceSpecifier') return `const ${specifier.local.name} = ${load([])};`;
    const imported = specifier.type === 'ImportSpecifier' ? specifier.imported : { value: 'default' };
    const name = 'name' in imported ? imported.name : String(imported.value);
    return `const ${specifier.local.name} = (${load([name])})[${JSON.stringify(name)}];`;
  });
  return `${load([])};${bindings.join('')}`;
}

/**
 * The module's default export runs the code, given the hooks and an object that has `names`. `usingLine` is that of the
 * first `using`, which the parser knows and some browsers do not.
 */
export function rewrite(code: string, names: string[]): { source: string; usingLine?: number } {
  const program = parseCode(code);
  const edits: { start: number; end: number; text: string }[] = [];
  const replace = (start: number, end: number, text: string) =>
    edits.push({ start, end, text: text + code.slice(start, end).replace(/[^\n]/g, '') });
  /** The walk meets inner nodes first, and an outer call must open before theirs. */
  function wrap({ start, end }: Node, call: string): void {
    edits.unshift({ start, end: start, text: ` ${HOOKS}.${call}(` });
    edits.push({ start: end, end, text: '))' });
  }
  const unexport = (node: Node & { declaration?: AnyNode | null }, text = ';') =>
    replace(node.start, node.declaration?.start ?? node.end, text);

  let [imports, usingLine]: [string, number?] = [''];
  simple(program, {
    ImportDeclaration(node) {
      imports += importAsStatement(node);
      replace(node.start, node.end, ';');
    },
    ImportExpression: (node) =>
      replace(node.start, node.start + 'import'.length, `${HOOKS}.load.bind(0, ${lineOf(node)})`),
    AwaitExpression: (node) => wrap(node.argument, `awaited(${lineOf(node)}, `),
    ThrowStatement: (node) => wrap(node.argument, `thrown(${lineOf(node)}, `),
    ReturnStatement: (node) => node.argument && wrap(node.argument, 'returned('),
    ArrowFunctionExpression: (node) => node.expression && wrap(node.body, 'returned('),
    ExportAllDeclaration: (node) => unexport(node),
    ExportNamedDeclaration: (node) => unexport(node),
    ExportDefaultDeclaration(node) {
      const isNamed = node.declaration.type.endsWith('Declaration') && 'id' in node.declaration && node.declaration.id;
      const keywords = /^export\s+default/.exec(code.slice(node.start))?.[0] ?? '';
      replace(node.start, node.start + keywords.length, isNamed ? ';' : `;${HOOKS}.exported =`);
    },
    VariableDeclaration(node) {
      if (node.kind.endsWith('using')) usingLine ??= lineOf(node);
    },
  });
  const last = program.body.findLast(({ type }) => type !== 'EmptyStatement');
  if (last?.type === 'ExpressionStatement' && last.expression.type !== 'AssignmentExpression') {
    const end = code[last.end - 1] === ';' ? last.end - 1 : last.end;
    wrap({ ...last, end }, 'last(');
  }

  let [body, from] = ['', 0];
  for (const { start, end, text } of edits.sort((a, b) => a.start - b.start)) {
    body += code.slice(from, start) + text;
    from = end;
  }
  // The inner function lets the code declare names that are also in scope.
  const head = `export default (${HOOKS}, { ${names.join(', ')} }) => (async () => {${imports}`;
  return { source: `${head}${body}${code.slice(from)}\n})();`, usingLine };
}
