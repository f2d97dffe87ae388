// Reads the data that src/views/html/page.c put into the page.
import { byId } from "./dom.js";

/** @param {string} base64 */
async function inflate(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new DecompressionStream("deflate");
  const writer = stream.writable.getWriter();
  const [bytes] = await Promise.all([
    new Response(stream.readable).arrayBuffer(),
    writer.write(packed),
    writer.close(),
  ]);
  return new Uint8Array(bytes);
}

/** One JSON document, and named columns of whole numbers. */
export class Payload {
  static async read() {
    const element = byId("payload");
    element.remove();
    return new Payload(await inflate(element.textContent ?? ""));
  }

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    const end = bytes.indexOf(0);
    this.document = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
    this.bytes = bytes.subarray(end + 1);
    /** @type {Record<string, {offset: number, length: number}>} */
    this.columns = this.document.columns;
  }

  /**
   * @param {string} name
   * @param {Int32Array | Float64Array} values
   */
  #decode(name, values) {
    const { bytes } = this;
    let at = this.columns[name].offset;
    for (let i = 0; i < values.length; i++) {
      let byte = bytes[at++];
      let value = byte & 0x7f;
      for (let scale = 0x80; byte >= 0x80; scale *= 0x80) {
        byte = bytes[at++];
        value += (byte & 0x7f) * scale;
      }
      values[i] = value;
    }
  }

  /** @param {string} name */
  indexes(name) {
    const values = new Int32Array(this.columns[name].length);
    this.#decode(name, values);
    return values;
  }

  /** @param {string} name */
  amounts(name) {
    const values = new Float64Array(this.columns[name].length);
    this.#decode(name, values);
    return values;
  }
}
