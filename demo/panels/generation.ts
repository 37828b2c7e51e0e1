import type { Engine } from '../engine/client.js';
import type { Prompt } from '../tasks/generation.js';
import { Activity } from '../ui/activity.js';
import { field, find, modelSource, onSubmit } from '../ui/dom.js';
import { asCount } from '../ui/format.js';
import './generation.css';

export function generationPanel(section: HTMLElement, engine: Engine): void {
  const activity = new Activity(section);
  const story = find(section, '.story');
  const temperature = field(section, 'temperature');
  const showTemperature = () => (field(section, 'shownTemperature').value = temperature.valueAsNumber.toFixed(1));
  temperature.oninput = showTemperature;
  showTemperature();

  onSubmit(section, () =>
    activity.run(async (watch) => {
      const prompt: Prompt = {
        source: modelSource(section),
        weights: field(section, 'weights').value as Prompt['weights'],
        prompt: field(section, 'prompt').value,
        isChat: field(section, 'isChat').checked,
        temperature: temperature.valueAsNumber,
      };
      story.textContent = prompt.isChat ? '' : prompt.prompt;
      const { tokens, ms } = await engine.run('generate', prompt, {
        ...watch,
        onUpdate: (piece) => story.append(piece),
      });
      const speed = tokens > 1 && ms > 0 ? `, at ${Math.round((1000 * (tokens - 1)) / ms)} a second` : '';
      return `Wrote ${asCount(tokens, 'token')}${speed}.`;
    }),
  );
}
