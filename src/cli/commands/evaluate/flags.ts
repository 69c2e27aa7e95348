import type { TimeOptions } from '../../../recordings/timeline.ts';
import type { LabelFlags } from '../../options/labels.ts';

export interface EvaluateFlags extends LabelFlags, TimeOptions {
  by?: string[];
  loop?: true;
  gain?: number;
  plot?: string;
  leaveOneOut?: string;
  steps?: number;
  threshold?: number;
  model?: string;
  context?: true;
  contextModel?: string;
  format: 'table' | 'json';
}
