import { resolve } from 'node:path';
import { redactUrl } from '../../io/redact.ts';
import { parseSinkName } from '../../sinks/open.ts';

/** @throws Error if one of `sinkNames` is not a sink, or has the same target as another or as `outputPath`. */
export function checkSinkNames(sinkNames: readonly string[], outputPath?: string): void {
  const targets = [...(outputPath ? [outputPath] : []), ...sinkNames.map((name) => parseSinkName(name).target)];
  const repeated = targets.find(
    (target, index) => targets.findIndex((other) => resolve(other) === resolve(target)) < index,
  );
  if (repeated !== undefined) throw new Error(`${redactUrl(repeated)} is named twice, and would get every event twice`);
}
