import { randomUUID } from 'node:crypto';
import { volumeId } from '../createSpec.js';
import { type Content, type Reference, type Xml, element, field, reference } from '../xml.js';
import { DATACENTER_ID, Refusal, type State } from './state.js';

export const ROOT_FOLDER = 'rootFolder';

function object(self: Reference, properties: Record<string, string | undefined>, wanted: readonly string[]): Xml {
  const set = wanted.filter((name) => properties[name] !== undefined);
  return element('objects', [
    reference('obj', self),
    set.map((name) => element('propSet', [field('name', name), field('val', properties[name])])),
  ]);
}

function foldersAndDatacenters({ datacenters }: State, wanted: readonly string[]): Xml[] {
  const objects = new Map([['', object({ type: 'Folder', value: ROOT_FOLDER }, { name: 'Datacenters' }, wanted)]]);
  const folderID = (names: string[]): string => (names.length > 0 ? `group-${names.join('/')}` : ROOT_FOLDER);
  for (const [index, path] of datacenters.entries()) {
    const names = path.split('/');
    for (const [depth, name] of names.entries()) {
      const own = names.slice(0, depth + 1);
      const self =
        own.length === names.length
          ? { type: 'Datacenter', value: `datacenter-${index + 1}` }
          : { type: 'Folder', value: folderID(own) };
      objects.set(self.value, object(self, { name, parent: folderID(names.slice(0, depth)) }, wanted));
    }
  }
  return [...objects.values()];
}

function objectsFor(state: State, request: Xml): Xml[] {
  const from = request.textAt('specSet/objectSet/obj');
  const wanted = request.all('specSet/propSet/pathSet').map(({ text }) => text);
  if (from === ROOT_FOLDER) return foldersAndDatacenters(state, [...new Set(wanted)]);
  if (request.textAt('specSet/propSet/type') === 'Datastore') {
    return [...(from === DATACENTER_ID ? state.datastores : [])].map(([name, url]) =>
      object({ type: 'Datastore', value: `datastore-${name}` }, { name, 'summary.url': url }, wanted),
    );
  }
  const disks = [...state.disks.values()].filter(({ vm }) => `vm-${vm}` === from);
  const devices = disks.map(({ id }) => element('VirtualDevice', volumeId('vDiskId', id), 'VirtualDisk'));
  return [element('objects', element('propSet', element('val', devices)))];
}

function firstPage({ pageLimit, unreadPages }: State, objects: Xml[]): Content {
  const token = objects.length > pageLimit ? randomUUID() : undefined;
  if (token) unreadPages.set(token, objects.slice(pageLimit));
  return element('returnval', [field('token', token), objects.slice(0, pageLimit)]);
}

/** Answers the client's three questions: the datacenters, the datastores of one, and the disks of a VM. */
export function retrieveProperties(state: State, request: Xml): Content {
  return firstPage(state, objectsFor(state, request));
}

export function continueRetrieving(state: State, request: Xml): Content {
  const token = request.textAt('token') ?? '';
  const rest = state.unreadPages.get(token);
  if (!rest) throw new Refusal('request', 'InvalidArgument', 'A specified parameter was not correct: token');
  state.unreadPages.delete(token);
  return firstPage(state, rest);
}
