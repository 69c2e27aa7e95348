import { getRateFactor, planPhase, updateSchedule } from '../../src/training/schedule.ts';

test('with early stopping, the learning rate decays once the validation loss stops improving', () => {
  let schedule = planPhase(0, 10_000, 2);
  for (const [step, loss] of [
    [200, 1],
    [400, 1],
    [600, 0.9],
    [800, 0.9],
  ])
    schedule = updateSchedule(schedule, step, loss, 2);
  expect([schedule.lastStep, getRateFactor(schedule, 900)]).toEqual([10_000, 1]);
  schedule = updateSchedule(schedule, 900, 0.95, 2);
  expect([schedule.lastStep, getRateFactor(schedule, 1_051)]).toEqual([1_200, 0.5]);
});
