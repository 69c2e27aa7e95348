import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { deflateSync } from 'node:zlib';
import { formatTimeZone } from '../common/clock.ts';
import { SPEAKERS } from '../common/events.ts';
import type { AtomicFile } from '../io/atomic-file.ts';
import { resolvePackagePath } from '../io/package.ts';
import { getOverlapMs, type IntervalSet } from '../results/intervals.ts';
import type { Activity } from './activity.ts';
import type { Day } from './calendar.ts';
import { TICK_MS, type DiaryDay, type DiaryParticipant, type PackedTimeline, type TrackName } from './diary-data.ts';
import type { DayRows } from './feature-table.ts';

const readAsset = (name: string): string => readFileSync(resolvePackagePath(`dist/web/diary/${name}`), 'utf8');

/**
 * Writes the diary as one self-contained page, a participant at a time. Each day's timeline is inert text. Names reach
 * the page as JSON, and its script sets them only as text.
 */
export class DiaryWriter {
  private readonly file: AtomicFile;
  private readonly script = readAsset('main.js');
  private readonly participants: DiaryParticipant[] = [];

  constructor(file: AtomicFile) {
    this.file = file;
    const [page] = readAsset('index.html').split('<script');
    file.write(
      page
        .replace("script-src 'self'", `script-src 'sha256-${hash('sha256', this.script, 'base64')}'`)
        .replace(/<link rel="stylesheet"[^>]*>/, () => `<style>\n${readAsset('main.css')}</style>`),
    );
  }

  /** @param rows - One for each of `activity.days`. */
  addParticipant(activity: Activity, rows: readonly DayRows[]): void {
    const tracks = listTracks(activity);
    const days = activity.days.map((day, index) => {
      const timelineId = `timeline-${this.participants.length}-${index}`;
      const packed = deflateSync(JSON.stringify(packTimeline(activity, tracks, day)), { level: 1 });
      this.file.write(`<script type="text/plain" id="${timelineId}">${packed.toString('base64')}</script>\n`);
      return summarizeDay(day, rows[index], timelineId);
    });
    this.participants.push({ name: activity.participant.name, days });
  }

  /** Writes the end of the page. */
  finish(correctionCount: number): void {
    const index = JSON.stringify({ participants: this.participants, correctionCount }).replaceAll('<', '\\u003c');
    this.file.write(`<script type="application/json" id="index">${index}</script>\n`);
    this.file.write(`<script type="module">${this.script}</script>\n</body>\n</html>\n`);
  }
}

function listTracks(activity: Activity): [TrackName, IntervalSet][] {
  const { analyzed, excluded, conversationTime, wearerOutsideConversation, speech, gaps, contexts } = activity;
  return [
    ['analyzed', analyzed],
    ['excluded', excluded],
    ['conversation', conversationTime.all],
    ['wearer outside conversation', wearerOutsideConversation],
    ...SPEAKERS.map((name): [TrackName, IntervalSet] => [name, speech[name]]),
    ...[...gaps].map(([reason, set]): [TrackName, IntervalSet] => [`gap ${reason}`, set]),
    ...[...contexts].map(([label, set]): [TrackName, IntervalSet] => [`context ${label}`, set]),
  ];
}

function packTimeline({ conversations }: Activity, tracks: [TrackName, IntervalSet][], day: Day): PackedTimeline {
  function packTrack(set: IntervalSet): number[] {
    const ticks: number[] = [];
    let previousTick = 0;
    for (const part of day.parts) {
      for (const ms of set.clip(part).bounds) {
        const tick = Math.round((ms - day.startMs) / TICK_MS) | 0;
        ticks.push(tick - previousTick);
        previousTick = tick;
      }
    }
    return ticks;
  }
  return {
    conversations: conversations
      .filter((conversation) => day.parts.some((part) => getOverlapMs(conversation, part) > 0))
      .map((conversation) => {
        const { startMs, endMs, turns, wearerSeconds, partnerSeconds, setting, substantive, engagement } = conversation;
        return {
          ...{ start: (startMs - day.startMs) / 1000, end: (endMs - day.startMs) / 1000 },
          ...{ turns, wearerSeconds, partnerSeconds, setting, substantive, engagement },
          durationSeconds: conversation.isSampled ? undefined : conversation.analyzedSeconds,
          correction: conversation.correction,
        };
      }),
    tracks: tracks
      .map(([name, set]): [TrackName, number[]] => [name, packTrack(set)])
      .filter(([, ticks]) => ticks.length > 0),
  };
}

function summarizeDay(day: Day, { daily: { measurements }, hourly }: DayRows, timelineId: string): DiaryDay {
  const { analyzedSeconds, gatedSeconds, wearerSeconds, partnerSeconds, sampleCount, conversationSampleCount } =
    measurements;
  return {
    ...{ timelineId, date: day.date, timezone: formatTimeZone(day.timeZoneId), startMs: day.startMs },
    ...{ seconds: measurements.periodSeconds, clock: describeClock(day), analyzedSeconds, gatedSeconds },
    ...{ wearerSeconds, partnerSeconds, sampleCount, conversationSampleCount },
    excludedSeconds: measurements.excludedSeconds,
    conversationSeconds: measurements.conversationSeconds.all,
    conversationCount: measurements.isContinuous ? measurements.durations.length : undefined,
    hours: hourly
      .filter(({ measurements }) => measurements.analyzedSeconds > 0)
      .map(({ hour, measurements }) => [hour, measurements.analyzedSeconds, measurements.conversationSeconds.all]),
  };
}

function describeClock({ startMs, endMs, timeZoneId }: Day): DiaryDay['clock'] {
  const dayStart = Temporal.Instant.fromEpochMilliseconds(startMs).toZonedDateTimeISO(timeZoneId);
  const transition = dayStart.getTimeZoneTransition('next');
  return [dayStart, ...(transition && transition.epochMilliseconds < endMs ? [transition] : [])].map((time) => {
    const start = (time.epochMilliseconds - startMs) / 1000;
    return { start, shiftSeconds: 3600 * time.hour + 60 * time.minute - start };
  });
}
