// A websocket to our server that connects again when it is lost, and reloads the page when it is refused.

import { inTenant } from "./tenant.js";

const REFUSED = 4403;
// The server says something every few seconds, so a socket this silent is dead.
const SILENCE_MS = 20000;

export class LiveSocket {
  /** `address` gives the URL for each attempt. `onLost` is called once a first new attempt has failed too. */
  constructor(address, { onMessage, onLost }) {
    Object.assign(this, { address, onMessage, onLost, failures: 0 });
    this.connect();
  }

  connect() {
    this.socket = new WebSocket(inTenant(this.address()).href.replace(/^http/, "ws"));
    this.socket.onclose = ({ code }) => (code === REFUSED ? location.reload() : this.reconnect());
    this.socket.onmessage = ({ data }) => {
      this.failures = 0;
      this.expectNews();
      this.onMessage(JSON.parse(data));
    };
    this.expectNews();
  }

  expectNews() {
    clearTimeout(this.watchdog);
    this.watchdog = setTimeout(() => this.reconnect(), SILENCE_MS);
  }

  hangUp() {
    clearTimeout(this.watchdog);
    this.socket.onclose = this.socket.onmessage = null;
    this.socket.close();
  }

  reconnect() {
    this.hangUp();
    if (this.failures) this.onLost();
    setTimeout(() => this.connect(), Math.min(250 * 2 ** this.failures++, 5000));
  }
}
