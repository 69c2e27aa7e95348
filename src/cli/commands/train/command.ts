import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { InputError } from '../../../common/errors.ts';
import { assertPeersInstalled } from '../../../io/package.ts';
import { ARCHITECTURES } from '../../../training/networks/architectures.ts';
import { addLabelFlags } from '../../options/labels.ts';
import { parseFraction, parsePositive, createIntegerParser } from '../../options/parsers.ts';
import type { TrainFlags } from './run.ts';

export const trainCommand = addLabelFlags(new Command('train'))
  .summary('train a model on simulated episodes, or fine-tune one')
  .description(
    'Trains a model on episodes simulated from a corpus, or fine-tunes one on labelled recordings. Run the same ' +
      'command again to resume from the last checkpoint. Needs @tensorflow/tfjs-node; see docs/training.md.',
  )
  .argument('<data>', 'a corpus directory; with --from or --context, also a file of labels')
  .requiredOption('--out <directory>', 'where the model and its checkpoint go')
  .option('--from [model]', 'start from a model directory, or from the bundled model')
  .addOption(
    new Option('--architecture <name>', `the network to train (default: ${ARCHITECTURES[0].name})`)
      .choices(ARCHITECTURES.map(({ name }) => name))
      .conflicts('from'),
  )
  .option('--seed <n>', 'seeds the episodes and the initial weights', createIntegerParser(0), 1)
  .option(
    '--steps <n>',
    "the number of batches (default: the architecture's; a few hundred on labels)",
    createIntegerParser(1),
  )
  .option('--learning-rate <rate>', "the peak rate (default: the architecture's; with --from, 0.0005)", parsePositive)
  .option(
    '--patience <checkpoints>',
    'finish early once validation stops improving for this long',
    createIntegerParser(1),
  )
  .option('--sparsity <fraction>', 'prune this fraction of the smallest weights', parseFraction)
  .addOption(new Option('--precision <type>', 'how weights are stored').choices(['int8', 'float32']).default('int8'))
  .option('--checkpoint-steps <n>', 'save and validate this often', createIntegerParser(1), 500)
  .option('--validation-scenes <n>', 'the length of the validation set, in 30 s windows', createIntegerParser(1), 720)
  .option('--cache <directory>', 'where the decoded corpus is kept (default: cache/ in --out)')
  .option('--keep-scenes', 'keep the simulated episodes in the cache too, for other runs to share')
  .optionsGroup('Contexts:')
  .addOption(new Option('--context', 'train the context model').conflicts(['architecture', 'patience']))
  .option('--yamnet <directory>', "the teacher's yamnet.tflite and class_map.tsv")
  .option('--clips <n>', 'how many seconds to simulate', createIntegerParser(1))
  .addOption(new Option('--without <part>', 'leave out part of the method').choices(['distillation', 'speech-filter']))
  .addHelpText(
    'after',
    `
Examples:
  talkspan train corpus/ --out runs/full            trains from scratch
  talkspan train labels.tsv --from --out runs/mine  fine-tunes the bundled model
  talkspan detect day.wav --model runs/mine
  talkspan train clips.csv --context --out runs/own  trains contexts of your own`,
  )
  .action(run);

async function run(data: string, flags: TrainFlags, command: Command): Promise<void> {
  const stats = await stat(data).catch((error: unknown) => Promise.reject(new InputError(data, error)));
  // With --from, a directory that has no speech manifest holds annotation files.
  const isCorpus = stats.isDirectory() && (!flags.from || existsSync(join(data, 'speech/manifest.tsv')));
  const usageError = findUsageError(isCorpus, flags);
  if (usageError) command.error(`error: ${usageError}`);
  const corpusPeers = flags.yamnet ? ['@litertjs/core', 'flatbuffers'] : isCorpus ? ['opusscript'] : [];
  assertPeersInstalled('training', '@tensorflow/tfjs-node', 'onnx-proto', ...corpusPeers);
  const { runTraining } = await import('./run.ts');
  await runTraining(data, isCorpus, flags);
}

function findUsageError(
  isCorpus: boolean,
  { context, from, patience, yamnet, clips, without }: TrainFlags,
): string | undefined {
  if (context && isCorpus)
    return from
      ? 'a corpus trains contexts from scratch; leave out --from'
      : yamnet
        ? undefined
        : 'the teacher needs --yamnet';
  if (yamnet ?? clips ?? without) return '--yamnet, --clips and --without are for --context with a corpus';
  if (!isCorpus && !from && !context) return 'labelled recordings fine-tune a model; add --from';
  return !isCorpus && patience ? '--patience needs the validation scenes of a corpus' : undefined;
}
