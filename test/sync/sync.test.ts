import { join } from 'node:path';
import { CursorStore } from '../../src/sync/cursors.ts';
import { createTemporaryDirectory, runCommand } from '../support/command.ts';

test.each([
  [['sync', 'adb'], "required option '--sink <name>'"],
  [['sync', 'microphone', '--sink', 'a.db'], 'Expected adb[:SERIAL] or ble[:ID]'],
  [['sync', 'adb', '--sink', 'a.db', '--sink', './a.db'], 'is named twice'],
  [['watch', 'configure', 'adb', '--no-gate', '--gate-threshold', '-40'], 'contradict each other'],
  [['watch', 'configure', 'adb', '--close-during', 'runing'], 'never reports the activity "runing"'],
  [['listen', 'adb', '--close-during', 'cycling'], 'never reports the activity "cycling"'],
  [['watch', 'pair', 'adb'], 'expected ble or ble:ID'],
  [['listen', 'microphone', '--on-watch'], '--on-watch needs adb[:SERIAL] or ble[:ID]'],
  [['listen', 'adb', '--on-watch', '--close-off-body'], '--close-off-body does not apply with --on-watch'],
])('%j is a usage error', async (args, message) => {
  const { code, stderr } = await runCommand(args, { cwd: createTemporaryDirectory(), env: { PATH: '' } });
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test('a watch is synced by one process at a time, and its cursors persist', () => {
  process.env.XDG_CONFIG_HOME = join(createTemporaryDirectory(), 'config');
  {
    using cursors = new CursorStore('0123456789ab');
    cursors.setSequence('mqtt://localhost', 7);
    expect(() => new CursorStore('0123456789ab')).toThrow('another process is syncing the watch 0123456789ab');
  }
  using cursors = new CursorStore('0123456789ab');
  expect([cursors.getSequence('mqtt://localhost'), cursors.getSequence('mqtt://other')]).toEqual([7, 0]);
});
