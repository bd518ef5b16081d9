import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Content, Xml, element, envelope, field, parseXml, reference } from '../xml.js';
import { CNS_METHODS, type Method } from './cnsMethods.js';
import { type InjectedFault, InjectedFaults } from './InjectedFaults.js';
import { PROFILES, Refusal, State } from './state.js';
import { VIM_METHODS } from './vimMethods.js';

const MAX_REMEMBERED = 100_000;
const VSAN_VERSION = 'vSAN 9.0';

function localized(name: string, { type, fields, message }: Refusal): Xml {
  return element(name, [element('fault', fields, type), field('localizedMessage', message || undefined)]);
}

function methodIn(methods: Readonly<Record<string, Method>>, name: string): Method | undefined {
  return Object.hasOwn(methods, name) ? methods[name] : undefined;
}

/** The SOAP side of the simulator: sessions, tasks, and the faults that have been injected. */
export class SoapEndpoint {
  readonly state: State;
  readonly injectedFaults = new InjectedFaults();
  /** Oldest first, and only the latest ones. */
  readonly calls: { method: string; volumeIDs: string[] }[] = [];
  readonly #user: string;
  /** The `info` of each task. */
  readonly #tasks = new Map<string, Content>();

  constructor(account: { user: string; password: string }) {
    this.#user = account.user;
    this.state = new State(account.password);
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    let body = '';
    await once(
      request.setEncoding('utf8').on('data', (piece: string) => (body += piece)),
      'end',
    );
    const send = (status: number, content: string): void =>
      void response.writeHead(status, { 'content-type': 'text/xml; charset=utf-8' }).end(content);
    if (this.state.outage) return send(this.state.outage, 'no healthy upstream');
    if (request.method === 'GET') {
      const version = {
        '/sdk/vimServiceVersions.xml': PROFILES[this.state.profile].apiVersion,
        '/sdk/vsanServiceVersions.xml': VSAN_VERSION,
      }[request.url ?? ''];
      return send(
        version ? 200 : 404,
        element('namespaces', element('namespace', field('version', version))).toString(),
      );
    }
    try {
      const call = this.#parse(body);
      const returned = await this.#dispatch(call, body, request, response);
      send(
        200,
        envelope(
          new Xml(`${call.name}Response`, element('', returned).children, { xmlns: call.attributes.xmlns ?? '' }),
        ),
      );
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.type === 'NotAuthenticated' && this.state.expiry === 'http') return send(401, '');
      const detail = element('detail', element(`${error.type}Fault`, error.fields, error.type));
      send(
        500,
        envelope(
          element('soapenv:Fault', [
            field('faultcode', 'ServerFaultCode'),
            field('faultstring', error.message),
            detail,
          ]),
        ),
      );
    }
  }

  #parse(body: string): Xml {
    try {
      const call = parseXml(body).first('Body')?.children[0];
      if (call?.children[0]?.name === '_this') return call;
    } catch {
      // Refused below.
    }
    throw new Refusal('request', 'InvalidRequest', 'not a SOAP call');
  }

  async #dispatch(call: Xml, body: string, request: IncomingMessage, response: ServerResponse): Promise<Content> {
    const { name } = call;
    const cns = request.url === '/vsanHealth';
    if (
      this.calls.push({
        method: name,
        volumeIDs: [...body.matchAll(/<(?:id|backingDiskId)>([^<]*)/g)].map(([, id = '']) => id),
      }) >
      2 * MAX_REMEMBERED
    ) {
      this.calls.splice(0, MAX_REMEMBERED);
    }
    const pollsTask = call.textAt('specSet/propSet/type') === 'Task';
    const action = cns || pollsTask ? `urn:vsan/${VSAN_VERSION}` : 'urn:vim25/';
    if (
      call.attributes.xmlns !== (cns ? 'urn:vsan' : 'urn:vim25') ||
      !String(request.headers.soapaction).includes(action)
    ) {
      throw new Refusal('request', 'InvalidRequest', 'wrong namespace or SOAPAction');
    }
    const cookie = request.headers.cookie ?? '';
    if (!['Login', 'RetrieveServiceContent'].includes(name) && !this.state.sessions.has(cookie)) {
      const refusal = new Refusal('request', 'NotAuthenticated', 'The session is not authenticated.');
      if (name !== 'RetrievePropertiesEx' || this.state.expiry !== 'missingSet') throw refusal;
      return element(
        'returnval',
        element('objects', element('missingSet', [field('path', 'info'), localized('fault', refusal)])),
      );
    }
    const method = cns ? methodIn(CNS_METHODS, name) : this.#vimMethod(name, pollsTask, cookie, response);
    if (!method || method.offered?.(PROFILES[this.state.profile]) === false)
      throw new Refusal('request', 'MethodNotFound');

    const injected = this.injectedFaults.take(name, body);
    if (injected?.loseReply) request.socket.destroy();
    if (injected?.fail && (injected.level === 'request' || !method.task))
      throw new Refusal('request', injected.fail, 'As planned.');
    if (method.task) return this.#startTask(method, call, injected);
    if (injected?.delayMs) await sleep(injected.delayMs);
    return method.run(this.state, call);
  }

  #vimMethod(name: string, pollsTask: boolean, cookie: string, response: ServerResponse): Method | undefined {
    const own: Record<string, Method> = {
      Login: { run: (_, call) => this.#logIn(call, response) },
      Logout: { run: ({ sessions }) => void sessions.delete(cookie) },
      ...(pollsTask && { RetrievePropertiesEx: { run: (_, call) => this.#readTasks(call) } }),
    };
    return methodIn(own, name) ?? methodIn(VIM_METHODS, name);
  }

  #logIn(call: Xml, response: ServerResponse): Content {
    const user = this.#user;
    if (call.textAt('userName') !== user || call.textAt('password') !== this.state.password) {
      this.state.refusedLogins += 1;
      throw new Refusal('request', 'InvalidLogin', 'Cannot complete login due to an incorrect user name or password.');
    }
    const cookie = `vmware_soap_session="${randomUUID()}"`;
    this.state.sessions.add(cookie);
    response.setHeader('set-cookie', `${cookie}; Path=/; HttpOnly; Secure`);
    return element('returnval', field('userName', user));
  }

  #startTask(method: Method, call: Xml, injected: InjectedFault | undefined): Content {
    const id = `task-${randomUUID()}`;
    const finish = (): void => void this.#tasks.set(id, this.#outcome(method, call, injected));
    if (injected?.delayMs) {
      this.#tasks.set(id, field('state', 'running'));
      setTimeout(() => {
        try {
          finish();
        } catch (error) {
          this.#tasks.set(id, [field('state', 'error'), localized('error', error as Refusal)]);
        }
      }, injected.delayMs).unref();
    } else finish();
    if (this.#tasks.size > MAX_REMEMBERED) this.#tasks.delete(this.#tasks.keys().next().value ?? '');
    return reference('returnval', { type: 'Task', value: id });
  }

  #outcome(method: Method, call: Xml, injected: InjectedFault | undefined): Content {
    let result: Content;
    try {
      if (injected?.fail) throw new Refusal(injected.level, injected.fail, 'As planned.');
      result = element('', method.run(this.state, call)).children.filter(({ name }) => !injected?.omit.includes(name));
    } catch (error) {
      if (!(error instanceof Refusal) || error.level === 'request') throw error;
      if (error.level === 'task') return [field('state', 'error'), localized('error', error)];
      result = localized('fault', error);
    }
    const results = injected?.omit.includes('volumeResults') ? [] : element('volumeResults', result, method.task);
    return [field('state', 'success'), element('result', results, 'CnsVolumeOperationBatchResult')];
  }

  #readTasks(call: Xml): Content {
    if (!call.first('options')) throw new Refusal('request', 'InvalidRequest', 'options is required');
    const objects = call.all('specSet/objectSet/obj').map(({ text: value }) => {
      const info = this.#tasks.get(value);
      if (!info) throw new Refusal('request', 'ManagedObjectNotFound');
      const property = element('propSet', [field('name', 'info'), element('val', info, 'TaskInfo')]);
      return element('objects', [reference('obj', { type: 'Task', value }), property]);
    });
    return element('returnval', objects);
  }
}
