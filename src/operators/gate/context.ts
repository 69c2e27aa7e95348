import type { Signals } from '../../streams/messages.ts';

/** A signal that a context gate can depend on. */
export type SignalName = keyof NonNullable<Signals['unavailable']>;

/** A condition under which the microphone is closed. */
export interface ContextGate {
  /**
   * @param signals - The device's latest signals.
   * @param seconds - The time on the device's timeline.
   * @returns Whether the microphone must be closed.
   */
  (signals: Signals, seconds: number): boolean;
  /** The signal that the condition reads. */
  signalName?: SignalName;
  /** Given a time at which the condition holds, returns when it stops holding. Both are seconds on the timeline. */
  getReopenSeconds?: (seconds: number) => number;
}

/** Gives the local time of a timeline. `Clock` implements it. */
export interface LocalClock {
  /** Returns the minute of the day, from 0 to 1439, of a time in seconds on the timeline. */
  minuteOfDay(seconds: number): number;
}

const SIGNAL_LABELS: Record<SignalName, string> = { wifi: 'Wi-Fi', worn: 'off-body', activity: 'activity' };

/** Creates a gate that fails closed: it also holds while the device reports its signal as unavailable. */
function createSignalGate(signalName: SignalName, isMatch: (signals: Signals) => boolean): ContextGate {
  const isClosed = (signals: Signals): boolean => signals.unavailable?.[signalName] !== undefined || isMatch(signals);
  return Object.assign(isClosed, { signalName });
}

/** Explains which of `gates` are closed because their signal is unavailable. It returns undefined if none is. */
export function describeUnavailableSignals(
  gates: readonly ContextGate[],
  { unavailable }: Signals,
): string | undefined {
  const reasons = gates.flatMap(({ signalName }) => {
    const reason = signalName && unavailable?.[signalName];
    return reason ? [`the ${SIGNAL_LABELS[signalName]} gate keeps the microphone closed: ${reason}`] : [];
  });
  return reasons.join('; ') || undefined;
}

/** Maps names that look alike to one string: phones and spreadsheets substitute spaces, quotes and normal forms. */
function normalizeName(name: string): string {
  return name
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/[‘’ʼ´`]/g, "'")
    .replace(/[“”]/g, '"')
    .normalize('NFKC')
    .replace(/[\p{Dash_Punctuation}−]/gu, '-')
    .replace(/\p{White_Space}+/gu, ' ')
    .trim();
}

/**
 * Closes the microphone while the device is connected to, or in range of, a named Wi-Fi network. It also closes it on
 * a network whose name is withheld, and while the device reports that it cannot tell.
 *
 * @param names - Network names (SSIDs). Case matters; Unicode normal form and look-alike spaces, quotes and dashes
 *   do not.
 */
export function onWifi(...names: string[]): ContextGate {
  const closingNames = new Set(names.map(normalizeName));
  const isMatch = createMemoizedMatcher(({ wifi, nearbyWifi = [] }) => {
    const visibleNames = typeof wifi === 'string' ? [wifi, ...nearbyWifi] : nearbyWifi;
    return wifi === '' || visibleNames.some((name) => closingNames.has(normalizeName(name)));
  });
  return createSignalGate('wifi', isMatch);
}

/** A gate is evaluated ten times a second, and signals change rarely. */
function createMemoizedMatcher(isMatch: (signals: Signals) => boolean): (signals: Signals) => boolean {
  let last: { signals: Signals; result: boolean } | undefined;
  return (signals) => (last?.signals === signals ? last : (last = { signals, result: isMatch(signals) })).result;
}

/** Closes the microphone while the device is not worn, or reports that it cannot tell. */
export function offBody(): ContextGate {
  return createSignalGate('worn', ({ worn }) => worn === false);
}

/**
 * Closes the microphone during a named activity, and while the device reports that it cannot tell.
 *
 * @param names - Activities such as `running`, in any case.
 */
export function duringActivity(...names: string[]): ContextGate {
  const closingNames = new Set(names.map((name) => normalizeName(name).toLowerCase()));
  const isMatch = createMemoizedMatcher(
    ({ activity }) => activity !== undefined && closingNames.has(normalizeName(activity).toLowerCase()),
  );
  return createSignalGate('activity', isMatch);
}

/**
 * Parses a range of local time, such as `22:00-07:00`, into minutes of the day.
 *
 * @throws RangeError if `range` is malformed or empty.
 */
export function parseHours(range: string): [fromMinute: number, toMinute: number] {
  const match = /^([01]?\d|2[0-3]):([0-5]\d) ?- ?([01]?\d|2[0-3]|24(?=:00)):([0-5]\d)$/.exec(normalizeName(range));
  const [fromMinute, toMinute] = [1, 3].map((group) => 60 * Number(match?.[group]) + Number(match?.[group + 1]));
  if (!match || fromMinute === toMinute) {
    throw new RangeError(`"${range}" is not a range of hours, such as 22:00-07:00`);
  }
  return [fromMinute, toMinute];
}

/**
 * Closes the microphone in a range of local time on every day.
 *
 * @param range - Such as `22:00-07:00`. The start is included and the end is not.
 * @param clock - Gives the local time of the device's timeline.
 * @throws RangeError if `range` is malformed or empty.
 */
export function duringHours(range: string, clock: LocalClock): ContextGate {
  const [fromMinute, toMinute] = parseHours(range);
  return (_, seconds) => {
    const minute = clock.minuteOfDay(seconds);
    const [isAfterStart, isBeforeEnd] = [minute >= fromMinute, minute < toMinute];
    return fromMinute < toMinute ? isAfterStart && isBeforeEnd : isAfterStart || isBeforeEnd;
  };
}
