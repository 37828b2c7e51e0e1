import { asTime } from '../common/format.js';
import type { Engine } from '../engine/client.js';
import type { Sound } from '../tasks/speech.js';
import { Activity, type JobWatch } from '../ui/activity.js';
import { element, field, find } from '../ui/dom.js';
import { onFile, onSubmit } from '../ui/events.js';
import { drawHeatMap } from '../ui/heat-map.js';
import { ModelChoice } from '../ui/model-choice.js';
import { decodeSound, MOST_MINUTES, startRecording } from '../ui/sound.js';
import './listen.css';

/** A sound that is never louder than this is not worth a download. */
const SILENCE = 1e-3;

/** As a player shows it: 1:05. */
const asClock = (seconds: number) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, '0')}`;

export function listenPanel(section: HTMLElement, engine: Engine): void {
  const activity = new Activity(section);
  const model = new ModelChoice(section);
  const figure = find(section, '.spectrogram');
  const player = find<HTMLAudioElement>(section, 'audio');
  const transcript = find(section, '.transcript');
  const record = find(section, '.record');
  let sound: Sound | undefined;
  let stopRecording: (() => void) | undefined;

  function line(text: string, start: number): HTMLElement {
    const play = () => {
      player.currentTime = start;
      player.play().catch(() => undefined);
    };
    const time = element('button', { type: 'button', title: 'Play from here', onclick: play }, asClock(start));
    return element('li', {}, time, element('p', { dir: 'auto' }, text.trim()));
  }

  async function transcribe(watch: JobWatch, isAsked: boolean): Promise<string> {
    transcript.replaceChildren();
    if (!sound) return 'Record something or choose a file first.';
    if (!sound.data.some((sample) => Math.abs(sample) > SILENCE)) return 'The sound is silent.';
    const heard = { sound, language: field(section, 'language').value || undefined };
    const { chunks, ms } = await model.use(
      watch,
      (address) => engine.run('transcribe', { ...heard, model: address }, watch),
      { isAsked },
    );
    const spoken = chunks.filter(({ text }) => text.trim());
    transcript.replaceChildren(...spoken.map(({ text, start }) => line(text, start)));
    return spoken.length > 0 ? `Transcribed in ${asTime(ms)}.` : 'Whisper heard no words.';
  }

  async function take(file: File, watch: JobWatch): Promise<string> {
    const decoded = await decodeSound(file);
    const { levels, columns } = await engine.run('spectrogram', decoded, watch);
    sound = decoded;
    drawHeatMap(find(figure, 'canvas'), levels, columns);
    find(figure, '.name').textContent = file.name;
    find(figure, '.length').textContent = `${(sound.data.length / sound.sampleRate).toFixed(1)} s`;
    URL.revokeObjectURL(player.src);
    player.src = URL.createObjectURL(file);
    figure.hidden = false;
    return transcribe(watch, false);
  }

  async function recordFile({ signal, onProgress }: JobWatch): Promise<File> {
    player.pause();
    onProgress({ label: 'Waiting for the microphone' });
    const { stop, file } = await startRecording(signal);
    const start = performance.now();
    const tick = () => {
      const seconds = (performance.now() - start) / 1000;
      if (seconds >= 60 * MOST_MINUTES) stop();
      onProgress({ label: `Recording: ${asClock(seconds)}` });
    };
    const showRecording = (end?: () => void) => {
      stopRecording = end;
      record.textContent = end ? 'Stop' : 'Record';
      record.classList.toggle('live', Boolean(end));
    };
    const timer = setInterval(tick, 250);
    showRecording(stop);
    const recorded = await file;
    clearInterval(timer);
    showRecording();
    signal.throwIfAborted();
    onProgress({ label: 'Reading the recording' });
    return recorded;
  }

  record.onclick = () => {
    if (stopRecording) return stopRecording();
    let file: File | undefined;
    // Trying again after a failed download must not ask for the words again.
    void activity.run(async (watch) => take((file ??= await recordFile(watch)), watch), { isAsked: false });
  };
  onFile(section, (file) => activity.run((watch) => take(file, watch)));
  onSubmit(section, () => (stopRecording ? stopRecording() : activity.run((watch) => transcribe(watch, true))));
}
