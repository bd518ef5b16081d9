import { SaxesParser } from 'saxes';

const XSI = 'http://www.w3.org/2001/XMLSchema-instance';
const ESCAPES: Readonly<Record<string, string>> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  '\r': '&#13;',
};
const PLAIN = /^[\w .:/-]*$/;
const NOT_XML = /[^\t\n\r\u0020-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/u;

/** An element by its local name. `xsi:type` is under that key, whatever prefix the sender gave it. */
export class Xml {
  constructor(
    readonly name: string,
    readonly children: Xml[] = [],
    readonly attributes: Readonly<Record<string, string>> = {},
    public text: string = '',
  ) {}

  get xsiType(): string | undefined {
    return this.attributes['xsi:type'];
  }

  /** Every element at a path such as `result/volumeResults`. */
  all(path: string): Xml[] {
    let found: Xml[] = [this];
    for (const name of path.split('/')) {
      const parents = found;
      found = [];
      for (const { children } of parents) for (const child of children) if (child.name === name) found.push(child);
    }
    return found;
  }

  first(path: string): Xml | undefined {
    return this.all(path)[0];
  }

  /** Undefined if the element is absent or empty. */
  textAt(path: string): string | undefined {
    return this.first(path)?.text || undefined;
  }

  toString(): string {
    let xml = `<${this.name}`;
    for (const name in this.attributes) xml += ` ${name}="${escape(this.attributes[name] ?? '', this.name)}"`;
    xml += `>${escape(this.text, this.name)}`;
    for (const child of this.children) xml += child.toString();
    return `${xml}</${this.name}>`;
  }
}

// The text may be a password, so the error names only its place.
function escape(text: string, element: string): string {
  if (PLAIN.test(text)) return text;
  if (NOT_XML.test(text)) throw new Error(`the value of "${element}" holds a character that XML cannot carry`);
  return text.replace(/[&<>"\r]/g, (character) => ESCAPES[character] ?? character);
}

export type Content = Xml | undefined | readonly Content[];

export function element(name: string, children: Content = [], xsiType?: string): Xml {
  const flat: Xml[] = [];
  const add = (content: Content): void => (content instanceof Xml ? void flat.push(content) : content?.forEach(add));
  add(children);
  return new Xml(name, flat, xsiType ? { 'xsi:type': xsiType } : {});
}

/** Nothing, if the value is unset. */
export function field(name: string, value: string | number | boolean | undefined): Xml | undefined {
  return value === undefined ? undefined : new Xml(name, [], {}, String(value));
}

/** A managed object reference. */
export interface Reference {
  type: string;
  value: string;
}

export function reference(name: string, { type, value }: Reference): Xml {
  return new Xml(name, [], { type }, value);
}

export function referenceIn(xml: Xml | undefined): Reference | undefined {
  return xml?.text ? { type: xml.attributes.type ?? '', value: xml.text } : undefined;
}

/** Throws if the text is not well-formed. No entity is ever expanded. */
export function parseXml(text: string): Xml {
  const document = new Xml('');
  const open = [document];
  const parser = new SaxesParser({ xmlns: true });
  const addText = (piece: string): void => void ((open.at(-1) as Xml).text += piece);
  parser.on('opentag', (tag) => {
    const attributes: Record<string, string> = { xmlns: tag.uri };
    for (const { uri, local, value } of Object.values(tag.attributes)) {
      if (uri === XSI && local === 'type') attributes['xsi:type'] = value.replace(/^.*:/, '');
      else if (uri === '') attributes[local] = value;
    }
    const child = new Xml(tag.local, [], attributes);
    open.at(-1)?.children.push(child);
    open.push(child);
  });
  parser.on('closetag', () => open.pop());
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.write(text).close();
  return document.children[0] as Xml;
}

export function envelope(body: Xml): string {
  const namespaces = { 'xmlns:soapenv': 'http://schemas.xmlsoap.org/soap/envelope/', 'xmlns:xsi': XSI };
  return `<?xml version="1.0" encoding="UTF-8"?>${new Xml('soapenv:Envelope', [element('soapenv:Body', body)], namespaces).toString()}`;
}
