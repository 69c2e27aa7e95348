import { Command } from 'commander';
import { quantile } from '../../../dsp/arrays.ts';
import { loadModel } from '../../../models/model.ts';
import { findRecordings } from '../../../recordings/discovery.ts';
import { replay } from '../../../recordings/replay.ts';
import { createModelOption, createIntegerParser } from '../../options/parsers.ts';
import { logFailure, getLogger, logWarning } from '../../output/log.ts';

export const calibrateCommand = new Command('calibrate')
  .summary('find a level for --gate-threshold')
  .description(
    "Prints a threshold for the paper's gate, in dBFS: a percentile of the level of each second of conversation in " +
      'recordings from the device that you will gate. The default gate needs no calibration.',
  )
  .argument('<input...>', 'audio files, or directories of them')
  .option('--percentile <n>', 'the percentile of the levels; the paper used 10 and 30', createIntegerParser(1, 99), 10)
  .addOption(createModelOption())
  .action(runCalibrate);

async function runCalibrate(inputs: string[], flags: { percentile: number; model?: string }): Promise<void> {
  const { measureConversationLevels } = await import('../../../operators/gate/calibrate.ts');
  const model = await loadModel(flags.model);
  let levels: number[] = [];
  for (const input of inputs) {
    for (const path of await findRecordings(input, logFailure, logWarning)) {
      levels = levels.concat(
        (await measureConversationLevels(replay(path, { onWarning: logWarning }), { model }).catch(logFailure)) ?? [],
      );
    }
  }
  if (levels.length === 0) throw new Error('no conversation was detected in these recordings; calibration needs some');
  getLogger().info(`percentile ${flags.percentile} of ${levels.length} s of conversation`);
  console.log(quantile(levels, flags.percentile / 100).toFixed(1));
}
