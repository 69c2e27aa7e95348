import { CAPTURE_PROCESSOR, type AnalysisInput } from './protocol.ts';

/** Voice processing would remove the level differences that separate the wearer from other speakers. */
const CONSTRAINTS = { channelCount: 1, echoCancellation: false, noiseSuppression: false, autoGainControl: false };

const ERROR_MESSAGES: Partial<Record<string, string>> = {
  NotAllowedError: 'Microphone access is blocked. Allow it in the browser’s site settings, then try again.',
  NotFoundError: 'No microphone is connected.',
  NotReadableError: 'The microphone cannot be opened. Another program may be using it.',
};

export interface Capture {
  input: AnalysisInput & { kind: 'microphone' };
  /** Releases the microphone. */
  close(): void;
}

/** Opens the microphone. `onDisconnect` is called if the device or the permission is lost. */
export type OpenMicrophone = (onDisconnect: () => void) => Promise<Capture>;

/** Downloads the audio worklet now, so that opening the microphone later makes no request. */
export async function prepareMicrophone(): Promise<OpenMicrophone> {
  if (!isSecureContext) throw new Error('The microphone needs a page on HTTPS or localhost.');
  const context = new AudioContext();
  void context.suspend();
  await context.audioWorklet.addModule('worklet.js');

  return async (onDisconnect) => {
    // Safari resumes a context only during the click, so this comes before the permission prompt.
    void context.resume();
    const stream = await navigator.mediaDevices.getUserMedia({ audio: CONSTRAINTS }).catch((cause: Error) => {
      void context.suspend();
      throw new Error(ERROR_MESSAGES[cause.name] ?? `The microphone cannot be opened: ${cause.message}`, { cause });
    });
    const [track] = stream.getAudioTracks();
    track.onended = onDisconnect;
    const source = context.createMediaStreamSource(stream);
    const node = new AudioWorkletNode(context, CAPTURE_PROCESSOR, { channelCount: 1, channelCountMode: 'explicit' });
    // The node's output is silent. Browsers process only nodes that lead to the destination.
    source.connect(node).connect(context.destination);
    // A phone stops capture when its screen locks.
    const wakeLock = navigator.wakeLock?.request().catch(() => undefined);
    return {
      input: { kind: 'microphone', port: node.port, rate: context.sampleRate },
      close() {
        track.stop();
        source.disconnect();
        node.disconnect();
        void context.suspend();
        void wakeLock?.then((lock) => lock?.release());
      },
    };
  };
}
