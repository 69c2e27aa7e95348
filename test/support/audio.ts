import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { lastValueFrom, toArray } from 'rxjs';
import { concat } from '../../src/dsp/arrays.ts';
import { detect, replay, source } from '../../src/index.ts';

export const DEMO = fileURLToPath(new URL('../../demo/conversation.wav', import.meta.url));
const bytes = readFileSync(DEMO).subarray(44);
/** 38 s at 16 kHz: a conversation from about 4 s to 25 s, then the quiet of the room. */
export const demo = Float32Array.from({ length: bytes.length / 2 }, (_, i) => bytes.readInt16LE(2 * i) / 32_768);

export const sliceSeconds = (samples, from, to) => samples.slice(from * 16_000, to * 16_000);
export const createTone = (hz, seconds, rate = 16_000) =>
  Float32Array.from({ length: seconds * rate }, (_, i) => 0.5 * Math.sin((2 * Math.PI * hz * i) / rate));

export const collectValues = (observable) => lastValueFrom(observable.pipe(toArray()));
export const filterByType = (events, type) => events.filter((event) => event.type === type);
export const listWindowLabels = (events) => filterByType(events, 'window').map(({ label }) => label);

export const createBlock = (samples, startSample = 0, rate = 16_000) => ({
  type: 'audio',
  source: 'test',
  samples,
  rate,
  startSample,
});

/** Cuts anything with `subarray` into pieces whose lengths go round a list. */
export function splitValues(values, lengths) {
  const pieces = [];
  for (let at = 0; at < values.length; at += pieces.at(-1).length) {
    pieces.push(values.subarray(at, at + lengths[pieces.length % lengths.length]));
  }
  return pieces;
}

export function createBlocks(samples, lengths, rate = 16_000, startSample = 0) {
  return splitValues(samples, lengths).map((piece) =>
    createBlock(piece, (startSample += piece.length) - piece.length, rate),
  );
}

export const detectEvents = (samples, options) => collectValues(source([createBlock(samples)]).pipe(detect(options)));

/** Replays a path, or bytes in chunks of the given lengths. */
export async function readAudio(input, options = {}, lengths = [65_536]) {
  const warnings = [];
  const stream = typeof input === 'string' ? input : Readable.from(splitValues(input, lengths));
  const blocks = await collectValues(replay(stream, { onWarning: (text) => warnings.push(text), ...options }));
  return { samples: concat(blocks.map(({ samples }) => samples)), rate: blocks[0].rate, blocks, warnings };
}

export const computeMaxDifference = (a, b) =>
  a.length === b.length ? a.reduce((most, value, i) => Math.max(most, Math.abs(value - b[i])), 0) : Infinity;

/** Checks that audio and gaps follow each other from 0 with nothing left out or counted twice, and gives the end. */
export function expectContiguous(messages) {
  let position = 0;
  for (const message of messages.filter(({ type }) => type === 'audio' || type === 'gap')) {
    const start = message.start ?? message.startSample / message.rate;
    expect(start).toBeCloseTo(position, 3);
    position = message.end ?? start + message.samples.length / message.rate;
  }
  return position;
}

export async function waitUntil(holds) {
  while (!(await holds())) await new Promise((resolve) => setTimeout(resolve, 20));
}
