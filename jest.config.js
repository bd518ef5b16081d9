export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.unit.ts', '**/*.test.ts'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['ts-jest', { useESM: true, tsconfig: 'test/tsconfig.json' }] },
  moduleNameMapper: {
    '^kube-interlock$': '<rootDir>/src/index.ts',
    '^kube-interlock/dev$': '<rootDir>/src/dev/index.ts',
    '^kube-interlock/(runtime|cdk8s|testing)$': '<rootDir>/src/api/$1.ts',
    '^(\\.{1,2}/.*)\\.js$': '$1',
  },
  globalSetup: '<rootDir>/test/support/installBinaries.js',
  // Most of an integration test is waiting, but each file brings a whole control plane.
  maxWorkers: 2,
  maxConcurrency: 12,
  testTimeout: 120_000,
};
