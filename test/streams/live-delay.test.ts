import { setImmediate as tick } from 'node:timers/promises';
import { Subject, tap } from 'rxjs';
import { detect, writeTo } from '../../src/index.ts';
import { dropOldest } from '../../src/streams/drop-oldest.ts';
import { createBlock, createTone, filterByType, waitUntil } from '../support/audio.ts';

test('while the last sink of a live pipeline stalls, all but 5 s of audio is dropped', async () => {
  const [input, events, stall] = [new Subject(), [], Promise.withResolvers()];
  const samples = createTone(300, 0.1);
  let [sentCount, admittedCount] = [0, 0];
  const send = () => input.next(createBlock(samples, 1_600 * sentCount++));
  const sink = { write: (event) => (events.push(event), stall.promise) };
  const done = input
    .pipe(
      dropOldest(),
      tap(() => admittedCount++),
      detect(),
      writeTo(sink),
    )
    .forEach(() => {});

  await tick();
  while (events.length === 0) {
    send();
    await waitUntil(() => admittedCount === sentCount || events.length > 0);
  }
  const stallSeconds = sentCount / 10;
  for (let i = 0; i < 1_200; i++) await tick(send());
  input.complete();
  stall.resolve();
  await done;
  expect(filterByType(events, 'gap')).toMatchObject([
    { reason: 'dropped', start: expect.closeTo(stallSeconds, 0), end: expect.closeTo(stallSeconds + 115, 0) },
  ]);
});
