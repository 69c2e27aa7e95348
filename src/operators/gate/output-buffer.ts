import type { GapEvent } from '../../common/events.ts';
import { SAMPLE_RATE, WINDOW_SAMPLES, WINDOW_SECONDS } from '../../dsp/grid.ts';
import { SampleQueue } from '../../dsp/sample-queue.ts';
import { GapMerger } from '../../streams/gaps.ts';
import type { AudioBlock, SourceMessage } from '../../streams/messages.ts';
import { markImmutable } from '../../streams/sample-ownership.ts';
import type { GateOutput } from './speech-monitor.ts';

const LONG_BLOCK_BYTES = WINDOW_SAMPLES * Float32Array.BYTES_PER_ELEMENT;

/** Joins the frames that a gate passes into long blocks, and the others into long gaps. */
export class OutputBuffer implements GateOutput {
  /** Whether the policy reads the results of later stages, which must then run in lockstep. */
  isSynchronous = false;
  isResampled = false;
  private readonly gaps = new GapMerger();
  private readonly samples = new SampleQueue();
  /** The first block of the audio in `samples`. */
  private firstBlock?: AudioBlock;
  private readonly completed: SourceMessage[] = [];
  /** It is set while some audio has not been through the later stages. */
  private delivery?: PromiseWithResolvers<void>;

  get hasAudio(): boolean {
    return this.firstBlock !== undefined;
  }

  addAudio(block: AudioBlock): void {
    const first = this.firstBlock;
    const isContiguous =
      first?.rate === block.rate &&
      first.live === block.live &&
      first.startSample + this.samples.length === block.startSample;
    // Long blocks are not joined, which would copy them.
    const startsLongBlock = block.samples.byteOffset === 0 && block.samples.buffer.byteLength >= LONG_BLOCK_BYTES;
    if (!isContiguous || startsLongBlock) {
      this.completeAudio();
      this.completed.push(...this.gaps.flush());
      this.firstBlock = block;
      this.isResampled = block.rate !== SAMPLE_RATE;
    }
    this.samples.push(block.samples);
    this.delivery ??= Promise.withResolvers();
  }

  addGap(gap: GapEvent): void {
    this.completeAudio();
    this.completed.push(...this.gaps.add(gap));
  }

  /** Returns the messages that nothing more will be joined to. */
  takeCompleted(): SourceMessage[] {
    if (this.firstBlock && this.samples.length >= WINDOW_SECONDS * this.firstBlock.rate) this.completeAudio();
    return this.completed.splice(0);
  }

  /** Returns everything but a gap that may continue. */
  drain(): SourceMessage[] {
    this.completeAudio();
    return this.completed.splice(0);
  }

  flush(): SourceMessage[] {
    return [...this.drain(), ...this.gaps.flush()];
  }

  async waitForDelivery(): Promise<void> {
    await this.delivery?.promise;
  }

  /** Reports that the later stages have finished with the result of `drain`. */
  confirmDelivery(): void {
    this.delivery?.resolve();
    this.delivery = undefined;
  }

  private completeAudio(): void {
    if (this.firstBlock) this.completed.push({ ...this.firstBlock, samples: markImmutable(this.samples.take()) });
    this.firstBlock = undefined;
  }
}
