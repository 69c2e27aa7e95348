const common = {
  testEnvironment: './test/support/environment.js',
  testEnvironmentOptions: { customExportConditions: ['talkspan-source', 'node', 'node-addons'] },
  setupFiles: ['./test/support/setup.ts'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'esnext', parser: { syntax: 'typescript' } } }] },
};

export default {
  testTimeout: 300_000,
  projects: [
    // Needs only Node.
    { ...common, displayName: 'unit', testMatch: ['<rootDir>/test/**/*.test.ts', '!**/test/integration/**'] },
    // Needs what .ci/run installs.
    { ...common, displayName: 'integration', testMatch: ['<rootDir>/test/integration/*.test.ts'] },
    // Needs the same, and runs in its own network namespace.
    { ...common, displayName: 'isolated', testMatch: ['<rootDir>/test/integration/isolated/*.test.ts'] },
  ],
};
