// Modules as PyTorch prints them, so that the two can be laid side by side.

interface Label {
  type: unknown;
  name: string;
  settings: string;
}

const labels = new WeakMap<object, Label>();

/** @internal A number as Python prints a float: 1.0, 0.1, 1e-05. */
export function float(value: number | null | undefined): string | null {
  if (value == null) return null;
  if (value !== 0 && Math.abs(value) < 1e-4) return value.toExponential().replace(/-(\d)$/, '-0$1');
  return Number.isInteger(value) ? value.toFixed(1) : String(value);
}

/** @internal A string in quotes, and anything else as it is. */
export const quoted = (value: unknown): unknown => (typeof value === 'string' ? `'${value}'` : value);

/** @internal An option that is printed only if it is not `usual`. */
export const unless = (usual: unknown, value: unknown): unknown =>
  [value].flat().every((entry) => entry === usual) ? undefined : value;

function python(value: unknown): string {
  if (Array.isArray(value)) return `(${value.join(', ')}${value.length === 1 ? ',' : ''})`;
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  return value === null ? 'None' : String(value);
}

/**
 * @internal Says how a built-in module prints. `type` is `{ Linear }`, which keeps the class's name from a minifier.
 * An option that is undefined is left out.
 */
export function label(
  module: object,
  type: Record<string, unknown>,
  options: Record<string, unknown> = {},
  positional: readonly unknown[] = [],
): void {
  const named = Object.entries(options).filter(([, value]) => value !== undefined);
  const settings = [...positional.map(python), ...named.map(([key, value]) => `${key}=${python(value)}`)].join(', ');
  const [[name, constructor]] = Object.entries(type);
  labels.set(module, { type: constructor, name, settings });
}

/** @internal Prints a built-in module under another name. */
export function rename(module: object, name: string): void {
  labels.get(module)!.name = name;
}

/** @internal The name of the module's class. */
export function nameOf(module: object): string {
  const known = labels.get(module);
  return known?.type === module.constructor ? known.name : module.constructor.name;
}

/** A list prints a run of equal parts once. */
function withRunsJoined(parts: readonly [string, string][]): [string, string][] {
  const joined: [string, string][] = [];
  for (let first = 0, end = 0; first < parts.length; first = end) {
    const [name, text] = parts[first];
    while (parts[end]?.[1] === text) end++;
    joined.push(end - first === 1 ? [name, text] : [`${name}-${parts[end - 1][0]}`, `${end - first} x ${text}`]);
  }
  return joined;
}

/** @internal `parts` are the names and texts of its submodules. */
export function print(module: object, parts: readonly [string, string][]): string {
  const { name, settings = '' } = labels.get(module) ?? {};
  if (parts.length === 0) return `${nameOf(module)}(${settings})`;
  const lines = (name === 'ModuleList' ? withRunsJoined(parts) : parts).map(([key, text]) => `(${key}): ${text}`);
  const body = [...(settings ? [settings] : []), ...lines].join('\n').replaceAll('\n', '\n  ');
  return `${nameOf(module)}(\n  ${body}\n)`;
}
