// Runs the panels' tasks off the page's thread. Only this side imports fourlane.
import { ready } from 'fourlane';
import { pagePart } from '../common/arrival.js';
import type { Context, Reply, Request } from '../common/protocol.js';
import * as tasks from '../tasks/index.js';

type AnyTask = (argument: unknown, context: Context<unknown>) => unknown;

const running = new Map<number, AbortController>();
// A snippet in the playground may replace any global.
const send: (reply: Reply) => void = postMessage.bind(globalThis);

function contextFor(id: number, signal: AbortSignal): Context<unknown> {
  return {
    signal,
    progress: (progress) => send({ id, progress }),
    notice: (notice) => send({ id, notice }),
    update: (update) => send({ id, update }),
    async breathe() {
      await new Promise((resolve) => setTimeout(resolve));
      signal.throwIfAborted();
    },
  };
}

async function perform(id: number, task: AnyTask, argument: unknown): Promise<void> {
  const controller = new AbortController();
  running.set(id, controller);
  try {
    await pagePart(ready());
    send({ id, started: true });
    send({ id, result: await task(argument, contextFor(id, controller.signal)) });
  } catch (error) {
    const { name, message } = error instanceof Error ? error : new Error(String(error));
    send({ id, error: { name, message } });
  } finally {
    running.delete(id);
  }
}

addEventListener('message', ({ data }: MessageEvent<Request>) => {
  if ('cancel' in data) running.get(data.id)?.abort();
  else void perform(data.id, tasks[data.task as keyof typeof tasks] as AnyTask, data.argument);
});
