// Minutes are split where a period ends. What is counted once for a conversation goes to the period in which it starts.
import { CONTEXTS, SETTINGS } from '../common/events.ts';
import { round, sum } from '../dsp/arrays.ts';
import type { Cell } from '../io/csv.ts';
import type { IntervalSet } from '../results/intervals.ts';
import { selectStartingIn, type Activity, type ReportedConversation } from './activity.ts';
import { formatTimeOfDay, type Period } from './calendar.ts';
import { defineColumn, type Column } from './columns.ts';

/** What one period holds. It refers to no part of its participant, so that a whole study's fit in memory. */
export interface Measurements {
  periodSeconds: number;
  analyzedSeconds: number;
  gatedSeconds: number;
  excludedSeconds: number;
  /** Whether some of the analyzed time is outside samples, so that conversations can be counted. */
  isContinuous: boolean;
  conversationSeconds: Record<keyof Activity['conversationTime'], number>;
  /** The lengths of the whole conversations that start in the period, in ascending order. */
  durations: number[];
  firstStart?: string;
  lastStart?: string;
  turnCount: number;
  wearerSeconds: number;
  partnerSeconds: number;
  wearerOutsideSeconds: number;
  sampleCount: number;
  conversationSampleCount: number;
  /** By label. Undefined if the period has no contexts. */
  contextSeconds?: Map<string, number>;
}

/** Measures a period, and gives its clock times in the zone `timeZoneId`. */
export function measurePeriod(activity: Activity, period: Period, timeZoneId: string): Measurements {
  const measureSeconds = (set?: IntervalSet): number =>
    sum(period.parts.map((part) => set?.measureMs(part) ?? 0)) / 1000;
  const conversations = period.parts.flatMap((part) => selectStartingIn(activity.conversations, part));
  const samples = period.parts.flatMap((part) => selectStartingIn(activity.samples, part));
  const sumField = (field: 'turns' | 'wearerSeconds' | 'partnerSeconds'): number =>
    sum(conversations.map((conversation) => conversation[field]));
  const formatStart = (conversation?: ReportedConversation): string | undefined =>
    conversation && formatTimeOfDay(conversation.startMs, timeZoneId);
  const contextSeconds = [...activity.contexts]
    .map(([label, set]) => [label, measureSeconds(set)] as const)
    .filter(([, seconds]) => seconds > 0);
  return {
    periodSeconds: (period.endMs - period.startMs) / 1000,
    analyzedSeconds: measureSeconds(activity.analyzed),
    gatedSeconds: measureSeconds(activity.gaps.get('gated')),
    excludedSeconds: measureSeconds(activity.excluded),
    isContinuous: measureSeconds(activity.continuous) > 0,
    conversationSeconds: Object.fromEntries(
      Object.entries(activity.conversationTime).map(([kind, set]) => [kind, measureSeconds(set)]),
    ) as Measurements['conversationSeconds'],
    durations: conversations
      .filter(({ isSampled }) => !isSampled)
      .map(({ analyzedSeconds }) => analyzedSeconds)
      .sort((a, b) => a - b),
    firstStart: formatStart(conversations.at(0)),
    lastStart: formatStart(conversations.at(-1)),
    turnCount: sumField('turns'),
    wearerSeconds: sumField('wearerSeconds'),
    partnerSeconds: sumField('partnerSeconds'),
    wearerOutsideSeconds: measureSeconds(activity.wearerOutsideConversation),
    sampleCount: samples.length,
    conversationSampleCount: samples.filter(({ hasConversation }) => hasConversation).length,
    contextSeconds: contextSeconds.length > 0 ? new Map(contextSeconds) : undefined,
  };
}

type Feature = Column<Measurements>;
type NumberGetter = (measurements: Measurements) => number | undefined;

/** Rounds to three decimals. A value that is not finite, such as a mean of nothing, is unknown. */
const roundCell = (value = NaN): Cell => (Number.isFinite(value) ? round(value, 3) : undefined);

const defineNumber = (name: string, unit: string, description: string, getValue: NumberGetter): Feature =>
  defineColumn(name, unit, description, (measurements) => roundCell(getValue(measurements)));

const defineMinutes = (name: string, description: string, getSeconds: NumberGetter): Feature =>
  defineNumber(`${name}_minutes`, 'minutes', description, (measurements) => (getSeconds(measurements) ?? NaN) / 60);

/** Makes a feature unknown, and never 0, in a period with no analyzed time. */
const requireAudio = (feature: Feature): Feature => ({
  ...feature,
  description: `${feature.description} Empty if nothing was analyzed.`,
  getCell: (measurements) => (measurements.analyzedSeconds > 0 ? feature.getCell(measurements) : undefined),
});

const computeMean = (values: number[]): number => sum(values) / values.length;

function computeStandardDeviation(values: number[]): number {
  const mean = computeMean(values);
  return values.length > 1 ? Math.sqrt(sum(values.map((value) => (value - mean) ** 2)) / (values.length - 1)) : NaN;
}

const DURATION_STATISTICS: [name: string, title: string, compute: (sorted: number[]) => number | undefined][] = [
  ['mean', 'Mean', computeMean],
  ['median', 'Median', (sorted) => (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2],
  ['sd', 'Sample standard deviation', computeStandardDeviation],
  ['min', 'Minimum', (sorted) => sorted.at(0)],
  ['max', 'Maximum', (sorted) => sorted.at(-1)],
];

const STARTING = 'the conversations that start in the period';

// prettier-ignore
const LEADING_FEATURES: Feature[] = [
  defineMinutes('period', 'Length of the period.', (m) => m.periodSeconds),
  defineMinutes('heard', 'Analyzed time.', (m) => m.analyzedSeconds),
  defineMinutes('gated', 'Time that a gate kept from analysis.', (m) => m.gatedSeconds),
  defineNumber('conversations', 'count', `Number of ${STARTING}. Empty if nothing, or only samples, were analyzed.`,
    (m) => (m.isContinuous ? m.durations.length : undefined)),
  requireAudio(defineMinutes('conversation', 'Analyzed time in conversation.', (m) => m.conversationSeconds.all)),
  ...DURATION_STATISTICS.map(([name, title, compute]) =>
    defineMinutes(`duration_${name}`, `${title} of the lengths of ${STARTING}, without gaps. Samples are left out.`,
      (m) => compute(m.durations))),
  defineColumn('first_conversation', 'hh:mm:ss', `Local start time of the first of ${STARTING}.`, (m) => m.firstStart),
  defineColumn('last_conversation', 'hh:mm:ss', `Local start time of the last of ${STARTING}.`, (m) => m.lastStart),
  requireAudio(defineNumber('turns', 'count', `Turns taken in ${STARTING}.`, (m) => m.turnCount)),
  requireAudio(defineMinutes('wearer', `The wearer's speech in ${STARTING}.`, (m) => m.wearerSeconds)),
  requireAudio(defineMinutes('partner', `The partners' speech in ${STARTING}.`, (m) => m.partnerSeconds)),
  defineNumber('wearer_share', 'fraction', 'wearer_minutes / (wearer_minutes + partner_minutes).',
    (m) => m.wearerSeconds / (m.wearerSeconds + m.partnerSeconds)),
  ...SETTINGS.map((setting) =>
    requireAudio(defineMinutes(`setting_${setting}`, `Time in conversations with the setting ${setting}.`,
      (m) => m.conversationSeconds[setting]))),
];

// prettier-ignore
const TRAILING_FEATURES: Feature[] = [
  defineNumber('analyzed_fraction', 'fraction', 'heard_minutes / period_minutes.',
    (m) => m.analyzedSeconds / m.periodSeconds),
  defineMinutes('excluded', 'Recorded time that a correction excludes from every feature.', (m) => m.excludedSeconds),
  requireAudio(defineMinutes('wearer_outside_conversation',
    "The wearer's speech outside conversations, as in a phone call or reading aloud.", (m) => m.wearerOutsideSeconds)),
  requireAudio(defineMinutes('substantive', 'Time in substantive conversations.', (m) => m.conversationSeconds.substantive)),
  requireAudio(defineMinutes('engaged', 'Time in conversations with high engagement.', (m) => m.conversationSeconds.engaged)),
  defineNumber('samples', 'count', 'Number of clips of a sampled recording that start in the period. Empty if none.',
    (m) => m.sampleCount || undefined),
  defineNumber('conversation_samples', 'count', 'Number of those samples that hold conversation.',
    (m) => (m.sampleCount > 0 ? m.conversationSampleCount : undefined)),
  defineNumber('conversation_sample_fraction', 'fraction', 'conversation_samples / samples.',
    (m) => m.conversationSampleCount / m.sampleCount),
];

/** Returns the feature columns, with one for each bundled context and each of `contextLabels`. */
export function listFeatures(contextLabels: Iterable<string>): Feature[] {
  const contextFeatures = [...new Set([...CONTEXTS, 'speech', ...[...contextLabels].sort()])].map((label) =>
    defineMinutes(
      `context_${label}`,
      `Time with the context ${label}. Empty if no contexts were detected, which needs --context.`,
      ({ contextSeconds }) => contextSeconds && (contextSeconds.get(label) ?? 0),
    ),
  );
  return [...LEADING_FEATURES, ...contextFeatures, ...TRAILING_FEATURES];
}
