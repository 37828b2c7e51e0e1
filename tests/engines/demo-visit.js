// Runs in a browser for demo.mjs: uses the demo page in a frame, and tells what it showed.

const PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"><circle r="20" fill="red"/></svg>';

export async function visit({ passages, question }) {
  const frame = Object.assign(document.createElement('iframe'), { src: '/site/', width: 1000, height: 700 });
  await new Promise((onload) => document.body.append(Object.assign(frame, { onload })));
  const { contentDocument: page, contentWindow: window } = frame;
  const problems = [];
  window.addEventListener('error', ({ message }) => problems.push(message));
  window.addEventListener('unhandledrejection', ({ reason }) => problems.push(String(reason)));
  const texts = (selector) => [...page.querySelectorAll(selector)].map(({ textContent }) => textContent);

  /** Fills in a panel's fields, drops a file on it or else presses its button, and waits for the end. */
  async function use(id, fields = {}, file) {
    const section = page.getElementById(id);
    for (const [name, value] of Object.entries(fields)) section.querySelector(`[name="${name}"]`).value = value;
    if (file) {
      const drop = Object.assign(new window.Event('drop'), { dataTransfer: { files: [file] } });
      section.querySelector('.drop').dispatchEvent(drop);
    } else section.querySelector('.primary').click();
    while (section.getAttribute('aria-busy') !== 'false') await new Promise((resolve) => setTimeout(resolve, 50));
    problems.push(...texts(`#${id} :is(.problem, .question):not([hidden])`));
  }

  await use('playground');
  await use('search', { model: '/models/bert', text: passages.join('\n'), query: passages[1] });
  await use('chat', { model: '/models/llama', prompt: question, temperature: 0, weights: 'float32', maxTokens: 16 });
  await use('see', { model: '/models/resnet-basic' }, new File([PICTURE], 'dot.svg', { type: 'image/svg+xml' }));
  const speech = await (await fetch('/models/speech/weather.wav')).blob();
  await use('listen', { model: '/models/whisper' }, new File([speech], 'weather.wav', { type: 'audio/wav' }));
  return {
    problems,
    softmax: texts('#playground .cells tr:first-child td').slice(0, 3),
    matches: texts('.matches p'),
    searchModel: texts('#search summary')[0],
    answer: texts('.assistant p')[0],
    labels: texts('.labels p'),
    transcript: texts('.transcript p'),
    soundLength: texts('#listen .length')[0],
  };
}
