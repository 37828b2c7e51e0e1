// State libraries wrap objects in a Proxy, which has none of their private fields. Layers, models and other heavy
// objects find their way back to the original. For a dense tensor that would slow every op, so its proxy is refused.
import { ArgumentError } from '../errors.js';
import { named } from './signature.js';

const FIND_ORIGINAL = Symbol('original');
const originals = new WeakSet<object>();
const adapted = new WeakSet<object>();

/** @internal */
export function refuseProxy(op: string, name: string): never {
  throw new ArgumentError(
    `${op}: ${name} is a Proxy or a copy; use the original (with Vue's reactive, toRaw gets it and markRaw keeps it)`,
  );
}

/** @internal The object behind a proxy, if it was given to `admitProxies`. Anything else as it is. */
export function originalOf<T>(value: T): T {
  if (typeof value !== 'object' || value === null || originals.has(value) || !(FIND_ORIGINAL in value)) return value;
  const original = (value[FIND_ORIGINAL] as () => T & object)();
  return originals.has(original) ? original : refuseProxy('fourlane', 'this object');
}

function onOriginals(method: (...args: unknown[]) => unknown): (...args: unknown[]) => unknown {
  return named(method.name, function (this: unknown, ...args: unknown[]) {
    return method.apply(originalOf(this), args.map(originalOf));
  });
}

/** @internal Makes the methods and accessors of `object` work through a proxy, apart from those of `base`. */
export function admitProxies(object: object, base: object): void {
  originals.add(object);
  // A function, because a proxy would wrap an object that is read through it.
  Object.defineProperty(object, FIND_ORIGINAL, { value: () => object, configurable: true });
  for (let layer = Object.getPrototypeOf(object); layer !== base; layer = Object.getPrototypeOf(layer)) {
    if (adapted.has(layer)) return;
    adapted.add(layer);
    for (const key of Reflect.ownKeys(layer)) {
      const member = Object.getOwnPropertyDescriptor(layer, key)!;
      if (key === 'constructor' || !member.configurable) continue;
      for (const role of ['value', 'get', 'set'] as const) {
        // Only what a class body made: a function that was assigned later may be a class or a mock.
        if (typeof member[role] === 'function' && !member.enumerable) member[role] = onOriginals(member[role]);
      }
      Object.defineProperty(layer, key, member);
    }
  }
}
