import { asCount, asMeasure } from '../common/format.js';
import type { Engine } from '../engine/client.js';
import type { Turn } from '../tasks/chat.js';
import { Activity, type JobWatch } from '../ui/activity.js';
import { element, field, find } from '../ui/dom.js';
import { onSubmit } from '../ui/events.js';
import { ModelChoice } from '../ui/model-choice.js';
import './chat.css';

/** Over fewer tokens, a speed is mostly chance. */
const LEAST_TIMED_TOKENS = 8;
/** Within this many pixels of the log's end, the visitor is following it. */
const FOLLOWING_PX = 40;

const ENDINGS = {
  stop: () => 'The model ended its answer.',
  length: (maxTokens: number) => `Cut off at the limit of ${asCount(maxTokens, 'token')}.`,
  context: () => 'Cut off: the conversation fills all that the model can read. Start a new chat.',
};

export function chatPanel(section: HTMLElement, engine: Engine): void {
  const activity = new Activity(section);
  const model = new ModelChoice(section);
  const log = find(section, '.log');
  const [prompt, temperature] = [field(section, 'prompt'), field(section, 'temperature')];
  let history: Turn['history'] = [];

  function write(parent: Element, ...parts: (Node | string)[]): void {
    const isFollowing = log.scrollHeight - log.scrollTop - log.clientHeight < FOLLOWING_PX;
    parent.append(...parts);
    if (isFollowing) log.scrollTop = log.scrollHeight;
  }

  async function takeTurn(watch: JobWatch): Promise<string | void> {
    const text = prompt.value;
    if (!text.trim()) return 'Type a message first.';
    const turns = history;
    const weights = field(section, 'weights').value as Turn['model']['weights'];
    const turn = {
      history,
      text,
      isChat: !field(section, 'continues').checked,
      temperature: temperature.valueAsNumber,
      maxTokens: Number(field(section, 'maxTokens').value),
    };
    const reply = element('p', { dir: 'auto' });
    const items = [
      element('li', { className: 'user', dir: 'auto' }, text),
      element('li', { className: 'assistant' }, reply),
    ];
    const end = (why: string) => {
      write(items[1], element('p', { className: 'note ending' }, why));
      if (turn.isChat) turns.push({ role: 'user', content: text }, { role: 'assistant', content: reply.textContent });
    };
    log.append(...items);
    log.scrollTop = log.scrollHeight;
    prompt.value = '';
    try {
      const { finishReason, usage, contextLength, ms } = await model.use(watch, (address) =>
        engine.run(
          'answer',
          { ...turn, model: { ...address, weights } },
          { ...watch, onUpdate: (piece) => write(reply, piece) },
        ),
      );
      end(ENDINGS[finishReason](turn.maxTokens));
      const tokens = usage.completionTokens;
      const speed =
        tokens >= LEAST_TIMED_TOKENS && ms > 0 ? `, about ${asMeasure((1000 * (tokens - 1)) / ms)} a second` : '';
      const held = (usage.promptTokens + tokens).toLocaleString('en');
      return `Wrote ${asCount(tokens, 'token')}${speed}. The conversation fills ${held} of ${asCount(contextLength, 'token')}.`;
    } catch (error) {
      if (watch.signal.aborted && reply.textContent) return end('You stopped it.');
      // A turn that never happened leaves no trace, and its words can be sent again.
      for (const item of items) item.remove();
      prompt.value ||= text;
      throw error;
    }
  }

  onSubmit(section, () => {
    if (section.ariaBusy !== 'true') void activity.run(takeTurn);
  });
  prompt.onkeydown = (event) => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    prompt.form!.requestSubmit();
  };
  find(section, '.restart').onclick = () => {
    activity.cancel('');
    history = [];
    log.replaceChildren();
    prompt.focus();
  };
  const showTemperature = () => (field(section, 'shownTemperature').value = temperature.valueAsNumber.toFixed(1));
  temperature.oninput = showTemperature;
  showTemperature();
}
