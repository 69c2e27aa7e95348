import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Clock } from '../src/common/clock.ts';
import { round } from '../src/dsp/arrays.ts';
import { CONTEXTS, SETTINGS, type Label, type Span, type TalkspanEvent } from '../src/index.ts';
import { computeTurnStatistics, type Turn } from '../src/operators/conversations/turn-statistics.ts';
import { Random } from '../src/simulation/random.ts';

/** The relative probability of conversation in each hour of the day. */
const HOURLY_WEIGHTS = [0, 0, 0, 0, 0, 0, 1, 3, 4, 3, 2, 2, 9, 6, 2, 3, 2, 3, 8, 9, 6, 3, 1, 1];

/** The events of a waking day, as a watch worn with one break would give them. They are synthetic, with no audio. */
function* generateDay(source: string, day: number, withContexts: boolean, random: Random): Generator<TalkspanEvent> {
  const midnight = 86_400 * day;
  const [dayStart, dayEnd, breakStart] = [random.uniform(6, 8.5), random.uniform(22, 24), random.uniform(8, 30)].map(
    (hour) => midnight + 30 * Math.round(120 * hour),
  );
  for (let start = dayStart, id = 1; start < dayEnd;) {
    const isConversation = random.bernoulli(HOURLY_WEIGHTS[Math.floor((start - midnight) / 3600)] / 13);
    const label: Label = isConversation ? 'conversation' : random.bernoulli(0.1) ? 'other_speech' : 'ambient';
    const end = Math.min(dayEnd, start + 30 * Math.ceil(random.logNormal(isConversation ? 7 : 12, 0.9)));
    if (start <= breakStart && breakStart < end) {
      yield { type: 'gap', source, start, end: (start += 5_400), reason: 'disconnected' };
      continue;
    }
    const turns: Turn[] = [];
    const isSilent = label === 'ambient' && random.bernoulli(0.65);
    for (let at = start + random.uniform(0, 5); at < end - 1 && !isSilent;) {
      const speaker =
        label === 'ambient' ? 'background' : isConversation && random.bernoulli(0.55) ? 'partner' : 'wearer';
      const until = Math.min(end, at + 0.4 + random.logNormal(2, 0.8));
      turns.push({ start: round(at, 1), end: round(until, 1), speaker });
      at = until + 0.1 + random.logNormal(0.6, 0.9);
    }
    for (let at = start; at < end; at += 30) {
      const scores = { conversation: 0.0123, other_speech: 0.0123, ambient: 0.0123, [label]: 0.9754 };
      yield { type: 'window', source, start: at, end: at + 30, label, scores, heardSeconds: 30 };
    }
    for (let at = start; withContexts && at < end; at++) {
      const context = !isSilent ? 'speech' : random.bernoulli(0.8) ? 'silence' : random.choice(CONTEXTS);
      yield { type: 'context', source, start: at, end: at + 1, label: context, score: 0.912, levelDbfs: -48.3 };
    }
    for (const turn of turns) yield { type: 'turn', source, ...turn, score: 0.912 };
    if (isConversation) {
      const span: Span = { start: turns[0].start, end: turns[turns.length - 1].end };
      yield {
        type: 'conversation',
        source,
        id: id++,
        ...span,
        ...computeTurnStatistics(turns, end - start),
        setting: random.choice(SETTINGS),
      };
    }
    start = end;
  }
}

/** Writes a file for each participant, as `batch --join` would, and returns the number of events. */
export async function writeSyntheticStudy(
  directory: string,
  participants: number,
  days: number,
  withContexts: boolean,
): Promise<number> {
  await mkdir(directory, { recursive: true });
  const clock = Clock.startingAt('2027-03-15T00:00', 'Europe/Oslo');
  let eventCount = 0;
  for (let number = 1; number <= participants; number++) {
    const source = `P${String(number).padStart(3, '0')}`;
    function* generateLines(): Generator<string> {
      yield `${JSON.stringify({ type: 'begin', source, schema: 1, model: 'none', timezone: clock.timezone, participant: source })}\n`;
      for (let day = 0; day < days; day++) {
        const random = new Random('study', number, day);
        const events = random.bernoulli(0.05) ? [] : [...generateDay(source, day, withContexts, random)];
        eventCount += events.length;
        yield events.map((event) => `${JSON.stringify({ ...event, at: clock.iso((event as Span).start) })}\n`).join('');
      }
    }
    await writeFile(join(directory, `${source}.jsonl`), generateLines());
  }
  return eventCount;
}
