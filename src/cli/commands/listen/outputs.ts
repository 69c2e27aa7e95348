import { Earshot } from '../../../agent/earshot.ts';
import { describeError, InputError } from '../../../common/errors.ts';
import { redactUrl } from '../../../io/redact.ts';
import type { DetectOptions } from '../../../operators/detect.ts';
import type { Service, ServiceOptions } from '../../../service/service.ts';
import { FanOut } from '../../../sinks/fan-out.ts';
import { openSink } from '../../../sinks/open.ts';
import { BrokenPipeError, openLiveOutput } from '../../output/events.ts';
import { getLogger, logFailure, logWarning } from '../../output/log.ts';
import type { ListenFlags } from './flags.ts';

export interface Outputs {
  /** Writes to the sinks, the service and standard output, and closes them. */
  fanOut: FanOut;
  service?: Service;
}

/**
 * Opens every output that the flags name.
 *
 * @param stop - Ends the run. It is aborted if standard output is the only output and its reader closes it.
 */
export async function openOutputs(
  source: string,
  flags: ListenFlags,
  options: DetectOptions,
  stop: AbortController,
): Promise<Outputs> {
  const { signal } = stop;
  const onWarning = (name: string, message: string): void => logWarning(`${name}: ${message}`);
  function onFailure(name: string, error: unknown): void {
    const isBrokenPipe = [error, (error as Error).cause].some((cause) => cause instanceof BrokenPipeError);
    if (!isBrokenPipe) logFailure(new InputError(name, error));
    else if (flags.sink || flags.serve !== undefined) onWarning(name, describeError(error));
    else stop.abort();
  }
  const nameError = (name: string) => (error: unknown) => Promise.reject(new InputError(name, error));

  const fanOut = new FanOut({ signal, onWarning, onFailure });
  try {
    const outputName = flags.out ?? 'standard output';
    fanOut.addAfterCommit(outputName, await openLiveOutput(flags).catch(nameError(outputName)));
    for (const sinkName of flags.sink ?? []) {
      const name = redactUrl(sinkName);
      const sinkOptions = { signal, lockTimeoutMs: Infinity, onWarning: (message: string) => onWarning(name, message) };
      fanOut.add(name, await openSink(sinkName, sinkOptions).catch(nameError(name)));
    }
    if (flags.serve === undefined) return { fanOut };
    const service = await startService({
      source,
      port: flags.serve,
      host: flags.host,
      token: process.env.TALKSPAN_TOKEN || undefined,
      allowedOrigins: flags.allowOrigin,
      earshot: options.context ? new Earshot(options) : undefined,
      getSinkStatuses: () => fanOut.getStatuses(),
    });
    fanOut.add('service', service);
    return { fanOut, service };
  } catch (error) {
    await fanOut.close();
    throw error;
  }
}

async function startService(options: ServiceOptions): Promise<Service> {
  const { Service } = await import('../../../service/service.ts');
  const service = await Service.start(options).catch((cause: unknown) => {
    throw new Error(`cannot serve on port ${options.port}: ${describeError(cause)}`, { cause });
  });
  getLogger().info({ url: service.url }, `serving on ${service.url}`);
  return service;
}
