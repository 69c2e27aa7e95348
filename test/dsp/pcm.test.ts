import { decodeFloat32, decodeFloat64, decodeInt16 } from '../../src/dsp/pcm.ts';

test.each([0, 1, 7, 8, 65_539, 2 ** 20 + 5])('decodes %i 16-bit samples exactly, from an odd address', (length) => {
  const integers = Int16Array.from({ length }, (_, index) => index * 7);
  const bytes = new Uint8Array(2 * length + 2);
  bytes.set(new Uint8Array(integers.buffer), 1);
  const samples = decodeInt16(bytes.subarray(1));
  expect(samples).toHaveLength(length);
  expect(samples.findIndex((sample, index) => sample !== integers[index] / 32_768)).toBe(-1);
});

test.each([
  [Float32Array, decodeFloat32],
  [Float64Array, decodeFloat64],
])('replaces the invalid samples of a %p with 0', (FloatArray, decode) => {
  const { buffer } = FloatArray.of(0.5, NaN, -Infinity, 2 ** 40, -(2 ** 31), -0.25, NaN);
  expect([...decode(new Uint8Array(buffer))]).toEqual([0.5, 0, 0, 0, -(2 ** 31), -0.25, 0]);
});
