/** Lets timers, input and I/O run. In a browser a timeout of 0 would cost 4 ms a token. */
function nextTurn(): Promise<unknown> {
  return new Promise((resolve) => {
    if (globalThis.setImmediate) return void globalThis.setImmediate(resolve);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

/** A break in long work, at which an abort ends it. */
export async function pause(signal: AbortSignal | undefined): Promise<void> {
  signal?.throwIfAborted();
  await nextTurn();
  signal?.throwIfAborted();
}
