import { formatCount } from '../../../common/text.ts';
import type { Estimate } from '../../../evaluation/bootstrap.ts';
import type { DailyAgreement } from '../../../evaluation/daily.ts';
import type { Evaluation, Summary } from '../../../evaluation/summary.ts';
import { formatColumns } from '../../output/columns.ts';

const formatScore = (value: number): string => value.toFixed(3);
const formatMinutes = (value: number): string => value.toFixed(2);

function formatEstimate({ value, low, high }: Estimate, formatValue = formatScore): string {
  if (Number.isNaN(value)) return 'not known';
  return Number.isFinite(low)
    ? `${formatValue(value)} (${formatValue(low)} to ${formatValue(high)})`
    : formatValue(value);
}

function formatHeading(title: string, unit: string, { count, recordings }: Summary): string {
  const intervals = recordings > 1 ? 'with 95% intervals' : 'too few for intervals';
  return `${title}: ${formatCount(count, unit)} of ${formatCount(recordings, 'recording')}, ${intervals}`;
}

const listMacroRows = ({ macroF1, macroPrecision, macroRecall }: Summary): string[][] => [
  ['macro F1', formatEstimate(macroF1)],
  ['macro precision', formatEstimate(macroPrecision)],
  ['macro recall', formatEstimate(macroRecall)],
];

function formatClasses({ classes, confusion }: Summary): string {
  return formatColumns([
    ['true class', 'precision', 'recall', 'F1', ...Object.keys(classes).map((name) => `as ${name}`)],
    ...Object.entries(classes).map(([name, { precision, recall, f1 }]) => [
      name,
      ...[precision, recall, f1].map(formatScore),
      ...Object.values(confusion[name]),
    ]),
  ]);
}

function formatGroups(column: string, groups: Record<string, Summary>): string {
  return formatColumns([
    [column, 'windows', 'macro F1', 'precision', 'recall', 'accuracy'],
    ...Object.entries(groups).map(([value, group]) => [
      value || '(empty)',
      group.count,
      formatEstimate(group.macroF1),
      ...[group.macroPrecision, group.macroRecall, group.accuracy].map(({ value }) => formatScore(value)),
    ]),
  ]);
}

function formatDailyAgreement({ days, bias, meanAbsoluteError, correlation, limits }: DailyAgreement): string {
  const formatTotal = (key: 'scoredMinutes' | 'trueMinutes' | 'detectedMinutes'): string =>
    formatMinutes(days.reduce((total, day) => total + day[key], 0));
  const rows = [
    ['minutes scored', formatTotal('scoredMinutes')],
    ['minutes labelled as conversation', formatTotal('trueMinutes')],
    ['minutes detected as conversation', formatTotal('detectedMinutes')],
    ['mean daily difference, detected - labelled', formatEstimate(bias, formatMinutes)],
    ['mean absolute daily difference', formatEstimate(meanAbsoluteError, formatMinutes)],
    [
      '95% limits of agreement',
      Number.isNaN(limits.low) ? 'not known' : Object.values(limits).map(formatMinutes).join(' to '),
    ],
    ['correlation of daily minutes', formatEstimate(correlation)],
  ];
  return `Daily minutes, over ${formatCount(days.length, 'day')}\n\n${formatColumns(rows)}`;
}

/** Formats the scores of a context model as text. */
export function formatContexts(title: string, overall: Summary): string {
  const sections = [formatHeading(title, 'second', overall), formatColumns(listMacroRows(overall))];
  return [...sections, formatClasses(overall)].join('\n\n');
}

/** Formats the scores of a conversation model as text. */
export function formatEvaluation(title: string, evaluation: Evaluation, daily: DailyAgreement): string {
  const { overall, by, conversations, wearerFrames } = evaluation;
  return [
    formatHeading(title, 'window', overall),
    formatColumns([
      ...listMacroRows(overall),
      [
        `fraction detected of ${formatCount(conversations.count, 'conversation')}`,
        formatEstimate(conversations.shareFound),
      ],
      ['conversations detected where there is none', conversations.spurious],
      ['error in total duration', formatEstimate(conversations.durationError)],
      ['correlation of turn counts', formatEstimate(conversations.turnCorrelation)],
      ...(wearerFrames ? [['wearer speech, macro F1 per 100 ms', formatEstimate(wearerFrames.macroF1)]] : []),
    ]),
    formatClasses(overall),
    ...Object.entries(by).map(([column, groups]) => formatGroups(column, groups)),
    formatDailyAgreement(daily),
  ].join('\n\n');
}
