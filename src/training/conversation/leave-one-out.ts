import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadModel, type Model } from '../../models/model.ts';
import { importModel } from './import.ts';
import { trainModel } from './train.ts';
import { FINE_TUNING, createLabelledDataset } from './labelled-dataset.ts';
import type { LabelledRecording } from '../../evaluation/labels/recording.ts';

/** A model, and the recordings to score it on. */
export interface Fold {
  model: Model;
  recordings: readonly LabelledRecording[];
}

export interface FoldOptions {
  column: string;
  modelDirectory?: string;
  steps?: number;
}

/** For each value of `column`, yields its recordings and a model fine-tuned on all the other recordings. */
export async function* leaveOneGroupOut(
  allRecordings: readonly LabelledRecording[],
  { column, modelDirectory, steps = FINE_TUNING.steps }: FoldOptions,
): AsyncGenerator<Fold> {
  const groups = Map.groupBy(allRecordings, (recording) => {
    const values = recording.getColumnValues(column);
    if (values.length > 1) throw new Error(`${recording.file} is in more than one ${column}: ${values.join(', ')}`);
    return values[0];
  });
  if (groups.size < 2)
    throw new Error(`leaving one ${column} out needs at least two distinct values, but found ${groups.size}`);

  const from = await importModel(modelDirectory);
  const { architecture } = from;
  for (const recordings of groups.values()) {
    const dataset = await createLabelledDataset(
      allRecordings.filter((other) => !recordings.includes(other)),
      architecture,
    );
    const outputDirectory = await mkdtemp(join(tmpdir(), 'talkspan-fold-'));
    try {
      const run = trainModel(dataset, {
        ...FINE_TUNING,
        steps,
        architecture,
        from,
        outputDirectory,
        seed: 1,
        precision: 'float32',
        checkpointSteps: steps,
      });
      while (!(await run.next()).done);
      yield { model: await loadModel(outputDirectory), recordings };
    } finally {
      await rm(outputDirectory, { recursive: true });
    }
  }
}
