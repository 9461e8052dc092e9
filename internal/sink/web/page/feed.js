// The page's only connection to the server. The format of its messages is described in live.go.

import { routeURL } from "./url.js";

// The server sends a status twice a second, so a silence this long means that it is gone.
const silenceTimeoutMs = 5000;
const retryDelayMs = 1000;
// A request that has had no answer for this long may be held up by the browser's password prompt.
const promptCheckDelayMs = 700;

// Each message starts with two lengths of four bytes each.
const prefixBytes = 8;
const statusUnauthorized = 401;
// A proxy answers with one of these if it cannot reach the server.
const gatewayStatuses = [502, 503, 504];

// HTTPError is a response with an error status.
class HTTPError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

// ByteReader reads exact numbers of bytes from a stream that delivers chunks of any size.
class ByteReader {
  #reader;
  #onChunk;
  #unread = new Uint8Array(0);

  // onChunk is called whenever data arrives.
  constructor(stream, onChunk) {
    this.#reader = stream.getReader();
    this.#onChunk = onChunk;
  }

  // Returns the next length bytes, or null if the stream ends first.
  async read(length) {
    const bytes = new Uint8Array(length);
    let filled = 0;

    while (filled < length) {
      if (this.#unread.length === 0) {
        const chunk = await this.#reader.read();
        if (chunk.done) {
          return null;
        }
        this.#onChunk();
        this.#unread = chunk.value;
      }

      const part = this.#unread.subarray(0, length - filled);
      bytes.set(part, filled);
      filled += part.length;
      this.#unread = this.#unread.subarray(part.length);
    }
    return bytes;
  }
}

// Returns the next message, or null at the end of the stream. A message is the server's JSON
// object, with the JPEG's bytes added as the property jpeg.
async function readMessage(reader) {
  const prefix = await reader.read(prefixBytes);
  if (prefix === null) {
    return null;
  }
  const lengths = new DataView(prefix.buffer);
  const jsonLength = lengths.getUint32(0);
  const jpegLength = lengths.getUint32(4);

  const json = await reader.read(jsonLength);
  if (json === null) {
    return null;
  }
  const jpeg = await reader.read(jpegLength);
  if (jpeg === null) {
    return null;
  }

  const message = JSON.parse(new TextDecoder().decode(json));
  message.jpeg = jpeg;
  return message;
}

// Returns an HTTPError, unless the response only says that the server cannot be reached.
async function readError(response) {
  // An error page from a proxy is not JSON.
  const body = await response.json().catch(() => ({}));
  if (!body.error && gatewayStatuses.includes(response.status)) {
    return new Error("the proxy cannot reach the server");
  }
  return new HTTPError(response.status, body.error ?? `HTTP status ${response.status}`);
}

// Reports whether the server, or a proxy before it, asks for a password. Without credentials, the browser
// shows no prompt for this request.
async function asksForPassword() {
  const options = { method: "HEAD", credentials: "omit", signal: AbortSignal.timeout(silenceTimeoutMs) };
  const response = await fetch(routeURL("api/v1/status"), options).catch(() => null);
  return response?.status === statusUnauthorized;
}

// Feed keeps a connection to one URL open, and connects again when it breaks.
export class Feed {
  #onMessage;
  #onOutage;
  #url = null;
  // This is the AbortController of the current connection, or null.
  #connection = null;
  // While connected, this timer detects silence. Otherwise it starts the next attempt.
  #timer;
  // This is true while the browser's password prompt is open. Ending the request would close the prompt.
  #awaitsPassword = false;

  // onMessage gets each message. onOutage gets a sentence that says why the connection has ended, and
  // whether the user must sign in before it is tried again.
  constructor(onMessage, onOutage) {
    this.#onMessage = onMessage;
    this.#onOutage = onOutage;
  }

  // Switches to another URL, or disconnects if url is null.
  setURL(url) {
    if (url === this.#url) {
      return;
    }
    this.#url = url;
    if (!this.#awaitsPassword) {
      this.reconnect();
    }
  }

  reconnect() {
    this.#awaitsPassword = false;
    this.#connection?.abort();
    this.#connection = null;
    clearTimeout(this.#timer);

    if (this.#url) {
      this.#connect();
    }
  }

  #setTimer(action, delayMs) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, delayMs);
  }

  async #connect() {
    const connection = new AbortController();
    this.#connection = connection;

    let failure = null;
    try {
      await this.#receive(connection);
    } catch (error) {
      failure = error;
    }

    // The end of a connection that has been replaced is not an outage.
    if (connection === this.#connection) {
      this.#handleOutage(failure);
    }
  }

  // Delivers messages until the connection ends.
  async #receive(connection) {
    const resetSilenceTimer = () => {
      if (connection === this.#connection) {
        this.#setTimer(() => connection.abort(), silenceTimeoutMs);
      }
    };

    const url = this.#url;
    resetSilenceTimer();
    const response = await this.#request(url, connection);
    resetSilenceTimer();
    if (!response.ok) {
      throw await readError(response);
    }
    if (url !== this.#url && connection === this.#connection) {
      // The page has asked for other pictures while the prompt was open.
      this.reconnect();
      return;
    }

    const reader = new ByteReader(response.body, resetSilenceTimer);
    while (true) {
      const message = await readMessage(reader);
      if (message === null || connection !== this.#connection) {
        return;
      }
      this.#deliver(message);
    }
  }

  // Returns the response. While the browser asks for a password, it waits without a limit.
  async #request(url, connection) {
    let isAnswered = false;
    const promptCheck = setTimeout(async () => {
      const isPrompting = await asksForPassword();
      if (isPrompting && !isAnswered && connection === this.#connection) {
        clearTimeout(this.#timer);
        this.#awaitsPassword = true;
        this.#onOutage("The token is no longer accepted. Enter the new one as the password.");
      }
    }, promptCheckDelayMs);

    try {
      return await fetch(url, { signal: connection.signal });
    } finally {
      isAnswered = true;
      clearTimeout(promptCheck);
      if (connection === this.#connection) {
        this.#awaitsPassword = false;
      }
    }
  }

  // An exception in the page's own code goes to the console. It must not end the connection, or be
  // shown as an outage.
  #deliver(message) {
    try {
      this.#onMessage(message);
    } catch (error) {
      reportError(error);
    }
  }

  // failure is the exception that ended the connection, or null if the server closed it.
  #handleOutage(failure) {
    const refused = failure instanceof HTTPError;
    if (refused && failure.status === statusUnauthorized) {
      // Trying again would bring up the browser's password prompt every second.
      clearTimeout(this.#timer);
      this.#onOutage("The token is no longer accepted. Sign in with the new one.", true);
      return;
    }

    const reason = refused ? `The server refused: ${failure.message}.` : "No connection to zerocam.";
    this.#onOutage(`${reason} Trying again…`);
    this.#setTimer(() => this.reconnect(), retryDelayMs);
  }
}
