// What a controller's `dev/index.ts` may import. Anything added here is kept in every later release.
export { issueCertificate } from '../runtime/webhook/issueCertificate.js';
export { type Answer, LoopbackServer } from './LoopbackServer.js';
export type { Demo, DevContext, DevPlugin, StandIns } from './plugin.js';
export { waitFor } from './waitFor.js';
