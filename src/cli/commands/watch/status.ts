import { escapeControlCharacters } from '../../../common/text.ts';
import type { WatchStatus } from '../../../devices/watch/client.ts';
import type { GateSettings } from '../../../operators/gate/settings.ts';

/** Formats a status as one labelled line for each field. */
export function formatWatchStatus(status: WatchStatus): string {
  const rows = [
    ['Watch', status.id],
    ['Mode', status.paused ? 'paused' : status.streaming ? 'streaming audio' : 'detecting on the watch'],
    ['Microphone', status.microphoneOpen ? 'open' : 'closed'],
    ['Conversation', status.inConversation ? 'in progress' : 'none'],
    ['Today', `${Math.round(status.secondsToday / 60)} min`],
    ['Last event', String(status.lastSequence)],
    ['Gates', formatSettings(status.settings)],
    ...(status.problem ? [['Problem', status.problem]] : []),
  ];
  return rows.map(([label, value]) => escapeControlCharacters(`${label.padEnd(12)}  ${value}`)).join('\n');
}

/** Formats settings as the options of `talkspan watch configure` that give them. */
function formatSettings({ gate = true, ...others }: GateSettings): string {
  const options = Object.entries(others).flatMap(([key, values]) => {
    const name = `--${key.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
    return [values].flat().map((value) => (value === true ? name : `${name} ${quoteArgument(String(value))}`));
  });
  return [gate ? '--gate' : '--no-gate', ...options].join(' ');
}

const quoteArgument = (text: string): string =>
  /^[\w:/.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
