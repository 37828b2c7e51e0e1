// node tests/engines/demo.mjs [firefox | webkit]…
// Loads the demo page in the browsers other than Chromium, and uses its panels with the tiny models.
import { deepStrictEqual, ok } from 'node:assert';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSite } from '../../demo/site.mjs';
import { BROWSERS } from '../../scripts/lib/engines.mjs';
import { main } from '../../scripts/lib/process.mjs';
import { inRoot } from '../../scripts/lib/project.mjs';
import { openRemote } from '../../scripts/lib/remote.mjs';

const LIMIT_MS = 5 * 60_000;
const { bert, llama } = JSON.parse(readFileSync(inRoot('tests/fixtures/models/tiny.json'), 'utf8'));

async function tryIn(engine, site) {
  const mounts = { '/site/': site, '/models/': inRoot('tests/fixtures/models'), '/engines/': import.meta.dirname };
  const remote = await openRemote(engine, mounts);
  // A page whose process has died never answers.
  const timer = setTimeout(() => remote.close(), LIMIT_MS);
  try {
    const page = await remote.newPage();
    const texts = { passages: [bert.texts[2], bert.texts[0]], question: llama.chat[0].content };
    return await page.call('/engines/demo-visit.js', 'visit', texts);
  } finally {
    clearTimeout(timer);
    await remote.close();
  }
}

await main(async (engines) => {
  const site = await buildSite(mkdtempSync(join(tmpdir(), 'fourlane-demo-')));
  try {
    for (const engine of engines.length > 0 ? engines : Object.keys(BROWSERS)) {
      const seen = await tryIn(engine, site);
      deepStrictEqual(seen.problems, []);
      deepStrictEqual(
        seen.softmax.map((cell) => Number(cell.replace('≈', '')).toFixed(2)),
        ['0.09', '0.24', '0.67'],
      );
      deepStrictEqual(seen.matches, [bert.texts[0], bert.texts[2]]);
      ok(seen.searchModel.endsWith('kept in this browser'), seen.searchModel);
      ok(seen.answer.startsWith(llama.answer), seen.answer);
      deepStrictEqual(seen.labels.toSorted(), ['ant', 'bee', 'cat']);
      deepStrictEqual(seen.soundLength, '4.0 s');
      ok(seen.transcript.length > 0, 'The transcript is empty.');
      console.log(`${BROWSERS[engine].title}: the demo page works`);
    }
  } finally {
    rmSync(site, { recursive: true });
  }
});
