import type { Controller } from '../table/model.js';

/** What to install, and where. */
export interface Installation {
  /** Of the ServiceAccount, the roles, the Deployment, the Service and the webhook configuration. */
  name: string;
  namespace: string;
  image: string;
  controllers: readonly Controller[];
}

export const DEFAULT_INSTALLATION: Omit<Installation, 'controllers'> = {
  name: 'interlock',
  namespace: 'interlock-system',
  image: 'localhost/interlock:dev',
};
