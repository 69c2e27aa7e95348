// Runs in its own process, so that its memory and time can be limited: node fuzz.js PARSER FILE RUNS.
import { readFileSync, writeFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import * as fc from 'fast-check';
import { loadDialogue, loadRules } from '../../src/agent/index.ts';
import { loadOmiCodec, OmiFrames } from '../../src/devices/omi.ts';
import { readSignals } from '../../src/devices/signals.ts';
import { createWatchLink } from '../../src/devices/watch.ts';
import { iterate, replay } from '../../src/index.ts';
import { StoredResults } from '../../src/results/stored-results.ts';
import { findEntries } from '../../src/batch/entries.ts';
import { readWindowTable } from '../../src/evaluation/labels/window-table.ts';
import { readRttm } from '../../src/io/rttm.ts';

const ignore = () => {};
function checkSamples({ samples = [] }) {
  if (!samples.every(Number.isFinite)) throw new TypeError('a sample is not finite');
}

const PARSERS = {
  async wav(path) {
    for await (const block of iterate(replay(path, { onWarning: ignore }))) checkSamples(block);
  },
  async watch(_, bytes) {
    for await (const packet of createWatchLink(Readable.from([bytes]), ignore).packets) checkSamples(packet);
  },
  async pendant(_, bytes) {
    const frames = new OmiFrames(await loadOmiCodec(0));
    for (let at = 0; at < bytes.length; at += 163) frames.take(bytes.subarray(at, at + 163)).forEach(checkSamples);
  },
  labels: (path) => readWindowTable(path),
  rttm: (path) => readRttm(path),
  signals: (path) => readSignals(path, ['wifi']),
  manifest: (path) => findEntries(path, { onError: ignore }),
  rules: (path) => loadRules(path),
  dialogue: (path) => loadDialogue(path),
  async events(path) {
    const onError = (error) => {
      throw error;
    };
    const results = await StoredResults.open([path], { onError, onWarning: ignore });
    for (const name of results.participantNames) await results.readParticipant(name);
  },
};

const [parser, path, runs] = process.argv.slice(2);
const seed = readFileSync(path);
const TOKENS = [
  '\0\0\0\0',
  '\xff\xff\xff\xff',
  '\xff\xff\xff\x7f',
  '"',
  '\n',
  ',',
  '{',
  '[',
  '&a ',
  '*a',
  '1e999',
  '-',
  'null',
  '9999999',
];
const inserted = fc.oneof(
  fc.uint8Array({ maxLength: 4 }),
  fc.constantFrom(...TOKENS).map((token) => Buffer.from(token, 'latin1')),
);
const edit = fc.tuple(
  fc.oneof(fc.nat(60), fc.nat(seed.length)),
  fc.constantFrom('insert', 'overwrite', 'overwrite', 'delete', 'truncate'),
  inserted,
);

const startBytes = process.memoryUsage.rss();
let peakBytes = startBytes;
const counts = { results: 0, rejections: 0 };
await fc.assert(
  fc.asyncProperty(fc.array(edit, { maxLength: 4 }), async (edits) => {
    const bytes = edits.reduce((whole, [at, kind, part]) => {
      const after = { insert: at, overwrite: at + part.length, delete: at + part.length, truncate: Infinity }[kind];
      return Buffer.concat([whole.subarray(0, at), kind === 'delete' ? Buffer.alloc(0) : part, whole.subarray(after)]);
    }, seed);
    writeFileSync(path, bytes);
    try {
      await PARSERS[parser](path, bytes);
      counts.results++;
    } catch (error) {
      // A rejection must be deliberate, and not a programming error that happened to be caught.
      for (let cause = error; cause instanceof Error; cause = cause.cause) {
        if (
          cause instanceof TypeError ||
          /^ERR_/.test(cause.code) ||
          /call stack|Invalid (array|time)/.test(cause.message)
        )
          throw error;
      }
      counts.rejections++;
    }
    peakBytes = Math.max(peakBytes, process.memoryUsage.rss());
  }),
  { seed: 1, numRuns: Number(runs), includeErrorInReport: true },
);
console.log(JSON.stringify({ ...counts, grownMegabytes: (peakBytes - startBytes) / 1e6 }));
