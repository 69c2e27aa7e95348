import * as fc from 'fast-check';

fc.configureGlobal({ seed: 20_230_901, numRuns: 40 });
