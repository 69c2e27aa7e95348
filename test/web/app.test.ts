import { LevelEnvelope, measureLevels } from '../../web/app/levels.ts';
import { Session } from '../../web/app/session.ts';
import { Viewport } from '../../web/app/viewport.ts';
import { createBlock, createBlocks, createTone } from '../support/audio.ts';

test('the envelope keeps a short sound at its time when a day of audio halves its resolution', () => {
  const envelope = new LevelEnvelope();
  for (const block of createBlocks(createTone(1000, 1, 44_100), [882], 44_100, 100 * 44_100)) {
    envelope.addLevels(measureLevels(block));
  }
  envelope.addLevels(measureLevels(createBlock(new Float32Array(16_000), 86_400 * 16_000)));
  expect(envelope.getMaxDbfs(100, 101)).toBe(-9);
  expect(envelope.getMaxDbfs(102, 86_399)).toBe(-Infinity);
  expect(envelope.getMaxDbfs(86_400, 86_401)).toBe(-120);
});

test('a session follows provisional speech, and then only final turns', () => {
  const session = new Session('Microphone', true);
  const applyEvent = (event) => session.applyUpdate({ source: 'microphone', ...event });
  applyEvent({ type: 'speech_start', start: 1, speaker: 'other' });
  expect(session.getSpeakersAt(2)).toEqual(['partner']);
  applyEvent({ type: 'speech_end', start: 1, end: 3, speaker: 'other' });
  applyEvent({ type: 'speech_start', start: 3.5, speaker: 'wearer' });
  expect([2, 3.2, 9].map((time) => session.getSpeakersAt(time))).toEqual([['partner'], [], ['wearer']]);
  applyEvent({ type: 'turn', start: 1, end: 3, speaker: 'background' });
  applyEvent({ type: 'end', duration: 9 });
  expect([2, 9].map((time) => session.getSpeakersAt(time))).toEqual([['background'], []]);
});

test('a session exports every event in order', async () => {
  const session = new Session('day.wav', false);
  const events = Array.from({ length: 4500 }, (_, start) => ({
    type: 'context',
    start,
    end: start + 1,
    label: 'walk',
  }));
  for (const event of events) session.applyUpdate(event);
  expect(await session.exportJsonLines().text()).toBe(events.map((event) => `${JSON.stringify(event)}\n`).join(''));
  expect(session.contexts).toEqual([{ start: 0, end: 4500, label: 'walk' }]);
});

test('a live viewport follows the end until the user pans away', () => {
  const viewport = new Viewport();
  viewport.reset(true);
  viewport.setDuration(0, true);
  viewport.setDuration(100, true);
  expect([viewport.start, viewport.end]).toEqual([70, 100]);
  viewport.moveTo(10);
  viewport.setDuration(101, true);
  viewport.zoomBy(2, 0.5);
  expect([viewport.start, viewport.end]).toEqual([17.5, 32.5]);
});
