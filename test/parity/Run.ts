// Runs one table in the real runtime, one step of its schedule at a time, and records what can be seen.
import { setTimeout as sleep } from 'node:timers/promises';
import { EffectFault } from '../../src/index.js';
import { ApiError } from '../../src/kube/ApiError.js';
import type { Clock } from '../../src/kube/Clock.js';
import { Runtime } from '../../src/runtime/Runtime.js';
import type { Project } from '../../src/table/model.js';
import { PausedClock } from '../support/PausedClock.js';
import { MODELS, type Method, type Outside, SETTLE_MS } from './outside.js';
import { CONTROLLER } from './project.js';
import { type HttpCall, Proxy } from './Proxy.js';
import type { Edit, Fault, Schedule, Step } from './schedules.js';
import { KINDS, type Namespace } from './Server.js';
import { DEADLINE, START } from './tables.js';
import { type Observation, snapshotOf } from './trace.js';

/** A table may write for ever. After this many requests the run goes on without its rest. */
const MAX_REQUESTS_TO_REST = 16;
/** A wait for late calls can be followed by a backoff, so one quiet round of timers is not enough. */
const QUIET_ROUNDS = 3;
/** Longer than any backoff or recheck. A later timer is for the deadline. */
const SOON_MS = 3_600_000;

type EffectCall = { effect: Method; input: { name: string } };
type Waiting = { request: HttpCall | EffectCall; resolve: (value: unknown) => void; reject: (error: unknown) => void };

export class Run {
  readonly trace: Observation[] = [];
  /** What the schedule did that shows in no observation, by the index of the observation that follows. */
  readonly notes: string[][] = [];
  readonly #project: Project;
  readonly #schedule: Schedule;
  readonly #namespace: Namespace;
  readonly #clock = new PausedClock(START);
  readonly #outside: Outside;
  readonly #errors: string[] = [];
  #requests: Waiting[] = [];
  #replies: { says: string; send: () => void }[] = [];
  #lateCalls: (EffectCall & { until: number })[] = [];
  /** Every pass reads the time, so this stops growing when the runtime has nothing to do. */
  #clockReads = 0;
  #proxy: Proxy;
  #kill: () => Promise<void>;

  constructor(project: Project, schedule: Schedule, namespace: Namespace) {
    this.#project = project;
    this.#schedule = schedule;
    this.#namespace = namespace;
    this.#outside = structuredClone(schedule.outside);
  }

  async run() {
    const { objects, steps } = this.#schedule;
    for (const body of objects) await this.#write({ verb: 'create', kind: body.kind, name: body.metadata.name, body });
    const ending: Step[] = [{ do: 'come to rest' }, { do: 'pass the deadline' }, { do: 'come to rest' }];
    try {
      // A process cannot know that it is the first, so its first start is a restart too.
      for (const step of [{ do: 'restart' } as const, ...steps, ...ending]) await this.#take(step);
    } finally {
      await this.#kill?.();
    }
    if (this.#errors.length > 0) throw new Error(`The runtime logged errors:\n${this.#errors.join('\n')}`);
  }

  async #take(step: Step) {
    await this.#begin(step);
    for (let reads = -1; reads !== this.#clockReads; await this.#clock.advance()) reads = this.#clockReads;
  }

  #begin(step: Step): Promise<void> | void {
    const takeFrom = <T>(list: T[]) => list.splice(('pick' in step ? step.pick : 0) % (list.length || 1), 1);
    switch (step.do) {
      case 'serve':
        return this.#serve(takeFrom(this.#requests)[0], step.fault, step.holdReply);
      case 'reply':
        return takeFrom(this.#replies).forEach(
          ({ says, send }) => (this.#note(`the reply to ${says} arrives`), send()),
        );
      case 'deliver one event':
        return this.#deliver(takeFrom(this.#proxy.nextEvents()));
      case 'deliver all events':
        for (let events; (events = this.#proxy.nextEvents()).length > 0;) this.#deliver(events);
        return;
      case 'edit':
        return this.#edit('edit', step.edit);
      case 'collect garbage':
        return this.#collect(takeFrom(this.#garbage())[0]);
      case 'land a late call':
        this.#lateCalls = this.#lateCalls.filter(({ until }) => this.#clock.now() < until);
        return takeFrom(this.#lateCalls).forEach((call) => this.#land(call));
      case 'fire a timer':
        return this.#wait(this.#dueSoon()[0]);
      case 'pass the deadline':
        if (this.#clock.now() >= DEADLINE) return;
        this.#observe('deadline', 'The deadline passes');
        return this.#clock.skip(DEADLINE - this.#clock.now());
      case 'restart':
        return this.#restart();
      case 'come to rest':
        return this.#comeToRest();
    }
  }

  async #comeToRest() {
    let [requests, quietRounds] = [0, 0];
    while (requests < MAX_REQUESTS_TO_REST) {
      const observed = this.trace.length;
      if (this.#replies.length > 0) await this.#take({ do: 'reply', pick: 0 });
      else if (this.#proxy.nextEvents().length > 0) await this.#take({ do: 'deliver all events' });
      else if (this.#garbage().length > 0) await this.#take({ do: 'collect garbage', pick: 0 });
      else if (this.#requests.length > 0) {
        requests += 1;
        await this.#take({ do: 'serve', pick: 0, holdReply: false });
      } else if (this.#dueSoon().length > 0 && quietRounds < QUIET_ROUNDS) {
        quietRounds += 1;
        this.#wait(this.#dueSoon().at(-1));
        await this.#take({ do: 'deliver all events' });
      } else return this.#observe('rest', 'The runtime is at rest');
      if (this.trace.length > observed) quietRounds = 0;
    }
  }

  async #restart() {
    // The dying process may have sent its calls.
    for (const { request } of this.#requests) if ('effect' in request) this.#leaveOpen(request);
    await this.#kill?.();
    this.#observe('restart', 'The controller starts');
    const stopping = new AbortController();
    const killed = new ApiError(0, 'NotSent', 'the process is gone');
    const unanswered = new Set<Waiting['reject']>();
    const hold = (request: Waiting['request']) =>
      new Promise((resolve, reject) => {
        if (stopping.signal.aborted) return reject(killed);
        unanswered.add(reject);
        this.#requests.push({ request, resolve, reject });
      });
    const proxy = (this.#proxy = new Proxy(this.#namespace, hold));
    const store = Object.fromEntries(
      Object.keys(MODELS).map((effect: Method) => [effect, (input) => hold({ effect, input })]),
    );
    const ignore = () => undefined;
    const log = {
      debug: ignore,
      // The caches are full, and no pass has begun.
      info: (_, message: string) => void (message === 'ready' && (proxy.holding = true)),
      warn: ignore,
      error: (fields: object, message: string) => void this.#errors.push(`${message}: ${JSON.stringify(fields)}`),
      child: () => log,
    };
    const controller = this.#project.controllers.get(CONTROLLER);
    const runtime = new Runtime({
      client: proxy,
      clock: { ...this.#clock, now: () => ((this.#clockReads += 1), this.#clock.now()) } as Clock,
      controllers: [{ controller, settings: {}, start: () => ({ effects: { store } }) }],
      featureGates: new Map(),
      admissionPolicies: false,
      workers: 2,
      log,
    });
    const running = runtime.run(stopping.signal);
    this.#kill = async () => {
      stopping.abort();
      [this.#requests, this.#replies] = [[], []];
      for (const reject of unanswered) reject(killed);
      await running;
    };
    while (!proxy.holding) await Promise.race([sleep(5), running]);
  }

  async #serve(waiting: Waiting | undefined, fault: Fault | undefined, holdReply: boolean) {
    if (!waiting) return;
    const { request, resolve, reject } = waiting;
    const isCall = 'effect' in request;
    let send: () => void;
    let says = isCall ? `the call ${request.effect}(${request.input.name})` : describe(request);
    try {
      const value = isCall ? this.#call(request, fault) : await this.#forward(request, fault);
      send = () => resolve(value);
    } catch (error) {
      says += ` (${error.fault ?? error.reason ?? error.message})`;
      send = () => reject(error);
    }
    const sentence = `The controller makes ${says}${fault ? `: ${fault}` : ''}${holdReply ? ', and waits' : ''}`;
    if (fault) this.#observe(!isCall && request.method === 'GET' ? 'failed read' : 'fault', sentence);
    else if (!this.#observeChange('change', sentence)) this.#note(sentence);
    if (holdReply) this.#replies.push({ says, send });
    else send();
  }

  #call(call: EffectCall, fault: Fault | undefined) {
    if (!fault) return MODELS[call.effect](call.input, this.#outside);
    if (fault === 'refused') throw new EffectFault('Busy', 'try again');
    // Whether it has landed by the time of the error is the schedule's next choice.
    this.#leaveOpen(call);
    throw new Error('no answer');
  }

  #leaveOpen(call: EffectCall) {
    if (call.effect !== 'exists') this.#lateCalls.push({ ...call, until: this.#clock.now() + SETTLE_MS });
  }

  #land({ effect, input }: EffectCall) {
    try {
      MODELS[effect](input, this.#outside);
    } catch (error) {
      if (!(error instanceof EffectFault)) throw error;
    }
    this.#observe('late call', `The call ${effect}(${input.name}) lands late`);
  }

  async #forward(call: HttpCall, fault: Fault | undefined) {
    if (fault === 'refused') throw new ApiError(0, 'NotSent', 'connection refused');
    if (fault === 'unanswered') throw ApiError.noAnswer('the request was lost');
    const sending = this.#send(call);
    if (!fault) return sending;
    await sending.catch(() => undefined);
    throw ApiError.noAnswer('the reply was lost');
  }

  /** Plays the quota, and returns once the watch has shown the write. */
  async #send(call: HttpCall) {
    const { method, path, body, contentType } = call;
    const { kind, name } = targetOf(call);
    const creates = method === 'POST' || (contentType?.includes('apply') && !this.#namespace.get(kind, name));
    if (creates && kind === 'ConfigMap' && this.#outside.full) throw new ApiError(403, 'Forbidden', 'exceeded quota');
    const sending = this.#namespace.client.request(method, path, body as never, { contentType });
    return method === 'GET' || path.includes('dryRun')
      ? sending
      : this.#namespace.caughtUp(kind, name, sending, method === 'DELETE');
  }

  async #edit(type: Observation['type'], edit: Edit) {
    if (edit.verb === 'change') Object.assign(this.#outside, edit.body);
    else if (edit.verb === 'create' && edit.kind === 'ConfigMap' && this.#outside.full) return;
    else if ((edit.verb === 'create') === !this.#namespace.get(edit.kind, edit.name)) await this.#write(edit);
    this.#observeChange(type, `${type === 'edit' ? 'Someone' : 'The garbage collector'} makes a ${edit.verb}`);
  }

  #write(edit: Exclude<Edit, { verb: 'change' }>) {
    const { client, name: namespace } = this.#namespace;
    const { kind, name } = edit;
    const resource = KINDS[kind];
    if ('finalizer' in edit) {
      const { finalizers: before = [], deletionTimestamp } = this.#namespace.get(kind, name).metadata;
      const finalizers =
        edit.verb === 'removeFinalizer'
          ? before.filter((it) => it !== edit.finalizer)
          : [...new Set([...before, ...(deletionTimestamp ? [] : [edit.finalizer])])];
      return this.#write({ verb: 'patch', kind, name, body: { metadata: { finalizers } } });
    }
    const writing =
      edit.verb === 'create'
        ? client.create(resource, { apiVersion: resource.apiVersion, ...edit.body }, SOMEONE)
        : edit.verb === 'patch'
          ? client.patch(resource, { namespace, name }, edit.body as never, SOMEONE)
          : client.delete(resource, { namespace, name });
    return this.#namespace.caughtUp(kind, name, writing, edit.verb === 'delete');
  }

  #garbage() {
    const { objects } = this.#namespace;
    const exists = ({ uid }) => objects.some(({ metadata }) => metadata.uid === uid);
    return objects.filter(
      ({ metadata }) => !metadata.deletionTimestamp && metadata.ownerReferences?.some(exists) === false,
    );
  }

  async #collect(object: Namespace['objects'][number] | undefined) {
    if (object)
      await this.#edit('garbage collection', { verb: 'delete', kind: object.kind, name: object.metadata.name });
  }

  #deliver(events: ReturnType<Proxy['nextEvents']>) {
    for (const { says, deliver } of events) {
      this.#note(`the watch delivers ${says}`);
      deliver();
    }
  }

  #dueSoon() {
    return this.#clock.pending.filter((ms) => ms < SOON_MS);
  }

  #wait(ms: number | undefined) {
    if (ms === undefined) return;
    this.#note(`${ms / 1000} s pass`);
    this.#clock.skip(ms);
  }

  #observeChange(type: Observation['type'], says: string) {
    const changed = this.#snapshot() !== this.trace.at(-1).after;
    if (changed) this.#observe(type, says);
    return changed;
  }

  #observe(type: Observation['type'], says: string) {
    this.trace.push({ type, says, after: this.#snapshot() });
  }

  #note(says: string) {
    (this.notes[this.trace.length] ??= []).push(says);
  }

  #snapshot() {
    return snapshotOf(this.#namespace.objects, this.#outside);
  }
}

const SOMEONE = { fieldManager: 'someone' };

function targetOf({ path, body }: HttpCall) {
  const [, plural, name] = /\/namespaces\/[^/]+\/(\w+)(?:\/([^/?]+))?/.exec(path);
  const { kind } = Object.values(KINDS).find((resource) => resource.plural === plural);
  return { kind, name: name ?? (body as { metadata: { name: string } } | undefined)?.metadata.name };
}

function describe({ method, path, contentType }: HttpCall) {
  const verb = contentType?.includes('apply') ? 'APPLY' : method;
  return `the request ${verb} ${decodeURIComponent(path)
    .replace(/^.*\/namespaces\/[^/]+\/|fieldManager=[^&]*&?|limit=\d+&?/g, '')
    .replace(/\?$/, '')}`;
}
