import { formatCount } from '../common/text.ts';
import { round } from '../dsp/arrays.ts';
import { VERSION } from '../common/version.ts';
import type { TimelineHeader } from '../results/timeline.ts';
import type { Activity } from './activity.ts';
import { HOUR_MS } from './calendar.ts';

/** Events before release 0.3.0 record neither their release nor their options. */
const UNKNOWN_VERSION = '0.2.0 or earlier';

interface Configuration extends Pick<TimelineHeader, 'version' | 'model' | 'options'> {
  timelineCount: number;
  participantNames: Set<string>;
}

const formatList = (items: Iterable<string>): string => new Intl.ListFormat('en').format(new Set(items));
const formatOptions = ({ options = {} }: Pick<TimelineHeader, 'options'>): string =>
  Object.entries(options ?? {})
    .map(([name, value]) => `${name} = ${JSON.stringify(value)}`)
    .sort()
    .join(', ');

/** Collects the provenance and size of a study, and describes them in `methods.md`. */
export class Methods {
  private readonly configurations = new Map<string, Configuration>();
  private readonly totals = { participants: 0, withData: 0, days: 0, analyzedMs: 0, gatedMs: 0, excludedMs: 0 };
  private sampleCount = 0;
  private recoveredCount = 0;

  get hasSamples(): boolean {
    return this.sampleCount > 0;
  }

  addParticipant({ participant, days, analyzed, gaps, excluded, samples, conversations }: Activity): void {
    for (const { version, model, options } of participant.headers) {
      const key = JSON.stringify([version, model, formatOptions({ options })]);
      const initial = { version, model, options, timelineCount: 0, participantNames: new Set<string>() };
      const configuration = this.configurations.getOrInsert(key, initial);
      configuration.timelineCount++;
      configuration.participantNames.add(participant.name);
    }
    this.totals.participants++;
    this.totals.withData += analyzed.isEmpty ? 0 : 1;
    this.totals.days += new Set(days.filter((day) => analyzed.measureMs(day) > 0).map(({ date }) => date)).size;
    this.totals.analyzedMs += analyzed.measureMs();
    this.totals.gatedMs += gaps.get('gated')?.measureMs() ?? 0;
    this.totals.excludedMs += excluded.measureMs();
    this.sampleCount += samples.length;
    this.recoveredCount += conversations.filter(({ isRecovered }) => isRecovered).length;
  }

  /** Returns a warning if the events come from more than one model. */
  describeMixedModels(): string | undefined {
    const known = this.listConfigurations().filter(({ model }) => model !== undefined);
    const byModel = Map.groupBy(known, ({ model }) => model);
    if (byModel.size < 2) return undefined;
    const descriptions = [...byModel].map(([model, configurations]) => {
      const names = new Set(configurations.flatMap(({ participantNames }) => [...participantNames]));
      return `${model} (${names.size > 3 ? formatCount(names.size, 'participant') : formatList(names)})`;
    });
    return `this report mixes ${byModel.size} models, whose figures may not be comparable: ${formatList(descriptions)}`;
  }

  /** @param notes - The warnings and errors of the report. */
  formatMarkdown(correctionCount: number, notes: readonly string[]): string {
    const escapeMarkdown = (text: string): string => text.replace(/[\\`*[\]<>|]/g, '\\$&').replace(/\p{Cc}/gu, ' ');
    const rows = this.listConfigurations().map((configuration) => {
      const {
        version = UNKNOWN_VERSION,
        model = 'not recorded',
        options,
        timelineCount,
        participantNames,
      } = configuration;
      const cells = [
        version,
        model,
        options ? formatOptions(configuration) : 'not recorded',
        timelineCount,
        participantNames.size,
      ];
      return `| ${cells.map((cell) => escapeMarkdown(String(cell))).join(' | ')} |`;
    });
    return [
      ...['# Methods', '', escapeMarkdown(this.formatParagraph(correctionCount)), '', '## Provenance', ''],
      ...['| Release | Model | Options | Timelines | Participants |', '| --- | --- | --- | --: | --: |', ...rows, ''],
      ...(notes.length > 0
        ? ['## Warnings', '', ...notes.toSorted().map((note) => `- ${escapeMarkdown(note)}`), '']
        : []),
    ].join('\n');
  }

  private listConfigurations(): Configuration[] {
    return [...this.configurations.keys()].sort().map((key) => this.configurations.get(key)!);
  }

  private formatParagraph(correctionCount: number): string {
    const configurations = this.listConfigurations();
    const { participants, withData, days, analyzedMs, gatedMs, excludedMs } = this.totals;
    const formatTime = (ms: number): string =>
      ms < HOUR_MS ? `${round(ms / 60_000, 1)} min` : `${round(ms / HOUR_MS, 1)} h`;
    const versions = formatList(configurations.map(({ version = UNKNOWN_VERSION }) => String(version)));
    const models = new Set(configurations.map(({ model = 'not recorded' }) => String(model)));
    const options = new Set(configurations.map(formatOptions));
    const holdSeconds = new Set(configurations.map(({ options }) => options?.holdSeconds));
    const [hold] = holdSeconds;
    const optionsClause = options.size > 1 ? '; options varied' : [...options][0] ? `; ${[...options][0]}` : '';
    const sentences = [
      `Face-to-face conversations were detected in audio with talkspan ${versions} ` +
        `(${models.size > 1 ? 'models' : 'model'} ${formatList(models)}${optionsClause}), which transcribes nothing.`,
      'A conversation is an interval in which the wearer and someone present take turns' +
        (holdSeconds.size === 1 && typeof hold === 'number' ? `, and ends after ${hold} s without a turn.` : '.'),
      `In all, ${formatTime(analyzedMs)} of audio were analyzed, on ${formatCount(days, 'participant-day')} of ` +
        `${formatCount(withData, 'participant')}${participants > withData ? `; ${participants - withData} more had no data` : ''}.`,
      gatedMs > 0 && `A gate kept a further ${formatTime(gatedMs)} from analysis.`,
      this.hasSamples &&
        `Sampled recordings (${formatCount(this.sampleCount, 'clip')}) were scored for the presence of conversation, ` +
          'and gave no conversation counts or durations.',
      this.recoveredCount > 0 &&
        `Runs that were killed left ${formatCount(this.recoveredCount, 'conversation')} to be rebuilt from turns.`,
      correctionCount > 0 &&
        `The results include ${formatCount(correctionCount, 'manual correction')}` +
          (excludedMs > 0 ? `, and exclude ${formatTime(excludedMs)} of audio.` : '.'),
      `Features were computed with talkspan ${VERSION} for local days and hours. Time that was not analyzed counted ` +
        'in no feature, and periods without analyzed audio were treated as missing.',
    ];
    return sentences.filter(Boolean).join(' ');
  }
}
