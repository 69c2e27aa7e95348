import type { Architecture } from './architecture.ts';
import { liangDecision, liangFsd, liangFusion, liangScd } from './liang.ts';
import { streaming } from './streaming.ts';
import { talkspan } from './talkspan.ts';

/** The first is the default. */
export const ARCHITECTURES: readonly Architecture[] = [
  streaming,
  talkspan,
  liangFsd,
  liangScd,
  liangFusion,
  liangDecision,
];
