import { SPEAKERS } from '../../src/common/events.ts';
import { formatPosition, getElement, setText } from './dom.ts';
import type { Session } from './session.ts';

const METER_RANGE_DB = 70;
/** The meter shows the highest level of this much time before the cursor. */
const METER_HOLD_SECONDS = 0.12;

/** Shows the source and its status, and the level, speakers and conversation at `cursor`, in seconds. */
export function renderReadout(session: Session, cursor: number): void {
  const { name, duration, isMicrophone } = session;
  setText(getElement('source-name'), name);
  setText(getElement('status'), describeStatus(session));
  setText(getElement('time'), formatPosition(cursor) + (isMicrophone ? '' : ` / ${formatPosition(duration)}`));

  const speakers = session.getSpeakersAt(cursor);
  for (const speaker of SPEAKERS) getElement(speaker).toggleAttribute('data-active', speakers.includes(speaker));
  // Provisional speech does not separate partners from background voices.
  setText(getElement('partner-name'), session.isListening ? 'Someone else' : 'Partner');
  getElement('background').hidden = session.isListening;
  getElement('in-conversation').toggleAttribute('data-active', session.isInConversationAt(cursor));

  const levelDbfs = session.envelope.getMaxDbfs(cursor - METER_HOLD_SECONDS, cursor + 0.001);
  getElement('meter').style.setProperty('--fraction', String(Math.max(0, 1 + levelDbfs / METER_RANGE_DB)));
  setText(getElement('level'), levelDbfs === -Infinity ? '' : `${levelDbfs} dBFS`.replace('-', '−'));

  const timeline = getElement('timeline');
  timeline.ariaValueMax = duration.toFixed(1);
  timeline.ariaValueNow = cursor.toFixed(1);
  timeline.ariaValueText = [formatPosition(cursor), ...speakers].join(', ');
}

function describeStatus({ status, isMicrophone, position, duration }: Session): string {
  if (status === 'failed') return 'Failed';
  if (status === 'stopped') return 'Stopped early';
  if (status === 'finished') return 'Analyzed';
  if (isMicrophone) return 'Listening';
  return position < duration ? `Analyzing, ${Math.floor((100 * position) / duration)}%` : 'Analyzing';
}
