export const VECTOR_BYTES: usize = 16;

export function square(x: v128): v128 {
  return f32x4.mul(x, x);
}

/** Returns the sums of adjacent pairs of lanes: two from `first`, then two from `second`. */
export function addPairs(first: v128, second: v128): v128 {
  return f32x4.add(v128.shuffle<f32>(first, second, 0, 2, 4, 6), v128.shuffle<f32>(first, second, 1, 3, 5, 7));
}
