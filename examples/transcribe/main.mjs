// Writes down what is said in a WAV file, phrase by phrase.
import { readFileSync } from 'node:fs';
import { Whisper } from 'fourlane/models';
import { modelSource, runCommand, showProgress, UsageError, userPath } from '../command.mjs';

const USAGE = 'npm run transcribe -- <a WAV file> [--language fr] [--task translate] [--model id] [--weights q8_0]';
const DEFAULTS = { model: 'openai/whisper-tiny', language: undefined, task: undefined, weights: undefined };

const clock = (seconds) => `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(2).padStart(5, '0')}`;

function showSeconds({ seconds, duration }) {
  if (!process.stderr.isTTY) return;
  process.stderr.write(`\r\x1b[K${seconds < duration ? `${clock(seconds)} of ${clock(duration)}` : ''}`);
}

await runCommand(USAGE, DEFAULTS, async (files, { model, weights, ...options }) => {
  if (files.length !== 1) throw new UsageError('Name one WAV file.');
  const audio = readFileSync(userPath(files[0]));
  const whisper = await Whisper.load(modelSource(model), { weights, onProgress: showProgress });

  const began = performance.now();
  const { chunks, language } = await whisper.transcribe(audio, {
    ...options,
    timestamps: true,
    onProgress: showSeconds,
  });
  for (const { start, end, text } of chunks) console.log(`[${clock(start)} - ${clock(end)}] ${text.trim()}`);
  const found = chunks.length > 0 ? `Language: ${language}.` : 'No speech was heard.';
  console.log(`${found} Transcribed in ${((performance.now() - began) / 1000).toFixed(1)} s.`);
  whisper.delete();
});
