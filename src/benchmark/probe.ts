import { writeSync } from 'node:fs';

// Preloaded into a measured process, to report its resource usage to its parent on file descriptor 3.
process.on('exit', () => writeSync(3, JSON.stringify(process.resourceUsage())));
