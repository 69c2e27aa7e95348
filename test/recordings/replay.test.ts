import { symlinkSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import * as fc from 'fast-check';
import { tap } from 'rxjs';
import { findRecordings, replay } from '../../src/index.ts';
import { ByteReader } from '../../src/recordings/decoding/byte-reader.ts';
import { openWav } from '../../src/recordings/decoding/wav.ts';
import { collectValues, demo, computeMaxDifference, sliceSeconds, readAudio, createTone } from '../support/audio.ts';
import { createTemporaryDirectory } from '../support/command.ts';
import { encodeChunk, encodeFmtChunk, interleave, encodePcm, encodeRiff, encodeWav } from '../support/wav.ts';

const speech = sliceSeconds(demo, 8, 9);
const data = encodeChunk('data', encodePcm(speech));
const encodeWavWithSize = (size) => encodeRiff(encodeFmtChunk(), encodeChunk('data', encodePcm(speech), { size }));

function encodeRf64Header(dataBytes) {
  const sizes = Buffer.alloc(28);
  sizes.writeBigUInt64LE(BigInt(dataBytes), 8);
  const header = encodeRiff(
    encodeChunk('ds64', sizes),
    encodeFmtChunk(),
    encodeChunk('data', Buffer.alloc(0), { size: 0xffff_ffff }),
  );
  header.write('RF64');
  return header;
}

test('replay loses no sample, however the bytes arrive', async () => {
  const samples = fc.array(
    fc.integer({ min: -32_768, max: 32_767 }).map((x) => x / 32_768),
    { maxLength: 600, size: 'max' },
  );
  const format = fc.constantFrom({ bits: 16 }, { bits: 24 }, { bits: 32 }, { tag: 3, bits: 32 }, { tag: 3, bits: 64 });
  const lengths = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(
      samples,
      format,
      fc.integer({ min: 1, max: 3 }),
      lengths,
      async (values, encoding, channels, sizes) => {
        const bytes = encodeWav(interleave(...Array(channels - 1).fill(values.map(() => 0.25)), values), {
          ...encoding,
          channels,
        });
        const decoded = await readAudio(bytes, { channel: channels }, sizes);
        expect([...decoded.samples]).toEqual(values);
        expect(decoded.warnings).toEqual([]);
        decoded.blocks.reduce(
          (position, { startSample, samples }) => (expect(startSample).toBe(position), position + samples.length),
          0,
        );
      },
    ),
  );
});

test.each([
  ['an 18-byte fmt', encodeRiff(encodeFmtChunk({ length: 18 }), data)],
  ['a 40-byte fmt', encodeRiff(encodeFmtChunk({ length: 40 }), data)],
  [
    'LIST and bext first',
    encodeRiff(
      encodeChunk('bext', Buffer.alloc(602)),
      encodeFmtChunk(),
      encodeChunk('LIST', Buffer.from('INFO')),
      data,
    ),
  ],
  ['an odd chunk', encodeRiff(encodeFmtChunk(), encodeChunk('note', Buffer.from('odd')), data)],
  [
    'an odd chunk with no padding',
    encodeRiff(encodeFmtChunk(), encodeChunk('note', Buffer.from('odd'), { padded: false }), data),
  ],
  ['metadata after the audio', encodeRiff(encodeFmtChunk(), data, encodeChunk('LIST', Buffer.alloc(400, 'x')))],
  [
    'an ID3 tag after the audio',
    Buffer.concat([encodeRiff(encodeFmtChunk(), data), Buffer.from('TAG'), Buffer.alloc(125, 'x')]),
  ],
  ['a size of 0', encodeWavWithSize(0)],
  ['a size of 0xFFFFFFFF', encodeWavWithSize(0xffff_ffff)],
  ["a size of 0x7FFFF000, as sox's pipes have", encodeWavWithSize(0x7fff_f000)],
  ['a size last updated halfway', encodeWavWithSize(16_000)],
  ['RF64', Buffer.concat([encodeRf64Header(32_000), encodePcm(speech), encodeChunk('LIST', Buffer.alloc(40))])],
])('a WAV with %s reads as the plain file', async (_, bytes) => {
  const { samples, warnings } = await readAudio(bytes);
  expect([computeMaxDifference(samples, speech), warnings]).toEqual([0, []]);
});

test.each([
  [1, 16],
  [1, 24],
  [1, 32],
  [3, 32],
])('a big-endian WAV with format tag %i and %i bits reads as the plain file', async (tag, bits) => {
  const bytes = encodeRiff(
    encodeFmtChunk({ tag, bits }),
    encodeChunk('data', encodePcm(speech, { tag, bits })),
    encodeChunk('LIST', Buffer.alloc(40, 'x')),
  );
  bytes.write('RIFX');
  const width = bits / 8;
  const fields = [
    [4, 4],
    [16, 4],
    [20, 2],
    [22, 2],
    [24, 4],
    [28, 4],
    [32, 2],
    [34, 2],
    [40, 4],
    [bytes.length - 44, 4],
  ];
  for (const [offset, length] of [...fields, ...Array.from(speech, (_, i) => [44 + i * width, width])]) {
    bytes.subarray(offset, offset + length).reverse();
  }
  const { samples, warnings } = await readAudio(bytes);
  expect([computeMaxDifference(samples, speech), warnings]).toEqual([0, []]);
});

test('8-bit samples are unsigned, and their padding byte is not audio', async () => {
  const odd = speech.subarray(0, 999);
  expect(computeMaxDifference((await readAudio(encodeWav(odd, { bits: 8 }))).samples, odd)).toBeLessThanOrEqual(
    1 / 256,
  );
});

test('invalid float samples become zeros', async () => {
  expect([...(await readAudio(encodeWav([0.5, NaN, Infinity, -1e30], { tag: 3, bits: 32 }))).samples]).toEqual([
    0.5, 0, 0, 0,
  ]);
});

test.each([
  [
    'a wrapped size',
    (bytes) => encodeRiff(encodeFmtChunk(), encodeChunk('data', Buffer.alloc(0), { size: bytes % 2 ** 32 })),
  ],
  ['RF64', encodeRf64Header],
])('a WAV over 4 GiB with %s is read whole, without its trailer', async (_, encodeHeader) => {
  const chunk = Buffer.alloc(2 ** 24);
  const chunks = Array(260).fill(chunk);
  const stream = Readable.from([encodeHeader(260 * chunk.length), ...chunks, encodeChunk('LIST', Buffer.alloc(40))]);
  let total = 0;
  for await (const bytes of (await openWav(new ByteReader(stream), () => {})).read(0)) total += bytes.length;
  expect(total).toBe(260 * chunk.length);
});

test.each([
  [
    'a size that is too large',
    encodeWavWithSize(64_000),
    16_000,
    /^-: truncated: 2 s are declared, but 1 s are present/,
  ],
  ['a last frame that is cut', encodeWavWithSize(0).subarray(0, -1), 15_999, /^-: truncated inside a frame/],
  ['a header and no audio', encodeWavWithSize(32_000 * 7_200).subarray(0, 44), 0, /7200 s are declared, but 0 s/],
  ['both', encodeWav(speech).subarray(0, -101), 15_949, /^-: truncated: 1 s/],
])('%s gives one warning, and all the audio there is', async (_, bytes, length, warning) => {
  const { samples, warnings } = await readAudio(bytes);
  expect(computeMaxDifference(samples, speech.subarray(0, length))).toBe(0);
  expect(warnings).toEqual([expect.stringMatching(warning)]);
});

test.each([
  [Buffer.alloc(0), 'the input is empty'],
  [encodeWav(speech).subarray(0, 30), 'the input ends inside its WAV header'],
  [encodeRiff(data), 'the WAV header has no fmt chunk'],
  [encodeRiff(encodeFmtChunk(), Buffer.alloc(100)), 'the WAV header is damaged at byte 36'],
  [
    encodeRiff(encodeFmtChunk(), encodeChunk('JUNK', Buffer.alloc(0), { size: 2 ** 31 })),
    'the WAV header has no audio within the first 16 MiB',
  ],
  [encodeWav(speech, { rate: 0 }), 'the sample rate is 0 Hz'],
  [encodeWav(speech, { channels: 0 }), 'the channel count is 0'],
])('a malformed WAV is rejected with its name and the cause (%#)', async (bytes, cause) => {
  await expect(readAudio(bytes, { name: 'day.wav' })).rejects.toThrow(`day.wav: ${cause}`);
});

test('channels in opposite phase add up, wherever the blocks end', async () => {
  const left = createTone(440, 1);
  const bytes = encodeWav(
    interleave(
      left,
      left.map((x) => -x),
    ),
    { channels: 2 },
  );
  const [whole, chunks] = [await readAudio(bytes), await readAudio(bytes, {}, [333, 7])];
  expect(computeMaxDifference(whole.samples.subarray(2_048), left.subarray(2_048))).toBeLessThan(1e-4);
  expect(computeMaxDifference(whole.samples, chunks.samples)).toBe(0);
});

test('fromSeconds and toSeconds keep the original sample positions', async () => {
  const { samples, blocks } = await readAudio(encodeWav(speech), { fromSeconds: 0.25, toSeconds: 0.5 }, [1_000]);
  expect([blocks[0].startSample, computeMaxDifference(samples, speech.subarray(4_000, 8_000))]).toEqual([4_000, 0]);
  await expect(readAudio(encodeWav(speech), { fromSeconds: 5 })).rejects.toThrow(
    'the audio ends at 1 s, before the requested start at 5 s',
  );
  await expect(readAudio(encodeWav(speech), { channel: 2 })).rejects.toThrow('no channel 2; expected 1');
});

test('a paced replay emits no block earlinessMs', async () => {
  const startMs = performance.now();
  const earlinessMs = [];
  const recordEarliness = ({ startSample, samples }) =>
    earlinessMs.push((startSample + samples.length) / 16 / 5 - (performance.now() - startMs));
  await collectValues(replay(Readable.from([encodeWav(speech)]), { speed: 5 }).pipe(tap(recordEarliness)));
  expect(earlinessMs).toHaveLength(10);
  expect(Math.max(...earlinessMs)).toBeLessThan(3);
});

test('an abort signal ends a replay that is waiting for input', async () => {
  const [stream, stop] = [new PassThrough(), new AbortController()];
  stream.write(encodePcm(speech));
  const decoded = await collectValues(
    replay(stream, { rawRate: 8_000, signal: stop.signal }).pipe(tap(() => setTimeout(() => stop.abort()))),
  );
  expect(decoded.map(({ samples, rate }) => [samples.length, rate])).toEqual([[16_000, 8_000]]);
});

test('findRecordings lists the audio files of a directory in natural order', async () => {
  const directory = createTemporaryDirectory({
    'b/10.wav': '',
    'b/2.WAV': '',
    'a.flac': '',
    'notes.txt': '',
    '._a.flac': '',
  });
  symlinkSync(directory, join(directory, 'b/up'), 'junction');
  const paths = (await findRecordings(directory)).map((path) => relative(directory, path).replaceAll(sep, '/'));
  expect(paths).toEqual(['a.flac', 'b/2.WAV', 'b/10.wav']);
  await expect(findRecordings(createTemporaryDirectory({ 'notes.txt': '' }))).rejects.toThrow(
    'the directory has no audio files',
  );
});

test('findRecordings reads the extensions of phones and recorders, and counts what it skips', async () => {
  const names = ['a.qta', 'b.DS2', 'c.3gpp', 'x.txt', 'y.TXT', 'z.xyz', 'README', '.d.m4a', '._a.qta', '.DS_Store'];
  const directory = createTemporaryDirectory(Object.fromEntries(names.map((name) => [name, ''])));
  const warnings = [];
  const paths = await findRecordings(directory, undefined, (text) => warnings.push(text));
  expect(paths.map((path) => relative(directory, path))).toEqual(names.slice(0, 3));
  expect(warnings).toEqual([`${directory}: skipped 5 files: 2 .txt, 1 hidden .m4a, 1 without an extension, 1 .xyz`]);
});

test.each([
  ['a correct size', {}],
  ['a size last updated earlinessMs on', { size: 4_000 }],
  ['a size of 0', { size: 0 }],
])('seeking in a file with %s gives the same samples', async (_, size) => {
  const samples = Float32Array.from({ length: 100_000 }, (_, i) => ((i % 251) - 250) / 256);
  const path = join(
    createTemporaryDirectory({
      'a.wav': encodeRiff(encodeFmtChunk({ rate: 1_000 }), encodeChunk('data', encodePcm(samples), size)),
    }),
    'a.wav',
  );
  const decoded = await readAudio(path, { fromSeconds: 70.5, toSeconds: 72 });
  expect([
    decoded.blocks[0].startSample,
    computeMaxDifference(decoded.samples, samples.subarray(70_500, 72_000)),
  ]).toEqual([70_500, 0]);
  await expect(readAudio(path, { fromSeconds: 500 })).rejects.toThrow(
    'ends at 100 s, before the requested start at 500 s',
  );
});
