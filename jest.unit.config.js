import config from './jest.config.js';

export default { ...config, testMatch: ['**/*.unit.ts'], globalSetup: undefined };
