import { map, pipe, type OperatorFunction } from 'rxjs';
import { SAMPLE_RATE } from '../dsp/grid.ts';
import { Resampler } from '../dsp/resampler.ts';
import type { AudioBlock, SourceMessage } from '../streams/messages.ts';
import { markImmutable, takeOwnership } from '../streams/sample-ownership.ts';
import { stage, type Actor, type StageOptions } from '../streams/stage.ts';

/** Resamples audio to 16 kHz. The rate may change between blocks. Audio that is already at 16 kHz is unchanged. */
export function resample(options?: StageOptions): OperatorFunction<SourceMessage, SourceMessage> {
  return pipe(
    map(takeOwnership),
    stage('resample', () => new ResampleActor(), options),
  );
}

/** The resampling state of contiguous input at one rate. */
interface Run {
  resampler: Resampler;
  source: string;
  live?: boolean;
  nextInputSample: number;
  nextOutputSample: number;
}

class ResampleActor implements Actor<SourceMessage, SourceMessage> {
  private run?: Run;

  receive(message: SourceMessage): SourceMessage[] | Promise<SourceMessage[]> {
    if (message.type === 'signals' || message.type === 'recording') return [message];
    if (message.type !== 'audio' || message.rate === SAMPLE_RATE) return [...this.flush(), message];
    const { run } = this;
    const isContiguous = run?.resampler.fromRate === message.rate && run.nextInputSample === message.startSample;
    return isContiguous ? [resampleBlock(run, message)] : this.restart(message);
  }

  flush(): AudioBlock[] {
    const tail = this.run ? [createOutputBlock(this.run, this.run.resampler.flush())] : [];
    this.close();
    return tail;
  }

  close(): void {
    this.run?.resampler.dispose();
    this.run = undefined;
  }

  private async restart(block: AudioBlock): Promise<AudioBlock[]> {
    if (!(Number.isInteger(block.rate) && block.rate > 0)) {
      throw new RangeError(`${block.source}: a block's rate must be a whole number of Hz above 0, not ${block.rate}`);
    }
    const tail = this.flush();
    this.run = {
      resampler: await Resampler.create(block.rate, SAMPLE_RATE),
      source: block.source,
      nextInputSample: block.startSample,
      nextOutputSample: Math.round((block.startSample * SAMPLE_RATE) / block.rate),
    };
    return [...tail, resampleBlock(this.run, block)];
  }
}

function resampleBlock(run: Run, block: AudioBlock): AudioBlock {
  run.live = block.live;
  run.nextInputSample += block.samples.length;
  return createOutputBlock(run, run.resampler.push(block.samples));
}

function createOutputBlock(run: Run, samples: Float32Array): AudioBlock {
  const startSample = run.nextOutputSample;
  run.nextOutputSample += samples.length;
  return {
    type: 'audio',
    source: run.source,
    samples: markImmutable(samples),
    rate: SAMPLE_RATE,
    startSample,
    live: run.live,
  };
}
