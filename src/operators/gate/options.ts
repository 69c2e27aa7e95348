import type { Observable } from 'rxjs';
import type { ModelOptions } from '../../models/model.ts';
import type { StageOptions } from '../../streams/stage.ts';
import type { TokenReport } from '../fusion/streaming-fusion.ts';
import type { ContextGate } from './context.ts';
import type { GatePolicyFactory } from './policy.ts';

/** The options of {@link gate}. */
export interface GateOptions extends StageOptions {
  /** `adaptivePolicy()` or `fixedPolicy()`. By default the microphone is at 16 kHz whenever it is open. */
  policy?: GatePolicyFactory;
  /** The microphone is closed while any of these returns true. The default is none. */
  closeWhen?: readonly ContextGate[];
  /** Describes the gates in the `begin` event that `createPipeline` emits. */
  description?: Record<string, unknown>;
  /** Receives the reason each time the microphone closes because a signal that `closeWhen` needs is unavailable. */
  onWarning?: (message: string) => void;
  /** @internal The detection that follows the gate. A policy with the same model reads its results. */
  detection?: ModelOptions & { reports: Observable<TokenReport> };
}
