// Removes the functions that a workload does not need from a WebAssembly binary. The binary format has the same
// varints and length prefixes as protobuf.
import { BinaryReader, BinaryWriter } from '@bufbuild/protobuf/wire';

const HEADER_BYTES = 8;
const CODE_SECTION_ID = 10;
const OPCODES = { unreachable: 0x00, end: 0x0b, call: 0x10, returnCall: 0x12, store8: 0x3a, const: 0x41 };
/** The value types that are followed by a heap type. */
const REFERENCE_TYPES = [0x63, 0x64];
/** No locals, and a trap. */
const TRAP_BODY = Uint8Array.of(0, OPCODES.unreachable, OPCODES.end);

/** Returns a binary in which each function sets the byte at `markAddress` plus the index of its body to 1. */
export function instrumentFunctions(binary: Uint8Array, markAddress: number): Uint8Array<ArrayBuffer> {
  return transformBodies(binary, (bodies) =>
    bodies.map((body, index) => {
      const reader = new BinaryReader(body);
      for (let groupCount = reader.uint32(); groupCount > 0; groupCount--) {
        reader.uint32();
        if (REFERENCE_TYPES.includes(reader.uint32())) reader.uint32();
      }
      return new BinaryWriter()
        .raw(body.subarray(0, reader.pos))
        .raw(Uint8Array.of(OPCODES.const, 0, OPCODES.const, 1, OPCODES.store8, 0))
        .uint32(markAddress + index)
        .raw(body.subarray(reader.pos))
        .finish();
    }),
  );
}

/**
 * Keeps each marked function, and all that it can reach through direct calls, on any branch. Every other one traps.
 *
 * @param marks - The memory from `markAddress` on, after a workload has run on the instrumented binary.
 */
export function pruneFunctions(binary: Uint8Array<ArrayBuffer>, marks: Uint8Array): Uint8Array<ArrayBuffer> {
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(binary));
  const importedFunctionCount = imports.filter(({ kind }) => kind === 'function').length;
  return transformBodies(binary, (bodies) => {
    const retainedIndices = new Set(bodies.keys().filter((index) => marks[index] === 1));
    // The loop also visits the indices that it adds.
    for (const index of retainedIndices) {
      for (const callee of findCallees(bodies[index])) {
        if (callee - importedFunctionCount in bodies) retainedIndices.add(callee - importedFunctionCount);
      }
    }
    return bodies.map((body, index) => (retainedIndices.has(index) ? body : TRAP_BODY));
  });
}

/** It does not decode instructions, so an operand that looks like a call adds a function. None is missed. */
function* findCallees(body: Uint8Array): Generator<number> {
  for (const [offset, byte] of body.entries()) {
    if (byte !== OPCODES.call && byte !== OPCODES.returnCall) continue;
    const operand = body.subarray(offset + 1, offset + 6);
    if (operand.some((operandByte) => operandByte < 0x80)) yield new BinaryReader(operand).uint32();
  }
}

function transformBodies(
  binary: Uint8Array,
  transform: (bodies: Uint8Array[]) => Uint8Array[],
): Uint8Array<ArrayBuffer> {
  const writer = new BinaryWriter().raw(binary.subarray(0, HEADER_BYTES));
  for (const reader = new BinaryReader(binary.subarray(HEADER_BYTES)); reader.pos < reader.len;) {
    const [sectionId, content] = [reader.uint32(), reader.bytes()];
    writer.uint32(sectionId);
    if (sectionId !== CODE_SECTION_ID) {
      writer.bytes(content);
      continue;
    }
    const codeReader = new BinaryReader(content);
    const bodies = transform(Array.from({ length: codeReader.uint32() }, () => codeReader.bytes()));
    const codeWriter = new BinaryWriter().uint32(bodies.length);
    for (const body of bodies) codeWriter.bytes(body);
    writer.bytes(codeWriter.finish());
  }
  return writer.finish();
}
