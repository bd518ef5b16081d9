import { type EffectContext, EffectFault } from 'kube-interlock';
import { z } from 'zod';
import type * as machines from '../../../generated/controllers/machines.js';
import { fail, fingerprintOf, parseUrl } from './pinnedHttps.js';
import { type Access, RedfishSession } from './RedfishSession.js';
import type { FinalReply } from './redirects.js';

/** A BMC has few sessions, so one that is no longer used is given back. */
const IDLE_MS = 15_000;
const LOG_OUT_MS = 2000;

const systemFormat = z.object({
  PowerState: z.string(),
  Actions: z.object({ '#ComputerSystem.Reset': z.object({ target: z.string().optional() }).optional() }).optional(),
});

function described({ status, unfollowed }: FinalReply): string {
  return `HTTP ${status}${unfollowed ? `, and ${unfollowed}` : ''}`;
}

/** The effects `bmc` of `schema/machines/controller.yaml`. No message quotes a reply, which might repeat a password. */
export class Bmc implements machines.BmcEffects {
  readonly #sessions = new Map<string, { session: RedfishSession; idle: NodeJS.Timeout }>();

  fingerprint({ url }: machines.BmcFingerprintInput, { signal }: EffectContext): Promise<string> {
    return Promise.resolve().then(() => fingerprintOf(parseUrl(url), signal));
  }

  async powerState(
    { access }: machines.BmcPowerStateInput,
    { signal }: EffectContext,
  ): Promise<machines.BmcPowerStateOutput> {
    const { state } = await this.#system(access, signal);
    return state === 'On' || state === 'Off' ? state : 'Changing';
  }

  async reset({ access, resetType }: machines.BmcResetInput, { signal }: EffectContext): Promise<void> {
    const { resetPath } = await this.#system(access, signal);
    const request = { method: 'POST', path: resetPath, body: { ResetType: resetType } } as const;
    const reply = await this.#session(access).request(request, signal);
    const { status } = reply;
    // A 303 points to the result.
    if (status < 300 || status === 303) return;
    const refusal = `the BMC answered ${resetType} with ${described(reply)}`;
    // It may have begun all the same.
    if (status >= 500 || status === 302) throw new Error(refusal);
    const wanted = resetType === 'On' ? ['On', 'PoweringOn'] : ['Off', 'PoweringOff'];
    if (!wanted.includes((await this.#system(access, signal)).state)) fail('Refused', refusal);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#sessions.keys()].map((key) => this.#logOut(key)));
  }

  async #system(access: Access, signal: AbortSignal): Promise<{ state: string; resetPath: string }> {
    const session = this.#session(access);
    const path = `/redfish/v1/Systems/${encodeURIComponent(access.deviceID)}`;
    const reply = await session.request({ method: 'GET', path }, signal).catch((error: Error) => {
      throw error instanceof EffectFault
        ? error
        : new EffectFault('Unreachable', `the BMC did not answer: ${error.message}`);
    });
    const { status, body } = reply;
    if (status !== 200)
      fail(status < 500 ? 'Refused' : 'Unreachable', `the BMC answered GET ${path} with ${described(reply)}`);
    try {
      const { PowerState, Actions } = systemFormat.parse(JSON.parse(body));
      const target = Actions?.['#ComputerSystem.Reset']?.target ?? `${path}/Actions/ComputerSystem.Reset`;
      return { state: PowerState, resetPath: session.pathOf(target) };
    } catch {
      return fail('Refused', `the BMC gives no PowerState at ${path}`);
    }
  }

  #session(access: Access): RedfishSession {
    const key = JSON.stringify(access);
    const kept = this.#sessions.get(key) ?? {
      session: new RedfishSession(access),
      idle: setTimeout(() => void this.#logOut(key), IDLE_MS).unref(),
    };
    kept.idle.refresh();
    this.#sessions.set(key, kept);
    return kept.session;
  }

  async #logOut(key: string): Promise<void> {
    const kept = this.#sessions.get(key);
    this.#sessions.delete(key);
    clearTimeout(kept?.idle);
    await kept?.session.logOut(AbortSignal.timeout(LOG_OUT_MS)).catch(() => undefined);
  }
}
