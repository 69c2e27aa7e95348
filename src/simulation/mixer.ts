import { loadFft, type RealFft } from '../dsp/fft.ts';
import { SAMPLE_RATE } from '../dsp/grid.ts';
import { cascadeResponses, getPointIndex, type FrequencyResponse } from './frequency-response.ts';
import { allocateScratch } from './scratch.ts';
import { mixInto, decibelsToGain } from './signal.ts';

const FFT_SAMPLES = 32_768;
/** A frequency response has zero phase, so it also rings before a sound. All output is delayed by this much. */
const LEAD_SAMPLES = 256;
export const RESPONSE_SAMPLES = 9_600;
const BLOCK_SAMPLES = FFT_SAMPLES - RESPONSE_SAMPLES - 2 * LEAD_SAMPLES;

const BIN_POINTS = Float32Array.from({ length: FFT_SAMPLES / 2 }, (_, i) =>
  getPointIndex((i * SAMPLE_RATE) / FFT_SAMPLES),
);
const UNIT_IMPULSE = Float32Array.of(1);

/** The path from one sound source to the microphone. */
export interface AcousticPath {
  levelDb: number;
  frequencyResponse: FrequencyResponse;
  impulseResponse?: Float32Array;
}

/** Dry audio at a position on a timeline. */
export interface Sound {
  startSample: number;
  samples: Float32Array;
}

export const loadMixerFft = (): Promise<RealFft> => loadFft(FFT_SAMPLES);

/** Sums tracks through their paths by overlap-add. They meet as spectra, so all share one inverse transform. */
export class Mixer {
  private readonly fft: RealFft;
  readonly length: number;
  private readonly microphone: FrequencyResponse;
  private readonly spectra: Float32Array[];

  constructor(fft: RealFft, length: number, microphone: FrequencyResponse) {
    this.fft = fft;
    this.length = length;
    this.microphone = microphone;
    this.spectra = Array.from({ length: Math.ceil(length / BLOCK_SAMPLES) }, () => allocateScratch(FFT_SAMPLES));
  }

  add(track: Float32Array, path: AcousticPath): void {
    this.addSounds([{ startSample: 0, samples: track }], path);
  }

  /** Adds sounds that take one path. Blocks in which none of them sounds cost nothing. */
  addSounds(sounds: readonly Sound[], path: AcousticPath): void {
    const filter = this.computeFilter(path);
    const { signal, spectrum } = this.fft;
    this.spectra.forEach((mix, index) => {
      const [from, to] = [index * BLOCK_SAMPLES, Math.min(this.length, (index + 1) * BLOCK_SAMPLES)];
      const overlapping = sounds.filter(
        ({ startSample, samples }) => startSample < to && startSample + samples.length > from,
      );
      if (overlapping.length === 0) return;
      signal.fill(0);
      overlapping.forEach(({ startSample, samples }, soundIndex) => {
        const [part, offset] = [
          samples.subarray(Math.max(0, from - startSample), to - startSample),
          Math.max(0, startSample - from),
        ];
        if (soundIndex === 0) signal.set(part, offset);
        else mixInto(signal, part, offset, 1);
      });
      if (isSilent(signal)) return;
      this.fft.forward();
      multiplyInto(mix, spectrum, filter);
    });
  }

  /** Adds the mix to `output`, with as much of its reverberant tail as fits. */
  render(output: Float32Array = new Float32Array(this.length)): Float32Array {
    this.spectra.forEach((mix, index) => {
      this.fft.spectrum.set(mix);
      this.fft.inverse();
      mixInto(output, this.fft.signal, index * BLOCK_SAMPLES, 1);
    });
    return output;
  }

  private computeFilter({ levelDb, frequencyResponse, impulseResponse = UNIT_IMPULSE }: AcousticPath): Float32Array {
    this.fft.signal.fill(0).set(impulseResponse, LEAD_SAMPLES);
    this.fft.forward();
    const filter = allocateScratch(FFT_SAMPLES);
    filter.set(this.fft.spectrum);
    const gains = Float64Array.from(
      cascadeResponses(frequencyResponse, this.microphone),
      (db) => decibelsToGain(levelDb + db) / FFT_SAMPLES,
    );
    for (let bin = 1; bin < BIN_POINTS.length; bin++) {
      const below = BIN_POINTS[bin] | 0;
      const gain = gains[below] + (BIN_POINTS[bin] - below) * (gains[below + 1] - gains[below]);
      filter[2 * bin] *= gain;
      filter[2 * bin + 1] *= gain;
    }
    return filter;
  }
}

/** Sounds last far longer than the stride, so sparse sampling finds them. */
function isSilent(block: Float32Array): boolean {
  for (let i = 0; i < block.length; i += 16) if (block[i] !== 0) return false;
  return true;
}

/** Leaves out the first pair, which holds DC and the Nyquist frequency. */
function multiplyInto(mix: Float32Array, a: Float32Array, b: Float32Array): void {
  for (let i = 2; i < FFT_SAMPLES; i += 2) {
    const real = a[i];
    const imaginary = a[i + 1];
    mix[i] += real * b[i] - imaginary * b[i + 1];
    mix[i + 1] += real * b[i + 1] + imaginary * b[i];
  }
}
