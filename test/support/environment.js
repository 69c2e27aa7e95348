import { runInContext } from 'node:vm';
import { TestEnvironment } from 'jest-environment-node';

const HOST_ARRAYS = { ArrayBuffer, BigInt64Array, Float32Array, Int8Array, Int32Array, Uint8Array };

/** Native add-ons accept only the host's typed arrays, and Jest would give each test file classes of its own. */
export default class HostArraysEnvironment extends TestEnvironment {
  constructor(config, context) {
    super(config, context);
    Object.assign(this.global, HOST_ARRAYS);
    // Each read of a sandbox's global calls into Node, which makes numeric loops many times slower. A constant does not.
    runInContext('const { Math, Number, Float32Array } = globalThis;', this.getVmContext());
  }
}
