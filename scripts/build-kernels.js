// Compiles assembly/ to WebAssembly, and writes its bytes as a module that any runtime or bundler can import.
import { globSync, statSync, writeFileSync } from 'node:fs';

const [SOURCE, OUTPUT] = ['assembly/kernels.ts', 'src/dsp/kernels.generated.ts'];

// Loading the compiler takes longer than the rest of the build.
const builtMs = statSync(OUTPUT, { throwIfNoEntry: false })?.mtimeMs ?? 0;
if (globSync('assembly/*.ts').some((path) => statSync(path).mtimeMs >= builtMs)) {
  const { default: asc } = await import('assemblyscript/asc');
  // Warning 112 is about vectors in exports, and also fires for those between the source files.
  const options =
    '--outFile kernels.wasm -O3 --enable simd --runtime stub --noAssert --initialMemory 1 --disableWarning 112'.split(
      ' ',
    );
  const { error } = await asc.main([SOURCE, ...options], {
    stderr: process.stderr,
    writeFile: (_, bytes) => writeFileSync(OUTPUT, `export const KERNEL_BYTES = Uint8Array.of(${bytes.join()});\n`),
  });
  if (error) throw error;
}
