import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { type Answer, LoopbackServer } from 'kube-interlock/dev';

interface Database {
  id: string;
  tag: string;
  serial: number;
  password: string;
}

/** A stand-in for a provider of managed databases. */
export class Provider extends LoopbackServer {
  readonly token: string = randomUUID();
  readonly databases = new Map<string, Database>();
  /** Sees each answer after the request has been carried out, and may give another. */
  tamper: (request: IncomingMessage, answer: Answer) => Answer = (_, answer) => answer;

  constructor() {
    super(async (request) => this.tamper(request, await this.#answer(request)));
  }

  async #answer(request: IncomingMessage): Promise<Answer> {
    if (request.headers.authorization !== `Bearer ${this.token}`) return { status: 401 };
    const { pathname, searchParams } = new URL(request.url ?? '', this.url);
    const [, , id] = pathname.split('/');
    if (!id && request.method === 'GET') {
      const found = [...this.databases.values()].filter(({ tag }) => tag === searchParams.get('tag'));
      return { body: JSON.stringify(found, ['id', 'serial']) };
    }
    const database = id ? this.databases.get(id) : this.#create((await json(request)) as { tag: string });
    if (!database) return { status: 404 };
    if (request.method === 'DELETE') {
      this.databases.delete(database.id);
      return { status: 204 };
    }
    Object.assign(database, { serial: database.serial + 1, password: randomUUID() });
    return { body: JSON.stringify({ ...database, host: `${database.id}.example.com` }) };
  }

  #create({ tag }: { tag: string }): Database {
    const database = { id: `db-${randomUUID().slice(0, 8)}`, tag, serial: 0, password: '' };
    this.databases.set(database.id, database);
    return database;
  }
}
