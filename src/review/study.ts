import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { formatTimeZone } from '../common/clock.ts';
import { HttpError } from '../io/page-server.ts';
import { getCorrectionsPath, readCorrections, writeCorrections } from '../results/corrections-table.ts';
import { selectCorrections, type Correction, type Edit } from '../results/corrections.ts';
import { findRecordingPosition, getTimeZoneAt, type Participant } from '../results/participant.ts';
import { StoredResults, type ResultsOptions } from '../results/stored-results.ts';
import { ItemLister } from './items.ts';
import type { Change, ParticipantView, ReviewState } from './protocol.ts';

/** More than one, so that pages on different participants do not evict each other's. */
const MAX_CACHED_PARTICIPANTS = 3;

export interface ReviewOptions extends ResultsOptions {
  /** The directory against which relative recording paths are resolved. The default is the working directory. */
  recordings?: string;
}

export interface OpenParticipant extends Participant {
  lister: ItemLister;
}

/** A study's results and its corrections. Participants are read on demand. */
export class ReviewStudy {
  readonly correctionsPath: string;
  private readonly results: StoredResults;
  private readonly recordingsDirectory: string;
  private readonly cache = new Map<string, Promise<OpenParticipant>>();
  private table?: { version: string; corrections: Correction[] };
  private lastChange: Promise<unknown> = Promise.resolve();

  private constructor(results: StoredResults, correctionsPath: string, recordingsDirectory: string) {
    this.results = results;
    this.correctionsPath = correctionsPath;
    this.recordingsDirectory = recordingsDirectory;
  }

  /** @throws Error if `resultsPath` has no participant, or its corrections table is invalid. */
  static async open(resultsPath: string, options: ReviewOptions): Promise<ReviewStudy> {
    const results = await StoredResults.open([resultsPath], options);
    if (results.participantNames.length === 0)
      throw new Error(`${resultsPath} has no events with clock times to review`);
    const study = new ReviewStudy(results, getCorrectionsPath(resultsPath), options.recordings ?? '.');
    await study.readTable();
    return study;
  }

  get participantNames(): string[] {
    return this.results.participantNames;
  }

  /** @throws {@link HttpError} 404 if the study has no such participant. */
  openParticipant(name: string): Promise<OpenParticipant> {
    if (!this.participantNames.includes(name)) throw new HttpError(404, `the study has no participant "${name}"`);
    const participant = this.cache.getOrInsertComputed(name, async () => {
      const stored = await this.results.readParticipant(name);
      const recordings = stored.recordings.map((recording) => ({
        ...recording,
        path: resolve(this.recordingsDirectory, recording.path),
      }));
      return { ...stored, recordings, lister: new ItemLister(stored) };
    });
    if (this.cache.size > MAX_CACHED_PARTICIPANTS) this.cache.delete(this.cache.keys().next().value!);
    return participant;
  }

  async getView(name: string): Promise<ParticipantView> {
    const participant = await this.openParticipant(name);
    return {
      ...this.getState(participant, await this.readTable()),
      zones: participant.zones.map(({ startMs, timeZoneId }) => ({ startMs: Math.max(0, startMs), timeZoneId })),
      analyzed: [...participant.analyzed],
      recordings: participant.recordings.map(({ path, startMs, endMs, originMs }) => ({
        name: basename(path),
        ...{ startMs, endMs, originMs },
      })),
    };
  }

  /**
   * Adds or removes a correction, which is on disk when this resolves. Changes are applied one at a time.
   *
   * @throws {@link HttpError} 400 if an added range has no analyzed time.
   */
  applyChange(name: string, change: Change): Promise<ReviewState> {
    const result = this.lastChange.then(() => this.writeChange(name, change));
    this.lastChange = result.catch(() => {});
    return result;
  }

  /** Returns every participant's corrections. The file is parsed again only if another program has changed it. */
  async readTable(): Promise<Correction[]> {
    const version = this.getTableVersion();
    if (this.table?.version !== version)
      this.table = { version, corrections: await readCorrections(this.correctionsPath) };
    return this.table.corrections;
  }

  private getTableVersion(): string {
    const stats = statSync(this.correctionsPath, { throwIfNoEntry: false });
    return [stats?.ino, stats?.size, stats?.mtimeMs].join();
  }

  private async writeChange(name: string, { operation, edit }: Change): Promise<ReviewState> {
    const participant = await this.openParticipant(name);
    let corrections = await this.readTable();
    const rows = this.findRows(participant, corrections);
    if (operation === 'add') {
      const correction = createCorrection(participant, edit);
      if (!isDeepStrictEqual(rows.at(-1)?.edit, toEdit(correction))) corrections = [...corrections, correction];
    } else {
      const removed = rows.findLast((row) => isDeepStrictEqual(row.edit, toEdit(edit)));
      corrections = corrections.filter((_, index) => index !== removed?.index);
    }
    writeCorrections(this.correctionsPath, corrections);
    this.table = { version: this.getTableVersion(), corrections };
    return this.getState(participant, corrections);
  }

  private getState(participant: OpenParticipant, corrections: readonly Correction[]): ReviewState {
    const edits = this.findRows(participant, corrections).map(({ edit }) => edit);
    return { edits, items: participant.lister.listItems(edits) };
  }

  /** Returns a participant's corrections on the clock of the current results, each with its index in the table. */
  private findRows(participant: Participant, corrections: readonly Correction[]): { edit: Edit; index: number }[] {
    const selected = selectCorrections(corrections, participant, new Set(this.participantNames));
    return selected.map((correction) => ({ edit: toEdit(correction), index: correction.index }));
  }
}

function toEdit({ action, startMs, endMs, splitMs, original }: Edit): Edit {
  return { action, startMs, endMs, ...(splitMs !== undefined && { splitMs }), ...(original && { original }) };
}

/** A range that starts outside every recording is shortened to its first analyzed time, so that it has a position. */
function createCorrection(participant: Participant, edit: Edit): Correction {
  const [firstAnalyzed] = participant.analyzed.clip({ startMs: edit.startMs, endMs: edit.splitMs ?? edit.endMs });
  if (!firstAnalyzed) throw new HttpError(400, `the range has no analyzed audio of ${participant.name}`);
  const { startMs } = findRecordingPosition(participant, edit.startMs) ? edit : firstAnalyzed;
  const position = findRecordingPosition(participant, startMs);
  return {
    ...toEdit({ ...edit, startMs }),
    participant: participant.name,
    timezone: formatTimeZone(getTimeZoneAt(participant, startMs)),
    position: position && { file: position.recording.path, offsetSeconds: position.offsetSeconds },
  };
}
