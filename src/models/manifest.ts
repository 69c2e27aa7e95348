import { platform } from '#platform';
import { FRAMES_PER_SECOND, SAMPLE_RATE, STEP_SECONDS, TOKEN_SAMPLES, WINDOW_SECONDS } from '../dsp/grid.ts';
import type { SpectrogramShape } from '../dsp/spectrogram.ts';
import { LABELS, SETTINGS, SPEAKERS } from '../common/events.ts';

export const MANIFEST_FILE = 'manifest.json';
export const NETWORKS = ['fsd', 'fusion'] as const;
export type NetworkName = (typeof NETWORKS)[number];

/** What this release assumes of any model. A manifest that differs in one of these is refused. */
const CONTRACT = {
  features: {
    kind: 'log10-mel',
    sampleRate: SAMPLE_RATE,
    framesPerSecond: FRAMES_PER_SECOND,
    stepSeconds: STEP_SECONDS,
    windowSeconds: WINDOW_SECONDS,
  },
  labels: LABELS,
  speakers: SPEAKERS,
  settings: SETTINGS,
};

/** What a model chooses about its input. */
export interface Features extends SpectrogramShape {
  /** The networks take audio in multiples of this length. */
  tokenSamples: number;
}

/** The contents of a model's `manifest.json`. */
export type Manifest = typeof CONTRACT & {
  /** 1 for a windowed model, and 2 for a streaming one. */
  format: 1 | 2;
  architecture: string;
  features: Features;
  /** The SHA-256 of each network's `.onnx` file. */
  weights: Record<NetworkName, string>;
  /** In format 2, the number of values in each network's state. */
  stateSizes?: Record<NetworkName, number>;
  /** How the weights were made. Detection does not read it. */
  training?: Record<string, unknown>;
};

/** Returns the manifest of a model with these properties. */
export function createManifest(
  fields: Pick<Manifest, 'architecture' | 'stateSizes' | 'weights' | 'training'> & { features: Features },
): Manifest {
  return {
    format: fields.stateSizes ? 2 : 1,
    ...CONTRACT,
    ...fields,
    features: { ...CONTRACT.features, ...fields.features },
  };
}

/** Checks a manifest against this release, and names the first field that does not fit. */
export function parseManifest(json: string): Manifest {
  const manifest = JSON.parse(json) as Manifest;
  if (![1, 2].includes(manifest?.format)) throw createMismatchError('format', manifest?.format, '1 or 2');
  assertFields(
    manifest,
    { ...CONTRACT, ...(manifest.format === 2 && { features: { ...CONTRACT.features, tokenSamples: TOKEN_SAMPLES } }) },
    '',
  );
  const hasStateSizes = NETWORKS.every((name) => Number.isInteger(manifest.stateSizes?.[name]));
  if (hasStateSizes !== (manifest.format === 2))
    throw createMismatchError(
      'stateSizes',
      manifest.stateSizes,
      'a size for each network in format 2, and none in format 1',
    );
  const { fftSamples, hopSamples, tokenSamples, bands, lowHz, highHz } = manifest.features;
  const isDivisor = (part: number, whole: number): boolean => Number.isInteger(part) && part > 0 && whole % part === 0;
  const rules: [keyof Features, boolean, string][] = [
    [
      'fftSamples',
      fftSamples % 32 === 0 && isDivisor(fftSamples, 30 ** 10),
      'a multiple of 32 with no prime factor over 5',
    ],
    ['tokenSamples', isDivisor(tokenSamples, STEP_SECONDS * SAMPLE_RATE), 'a divisor of the samples in a step'],
    ['hopSamples', isDivisor(hopSamples, tokenSamples), 'a divisor of tokenSamples'],
    ['bands', Number.isInteger(bands) && bands > 0 && bands <= fftSamples / 2, 'from 1 to half of fftSamples'],
    ['lowHz', lowHz > 0, 'above 0'],
    ['highHz', highHz > lowHz && highHz < SAMPLE_RATE / 2, `between lowHz and ${SAMPLE_RATE / 2}`],
  ];
  for (const [name, isValid, expected] of rules) {
    if (!isValid) throw createMismatchError(`features.${name}`, manifest.features[name], expected);
  }
  return manifest;
}

/** Goes at the head of each ONNX file, so that the weights themselves say what features they were trained on. */
export const formatFeaturesNote = (features: Features): string => `talkspan features ${JSON.stringify(features)}`;

/** Checks that a network's file is the one that the manifest describes. */
export function checkNetwork(manifest: Manifest, name: NetworkName, bytes: Uint8Array): void {
  assertSha256(bytes, manifest.weights?.[name]);
  const [, json = '{}'] = /talkspan features (\{.*?\})/.exec(new TextDecoder().decode(bytes.subarray(0, 1024))) ?? [];
  for (const [field, trained] of Object.entries(JSON.parse(json) as Features) as [keyof Features, number][]) {
    const listed = manifest.features[field];
    if (listed !== trained)
      throw new Error(`features.${field} is ${listed}, but ${name}.onnx was trained with ${trained}`);
  }
}

/** Throws if a network's file does not have the digest that its manifest lists. */
export function assertSha256(bytes: Uint8Array, expected: string): void {
  const actual = platform.computeSha256(bytes);
  if (actual !== expected)
    throw new Error(`SHA-256 mismatch with ${MANIFEST_FILE}: expected ${expected}, got ${actual}`);
}

/** Returns the short hash that identifies a model in events and results. */
export const computeModelHash = (...fields: unknown[]): string =>
  platform.computeSha256(JSON.stringify(fields)).slice(0, 16);

/** Throws an error that names the first field of `expected` that differs in `actual`. */
export function assertFields(actual: unknown, expected: object, prefix: string): void {
  for (const [name, value] of Object.entries(expected) as [string, unknown][]) {
    const actualValue = (actual as Record<string, unknown> | undefined)?.[name];
    if (value?.constructor === Object) assertFields(actualValue, value, `${prefix}${name}.`);
    else if (JSON.stringify(actualValue) !== JSON.stringify(value))
      throw createMismatchError(prefix + name, actualValue, JSON.stringify(value));
  }
}

function createMismatchError(field: string, actualValue: unknown, expected: string): Error {
  return new Error(`${field} is ${JSON.stringify(actualValue) ?? 'missing'}, but this release needs ${expected}`);
}
