import { round } from '../dsp/arrays.ts';
import { formatCsv } from '../io/csv.ts';
import { findRecordingPosition, getTimeZoneAt, type Participant } from '../results/participant.ts';
import type { Activity, ReportedConversation } from './activity.ts';
import { formatInstant } from './calendar.ts';
import { defineColumn, type Column } from './columns.ts';
import { PARTICIPANT_COLUMN } from './feature-table.ts';

interface ConversationRow extends ReportedConversation {
  participant: Participant;
  timeZoneId: string;
  position: ReturnType<typeof findRecordingPosition>;
}

/** The columns of `conversations.csv`. */
// prettier-ignore
export const CONVERSATION_COLUMNS: Column<ConversationRow>[] = [
  { ...PARTICIPANT_COLUMN, getCell: ({ participant }) => participant.name },
  defineColumn('start', 'ISO 8601', 'Local time of its start, with the UTC offset.',
    (row) => formatInstant(row.startMs, row.timeZoneId)),
  defineColumn('end', 'ISO 8601', 'Local time of its end, with the UTC offset.',
    (row) => formatInstant(row.endMs, row.timeZoneId)),
  defineColumn('date', 'yyyy-mm-dd', 'Local date of its start, as in daily.csv.',
    (row) => formatInstant(row.startMs, row.timeZoneId).slice(0, 10)),
  defineColumn('duration_seconds', 'seconds', 'Its length without gaps. Empty if sampled.',
    (row) => (row.isSampled ? undefined : row.analyzedSeconds)),
  defineColumn('turns', 'count', 'How often a side took the floor. One exchange is 2.', (row) => row.turns),
  defineColumn('wearer_seconds', 'seconds', "The wearer's speech.", (row) => row.wearerSeconds),
  defineColumn('partner_seconds', 'seconds', "The partners' speech.", (row) => row.partnerSeconds),
  defineColumn('setting', 'text', 'outdoor, bar, office_or_shop or other.', (row) => row.setting),
  defineColumn('substantive', 'true or false', 'Whether speech fills a third of the windows that it touches.',
    (row) => row.substantive),
  defineColumn('engagement', 'text', 'high past one exchange, otherwise low.', (row) => row.engagement),
  defineColumn('score', 'fraction', "The model's mean probability of conversation. Empty if its bounds were corrected.",
    (row) => row.score),
  defineColumn('sampled', 'true or false', 'Whether the row is only the part of a conversation that samples hold.',
    (row) => row.isSampled),
  defineColumn('recovered', 'true or false', 'Whether it was rebuilt from its turns, because its run was killed.',
    (row) => row.isRecovered ?? false),
  defineColumn('correction', 'text', 'The action in corrections.csv that set its bounds. Empty if none did.',
    (row) => row.correction),
  defineColumn('file', 'path', 'The recording in which it starts. Empty for live audio.',
    (row) => row.position?.recording.path),
  defineColumn('offset_seconds', 'seconds', 'The position of its start in that file.',
    (row) => row.position && round(row.position.offsetSeconds, 3)),
];

/** Formats a participant's rows of `conversations.csv`. */
export function formatConversationRows({ participant, conversations }: Activity): string {
  return formatCsv(
    conversations.map((conversation) => {
      const timeZoneId = getTimeZoneAt(participant, conversation.startMs);
      const position = findRecordingPosition(participant, conversation.startMs);
      const row = { ...conversation, participant, timeZoneId, position };
      return CONVERSATION_COLUMNS.map(({ getCell }) => getCell(row));
    }),
  );
}
