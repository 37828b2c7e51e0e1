import { asCount, asPercent, asTime } from '../common/format.js';
import { IMAGE_SIDE } from '../digits/strokes.js';
import type { Engine } from '../engine/client.js';
import type { Epoch } from '../tasks/training.js';
import { Activity } from '../ui/activity.js';
import { digitPad } from '../ui/digit-pad.js';
import { element, find, meter } from '../ui/dom.js';
import { drawHeatMap } from '../ui/heat-map.js';
import './training.css';

/** Where training.html draws the curve's grid lines, from the top down. */
const GRID = [1, 0.75, 0.5, 0.25, 0];

function showHistory(section: HTMLElement, history: Epoch[]): void {
  const { epoch, epochs, loss, accuracy } = history.at(-1)!;
  find(section, '.epoch').textContent = `${epoch} of ${epochs}`;
  find(section, '.loss').textContent = loss.toPrecision(3);
  find(section, '.accuracy').textContent = asPercent(accuracy, 1);
  // Rounded up to a multiple of 0.4, so that each line gets a short label.
  const top = 0.4 * Math.ceil(Math.max(...history.map((past) => past.loss)) / 0.4);
  find(section, '.ticks').replaceChildren(...GRID.map((share) => element('span', {}, (share * top).toFixed(1))));
  const points = history.map((past, at) => `${(100 * at) / (epochs - 1)},${100 * (1 - past.loss / top)}`);
  find(section, 'polyline').setAttribute('points', points.join(' '));
}

function showOdds(section: HTMLElement, verdict: string, odds: number[] = new Array(10).fill(0)): void {
  const best = Math.max(...odds);
  const rows = odds.flatMap((odd, digit) => [
    element('span', {}, String(digit)),
    meter(odd, odd < 0.005 ? '' : asPercent(odd), odd < best || best === 0),
  ]);
  find(section, '.odds').replaceChildren(...rows);
  find(section, '.odds').ariaBusy = 'false';
  find(section, '.verdict').textContent = verdict;
}

export function trainingPanel(section: HTMLElement, engine: Engine): void {
  const activity = new Activity(section);
  const seen = find<HTMLCanvasElement>(section, '.seen');
  const resetPad = digitPad(find(section, '.pad'), setImage);
  let image: Float32Array | undefined;

  const showFailure = ({ name, message }: Error) => showOdds(section, name.endsWith('Error') ? message : name);

  async function read(): Promise<void> {
    const asked = image;
    find(section, '.odds').ariaBusy = 'true';
    const odds = asked && (await engine.run('readDigit', asked));
    if (asked !== image) return;
    if (odds) showOdds(section, `It reads ${odds.indexOf(Math.max(...odds))}`, odds);
    else showOdds(section, image ? 'Train it first' : 'Draw a digit');
  }

  function setImage(pixels?: Float32Array): void {
    image = pixels;
    drawHeatMap(seen, pixels ?? new Float32Array(IMAGE_SIDE ** 2), IMAGE_SIDE);
    read().catch(showFailure);
  }

  function showOnPad(pixels?: Float32Array): void {
    setImage(pixels);
    resetPad(seen);
  }

  find(section, '.start').onclick = () =>
    activity.run(async (watch) => {
      const history: Epoch[] = [];
      const onUpdate = (epoch: Epoch) => {
        history.push(epoch);
        showHistory(section, history);
        read().catch(showFailure);
      };
      const start = performance.now();
      const { written, generated } = await engine.run('trainClassifier', null, { ...watch, onUpdate });
      const images = `${asCount(written, 'handwritten digit')} and ${asCount(generated, 'generated one')}`;
      return `Trained on ${images} in ${asTime(performance.now() - start)}.`;
    });
  find(section, '.sample').onclick = () => engine.run('heldOutDigit', null).then(showOnPad, showFailure);
  find(section, '.clear').onclick = () => showOnPad();
  showOnPad();
}
