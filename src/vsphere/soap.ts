import { TransportError, VCenterFault } from './errors.js';
import type { HttpReply, Transport } from './Transport.js';
import { type Content, type Reference, Xml, element, envelope, parseXml, reference } from './xml.js';

export interface SoapCall {
  /** `task` is a vim25 call under the vsan version, to which the result and fault types of a CNS task belong. */
  service: 'vim25' | 'vsan' | 'task';
  method: string;
  target: Reference;
  content?: Content;
}

export interface Versions {
  vim25: string;
  vsan: string;
}

export async function readVersions(transport: Transport, signal: AbortSignal): Promise<Versions> {
  const read = async (file: string): Promise<string> => {
    const reply = await transport.send(`/sdk/${file}`, {}, undefined, signal);
    const version = reply.status === 200 ? xmlOf(reply)?.textAt('namespace/version') : undefined;
    if (version === undefined) throw new TransportError(`/sdk/${file} gave HTTP ${reply.status} and no version`, false);
    return version;
  };
  return { vim25: await read('vimServiceVersions.xml'), vsan: await read('vsanServiceVersions.xml') };
}

/** One round trip. Each of the three forms of an expired login becomes the fault `NotAuthenticated`. */
export async function soap(
  transport: Transport,
  { service, method, target, content }: SoapCall,
  { versions, cookie, signal }: { versions: Versions; cookie?: string; signal: AbortSignal },
): Promise<{ response: Xml; cookies: string[] }> {
  const { children } = element(method, [reference('_this', target), content]);
  const body = envelope(new Xml(method, children, { xmlns: service === 'vsan' ? 'urn:vsan' : 'urn:vim25' }));
  const headers = {
    'content-type': 'text/xml; charset="utf-8"',
    soapaction: service === 'vim25' ? `urn:vim25/${versions.vim25}` : `urn:vsan/${versions.vsan}`,
    ...(cookie && { cookie }),
  };
  const reply = await transport.send(service === 'vsan' ? '/vsanHealth' : '/sdk', headers, body, signal);
  if (reply.status === 401) throw new VCenterFault('NotAuthenticated', undefined);
  const answer = xmlOf(reply)?.first('Body')?.children[0];
  if (answer?.name === 'Fault') {
    const detail = answer.first('detail')?.children[0];
    throw new VCenterFault(
      detail?.xsiType ?? detail?.name.replace(/Fault$/, '') ?? 'ServerFault',
      answer.textAt('faultstring'),
      detail,
    );
  }
  if (reply.status !== 200 || answer?.name !== `${method}Response`) {
    throw new TransportError(`${method} got HTTP ${reply.status} and no SOAP reply`, true);
  }
  const missing = answer.first('returnval/objects/missingSet/fault');
  if (missing) throw VCenterFault.fromLocalized(missing);
  return { response: answer, cookies: reply.cookies };
}

function xmlOf({ body }: HttpReply): Xml | undefined {
  try {
    return parseXml(body);
  } catch {
    return undefined;
  }
}
