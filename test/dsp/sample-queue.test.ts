import * as fc from 'fast-check';
import { concat } from '../../src/dsp/arrays.ts';
import { SampleQueue } from '../../src/dsp/sample-queue.ts';
import { splitValues } from '../support/audio.ts';

const samples = Float32Array.from({ length: 200 }, (_, index) => index);
const lengths = fc.array(fc.integer({ min: 1, max: 70 }), { minLength: 1 });

test('returns the samples in order, and copies none that share a buffer', () => {
  fc.assert(
    fc.property(lengths, lengths, fc.boolean(), (pushLengths, takeLengths, isShared) => {
      const queue = new SampleQueue();
      for (const chunk of splitValues(samples, pushLengths)) queue.push(isShared ? chunk : chunk.slice());
      const taken = splitValues(samples, takeLengths).map(({ length }) => queue.take(length));
      expect([concat(taken), queue.length]).toEqual([samples, 0]);
      expect(taken.every(({ buffer }) => buffer === samples.buffer)).toBe(isShared);
    }),
  );
});
