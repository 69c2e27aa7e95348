// Runs on the audio thread, and sends each block of the microphone to the worker.
import { CAPTURE_PROCESSOR, type CapturedBlock } from './protocol.ts';

declare class AudioWorkletProcessor {
  readonly port: MessagePort;
}
declare function registerProcessor(name: string, processor: typeof AudioWorkletProcessor): void;

class CaptureProcessor extends AudioWorkletProcessor {
  private isActive = true;

  constructor() {
    super();
    this.port.onmessage = () => (this.isActive = false);
  }

  process([[samples]]: Float32Array[][]): boolean {
    if (samples) this.port.postMessage({ samples, capturedMs: Date.now() } satisfies CapturedBlock);
    return this.isActive;
  }
}

registerProcessor(CAPTURE_PROCESSOR, CaptureProcessor);
