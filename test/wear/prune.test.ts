import { instrumentFunctions, pruneFunctions } from '../../devices/wear/runtime/prune.ts';

const encodeVector = (items) => [items.length, ...items.flat()];
const encodeSection = (id, items) => [id, ...encodeVector(encodeVector(items))];
const encodeName = (name) => encodeVector([...Buffer.from(name)]);
const [I32, LOCAL_GET, CONST, IF, ELSE, END, CALL] = [0x7f, 0x20, 0x41, 0x04, 0x05, 0x0b, 0x10];

/** Each function takes and returns an i32, and has one more local. Function 0 is imported. */
const BODIES = {
  branch: [LOCAL_GET, 0, IF, I32, CONST, 0, CALL, 2, ELSE, CONST, 7, END],
  callee: [CONST, 0, CALL, 3],
  nestedCallee: [CONST, 0, CALL, 0],
  unused: [CONST, 9],
};
const names = Object.keys(BODIES);
// prettier-ignore
const binary = Uint8Array.from([
  ...Buffer.from('\0asm\x01\0\0\0'),
  ...encodeSection(1, [[0x60, 1, I32, 1, I32]]),
  ...encodeSection(2, [[...encodeName('env'), ...encodeName('memory'), 2, 0, 1], [...encodeName('env'), ...encodeName('get'), 0, 0]]),
  ...encodeSection(3, names.map(() => 0)),
  ...encodeSection(7, names.map((name, index) => [...encodeName(name), 0, index + 1])),
  ...encodeSection(10, Object.values(BODIES).map((code) => encodeVector([1, 1, I32, ...code, END]))),
]);

const memory = new WebAssembly.Memory({ initial: 1 });
const instantiate = (bytes) =>
  new WebAssembly.Instance(new WebAssembly.Module(bytes), { env: { memory, get: () => 8 } }).exports;

test('pruning keeps the callees of a branch that the workload never took, and other functions trap', () => {
  expect(instantiate(instrumentFunctions(binary, 1_000)).branch(0)).toBe(7);
  const marks = new Uint8Array(memory.buffer, 1_000, names.length);
  expect([...marks]).toEqual([1, 0, 0, 0]);

  const { branch, unused } = instantiate(pruneFunctions(binary, marks));
  expect([branch(0), branch(1)]).toEqual([7, 8]);
  expect(() => unused(0)).toThrow('unreachable');
});
