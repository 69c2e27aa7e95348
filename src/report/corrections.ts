import { resolve } from 'node:path';
import { formatCount } from '../common/text.ts';
import { getCorrectionsPath, readCorrections } from '../results/corrections-table.ts';
import { selectCorrections, type Correction } from '../results/corrections.ts';
import type { Participant } from '../results/participant.ts';

/** The corrections that are stored with a report's inputs, and which of them the report has applied. */
export class StudyCorrections {
  private readonly corrections: readonly Correction[];
  private readonly participantNames: ReadonlySet<string>;
  private readonly applied = new Set<Correction>();

  private constructor(corrections: readonly Correction[], participantNames: readonly string[]) {
    this.corrections = corrections;
    this.participantNames = new Set(participantNames);
  }

  /**
   * Reads the `corrections.csv` in or beside each of `resultsPaths`.
   *
   * @throws {@link InputError} that names the line of an invalid correction.
   */
  static async read(resultsPaths: readonly string[], participantNames: readonly string[]): Promise<StudyCorrections> {
    const paths = new Set(resultsPaths.map((path) => resolve(getCorrectionsPath(path))));
    const tables = await Promise.all([...paths].sort().map(readCorrections));
    return new StudyCorrections(tables.flat(), participantNames);
  }

  get appliedCount(): number {
    return this.applied.size;
  }

  /** Returns the corrections of a participant's analyzed time, at the clock times that their recordings now have. */
  selectForParticipant(participant: Participant): Correction[] {
    const selected = selectCorrections(this.corrections, participant, this.participantNames);
    for (const correction of selected) {
      if (participant.analyzed.measureMs(correction) > 0) this.applied.add(this.corrections[correction.index]);
    }
    return selected;
  }

  /** Returns a warning about the corrections that matched no participant's analyzed time, if there are any. */
  describeUnapplied(): string | undefined {
    const unapplied = this.corrections.filter((correction) => !this.applied.has(correction));
    if (unapplied.length === 0) return undefined;
    const names = [...new Set(unapplied.map(({ participant }) => participant))].join(', ');
    return `left out ${formatCount(unapplied.length, 'correction')} of time that is not in this report, for ${names}`;
  }
}
