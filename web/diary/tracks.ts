// Draws a day's tracks: as one strip, or as a lane for each speaker.
import type { Span } from '../../src/common/events.ts';
import type { DiaryDay, TrackName } from '../../src/report/diary-data.ts';
import { DAY_SECONDS, HOUR_SECONDS, type Tracks } from './data.ts';
import { formatClockTime } from './format.ts';
import type { LegendEntry } from './legend.ts';
import {
  CHARACTER_WIDTH,
  drawIntervals,
  drawRectangle,
  drawText,
  scaleIntervals,
  type Box,
  type Drawing,
  type Paint,
} from './svg.ts';

const STRIP_HEIGHT = 22;
const [LANE_TITLE_HEIGHT, LANE_HEIGHT, AXIS_HEIGHT] = [20, 32, 24];
/** A short recording or conversation is drawn at least this wide, in pixels. */
const [MIN_RECORDING_WIDTH, MIN_CONVERSATION_WIDTH] = [2.5, 1.5];
const MIN_TICK_SPACING = 70;
const TICK_STEPS_SECONDS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1_800, 3_600, 7_200, 10_800, 21_600, 43_200];

const LANES: [title: string, track: TrackName & Paint][] = [
  ['Conversation', 'conversation'],
  ['Wearer', 'wearer'],
  ['Partner', 'partner'],
  ['Other voices', 'background'],
];

/** Returns the legend of the backgrounds. Gated and excluded time are listed only if there is some. */
export function listCoverageLegend(hasGated: boolean, hasExcluded: boolean): LegendEntry[] {
  const entries: (LegendEntry | false)[] = [
    { label: 'analyzed', paint: 'analyzed' },
    hasGated && { label: 'gated', paint: 'gated' },
    hasExcluded && { label: 'excluded', paint: 'excluded' },
    { label: 'not analyzed', paint: 'hatch' },
  ];
  return entries.filter((entry) => entry !== false);
}

function drawCoverage(tracks: Tracks, range: Span, box: Box): SVGElement[] {
  // Widening many samples, or many openings of a gate, would hide the time between them.
  const intervalCount = scaleIntervals(tracks.get('analyzed') ?? [], range, box).length;
  const minWidth = Math.min(MIN_RECORDING_WIDTH, box.width / (3 * intervalCount));
  return [
    drawRectangle(box, 'hatch'),
    drawIntervals(tracks.get('gap gated'), range, box, 'gated', MIN_RECORDING_WIDTH),
    drawIntervals(tracks.get('analyzed'), range, box, 'analyzed', minWidth),
    drawIntervals(tracks.get('excluded'), range, box, 'excluded', MIN_CONVERSATION_WIDTH),
  ];
}

/** Draws a day from 0 to 24 on its local clock, so that all days align. */
export function drawStrip(day: DiaryDay, tracks: Tracks): Drawing {
  const draw = (width: number): SVGElement[] =>
    day.clock.flatMap(({ start, shiftSeconds }, index) => {
      const range = { start, end: day.clock.at(index + 1)?.start ?? day.seconds };
      const [x, right] = [range.start, range.end].map((seconds) => (width * (seconds + shiftSeconds)) / DAY_SECONDS);
      const box = { x, y: 0, width: right - x, height: STRIP_HEIGHT };
      const lowerBox = { ...box, y: 0.65 * STRIP_HEIGHT, height: 0.35 * STRIP_HEIGHT };
      return [
        ...drawCoverage(tracks, range, box),
        drawIntervals(tracks.get('wearer outside conversation'), range, lowerBox, 'wearer'),
        drawIntervals(tracks.get('conversation'), range, box, 'conversation', MIN_CONVERSATION_WIDTH),
      ];
    });
  return { height: STRIP_HEIGHT, draw };
}

/** The hours above the strips. */
export const STRIP_AXIS: Drawing = {
  height: 18,
  draw: (width) =>
    [0, 3, 6, 9, 12, 15, 18, 21].flatMap((hour) => {
      const x = (width * hour * HOUR_SECONDS) / DAY_SECONDS;
      return [
        drawRectangle({ x, y: 4, width: 1, height: 14 }, 'muted'),
        drawText(width > 480 ? `${hour}:00` : `${hour}`, x + 4, 14),
      ];
    }),
};

const selectTracks = (tracks: Tracks, kind: 'gap' | 'context'): [label: string, bounds: number[]][] =>
  [...tracks]
    .filter(([name]) => name.startsWith(`${kind} `))
    .map(([name, bounds]) => [name.slice(kind.length + 1).replaceAll('_', ' '), bounds]);

/** Writes `label` in each interval that is wide enough for it, and marks where that interval starts. */
function drawLabels([label, bounds]: [string, number[]], range: Span, box: Box): SVGElement[] {
  return scaleIntervals(bounds, range, box)
    .filter(({ width }) => width > CHARACTER_WIDTH * label.length + 6)
    .flatMap(({ x }) => [
      drawRectangle({ ...box, x, width: 1 }, 'card'),
      drawText(label, x + 4, box.y + box.height / 2 + 4, { fill: 'var(--text)' }),
    ]);
}

/** Draws the lanes of the range that `getRange` returns at the time of drawing. */
export function drawLanes(day: DiaryDay, tracks: Tracks, getRange: () => Span): Drawing {
  const contexts = selectTracks(tracks, 'context');
  const laneCount = LANES.length + (contexts.length > 0 ? 1 : 0);
  const axisY = laneCount * (LANE_TITLE_HEIGHT + LANE_HEIGHT);

  function draw(width: number): SVGElement[] {
    const range = getRange();
    const drawLane = (index: number, title: string, drawContent: (box: Box) => SVGElement[]): SVGElement[] => {
      const box = { x: 0, y: (index + 1) * LANE_TITLE_HEIGHT + index * LANE_HEIGHT, width, height: LANE_HEIGHT };
      return [drawText(title, 0, box.y - 4), ...drawCoverage(tracks, range, box), ...drawContent(box)];
    };
    const speechLanes = LANES.flatMap(([title, track], index) =>
      drawLane(index, title, (box) => [
        drawIntervals(tracks.get(track), range, box, track, index === 0 ? MIN_CONVERSATION_WIDTH : 0),
        ...(index === 0 ? selectTracks(tracks, 'gap').flatMap((gap) => drawLabels(gap, range, box)) : []),
      ]),
    );
    const drawContexts = (box: Box): SVGElement[] => [
      drawIntervals(
        contexts.flatMap(([label, bounds]) => (label === 'silence' ? [] : bounds)),
        range,
        box,
        'context',
      ),
      ...contexts.flatMap((context) => drawLabels(context, range, box)),
    ];
    const contextLane = contexts.length > 0 ? drawLane(LANES.length, 'Surroundings', drawContexts) : [];
    return [...speechLanes, ...contextLane, ...drawTimeAxis(day, range, width, axisY)];
  }
  return { height: axisY + AXIS_HEIGHT, draw };
}

function drawTimeAxis(day: DiaryDay, { start, end }: Span, width: number, y: number): SVGElement[] {
  const pixelsPerSecond = width / (end - start);
  const step = TICK_STEPS_SECONDS.find((seconds) => seconds * pixelsPerSecond >= MIN_TICK_SPACING) ?? DAY_SECONDS;
  const shapes: SVGElement[] = [];
  for (let seconds = Math.ceil(start / step) * step; seconds < end - 58 / pixelsPerSecond; seconds += step) {
    const x = (seconds - start) * pixelsPerSecond;
    const label = formatClockTime(day, seconds).slice(0, step < 60 ? 8 : 5);
    shapes.push(drawRectangle({ x, y: y + 2, width: 1, height: 18 }, 'muted'), drawText(label, x + 4, y + 17));
  }
  return shapes;
}
