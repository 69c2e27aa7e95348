import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { createRequire } from 'node:module';
import { addAbortSignal, Readable } from 'node:stream';
import { describeError } from '../common/errors.ts';
import { runWithTimeout } from '../common/timeout.ts';
import { SAMPLE_RATE } from '../dsp/grid.ts';
import { decodeInt16 } from '../dsp/pcm.ts';
import { CLOSED } from '../streams/device.ts';
import { ArrivalClock } from './arrival-clock.ts';
import { Unavailable, type DiscoveryResult, type Link } from './link.ts';
import { liveDevice, type LiveDevice, type LiveOptions } from './live.ts';

const HEARTBEAT_MS = 2_000;
const DISCOVERY_TIMEOUT_MS = 3_000;

interface Recorder {
  record(options: { sampleRate: number; audioType: 'raw' }): { process: ChildProcessWithoutNullStreams };
}

/**
 * Records the default input through SoX, at 16 kHz. SoX's `AUDIODEV` variable selects another input. The microphone
 * can close, but does not change rate, since the host would only resample it.
 *
 * The device fails with an `InputError` if `sox` is not on the PATH.
 */
export function microphone(options?: LiveOptions): LiveDevice {
  const abilities = { changesRate: false, closes: true };
  return liveDevice('microphone', abilities, (signal) => Promise.resolve(openLink(signal)), options);
}

/** Returns the variables that SoX needs to find an input. On Windows, SoX 14.4.2 has no default driver or device. */
export function getSoxEnvironment(platform = process.platform, environment = process.env): NodeJS.ProcessEnv {
  if (platform !== 'win32') return {};
  return { AUDIODRIVER: environment.AUDIODRIVER || 'waveaudio', AUDIODEV: environment.AUDIODEV || 'default' };
}

function openLink(signal: AbortSignal): Link {
  const packets = addAbortSignal(signal, new Readable({ objectMode: true, read() {} }));
  let stopSox: (() => void) | undefined;
  // There is no heartbeat while SoX runs, so that a SoX that hangs times out.
  const heartbeat = setInterval(() => stopSox ?? packets.push({ signals: {} }), HEARTBEAT_MS);
  signal.addEventListener('abort', () => {
    clearInterval(heartbeat);
    stopSox?.();
  });
  packets.push({ signals: {} });
  return {
    packets,
    setRate(rate) {
      if (rate === CLOSED) stopSox = void stopSox?.();
      else stopSox ??= startSox(packets);
    },
  };
}

/** Starts SoX, and returns a function that kills it. A paused SoX would keep the microphone open. */
function startSox(packets: Readable): () => void {
  // The recorder takes no environment of its own.
  Object.assign(process.env, getSoxEnvironment());
  const recorder = createRequire(import.meta.url)('node-record-lpcm16') as Recorder;
  const sox = recorder.record({ sampleRate: SAMPLE_RATE, audioType: 'raw' }).process;
  const clock = new ArrivalClock();
  let partialSample: Buffer = Buffer.alloc(0);
  let stderrLine = '';
  const onData = (chunk: Buffer): void => {
    const bytes = Buffer.concat([partialSample, chunk]);
    partialSample = bytes.subarray(bytes.length & ~1);
    const samples = decodeInt16(bytes);
    packets.push({ samples, rate: SAMPLE_RATE, deviceSample: clock.assignStart(samples.length) });
  };
  const onClose = (): void => void packets.destroy(new Error(`sox exited${stderrLine && `: ${stderrLine}`}`));

  // The recorder reports an exit as an error on stdout, with less detail than stderr has.
  sox.stdout.on('data', onData).on('error', () => {});
  sox.stderr.on('data', (text: Buffer) => (stderrLine = text.toString().trim().split('\n').at(-1)!));
  sox.on('close', onClose).on('error', (error: NodeJS.ErrnoException) => {
    packets.destroy(
      error.code === 'ENOENT' ? new Unavailable('the microphone needs sox, which is not on the PATH') : error,
    );
  });
  return () => {
    sox.stdout.off('data', onData);
    sox.off('close', onClose).kill('SIGKILL');
  };
}

/** Checks for a microphone by opening it until the first audio arrives, which is discarded. */
export async function discoverMicrophone(): Promise<DiscoveryResult> {
  const connection = new AbortController();
  const link = openLink(connection.signal);
  try {
    link.setRate(SAMPLE_RATE);
    await runWithTimeout('waiting for audio from sox', DISCOVERY_TIMEOUT_MS, async () => {
      for await (const packet of link.packets) if ('samples' in packet) break;
    });
    return { found: [{ source: 'microphone', description: 'the default input, through sox' }] };
  } catch (error) {
    return { found: [], missing: describeError(error) };
  } finally {
    connection.abort();
  }
}
