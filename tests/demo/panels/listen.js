const { whisper } = require('../../fixtures/models/speech.json');
const { audioOf, joined } = require('../../models/speech-support');
const { PHONE } = require('../support');

/** A WAV file of 32-bit floats. */
function wavFile(samples, sampleRate, channels = 1) {
  const { byteLength } = samples;
  const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);
  const format = words(16, 3 | (channels << 16), sampleRate, 4 * channels * sampleRate, (4 * channels) | (32 << 16));
  const parts = ['RIFF', words(36 + byteLength), 'WAVEfmt ', format, 'data', words(byteLength), samples.buffer];
  return Buffer.concat(parts.map((part) => Buffer.from(part)));
}

module.exports = (visit) => {
  async function choose(panel, name, buffer) {
    await panel.find('[type="file"]').setInputFiles({ name, buffer, mimeType: 'audio/wav' });
    await panel.idle();
  }

  test("a file gives transformers' transcript, whose times move the player", async () => {
    // Only the first window's phrases are known.
    const known = whisper.cases.find(({ options }) => options.timestamps);
    const panel = await visit('listen', { viewport: PHONE });
    await panel.useModel('tiny/whisper');
    await choose(panel, 'talk.wav', wavFile(audioOf(known).data, 16_000));
    expect((await panel.texts('.transcript p'))[0]).toBe(known.result.chunks[0].text.trim());
    await choose(panel, 'more.wav', wavFile(joined('weather', 'train').data, 16_000));
    const times = await panel.texts('.transcript button');
    expect([times[0], times.at(-1)]).toEqual(['0:00', expect.stringMatching(/^0:0[4-7]$/)]);
    expect(await panel.isInView('.transcript li')).toBe(true);
    await panel.find('audio').evaluate((player) => (player.play = async () => {}));
    await panel.find('.transcript button').last().click();
    const second = await panel.find('audio').evaluate(({ currentTime }) => Math.floor(currentTime));
    expect(`0:0${second}`).toBe(times.at(-1));
  });

  test('the spectrogram shows each tone at its pitch and time, and the model waits to be asked for', async () => {
    const panel = await visit('listen');
    // Only the second of two channels sounds: 1 kHz for half a second, then 6 kHz.
    const tones = new Float32Array(2 * 44_100).map((_, at) =>
      at % 2 ? Math.sin((Math.PI * at * (at < 44_100 ? 1000 : 6000)) / 44_100) / 2 : 0,
    );
    await choose(panel, 'tones.wav', wavFile(tones, 44_100, 2));
    const loudest = await panel.find('canvas').evaluate((canvas) =>
      [0.25, 0.75].map((share) => {
        const { data } = canvas.getContext('2d').getImageData(Math.floor(share * canvas.width), 0, 1, canvas.height);
        const strengths = data.filter((_, at) => at % 4 === 3);
        return 8000 * (1 - strengths.indexOf(Math.max(...strengths)) / (canvas.height - 1));
      }),
    );
    expect(loudest).toEqual([1000, 6000]);
    expect(await panel.text('.length')).toBe('1.0 s');
    expect(await panel.text('.question p')).toBe('This needs whisper-tiny, a download of 154 MB.');

    await choose(panel, 'hush.wav', wavFile(new Float32Array(10), 16_000));
    expect(await panel.text('[role="status"]')).toBe('The sound is silent.');
    await choose(panel, 'notes.txt', Buffer.from('no sound'));
    expect(await panel.text('.problem strong')).toBe('notes.txt has no sound that this browser can play');
    await choose(panel, 'lecture.wav', wavFile(new Float32Array(11 * 60 * 3000), 3000));
    expect(await panel.text('.problem strong')).toBe('lecture.wav is too long');
    expect(panel.hub.requests).toEqual([]);
  });

  test('it records once it may, and lets go of the microphone', async () => {
    const panel = await visit('listen');
    await panel.useModel('tiny/whisper');
    await panel.page.context().grantPermissions([]);
    await panel.press('Record');
    expect(await panel.text('.problem')).toMatch(/^The microphone cannot be usedAllow it/);

    await panel.page.context().grantPermissions(['microphone']);
    const tracks = await panel.page.evaluateHandle(() => {
      const [{ mediaDevices }, opened] = [navigator, []];
      const open = mediaDevices.getUserMedia.bind(mediaDevices);
      mediaDevices.getUserMedia = (wanted) =>
        open(wanted).then((stream) => (opened.push(...stream.getTracks()), stream));
      return opened;
    });
    for (const [time, button] of [
      [/Recording: /, 'Cancel'],
      [/Recording: (?!0:00)/, 'Stop'],
    ]) {
      await panel.click('Record');
      await panel.find('[role="status"]').getByText(time).waitFor();
      await panel.press(button);
    }
    expect(await tracks.evaluate((all) => all.map(({ readyState }) => readyState))).toEqual(['ended', 'ended']);
    expect(await panel.text('.name')).toBe('The recording');
    expect(parseFloat(await panel.text('.length'))).toBeGreaterThan(0);
    expect(await panel.text('[role="status"]')).toMatch(/^(Transcribed in|Whisper heard no words)/);
  });
};
