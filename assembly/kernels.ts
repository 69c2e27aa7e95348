// The loops over samples, in WebAssembly SIMD. This directory is AssemblyScript: scripts/build-kernels.js compiles it.
// Every parameter of type usize is a byte address, and every length is a multiple of 4 unless its comment says otherwise.
// Standard SIMD has no fused multiply-add, so every processor gives the same bits.

export * from './mel';
export * from './pcm';
