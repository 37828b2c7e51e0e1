/** Passes text on up to the first stop string. It holds back an end that the next piece may make into one. */
export class StopFinder {
  /** Whether one has been met. */
  hasStopped = false;
  #held = '';

  constructor(private readonly stops: readonly string[]) {}

  /** What may be shown now. */
  push(piece: string): string {
    const text = this.#held + piece;
    const places = this.stops.map((stop) => text.indexOf(stop)).filter((place) => place >= 0);
    this.hasStopped = places.length > 0;
    if (this.hasStopped) {
      this.#held = '';
      return text.slice(0, Math.min(...places));
    }
    let safe = 0;
    while (safe < text.length && !this.stops.some((stop) => stop.startsWith(text.slice(safe)))) safe++;
    this.#held = text.slice(safe);
    return text.slice(0, safe);
  }

  /** What is still held when the text ends. */
  finish(): string {
    return this.#held;
  }
}
