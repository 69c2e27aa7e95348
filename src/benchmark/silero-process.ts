import { resample } from '../operators/resample.ts';
import { iterate } from '../streams/iterate.ts';
import { replay } from '../recordings/replay.ts';
import { loadSilero } from './silero.ts';

// The process that `talkspan detect` is compared with: the same reader, then a bare voice detector.
const [model, recording] = process.argv.slice(2);
const detectVoice = (await loadSilero(model))();
for await (const block of iterate(replay(recording).pipe(resample()))) {
  if (block.type === 'audio') await detectVoice(block.samples);
}
