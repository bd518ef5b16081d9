/** The caller gave a wrong name, flag or setting. The command line exits with status 2. */
export class UsageError extends Error {}
