import { loadFft } from './fft.ts';
import { SAMPLE_RATE } from './grid.ts';
import { FLOAT_BYTES, KernelInstance } from './kernels.ts';
import { approximatePowerOf10 } from './level.ts';

/** The parameters of a log-mel spectrogram. */
export interface SpectrogramShape {
  /** The length of a row's audio. */
  fftSamples: number;
  /** The distance between rows. */
  hopSamples: number;
  /** The number of mel bands. */
  bands: number;
  lowHz: number;
  highHz: number;
}

/**
 * Turns audio into rows of log10 mel power, one row a hop. It keeps no state: a row that would reach past either end
 * of the audio is moved inside it, so each segment of a stream can be analyzed alone.
 *
 * @param output - Receives the rows, and is returned. The default is a new array.
 */
export type Spectrogram = (samples: Float32Array, output?: Float32Array) => Float32Array;

const spectrograms = new Map<string, Promise<Spectrogram>>();

/** Returns the spectrogram function for a shape. It is cached, and shared by all callers. */
export function loadSpectrogram(shape: SpectrogramShape): Promise<Spectrogram> {
  const key = [shape.fftSamples, shape.hopSamples, shape.bands, shape.lowHz, shape.highHz].join();
  if (!spectrograms.has(key)) spectrograms.set(key, createSpectrogram(shape));
  return spectrograms.get(key)!;
}

async function createSpectrogram(shape: SpectrogramShape): Promise<Spectrogram> {
  const { fftSamples, hopSamples, bands } = shape;
  const fft = await loadFft(fftSamples);
  const instance = new KernelInstance();
  const { kernels } = instance;

  // The memory holds the taper, one frame, the filters, the audio and the rows, in that order.
  const filters = encodeMelFilters(shape);
  const [frameIndex, filterIndex, audioIndex] = [fftSamples, 2 * fftSamples, 2 * fftSamples + filters.length];
  // A sine taper has a narrower main lobe than Hann's, so a short frame still resolves a low voice's harmonics.
  const taper = Array.from({ length: fftSamples }, (_, i) => Math.sin((Math.PI * (i + 0.5)) / fftSamples));
  instance.reserveFloats(audioIndex).set(taper);
  instance.reserveFloats(audioIndex).set(filters, filterIndex);

  return (samples, output) => {
    const rowCount = Math.ceil(samples.length / hopSamples);
    const length = Math.max(samples.length, fftSamples);
    const rowsIndex = audioIndex + length;
    const heap = instance.reserveFloats(rowsIndex + rowCount * bands + 3);
    const frame = heap.subarray(frameIndex, filterIndex);
    heap.fill(0, audioIndex + samples.length, rowsIndex).set(samples, audioIndex);
    const offset = kernels.computeMean(FLOAT_BYTES * audioIndex, length & ~3);
    for (let row = 0; row < rowCount; row++) {
      const start = Math.max(0, Math.min(row * hopSamples - ((fftSamples - hopSamples) >> 1), length - fftSamples));
      kernels.applyTaper(FLOAT_BYTES * (audioIndex + start), offset, 0, FLOAT_BYTES * frameIndex, fftSamples);
      fft.signal.set(frame);
      fft.forward();
      frame.set(fft.spectrum);
      kernels.computeLogMel(
        FLOAT_BYTES * frameIndex,
        fftSamples / 2,
        FLOAT_BYTES * filterIndex,
        FLOAT_BYTES * (rowsIndex + row * bands),
        bands,
      );
    }
    output ??= new Float32Array(rowCount * bands);
    output.set(heap.subarray(rowsIndex, rowsIndex + rowCount * bands));
    return output;
  };
}

/** Returns triangular filters in the layout that `computeLogMel` reads. */
function encodeMelFilters({ fftSamples, bands, lowHz, highHz }: SpectrogramShape): Float32Array {
  const [low, high] = [lowHz, highHz].map((hz) => Math.log1p(hz / 700));
  const getCornerBin = (index: number): number =>
    (700 * Math.expm1(low + ((high - low) * index) / (bands + 1)) * fftSamples) / SAMPLE_RATE;
  const filters = Array.from({ length: bands }, (_, band) => {
    const [left, center, right] = [band, band + 1, band + 2].map(getCornerBin);
    const [firstBin, weightCount] = [Math.ceil(left), 4 * Math.ceil((Math.ceil(right) - Math.ceil(left)) / 4)];
    const weights = Float32Array.from({ length: weightCount }, (_, i) =>
      Math.max(0, Math.min((firstBin + i - left) / (center - left), (right - firstBin - i) / (right - center))),
    );
    return [firstBin, weightCount, ...new Int32Array(weights.buffer)];
  });
  return new Float32Array(Int32Array.from(filters.flat()).buffer);
}

/** Returns the level of the audio that some rows came from, without what lies outside their bands. */
export function measureRowsDbfs(rows: Float32Array, { fftSamples, bands }: SpectrogramShape): number {
  let power = 0;
  for (let i = 0; i < rows.length; i++) power += approximatePowerOf10(rows[i]);
  // The bands hold one side of the spectrum, and the taper lets half the power through.
  return 10 * Math.log10((4 * power * bands) / rows.length / fftSamples ** 2);
}
