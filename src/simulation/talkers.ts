import type { Span, Speaker } from '../common/events.ts';
import { FRAME_SAMPLES, SAMPLE_RATE } from '../dsp/grid.ts';
import type { Acoustics, Position } from './acoustics.ts';
import { addBed, type AcousticContext } from './backgrounds.ts';
import {
  cascadeResponses,
  drawLoudspeaker,
  FLAT,
  highPass,
  normalizeResponse,
  scaleResponse,
  spectralTilt,
  type FrequencyResponse,
} from './frequency-response.ts';
import type { Activity, Scenario } from './scenario.ts';
import { drawDialogue, drawMonologue, drawRemarks, drawSingleExchange, type Timing } from './timing.ts';
import {
  drawCompanion,
  drawVoice,
  getVoiceId,
  rasterizeUtterances,
  synthesizeUtterances,
  type Voice,
} from './voice.ts';

/** One voice, and when it speaks. */
export interface Talker {
  role: Speaker;
  voiceId: number;
  /** The talker is as near the microphone as a wearer. */
  isClose: boolean;
  isLoudspeaker: boolean;
  levelDb: number;
  /** 1 for each frame in which the talker speaks. */
  activity: Uint8Array;
}

/** What all the talkers of one scene share. */
export interface SceneContext extends AcousticContext {
  acoustics: Acoustics;
  wearer: Voice;
  /** Every voice's long-term spectrum is moved towards this, since corpus speakers each have their own microphone. */
  referenceSpectrum: FrequencyResponse;
  /** The episode's earlier partners, who may return. New ones are added. */
  knownPartners: Voice[];
}

interface TalkerPlan extends Pick<Talker, 'role'>, Partial<Pick<Talker, 'isClose' | 'isLoudspeaker'>> {
  voice: Voice;
  spans: Span[];
  positions: Position[];
}

/** The probability that a source with several positions moves before an utterance. */
const MOVE_PROBABILITY = 0.15;
const SPEAKERPHONE_PROBABILITY = 0.06;
/** Among equally close talkers, the wearer is the first to have spoken for this long. */
const FIRST_TURN_SECONDS = 1.5;
/** The limit of the correction towards the reference spectrum. */
const MAX_EQUALIZATION_DB = 15;

/** Mixes in the wearer, who comes first in the result, and everyone else who speaks in a scenario. */
export function addTalkers(context: SceneContext, scenario: Scenario, placementIsFree: boolean): Talker[] {
  const { acoustics, random, wearer } = context;
  const wearerSpans: Span[] = [];
  const others: TalkerPlan[] = [];
  const isClose = placementIsFree && scenario.partners?.isClose;

  for (const activity of scenario.activities) {
    const [own, ...rest] = drawActivityTiming(context, activity, isClose).map((spans) =>
      shiftSpans(spans, activity.start),
    );
    wearerSpans.push(...own);
    if (activity.kind !== 'phone_call') {
      const voices = drawPartnerVoices(context, rest.length, scenario.partners?.isSimilar);
      others.push(
        ...rest.map((spans, index): TalkerPlan => {
          return { role: 'partner', voice: voices[index], spans, isClose, positions: acoustics.drawPartnerPositions() };
        }),
      );
    } else if (random.bernoulli(SPEAKERPHONE_PROBABILITY)) others.push(planSpeakerphone(context, rest[0]));
  }

  if (scenario.television) {
    const position = acoustics.drawTelevisionPosition();
    const positions = [{ ...position, frequencyResponse: drawLoudspeaker(random) }];
    if (random.bernoulli(0.3)) addBed(context, ['music'], position.levelDb - random.uniform(4, 20));
    others.push(...planBackground(context, scenario.television, () => ({ positions, isLoudspeaker: true })));
  }
  if (scenario.bystanders) {
    others.push(
      ...planBackground(context, scenario.bystanders, () => ({ positions: [acoustics.drawBystanderPosition()] })),
    );
  }
  const positions = acoustics.drawWearerPositions();
  const wearerPlan: TalkerPlan = { role: 'wearer', voice: wearer, spans: wearerSpans, isClose: true, positions };
  return [wearerPlan, ...others].map((plan) => addTalker(context, plan));
}

const shiftSpans = (spans: Span[], seconds: number): Span[] =>
  spans.map(({ start, end }) => ({ start: start + seconds, end: end + seconds }));

/** The wearer's spans come first. */
function drawActivityTiming({ corpus, random }: SceneContext, { kind, start, end }: Activity, isClose = false): Timing {
  const seconds = end - start;
  if (kind === 'monologue') return [drawMonologue(seconds, random)];
  if (kind === 'remarks') return [drawRemarks(seconds, random)];
  const timing =
    kind === 'single_exchange' ? drawSingleExchange(seconds, random) : drawDialogue(corpus.timings, seconds, random);
  if (isClose) return timing.toSorted((a, b) => findFirstTurnEnd(a) - findFirstTurnEnd(b) || 0);
  return random.bernoulli(0.5) ? timing : [timing[1], timing[0], ...timing.slice(2)];
}

function findFirstTurnEnd(spans: Span[]): number {
  let remaining = FIRST_TURN_SECONDS;
  for (const { start, end } of spans) {
    if (end - start >= remaining) return start + remaining;
    remaining -= end - start;
  }
  return Infinity;
}

function drawPartnerVoices(
  { corpus, random, wearer, knownPartners }: SceneContext,
  count: number,
  isSimilar = false,
): Voice[] {
  if (knownPartners.length >= count && random.bernoulli(0.3)) return knownPartners.slice(0, count);
  const voices = Array.from({ length: count }, () => drawCompanion(corpus, wearer, isSimilar, random));
  knownPartners.unshift(...voices);
  return voices;
}

/** The far end of a call, through a phone's small loudspeaker. */
function planSpeakerphone({ corpus, acoustics, random }: SceneContext, spans: Span[]): TalkerPlan {
  const [{ levelDb, drrDb }] = acoustics.drawWearerPositions();
  const frequencyResponse = normalizeResponse(
    cascadeResponses(drawLoudspeaker(random), highPass(random.uniform(450, 900), 3)),
  );
  const positions = [{ levelDb: levelDb - random.uniform(6, 28), drrDb, frequencyResponse }];
  return { role: 'background', voice: drawVoice(corpus, random), spans, positions, isLoudspeaker: true };
}

/** Talkers who do not address the wearer. Each minute or two they are replaced by others. */
function planBackground(
  { corpus, random }: SceneContext,
  span: Span,
  drawSource: () => Pick<TalkerPlan, 'positions' | 'isLoudspeaker'>,
): TalkerPlan[] {
  const plans: TalkerPlan[] = [];
  for (let start = span.start, seconds; start < span.end - 1; start += seconds) {
    seconds = Math.min(span.end - start, random.logUniform(40, 400));
    const timing = random.bernoulli(0.4)
      ? [drawMonologue(seconds, random)]
      : drawDialogue(corpus.timings, seconds, random);
    for (const spans of timing.slice(0, 3)) {
      plans.push({
        role: 'background',
        voice: drawVoice(corpus, random),
        spans: shiftSpans(spans, start),
        ...drawSource(),
      });
    }
  }
  return plans;
}

function addTalker(context: SceneContext, plan: TalkerPlan): Talker {
  const { corpus, mixer, room, random, acoustics, referenceSpectrum } = context;
  const { role, voice, spans, positions, isClose = false, isLoudspeaker = false } = plan;
  const variation = {
    amount: random.uniform(0.4, 1.6),
    shiftsPitch: corpus.split === 'train' && role !== 'background',
  };
  const utterances = synthesizeUtterances(voice, spans, variation, random).filter(
    ({ startSample }) => startSample < mixer.length - 0.1 * SAMPLE_RATE,
  );

  const difference = referenceSpectrum.map((db, index) =>
    Math.max(-MAX_EQUALIZATION_DB, Math.min(MAX_EQUALIZATION_DB, db - voice.speaker.spectrum[index])),
  );
  const timbre = cascadeResponses(
    scaleResponse(difference, random.uniform(0.4, 0.9)),
    // A raised voice is brighter.
    isLoudspeaker ? FLAT : spectralTilt(0.2 * acoustics.effortDb),
  );
  let positionIndex = 0;
  const byPosition = Map.groupBy(utterances, () =>
    random.bernoulli(MOVE_PROBABILITY) ? (positionIndex = random.integer(0, positions.length - 1)) : positionIndex,
  );
  for (const [index, sounds] of byPosition) {
    const { levelDb, drrDb, shadowDb, frequencyResponse } = positions[index];
    mixer.addSounds(sounds, {
      levelDb,
      frequencyResponse: cascadeResponses(normalizeResponse(timbre), frequencyResponse),
      impulseResponse: room(drrDb, shadowDb),
    });
  }
  const activity = rasterizeUtterances(utterances, Math.ceil(mixer.length / FRAME_SAMPLES));
  return { role, voiceId: getVoiceId(voice), isClose, isLoudspeaker, levelDb: positions[0].levelDb, activity };
}
