import type { Span } from '../common/events.ts';
import { sumDurations } from '../operators/conversations/turn-statistics.ts';
import type { Random } from './random.ts';
import type { NamedTurn } from '../io/rttm.ts';

/** When each talker of a group speaks. */
export type Timing = Span[][];

/** Two to four people talking to each other, mostly timed as in a real conversation. */
export function drawDialogue(timings: NamedTurn[][], seconds: number, random: Random): Timing {
  for (let attemptsLeft = timings.length > 0 && random.bernoulli(0.7) ? 10 : 0; attemptsLeft > 0; attemptsLeft--) {
    const timing = drawRealExcerpt(random.choice(timings), seconds, random);
    if (timing.filter((spans) => sumDurations(spans) >= 1.5).length >= 2) return timing;
  }
  return synthesizeDialogue(seconds, random);
}

function drawRealExcerpt(turns: NamedTurn[], seconds: number, random: Random): Timing {
  const from = random.uniform(0, Math.max(0, turns[turns.length - 1].end - seconds));
  const byName = new Map<string, Span[]>();
  for (const { name, start, end } of turns) {
    if (end < from + 0.1 || start > from + seconds - 0.1) continue;
    const span = { start: Math.max(0, start - from), end: Math.min(seconds, end - from) };
    byName.set(name, [...(byName.get(name) ?? []), span]);
  }
  return [...byName.values()].sort((a, b) => sumDurations(b) - sumDurations(a)).slice(0, 4);
}

function synthesizeDialogue(seconds: number, random: Random): Timing {
  const timing: Timing = [[], []];
  const medians = [random.logUniform(1.5, 7), random.logUniform(0.9, 3)];
  const longGapProbability = random.uniform(0, 0.3);
  for (let side = random.integer(0, 1), start = random.uniform(0, 2); start < seconds - 0.3; side = 1 - side) {
    const end = Math.min(seconds, start + 0.3 + random.logNormal(medians[side], 0.6));
    timing[side].push({ start, end });
    if (end - start > 4 && random.bernoulli(0.4)) {
      const reply = random.uniform(start + 1, end - 2);
      timing[1 - side].push({ start: reply, end: reply + random.uniform(0.3, 0.8) });
    }
    start = Math.max(
      start + 0.3,
      end + (random.bernoulli(longGapProbability) ? random.uniform(1, 4.5) : 0.3 + random.normal(0.4)),
    );
  }
  return timing;
}

/** One remark and its answer. */
export function drawSingleExchange(seconds: number, random: Random): Timing {
  const [first, gap, second] = [random.logUniform(1.6, 5), random.uniform(0.1, 1.5), random.logUniform(1.6, 5)];
  const start = random.uniform(0, Math.max(0, seconds - first - gap - second));
  return [[{ start, end: start + first }], [{ start: start + first + gap, end: start + first + gap + second }]];
}

/** One person talking on, for the whole time or for part of it. */
export function drawMonologue(seconds: number, random: Random): Span[] {
  const length = random.bernoulli(0.75) ? seconds : random.uniform(Math.min(3, seconds), seconds);
  const from = random.uniform(0, seconds - length);
  // Some readers hardly pause.
  const [talk, pause] = [random.bernoulli(0.2) ? 30 : random.logUniform(2, 8), random.logUniform(0.25, 1)];
  const spans: Span[] = [];
  for (let start = from + random.uniform(0, 1); start < from + length;) {
    const end = Math.min(from + length, start + random.logNormal(talk, 0.6));
    spans.push({ start, end });
    start = end + random.logNormal(pause, 0.6);
  }
  return spans;
}

/** Stray remarks of a word or a short sentence, several seconds apart. */
export function drawRemarks(seconds: number, random: Random): Span[] {
  const spans: Span[] = [];
  for (let start = 0; start < seconds - 0.5; start = spans[spans.length - 1].end + random.logUniform(4, 30)) {
    spans.push({ start, end: Math.min(seconds, start + random.logUniform(0.4, 3)) });
  }
  return spans;
}
