const WARM_UP_STEPS = 100;
/** The fraction of a phase over which the learning rate decays to 0. */
const DECAY_FRACTION = 0.8;
/** The same fraction, for a phase with early stopping. */
const EARLY_STOPPING_DECAY_FRACTION = 0.25;
/** A validation loss is an improvement only if it is below this multiple of the best loss. */
const IMPROVEMENT_RATIO = 0.995;

/** The learning rate schedule of one phase, in steps since the start of the run. */
export interface Schedule {
  firstStep: number;
  coolFromStep: number;
  lastStep: number;
  bestLoss: number;
  checksSinceBest: number;
}

/** Creates the schedule of a phase. With `patience` (early stopping), `steps` is an upper bound. */
export function planPhase(firstStep: number, steps: number, patience?: number): Schedule {
  const lastStep = firstStep + steps;
  const coolFromStep = lastStep - steps * (patience ? EARLY_STOPPING_DECAY_FRACTION : DECAY_FRACTION);
  return { firstStep, coolFromStep, lastStep, bestLoss: Infinity, checksSinceBest: 0 };
}

/** Returns the learning rate at `step`, as a fraction of the peak. */
export function getRateFactor({ firstStep, coolFromStep, lastStep }: Schedule, step: number): number {
  const warmUpSteps = Math.min(WARM_UP_STEPS, (lastStep - firstStep) / 5);
  return Math.min(1, (step - firstStep) / warmUpSteps, (lastStep + 1 - step) / (lastStep - coolFromStep));
}

/** Records a validation loss. After `patience` checks with no improvement, the decay starts at `step`. */
export function updateSchedule(schedule: Schedule, step: number, loss: number, patience = Infinity): Schedule {
  if (step >= schedule.coolFromStep) return schedule;
  if (loss < schedule.bestLoss * IMPROVEMENT_RATIO) return { ...schedule, bestLoss: loss, checksSinceBest: 0 };
  const checksSinceBest = schedule.checksSinceBest + 1;
  if (checksSinceBest < patience) return { ...schedule, checksSinceBest };
  const steps = Math.ceil((step - schedule.firstStep) / (1 - EARLY_STOPPING_DECAY_FRACTION));
  return { ...schedule, coolFromStep: step, lastStep: schedule.firstStep + steps };
}
